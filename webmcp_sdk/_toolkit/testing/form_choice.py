"""Finds a tool's form among those of a page. The script's counterpart is form-choice.js."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.testing.arguments import Definition
from webmcp_sdk._toolkit.testing.form_changes import Change, fields_place, is_scripted, row_index, wire_name
from webmcp_sdk._toolkit.testing.form_encoding import URLENCODED, encode, parse_query
from webmcp_sdk._toolkit.testing.form_formats import texts_of
from webmcp_sdk._toolkit.testing.form_input import button_for
from webmcp_sdk._toolkit.testing.form_values import Control, Form, read_forms

_HTMX_METHODS = ("post", "put", "patch", "delete", "get")
_KEPT_IN_A_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"


@dataclass(frozen=True)
class Page:
    tree: LexborHTMLParser
    url: str
    charset: str

    def resolve(self, address: str) -> SplitResult:
        """Returns an address as a browser resolves it: against <base>, and with its query in the page's
        charset.
        """
        base = self.tree.css_first("base[href]")
        relative_to = urljoin(self.url, base.attributes["href"] or "") if base else self.url
        try:
            url = urlsplit(urljoin(relative_to, address))
        except ValueError:
            return urlsplit("about:invalid")
        return url._replace(query="".join(map(self._quoted, url.query)))

    def _quoted(self, character: str) -> str:
        data = encode(character, self.charset)
        return quote(data, safe="" if data.startswith(b"&#") else _KEPT_IN_A_QUERY)


@dataclass(frozen=True)
class Submission:
    """A form, and where and how one of its buttons would submit it."""

    form: Form
    method: str | None  # None if the markup does not say, as when a script sends the form
    action: SplitResult
    has_action: bool  # otherwise the action is the page's own address
    is_htmx: bool
    enctype: str


def path_of(url: str | SplitResult) -> str:
    return unquote((urlsplit(url) if isinstance(url, str) else url).path).removesuffix("/")


def _submission_by(page: Page, form: Form, button: Control | None) -> Submission:
    own, pressed = form.node.attributes, button.node.attributes if button else {}

    def setting(name: str) -> str | None:
        return (pressed["form" + name] or "") if "form" + name in pressed else own.get(name)

    scripted = [
        (method, attributes[prefix + method] or "")
        for attributes in (pressed, own)
        for method in _HTMX_METHODS
        for prefix in ("hx-", "data-hx-")
        if prefix + method in attributes
    ]
    method, written = scripted[0] if scripted else (setting("method"), setting("action") or "")
    encoding = (own.get("hx-encoding") or own.get("data-hx-encoding")) if scripted else None
    return Submission(
        form,
        method.upper() if method else None,
        page.resolve(written.strip() or page.url),
        has_action=bool(written.strip()),
        is_htmx=bool(scripted),
        enctype=(encoding or setting("enctype") or URLENCODED).lower(),
    )


class FormChoice:
    """The forms of one page, judged against one call."""

    def __init__(self, tool: Definition, changes: list[Change], base: str, route: str, page: Page) -> None:
        self.tool, self.changes, self.page = tool, changes, page
        self._base, self.route = base, urlsplit(base + route)
        place = fields_place(tool)
        self.entered = [change for change in changes if change.place == place]
        # The arguments that are fields of the form.
        self.arguments = [
            name
            for name, at in tool.get("places", {}).items()
            if at == place and name not in tool.get("inAddress", ()) and not is_scripted(tool, name)
        ]
        self._uploads = [upload["name"] for upload in tool.get("uploads", ())]
        self._all = [self._submission_of(form) for form in read_forms(page.tree)]

    def best(self, was_redirected: bool) -> list[Submission]:
        """Returns the forms that fit best. The tool's form is found if there is exactly one."""
        if "formSelector" in self.tool:
            selected = {node.mem_id for node in self.page.tree.css(self.tool["formSelector"])}
            ways = [way for way in self._all if way.form.node.mem_id in selected]
            return self._narrowed([way for way in ways if not self._awaits_sign_in(way)])
        possible = self._possible()
        routed = [way for way in possible if self.is_routed(way)]
        count = len(self.arguments) + len(self._uploads)
        with_fields = [way for way in routed if self._field_count(way)]
        if with_fields or not count:
            return self._narrowed(with_fields or routed)
        if "ownPage" in self.tool:
            return []
        # A site may have two addresses for one action. Only all of the tool's fields can show that.
        if others := [way for way in possible if not was_redirected and self._field_count(way) == count]:
            return self._narrowed(others)
        # This one lacks the tool's fields, and the refusal will name them.
        return [way for way in routed if self._needs_control() and not self._awaits_sign_in(way)]

    def _needs_control(self) -> bool:
        return not all(change.needs_no_control for change in self.entered)

    def _awaits_sign_in(self, way: Submission) -> bool:
        """Returns whether a form has nothing to fill in, on a page that offers a sign-in.

        Some sites keep the form's element for a visitor who may only read, and show its values as text.
        """
        is_bare = all(each.type == "hidden" for each in way.form.controls) and not self._field_count(way)
        return is_bare and self._needs_control() and self.shows_sign_in()

    def lacked_by_nearest(self) -> list[str]:
        """Returns the fields that the nearest form lacks, if any form has some of the tool's."""
        nearest = _highest(self._possible(), self._field_count)
        if not (nearest and self._field_count(nearest[0])):
            return []
        return [wire_name(self.tool, name) for name in self.arguments if not self.has(nearest[0], name)]

    def shows_sign_in(self) -> bool:
        return any(map(self._is_sign_in, self._all))

    def is_routed(self, way: Submission) -> bool:
        """Returns whether the form's action is the tool's route."""
        is_same_path = way.action.netloc == self.route.netloc and path_of(way.action) == path_of(self.route)
        return is_same_path and not self._contradicted(way)

    def _submission_of(self, form: Form) -> Submission:
        """Returns how the call would submit a form: by the button that it names, or one that leads to the
        route.
        """
        pressed = next(filter(None, (button_for(form, change) for change in self.entered)), None)
        buttons = [pressed] if pressed else [None, *(each for each in form.controls if each.is_submit_button)]
        ways = [_submission_by(self.page, form, button) for button in buttons]
        return next((way for way in ways if self._has_method(way) and self.is_routed(way)), ways[0])

    def _possible(self) -> list[Submission]:
        return [
            way
            for way in self._all
            if self._has_method(way) and not self._is_sign_in(way) and not self._is_of_another_record(way)
        ]

    def _narrowed(self, ways: list[Submission]) -> list[Submission]:
        """Returns those with most of the tool's fields, and then most of its values in buttons and hidden
        fields.
        """

        def matching_values(way: Submission) -> int:
            preset = [each for each in way.form.controls if each.type == "hidden" or each.is_submit_button]
            pairs = [[control.name, control.value] for control in preset]
            return sum([change.name, *texts_of(change.value)[:1]] in pairs for change in self.entered)

        return _highest(_highest(ways, self._field_count), matching_values)

    def _has_method(self, way: Submission) -> bool:
        wanted = self.tool["method"]
        if way.is_htmx or way.method == wanted:
            return bool(way.method == wanted)
        if wanted == "GET":
            return way.method not in ("POST", "DIALOG")
        # No form sends these by itself, so a script does, whatever the markup says.
        needs_script = wanted != "POST" or self.tool.get("send") == "json"
        return needs_script and way.method != "GET"

    def _contradicted(self, way: Submission) -> list[Change]:
        """Returns the values of the route's query for which the form's action has others."""
        if fields_place(self.tool) == "query":
            return []
        query = parse_query(way.action.query, self.page.charset)
        contradicted = []
        for change in self.changes:
            written = {part.value for part in query if change.place == "query" and part.name == change.name}
            if written and written.isdisjoint(texts_of(change.value)):
                contradicted.append(change)
        return contradicted

    def _is_of_another_record(self, way: Submission) -> bool:
        """Returns whether the action is the route with other values, on a page that those values did not
        choose.
        """
        on_page = {name for name, _ in PLACEHOLDER.findall(self.tool["formPage"])}
        if any(change.argument and change.argument not in on_page for change in self._contradicted(way)):
            return True
        template = urlsplit(self._base).path + self.tool["path"].removesuffix("/")
        if {name for name, _ in PLACEHOLDER.findall(template)} <= on_page:
            return False
        shape = ".+".join(map(re.escape, PLACEHOLDER.sub("\0", template).split("\0")))
        return bool(re.fullmatch(shape, path_of(way.action))) and path_of(way.action) != path_of(self.route)

    def has(self, way: Submission, argument: str) -> bool:
        """Returns whether a form has a control for an argument, or for a part of it."""
        names, field = [control.name for control in way.form.controls], wire_name(self.tool, argument)
        if rows := self.tool.get("rows", {}).get(argument):
            return any(name == rows.get("count") or row_index(rows, name) is not None for name in names)
        return any(name == field or name.startswith(field + "[") for name in names)

    def _field_count(self, way: Submission) -> int:
        names = {control.name for control in way.form.controls}
        return sum(self.has(way, name) for name in self.arguments) + len(names.intersection(self._uploads))

    def _is_sign_in(self, way: Submission) -> bool:
        """Returns whether the form is a sign-in form.

        Some sites show a sign-in form in the page's place, where it posts to the tool's own route.
        """
        names = [*(wire_name(self.tool, name) for name in self.arguments), *self._uploads]
        passwords = [control for control in way.form.controls if control.type == "password"]
        of_tool = [each for each in way.form.controls if each.type != "hidden" and each.name in names]
        return (
            len(passwords) == 1
            and passwords[0].node.attributes.get("autocomplete") != "new-password"
            and passwords[0] not in of_tool
            and not any(passwords[0].name.startswith(name + "[") for name in names)
            and (not of_tool or len(of_tool) < len(names) / 2)
        )


def _highest(ways: list[Submission], score: Callable[[Submission], int]) -> list[Submission]:
    scores = [score(way) for way in ways]
    return [way for way, own in zip(ways, scores, strict=True) if own == max(scores)]
