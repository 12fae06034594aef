"""Finds a tool's form in its fetched page, and fills it in. The script's counterpart is form-page.js."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._core.results.document import visible_texts
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched
from webmcp_sdk._toolkit.testing.form_blanks import blanks_of, data_in, has_value_in
from webmcp_sdk._toolkit.testing.form_changes import (
    Change,
    fields_place,
    is_scripted,
    split_change,
    wire_name,
)
from webmcp_sdk._toolkit.testing.form_choice import FormChoice, Page, Submission, path_of
from webmcp_sdk._toolkit.testing.form_drift import form_drift, page_drift
from webmcp_sdk._toolkit.testing.form_encoding import (
    MULTIPART,
    URLENCODED,
    charset_named,
    decode,
    parse_query,
)
from webmcp_sdk._toolkit.testing.form_formats import invalid, texts_of
from webmcp_sdk._toolkit.testing.form_input import submit, submit_as_json
from webmcp_sdk._toolkit.testing.form_limits import refuse_beyond_limits
from webmcp_sdk._toolkit.testing.form_reread import EditOfRead
from webmcp_sdk._toolkit.testing.form_scripts import refuse_scripted_blanks
from webmcp_sdk._toolkit.testing.form_values import Control, held_by
from webmcp_sdk._toolkit.testing.form_version import Read, VersionGuard, hidden_times

_MAX_ERROR_CHARS = 500
_STATUS_CODES = {401: "unauthenticated", 403: "forbidden", 404: "not_found", 429: "rate_limited"}

Field = tuple[str, str, Any]  # the place, the name on the wire, and the value


@dataclass(frozen=True)
class FilledForm:
    """A fetched form, with the call's values entered."""

    page: Page
    fields: list[Field]
    query: str  # of the form's action, as a browser encodes it
    enctype: str
    charset: str


def parse_page(response: Any, charset: str) -> Page:
    is_html = "html" in response.headers.get("Content-Type", "")
    tree = LexborHTMLParser(decode(response.content, charset) if is_html else "")
    tree.strip_tags(["noscript"])
    return Page(tree, str(response.url), charset_named(charset) or "utf-8")


def find_form(choice: FormChoice, response: Any, sign_in_urls: list[str]) -> Submission:
    """Raises NotDispatched if the page does not have the tool's form."""

    def refusal(code: str, reason: str, **facts: str) -> NotDispatched:
        return _with_page_errors(NotDispatched(code, reason, **facts), choice)

    sign_in_first = refusal("unauthenticated", "The visitor must sign in first.")
    asked, url, status = str((*response.history, response)[0].url), str(response.url), response.status_code
    if _is_among(url, sign_in_urls) and not _is_among(asked, sign_in_urls):
        raise sign_in_first

    was_redirected = path_of(url) != path_of(asked)
    forms = choice.best(was_redirected)
    if not forms and choice.shows_sign_in() and status != 404 and status < 500:
        raise sign_in_first
    if status >= 400:
        code = _STATUS_CODES.get(status, "unavailable" if status > 499 else "rejected")
        raise refusal(
            code, f"The form's page answered with status {status}.", **page_drift(choice.tool, status)
        )
    if len(forms) > 1:
        raise refusal(
            "rejected", "The page has several forms for this tool.", **form_drift(choice, was_redirected)
        )
    if not forms:
        lacked = "" if "formSelector" in choice.tool else ", ".join(choice.lacked_by_nearest())
        reason = "The page has no form for this tool." + (lacked and f" The nearest lacks {lacked}.")
        raise refusal("rejected", reason, **form_drift(choice, was_redirected))
    return forms[0]


def _with_page_errors(problem: NotDispatched, choice: FormChoice) -> NotDispatched:
    """Adds what the tool's `errors` finds in the page."""
    root, tool = choice.page.tree.root, choice.tool
    shown = visible_texts(root, tool["errors"]) if root and "errors" in tool else []
    error = " ".join(" ".join([str(problem), *shown]).split())[:_MAX_ERROR_CHARS]
    return NotDispatched(problem.code, error, **problem.facts)


def _is_among(url: str, pages: list[str]) -> bool:
    def query_of(address: str) -> set[tuple[str, str]]:
        return set(parse_qsl(urlsplit(address).query, keep_blank_values=True))

    return any(path_of(page) == path_of(url) and query_of(page) <= query_of(url) for page in pages)


class FormPage:
    """The form that a call submits."""

    def __init__(self, choice: FormChoice, submission: Submission) -> None:
        self._choice, self._submission = choice, submission
        self._tool: Definition = choice.tool
        self._form, self._place = submission.form, fields_place(choice.tool)

    def lacking(self) -> list[str]:
        """Returns the tool's arguments for which the form has no control, and that a call could not send."""
        choice = self._choice
        in_page = {name for name, _ in PLACEHOLDER.findall(self._tool["formPage"])}
        return [
            name
            for name in choice.arguments
            if name not in in_page and not choice.has(self._submission, name)
        ]

    def hidden_times(self) -> list[str]:
        """Returns the hidden times that could be a version. The form must be fetched again to tell."""
        is_read = self._tool["annotations"]["readOnlyHint"]
        return [] if is_read else hidden_times(self._submission, self._choice.entered)

    def read_to_repeat(self, versions: VersionGuard) -> Read | None:
        """Returns the agent's read that must run again before the edit, if any."""
        if self._tool["annotations"]["readOnlyHint"]:
            return None
        edit = EditOfRead(versions.reads, self._submission, self._changes(), self._record())
        # A field that was read with a value may have been emptied since.
        has_blank = any(map(self._was_read_filled(versions, None), blanks_of(self._form, self._changes())))
        return edit.read if edit.is_unsure() or has_blank else None

    def fill(
        self,
        versions: VersionGuard,
        earlier_times: list[str],
        reread: dict[str, Any] | None,
        fetch_scripts: Callable[[Page, list[str]], list[str]],
    ) -> FilledForm:
        """Enters the call's values. Raises where a person could not, or an edit would lose something."""
        tool, form, choice = self._tool, self._form, self._choice
        try:
            changes = self._changes()
            self._refuse_other_target()
            self._refuse_missing()
            if "formClass" not in tool:
                refuse_beyond_limits(form, changes, is_json=self._place == "json")
            if not tool["annotations"]["readOnlyHint"]:
                tree, by_field = choice.page.tree, self._arguments_by_field()
                in_page = has_value_in(tool, form, by_field, data_in(tree))
                in_read = self._was_read_filled(versions, reread)
                refuse_scripted_blanks(
                    tree,
                    form,
                    changes,
                    by_field,
                    partial(fetch_scripts, choice.page),
                    lambda control: in_page(control) or in_read(control),
                )
                edit = EditOfRead(versions.reads, self._submission, changes, self._record())
                undoing = edit.undoing_argument(reread)
                versions.check(
                    tool["name"], self._submission, changes, self._record(), earlier_times, undoing
                )
                if edit.read:
                    edit.read.sent.update((change.name, change.value) for change in changes)
            charset = self._charset()
            entries = (
                submit_as_json(form, changes) if self._place == "json" else submit(form, changes, charset)
            )
        except NotDispatched as problem:
            raise _with_page_errors(problem, choice) from None
        fields = [(self._place, name, value) for name, value in entries]
        return FilledForm(choice.page, fields, self._query(), self._enctype(), charset)

    def _changes(self) -> list[Change]:
        """Returns the call's changes, one for each field."""
        entered = self._choice.entered
        if self._place == "json":
            return entered
        return [part for change in entered for part in split_change(self._tool, change, self._form.controls)]

    def _arguments_by_field(self) -> dict[str, str]:
        return {wire_name(self._tool, name): name for name in self._choice.arguments}

    def _was_read_filled(
        self, versions: VersionGuard, reread: dict[str, Any] | None
    ) -> Callable[[Control], bool]:
        """Returns a test of whether the agent has read a value for a blank control, and not emptied it since.

        `reread` is what that read gives now.
        """
        read = versions.latest_read(self._record())
        if read is None:
            return lambda control: False
        result = read.result if reread is None else reread
        has_value = has_value_in(self._tool, self._form, self._arguments_by_field(), [result])
        emptied = {
            name
            for name, value in read.sent.items()
            if value is False or not "".join(texts_of(value)).strip()
        }
        return lambda control: has_value(control) and control.name not in emptied

    def _record(self) -> list[str]:
        """Returns the values that say which record the form is of."""
        return _texts(
            change
            for change in self._choice.changes
            if change.argument and (change.place in ("path", "page") or change.needs_no_control)
            if not is_scripted(self._choice.tool, change.argument)
        )

    def _query(self) -> str:
        """Returns the query that the form's action adds to the request.

        A browser keeps the query of a POST's action.
        """
        way = self._submission
        is_kept = self._place != "query" and (way.has_action or way.method or self._choice.is_routed(way))
        return way.action.query if is_kept and way.action.netloc == self._choice.route.netloc else ""

    def _charset(self) -> str:
        if self._submission.is_htmx or self._place == "json":
            return "utf-8"
        accepted = re.split(r"[\s,]+", self._form.node.attributes.get("accept-charset") or "")
        return next(filter(None, map(charset_named, accepted)), self._choice.page.charset)

    def _enctype(self) -> str:
        if "uploads" in self._tool:
            return MULTIPART
        if "send" in self._tool and "ownPage" not in self._tool:
            return MULTIPART if self._tool["send"] == "multipart" else URLENCODED
        return self._submission.enctype

    def _refuse_other_target(self) -> None:
        """Refuses a form whose action is not the tool's route.

        The request goes to the route. If only the form's action says which record is meant, it cannot.
        """
        way, choice = self._submission, self._choice
        if choice.is_routed(way) or not (way.has_action or way.method):
            return
        sent = [
            *(control.value for control in self._form.controls if control.type == "hidden"),
            *(part.value for part in parse_query(self._query(), choice.page.charset)),
            *_texts(change for change in choice.changes if change.place != "page"),
        ]
        path = path_of(way.action)
        for change in choice.changes:
            value = _folded("".join(texts_of(change.value)))
            is_needed = change.place == "page" and (way.has_action or value in _folded(path))
            if is_needed and value not in map(_folded, sent):
                where = f"The form is sent to {path or '/'}, which is not this tool's route"
                raise NotDispatched(
                    "rejected", f"{where}, and the request would not carry {change.argument}."
                )

    def _refuse_missing(self) -> None:
        """Refuses a call that lacks a required field.

        A required field may be left out only if the form has a value for it.
        """
        is_edit, given = self._form.holds_text(), {change.argument for change in self._choice.entered}
        missing = []
        for argument in self._tool.get("needed", ()):
            named = [
                each for each in self._form.named(wire_name(self._tool, argument)) if not each.is_disabled
            ]
            is_required = any(
                "required" in control.node.attributes or (not is_edit and control.type != "checkbox")
                for control in named
            )
            if is_required and argument not in given and not "".join(held_by(named)):
                missing.append(f"{argument}: required")
        if missing:
            raise invalid("; ".join(missing) + ".")


def _texts(changes: Iterable[Change]) -> list[str]:
    return [text for change in changes for text in texts_of(change.value)]


def _folded(text: str) -> str:
    """Sites tidy names, as from "barn owl" to "Barn_owl"."""
    return "".join(filter(str.isalnum, text.lower()))
