"""A try is one time that the owner did a job. A job has all its tries, good and refused."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import READ_VERBS, words
from webmcp_sdk._toolkit.recording.answers import Attempt
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.routes import Route
from webmcp_sdk._toolkit.recording.jobs.submissions import Submission
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.recording.model import Action, Exchange
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import is_id

_READING = READ_VERBS | word_set("filter query load")
_EDITING = word_set("edit update change")
# As the preset choice among a form's actions, these only save its fields.
_NO_ACTION = word_set("leave keep none nothing noop unchanged")
_VERB_OF = {"creation": "create", "modification": "edit", "deletion": "delete", "removal": "remove"}
_METHODS = ("PUT", "PATCH", "DELETE")


@dataclass(eq=False)
class Try:
    exchange: Exchange  # its redirects and the page that followed are reached through `next`
    route: Route
    page: Exchange | None  # the one that it came from
    submission: Submission | None = None
    actions: list[Action] = field(default_factory=list)  # what the owner did just before, if that is known
    is_write: bool = False
    is_refused: bool = False
    is_signed_in: bool = False
    linked_from: Exchange | None = None  # the page or the dialog that had the address of a GET that writes

    @property
    def method(self) -> str:
        """The request's method, or the one that a header says it stands for."""
        headers = self.exchange.request_headers
        override = str(headers.get("x-http-method-override", headers.get("x-http-method", ""))).upper()
        return override if override in _METHODS and self.exchange.method == "POST" else self.exchange.method

    @cached_property
    def sent(self) -> dict[Key, Any]:
        """The values of its body. A GET has those of its query that are not a part of its route."""
        if self.exchange.method == "GET":
            return {(name,): value for name, value in values.grouped(self.route.rest).items()}
        return values.body_values(self.exchange.body)

    @cached_property
    def commands(self) -> dict[Key, Any]:
        """The values that tell this job from the others of its address."""
        form, body = self.submission, self.exchange.body
        if values.graphql_operation(body):
            return {("query",): body.json["query"]}
        found: dict[Key, Any] = {}
        for key, value in self.sent.items() if self.exchange.method != "GET" else ():
            control = form.fields[key[0]][0] if form and key[0] in form.fields else None
            is_chosen = control is not None and control.type in ("select", "radio")
            if len(key) != 1 or (control and control.type != "hidden" and not is_chosen):
                continue
            is_rpc = key == ("method",) and isinstance(body.json, dict) and "params" in body.json
            is_command = values.is_command(key[0], value) and key != ("method",)
            destroys = is_chosen and risks.destructive_choice(key[0], values.text_of(value))
            if is_rpc or destroys or (is_command and (not is_chosen or risks.is_action_key(key[0]))):
                found[key] = value
        return found

    @cached_property
    def chosen_commands(self) -> list[Key]:
        """The commands that a person picks among the form's choices."""
        fields = self.submission.fields if self.submission else {}
        choices = [name for name, (first, *_) in fields.items() if first.type in ("select", "radio")]
        return [key for key in self.commands if key[0] in choices]

    @cached_property
    def acting_commands(self) -> dict[Key, Any]:
        """The commands, without a preset choice such as "leave as it is" beside fields that were changed."""
        changed = self.submission.changed if self.submission else []
        preset = [key for key in self.chosen_commands if changed and key[0] not in changed]
        return {
            key: value for key, value in self.commands.items() if not (key in preset and value in _NO_ACTION)
        }

    @cached_property
    def typed(self) -> list[Key]:
        """The values that the owner entered. Without a form or actions, those that read like a text."""
        if self.submission:
            names = [name for name in self.submission.changed if (name,) in self.sent]
            entered = [(name,) for name in names if not values.is_token(name, self.sent[name,])]
            return [key for key in entered if key not in self.commands]
        texts = {action.value for action in self.actions if action.kind != "click" and action.value}
        return [
            key
            for key, value in self.sent.items()
            if key and key not in self.commands and (values.text_of(value) in texts or _is_prose(key, value))
        ]

    @property
    def label(self) -> str:
        """The text of the button that sent it."""
        if self.submission and self.submission.pressed:
            return self.submission.pressed.label
        last = self.actions[-1] if self.actions else None
        if last and last.kind == "click" and self.exchange.started - last.time < 5:
            return last.label
        button = self.submission.button if self.submission else None
        return button.label if button else ""

    @cached_property
    def command_words(self) -> list[str]:
        """The words with which the request says what to do, apart from its path."""
        operation = values.graphql_operation(self.exchange.body)
        said = [operation[1]] if operation else list(map(str, self.acting_commands.values()))
        return [_VERB_OF.get(word, word) for word in words(" ".join([*self.route.commands, *said]))]

    @cached_property
    def path_words(self) -> list[str]:
        segments = (re.sub(r"\.\w+$", "", PLACEHOLDER.sub("", part)) for part in self.route.segments)
        return words(" ".join(segments))

    @property
    def last_words(self) -> list[str]:
        """The words of its path's last part that is no placeholder."""
        literal = [part for part in self.route.segments if "{" not in part]
        return words(re.sub(r"\.\w+$", "", "".join(literal[-1:])))

    @property
    def seems_to_read(self) -> bool:
        """Whether a POST only asks for something, as a search or a GraphQL query does."""
        if operation := values.graphql_operation(self.exchange.body):
            return operation[0] == "query"
        said = self.command_words or self.last_words
        if self.method != "POST" or risks.destructive_word(" ".join(said)):
            return False
        if "search" in "".join(said) and not risks.says_harmless(" ".join(said).replace("search", "")):
            return True
        # `read` marks a message as read, as often as it gets one.
        is_named = bool(said) and said[0] in _READING - {"read", "view"}
        return is_named or (self.submission is not None and words(self.label) in (["search"], ["find"]))

    @property
    def says_edit(self) -> bool:
        """Whether its method or its words say that it changes a record."""
        return self.method in ("PUT", "PATCH") or not _EDITING.isdisjoint(
            [*self.last_words, *self.command_words]
        )

    @property
    def may_be_edit(self) -> bool:
        """Whether it says so, came from a filled form, or went to a record's address and adds nothing."""
        adds = not {"new", "add", "create"}.isdisjoint([*self.last_words, *self.command_words])
        has_filled_form = self.submission is not None and self.submission.is_edit
        return self.says_edit or has_filled_form or (self.route.ends_in_record and not adds)

    @property
    def start(self) -> Exchange | None:
        """The page or the dialog that had its form or its link."""
        return self.submission.page if self.submission else self.linked_from

    @cached_property
    def fills_new_record(self) -> bool:
        """Whether a script saves into an empty record, which the site made as its page opened."""
        slots, page = self.route.slots, self.page
        is_save = self.exchange.body.encoding == "json" and self.method in ("POST", "PUT")
        if not (is_save and page and slots and self.route.segments[-1:] == [f"{{{slots[-1].name}}}"]):
            return False
        said = words(page.url.path)
        is_known = re.search(rf"\b{re.escape(slots[-1].value)}\b", page.text or "") is not None
        return (
            is_known
            and slots[-1].value not in said
            and not {"new", "add", "create"}.isdisjoint(said)
            and slots[-1].noun in said
        )

    @cached_property
    def job_key(self) -> tuple[object, ...]:
        """Equal for the tries of one job."""
        form = self.submission
        commands = frozenset((key, values.text_of(value)) for key, value in self.commands.items())
        if self.exchange.method == "GET":
            # The home page is no list of what its search finds.
            is_site_search = bool(self.search_keys) and self.path_words[-1:] in ([], ["index"])
            return "GET", self.route.shape, self.exchange.kind, is_site_search
        if form is None:
            return self.method, self.route.shape, commands, self.fills_new_record
        button = form.pressed if len(form.form.buttons) > 1 else None
        pressed = button and (button.name, "" if is_id(button.value) else button.value)
        first_field = next(
            (re.sub(r"\d+", "", each.name) for each in form.form.fields if each.is_settable), ""
        )
        return self.method, self.route.shape, commands, pressed, first_field

    def differs_only_in_choice(self, other: "Try") -> bool:
        """Returns whether both sent one form with one button, whichever of its actions was chosen."""

        def key_of(one: Try) -> tuple[object, ...]:
            method, shape, _, *of_form = one.job_key
            own = {key: None if key in one.chosen_commands else value for key, value in one.commands.items()}
            return method, shape, own, of_form

        return bool(self.chosen_commands and other.chosen_commands) and key_of(self) == key_of(other)

    @cached_property
    def search_keys(self) -> list[Key]:
        """The values that hold the words of a search."""
        if self.is_write:
            return []
        if self.submission:
            fields = self.submission.fields
            return [key for key in self.typed if fields[key[0]][0].type in ("text", "search")]
        texts = {action.value for action in self.actions if action.kind == "type"}
        return [
            key
            for key, value in self.sent.items()
            if key and isinstance(value, str) and value and key not in self.commands
            if values.plain_name(key[-1]) in values.SEARCH_KEYS or value in texts
        ]

    @property
    def attempt(self) -> Attempt:
        texts = [values.text_of(self.sent[key]) for key in self.typed]
        page = self.submission.page if self.submission else self.page
        return Attempt(self.exchange, page, [*texts, *(slot.value for slot in self.route.slots)])


@dataclass(eq=False)
class Job:
    tries: list[Try]
    role: str = ""  # "sign_in" or "sign_out"

    @property
    def good(self) -> list[Try]:
        """The tries that the site took, or all if it took none."""
        return [each for each in self.tries if not each.is_refused] or self.tries

    @property
    def model(self) -> Try:
        """The try that shows most of the job."""
        return max(
            self.good, key=lambda each: (bool(each.submission and each.submission.is_edit), len(each.typed))
        )

    @property
    def is_write(self) -> bool:
        return self.tries[0].is_write


def _is_prose(key: Key, value: object) -> bool:
    if not (key and isinstance(value, str)) or values.is_token(key[-1], value):
        return False
    if values.is_return_address(key[-1]):
        return False
    is_plain = re.fullmatch(r"[a-z0-9_./:-]*|[\dTZ:.+ -]+", value) is not None
    return not is_plain or values.is_password(key[-1])
