"""Finds the form that a recorded request was made of, and what was changed in it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import History, page_of
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.page import Field, Form, resolved
from webmcp_sdk._toolkit.suggest.vocabulary import VERBS, singular

TEXT_TYPES = ("text", "textarea", "email", "url", "tel", "search", "number", "date")

_TARGET = re.compile(r"formaction|(data-)?hx-(get|post|put|patch|delete)")
_ASIDE = word_set("cancel back previous preview reset no close delete remove")
_MOST_STEPS = 10


@dataclass
class Submission:
    """A form as its page had it, and the values that were sent."""

    page: Exchange
    form: Form
    sent: dict[str, Any]
    shown_again: Form | None = None  # as a refusal or a preview had it

    @cached_property
    def fields(self) -> dict[str, list[Field]]:
        """The controls by name. Of a box with a hidden twin, the box comes first."""
        named: dict[str, list[Field]] = {}
        for field in self.form.fields:
            named.setdefault(field.name, []).append(field)
        return {name: sorted(group, key=lambda each: each.type == "hidden") for name, group in named.items()}

    @cached_property
    def changed(self) -> list[str]:
        """The fields that were not sent as the page had them."""
        return [name for name in self.fields if self._was_changed(name)]

    def _was_changed(self, name: str) -> bool:
        group = self.fields[name]
        if group[0].type == "file" or "disabled" in group[0].attributes:
            return False
        if group[0].type == "hidden" and self._is_from_second_showing(name):
            return False
        if name not in self.sent:
            return group[0].type == "checkbox" and any(field.value for field in group)
        if self.pressed and self.pressed.name == name:
            return False
        sent = self.sent[name] if isinstance(self.sent[name], list) else [self.sent[name]]
        held = [field.value for field in self.form.fields if field.name == name and field.value]
        sent = [each for each in sent if each != ""]
        if group[0].type == "select" and "multiple" in group[0].attributes:
            sent = sent[:1]  # a field tells only its first choice
        return len(sent) != len(held) or not all(map(values.is_same_text, sent, held))

    def _is_from_second_showing(self, name: str) -> bool:
        hidden = (
            (each for each in self.shown_again.fields if each.type == "hidden") if self.shown_again else ()
        )
        return any((each.name, each.value) == (name, self.sent.get(name)) for each in hidden)

    @cached_property
    def pressed(self) -> Field | None:
        """The button whose name was sent."""
        named = [button for button in self.form.buttons if button.name in self.sent]
        for button in named:
            sent = self.sent[button.name]
            if button.value in (sent if isinstance(sent, list) else [sent]):
                return button
        return next((button for button in named if button.name not in self.fields), None)

    @property
    def button(self) -> Field | None:
        """The button that was most likely pressed."""

        def rank(button: Field) -> tuple[bool, ...]:
            is_primary = "primary" in (button.attributes.get("class") or "")
            return not button.label, not _ASIDE.isdisjoint(words(button.label)), not is_primary

        return self.pressed or min(self.form.buttons, key=rank, default=None)

    @property
    def added(self) -> list[str]:
        """The names that a script sent besides the form's own."""
        buttons = {button.name for button in self.form.buttons}
        others = (name for name in self.sent if name not in self.fields and name not in buttons)
        return [name for name in others if not self._is_from_second_showing(name)]

    def leads_to(self, exchange: Exchange) -> bool:
        """Returns whether the form's own markup names the address of a request."""
        return any(_is_target(target, exchange) for target in _targets(self.form))

    @property
    def is_only_button(self) -> bool:
        """Whether a person can enter nothing in the form."""
        return not _visible_names(self.form)

    @cached_property
    def removed(self) -> tuple[str, str] | None:
        """The hidden field that names what the form's button removes, and a noun for that.

        For `remove_files=3`, the noun is `file`.
        """
        for field in self.form.fields if self.is_only_button else ():
            nouns = [word for word in words(field.name) if word not in VERBS - {"comment", "post", "reply"}]
            nouns = [word for word in nouns if word != "id" and not risks.deleting_word(word)]
            if nouns and is_id(field.value) and risks.deleting_word(field.name):
                return field.name, singular(nouns[-1])
        return None

    @property
    def is_edit(self) -> bool:
        """Whether the page had filled in a text, as the form of a record does."""
        texts = ("text", "textarea", "email", "url", "tel")
        return any(
            each.type in texts and each.is_settable and each.value.strip() for each in self.form.fields
        )

    @property
    def can_be_fetched(self) -> bool:
        """False if its page is the answer to a write."""
        return self.page.method == "GET"


def find_submission(exchange: Exchange, history: History) -> Submission | None:
    """Returns the form that a request was made of. If a refusal showed it again, it is the first."""
    found = _nearest(exchange, history)
    for _ in range(_MOST_STEPS):
        if found is None or found.can_be_fetched:
            break
        earlier = _nearest(found.page, history)
        if earlier is None or not _visible_names(earlier.form) & _visible_names(found.form):
            break
        found = Submission(earlier.page, earlier.form, found.sent, found.shown_again or found.form)
    return found


def _visible_names(form: Form) -> set[str]:
    return {field.name for field in form.fields if field.is_settable}


def _nearest(exchange: Exchange, history: History) -> Submission | None:
    sent = _sent(exchange)
    if sent is None:
        return None
    pages = history.shown_before(exchange)
    for page in pages[: 2 if exchange.method == "GET" else None]:
        if "<form" not in (page.text or "") and "<FORM" not in (page.text or ""):
            continue
        scored = [(_fit(form, exchange, sent), form) for form in page_of(page).forms]
        fit, form = max(scored, key=lambda pair: pair[0], default=((), None))
        if form and fit:
            return Submission(page, form, sent)
    return None


def _sent(exchange: Exchange) -> dict[str, Any] | None:
    """Returns what a form would have had to hold, or None if no form gives such a request."""
    body = exchange.body
    if exchange.method == "GET":
        return values.grouped(exchange.url.params.multi_items()) or None
    if body.encoding == "json":
        is_flat = isinstance(body.json, dict) and not any(isinstance(one, dict) for one in body.json.values())
        return dict(body.json) if is_flat and body.json else None
    return None if body.encoding == "text" else values.grouped(body.fields)


def _fit(form: Form, exchange: Exchange, sent: dict[str, Any]) -> tuple[float, ...]:
    """Returns how well a form explains a request, or nothing if it does not."""
    names = {field.name for field in (*form.fields, *form.buttons)}
    known = [name for name in sent if name in names]
    is_routed = any(_is_target(target, exchange) for target in _targets(form))
    is_scripted = exchange.kind == "xhr"
    if (form.method == "GET") != (exchange.method == "GET") and not is_scripted:
        return ()
    telling = [name for name in known if not values.is_token(name, sent[name])]
    hidden = [field for field in form.fields if field.type == "hidden"]
    if any(
        values.is_command(field.name, field.value) and sent.get(field.name, field.value) != field.value
        for field in hidden
    ) and not any(button.name in sent for button in form.buttons):
        if is_scripted:
            return ()
        is_routed = False
    visible = _visible_names(form)
    if is_routed:
        is_enough = len(known) * 2 >= len(sent) and (bool(telling) or not visible)
        is_enough = is_enough and (exchange.method == "GET" or form.method == "POST" or bool(telling))
    else:
        is_enough = len(known) == len(sent) and not visible.isdisjoint(telling) and exchange.method != "GET"
    if not is_enough or (exchange.method == "GET" and visible.isdisjoint(known)):
        return ()
    agreeing = sum(sent.get(field.name) == field.value for field in (*hidden, *form.buttons))
    return is_routed, len(known), agreeing, -len(names - sent.keys())


def _targets(form: Form) -> list[httpx.URL]:
    holders = [form.attributes, *(button.attributes for button in form.buttons)]
    written = [value for each in holders for name, value in each.items() if value and _TARGET.fullmatch(name)]
    return [form.action, *filter(None, (resolved(form.action, text) for text in written))]


def _is_target(action: httpx.URL, exchange: Exchange) -> bool:
    if action.path != exchange.url.path:
        return False
    given = exchange.url.params
    return exchange.method == "GET" or all(
        given.get(key) == value for key, value in action.params.items() if not values.is_token(key, value)
    )
