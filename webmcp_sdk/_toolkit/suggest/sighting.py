"""A form on one page: where it goes, which button sends it, and which record it belongs to."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import unquote

import httpx

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import (
    RETURN_KEYS,
    Addresses,
    Template,
    is_code,
    is_fixed_word,
    is_id,
    names_record,
    segments_of,
    trimmed,
)
from webmcp_sdk._toolkit.suggest.page import Field, Form, Page, resolved
from webmcp_sdk._toolkit.suggest.vocabulary import is_ordinary

_BACKING_OUT = word_set("cancel back previous preview reset no close")
# Hidden fields that are about the form itself.
_BOOKKEEPING = re.compile(
    r"_FORMS$|MAX_FILE_SIZE|timestamp|(^|_)time$|^date$|version|step|submit|^sent$|^rev$|^ts$|limit|per_?page|^page$|utf8"
    r"|^form_|request_?id|submission|idempot",
    re.IGNORECASE,
)


@dataclass
class Sighting:
    page: Page
    form: Form
    addresses: Addresses
    is_private: bool  # only a signed-in visitor saw it

    @cached_property
    def button(self) -> Field | None:
        """The one that a person would press to get the form's job done."""

        def backs_out(button: Field) -> bool:
            return not _BACKING_OUT.isdisjoint(words(button.label))

        def rank(button: Field) -> tuple[bool, ...]:
            is_aside = backs_out(button) or risks.destructive_word(button.label) is not None
            is_primary = "primary" in (button.attributes.get("class") or "")
            # Of "Cancel" and "Remove", it is "Remove".
            return not button.label, is_aside, not is_primary, backs_out(button)

        return min(self.form.buttons, key=rank, default=None)

    @property
    def label(self) -> str:
        return self.button.label if self.button else ""

    def attribute(self, name: str) -> str:
        """Returns an attribute of the form, such as `method`, or what its button has in that one's place."""
        own = self.button.attributes.get(f"form{name}") if self.button else None
        return (own or self.form.attributes.get(name) or "").strip()

    @property
    def method(self) -> str:
        return "POST" if self.attribute("method").upper() == "POST" else "GET"

    @cached_property
    def target(self) -> httpx.URL | None:
        """Where the form goes. None if its button sends it to another origin."""
        own = self.button.attributes.get("formaction") if self.button else None
        return resolved(self.page.url, own) if own else self.form.action

    @cached_property
    def action(self) -> Template:
        action = self.addresses.template(self.target or self.form.action, self.is_private)
        # The id in /cart/add/3 is that of /products/3.
        twins = [name for name, value in self.place.values.items() if value == action.values.get("id")]
        if len(twins) == 1 and twins[0] not in action.values and "{id}" in action.path:
            values = {twins[0] if name == "id" else name: value for name, value in action.values.items()}
            return replace(action, path=action.path.replace("{id}", f"{{{twins[0]}}}"), values=values)
        return action

    @cached_property
    def place(self) -> Template:
        """The address of its page."""
        return self.addresses.template(self.page.url, self.is_private)

    @cached_property
    def hidden(self) -> dict[str, str]:
        return {field.name: field.value for field in self.form.fields if field.type == "hidden"}

    @cached_property
    def carried(self) -> dict[str, str]:
        """What the form sends that a person does not enter, apart from tokens and return addresses."""
        return {
            name: value
            for name, value in self.hidden.items()
            if not risks.is_token(name) and name.lower() not in RETURN_KEYS
        }

    @cached_property
    def orders(self) -> tuple[tuple[str, str], ...]:
        """What tells the site which job this is, where one address has several."""
        return tuple((name, value) for name, value in self.carried.items() if risks.is_action_key(name))

    @cached_property
    def data(self) -> dict[str, str]:
        """The carried values that are neither an order nor about the form itself."""
        return {
            name: value
            for name, value in self.carried.items()
            if value not in ("", "0") and not risks.is_action_key(name) and not _BOOKKEEPING.search(name)
        }

    @cached_property
    def record(self) -> dict[str, str]:
        """The carried values that name a record, such as the post that a comment is for."""
        in_address = {self.last_segment, *self.page.url.params.values()}
        return {
            name: value
            for name, value in self.data.items()
            if names_record(name) or value.isdecimal() or (value in in_address and not is_fixed_word(value))
        }

    @property
    def last_segment(self) -> str:
        return unquote(trimmed(segments_of(self.page.url))[-1])

    @cached_property
    def settable(self) -> list[Field]:
        return [field for field in self.form.fields if field.is_settable]

    @cached_property
    def job(self) -> tuple[object, ...]:
        """Equal for the forms that make one tool."""
        fields = frozenset(field.name for field in self.settable)
        return self.method, self.action.path, self.orders, fields or self.label

    @cached_property
    def selector(self) -> str | None:
        """Empty if the form's action tells it from the others on its page, and None if nothing does."""
        form = self.form
        others = [other for other in self.page.forms if other is not form]
        if self.target == form.action and all(other.action.path != form.action.path for other in others):
            return ""
        has_usable_id = is_ordinary(form.id) or not self.is_private
        is_unique = all(other.id != form.id for other in others)
        if has_usable_id and is_unique and re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", form.id):
            return f"form#{form.id}"
        elsewhere = {mark for other in others for mark in self._marks(other)}
        return next((f"form:has({mark})" for mark in self._marks(form) if mark not in elsewhere), None)

    @property
    def is_sign_in(self) -> bool:
        passwords = [field for field in self.settable if field.type == "password"]
        said = f"{self.page.url.raw_path.decode()} {self.form.action.path} {self.label}"
        return len(passwords) == 1 and "signin" in words(said)

    def _marks(self, form: Form) -> list[str]:
        """Returns selectors for what is in a form. Ids and tokens differ from one visit to the next."""
        marks = []
        for field in (*form.fields, *form.buttons):
            if re.fullmatch(r"[\w.\[\]-]+", field.name, re.ASCII) and not is_row_field(field, form):
                marks.append(f"[name={json.dumps(field.name)}]")
                is_order = field.type == "submit" or risks.is_action_key(field.name)
                may_be_shown = is_code(field.name, field.value) or not self.is_private
                if is_order and may_be_shown and re.fullmatch(r"[A-Za-z_ -]+", field.value):
                    marks.append(f"{marks[-1]}[value={json.dumps(field.value)}]")
        return marks


def is_row_field(field: Field, form: Form) -> bool:
    """Returns whether a field's own name holds a record's id or name, as `quantity[4711]` and `may_edit[ada]`
    do.
    """
    parts = re.split(r"[\W_]+", field.name)
    # An address or a handle names a person. `@note` is how some sites mark a field of their own.
    if "@" in field.name and not (field.name[0] == "@" and is_ordinary(field.name.replace("@", " "))):
        return True
    # One digit is a position, as in `address_2` and `form-0-title`.
    if re.search(r"\d{3}|\[[1-9]\d*\]", field.name):
        return True
    if any(is_id(part) and len(part) > 1 for part in parts):
        return True
    stem, key = _stem_and_key(field.name)
    if not stem or is_ordinary(key) or field.type not in ("checkbox", "radio", "select", "number"):
        return False
    # The rows of a table are alike, and the fields of one record are not.
    siblings = [each for each in form.fields if each.is_settable and _stem_and_key(each.name)[0] == stem]
    is_alike = all(
        each.type == field.type and each.choices.keys() == field.choices.keys() for each in siblings
    )
    return is_alike and len({each.name for each in siblings}) > 1


def learn_record_pages(sightings: list[Sighting], addresses: Addresses) -> None:
    """Learns from forms which key of their page's query names a record.

    Call it before any sighting's `place` or `action` is read.
    """
    for each in sightings:
        for key, value in each.page.url.params.items():
            if value in each.record.values():
                addresses.learn_query_key(each.page.url, key)


def _stem_and_key(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+)\[([^\[\]]+)\]|([^_.-]+)[_.-](.+)", name)
    return (found[1] or found[3], found[2] or found[4]) if found else ("", "")
