"""Builds the HTTP request that the script would. The script's counterpart is request.js."""

import json
import re
import time
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.testing.argument_types import as_json
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched, defaults_of
from webmcp_sdk._toolkit.testing.body import Lookup, body_fields, with_kept_values, with_unlisted_fields
from webmcp_sdk._toolkit.testing.form_changes import (
    Change,
    changes_of,
    fields_place,
    require_whole_form,
    require_whole_rows,
    split_change,
    texts_without_control,
)
from webmcp_sdk._toolkit.testing.form_choice import FormChoice, Page
from webmcp_sdk._toolkit.testing.form_encoding import (
    MULTIPART,
    URLENCODED,
    File,
    Pair,
    charset_named,
    declared_charset,
    form_body,
    parse_query,
    percent_encode,
    url_encode,
)
from webmcp_sdk._toolkit.testing.form_formats import formatted, typed_text
from webmcp_sdk._toolkit.testing.form_link import with_link_as_form
from webmcp_sdk._toolkit.testing.form_page import Field, FilledForm, FormPage, find_form, parse_page
from webmcp_sdk._toolkit.testing.form_version import CLOCK_TICK_SECONDS, Read, VersionGuard

Part = tuple[str, str, bytes]  # an upload's name on the wire, its file's name, and the content

_MAX_SCRIPT_FILES = 30
_MAX_URL_CHARS = 8000


def chosen_files(tool: Definition, at_hand: Mapping[str, Any]) -> list[Part]:
    """The parts for a tool's uploads. The person declines unless there is a file for each."""
    parts: list[Part] = []
    for upload in tool.get("uploads", ()):
        name = upload["name"]
        if not (paths := at_hand.get(name)):
            raise NotDispatched("declined", "The person declined. Do not repeat the call unless they ask.")
        for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
            parts.append((name, path.name, path.read_bytes()))
    return parts


class RequestBuilder:
    """Builds the request of one call.

    Args:
        http: The visitor's HTTP client.
        page: The path that the visitor is on.
    """

    def __init__(
        self, http: Any, page: str, catalog: Definition, tool: Definition, values: Mapping[str, Any]
    ) -> None:
        self._http, self._page, self._catalog, self._tool, self._values = http, page, catalog, tool, values
        self._base = str(http.base_url).rstrip("/")
        self._route = self._filled_path(tool["path"], values)
        self._changes = changes_of(tool, values)
        self._fields = _fields_without_form(tool, self._changes)
        self._form: FilledForm | None = None
        # Finding the page's charset takes a request, and it matters only beyond ASCII.
        is_ascii = json.dumps([[one.name, one.value] for one in self._changes], ensure_ascii=False).isascii()
        self._charset = self._page_charset() if "pageCharset" in tool and not is_ascii else "utf-8"
        if len(self._base + _with_query(self._route, "", self._fields, self._charset)) > _MAX_URL_CHARS:
            raise NotDispatched(
                "invalid_arguments", f"The arguments exceed {_MAX_URL_CHARS} characters in a URL."
            )
        if "formPage" in tool:
            self._form_address()  # refuses a value that cannot be in that page's path

    def fill_body(
        self, site_values: Mapping[str, Any], lookup: Lookup | None, *, may_have_gaps: bool
    ) -> None:
        """Adds what the site's values and the tool's lookup give. Raises NotDispatched."""
        tool = self._tool
        self._changes = changes_of(
            tool, with_kept_values(tool, self._values, lookup) if lookup else self._values
        )
        in_body = body_fields(tool, self._changes, site_values, lookup, may_have_gaps=may_have_gaps)
        self._fields = with_unlisted_fields(tool, _fields_without_form(tool, self._changes) + in_body, lookup)

    def start_from_form(
        self, versions: VersionGuard, read_again: Callable[[Read], dict[str, Any] | None]
    ) -> None:
        """Fetches the tool's form, if it has one, and fills it in. Raises NotDispatched if it cannot go."""
        tool = self._tool
        if "formPage" in tool:
            try:
                page = self.find_form()
                if times := page.hidden_times():
                    time.sleep(CLOCK_TICK_SECONDS)
                read = page.read_to_repeat(versions)
                reread = read_again(read) if read else None
                if times or read:  # a read may have replaced the form's token
                    page = self.find_form()
            except NotDispatched as problem:
                if "ownPage" not in tool:
                    raise
                if "mustBeWhole" in tool:
                    require_whole_form(tool, self._values, problem)
            else:
                self._form = page.fill(versions, times, reread, self._fetch_scripts)
                return
        require_whole_rows(tool, self._values)

    def build(
        self,
        files: list[Part],
        headers: dict[str, str],
        csrf_token: Callable[[dict[str, Any], str], str | None],
    ) -> dict[str, Any]:
        """Keyword arguments for `httpx.Client.request`."""
        tool, form = self._tool, self._form
        own = {
            name: PLACEHOLDER.sub(lambda found: _header_text(self._values[found[1]]), text)
            for name, text in tool.get("headers", {}).items()
        }
        headers = {name: text for name, text in headers.items() if name.lower() not in own} | own
        if form and "Referer" in headers:
            headers["Referer"] = str(self._http.base_url.join(self._base + self._form_address()))
        place = fields_place(tool)
        fields = [field for field in self._fields if not form or field[0] != place] + (
            form.fields if form else []
        )
        csrf = self._catalog["csrf"] or {}
        if token := csrf_token(csrf, (form.page.tree.html or "") if form else "") if csrf else None:
            if "header" in csrf:
                headers[csrf["header"]] = token
            if "field" in csrf and all(name != csrf["field"] for _, name, _ in fields):
                fields.append((tool.get("csrfPlace", ""), csrf["field"], token))
        if decimal := _decimal_separator(tool):
            headers["WebMCP-Decimal"] = decimal
        if (charset := form.charset if form else self._charset) != "utf-8":
            headers["WebMCP-Charset"] = charset

        if form:
            url = _with_query(
                self._route, form.query, fields, form.charset if place == "query" else form.page.charset
            )
        else:
            url = _with_query(self._route, "", fields, self._charset)
        parts: dict[str, Any] = {"method": tool["method"], "url": url, "headers": headers}
        if body := self._body(fields, files):
            parts["content"], headers["Content-Type"] = body
        return parts

    def find_form(self) -> FormPage:
        headers = {
            "Accept": "text/html",
            **self._tool.get("formHeaders", {}),
            "WebMCP-Form": self._tool["name"],
        }
        response = self._http.get(self._form_address(), headers=headers, follow_redirects=True)
        page = parse_page(response, declared_charset(response) or self._undeclared_charset(response))
        page = with_link_as_form(self._tool, self._changes, self._base + self._route, page)
        choice = FormChoice(self._tool, self._changes, self._base, self._route, page)
        sign_in_urls = [self._base + path for path in self._catalog.get("loginPaths", ())]
        return FormPage(choice, find_form(choice, response, sign_in_urls))

    def _body(self, fields: list[Field], files: list[Part]) -> tuple[bytes, str] | None:
        tool, form = self._tool, self._form
        places = {*tool.get("places", {}).values(), *(place for place, _, _ in fields)}
        pairs = _with_files(_pairs_at(fields, "form"), files)
        if form and fields_place(tool) == "form":
            return form_body(pairs, form.enctype, form.charset)
        if not form and ("multipart" in tool or "form" in places):
            return form_body(pairs, MULTIPART if "multipart" in tool else URLENCODED, self._charset)
        members = {name: value for place, name, value in fields if place == "json"}
        whole = [value for place, _, value in fields if place == "body"]
        if not (members or whole or tool.get("needsJson")):
            return None
        body, media_type = whole[0] if whole else members, tool.get("mediaType", "application/json")
        is_text = isinstance(body, str) and not re.search(r"(?i)[/+]json\b", media_type)
        return (str(body) if is_text else as_json(body)).encode(errors="backslashreplace"), media_type

    def _filled_path(self, template: str, values: Mapping[str, Any]) -> str:
        def segment(placeholder: re.Match[str]) -> str:
            name, takes_slashes = placeholder[1], bool(placeholder[2])
            form = self._tool.get("formats", {}).get(name, {})
            text = typed_text(formatted(values.get(name, ""), form, name))
            if not text and name in self._tool.get("mayBeEmpty", ()):
                return ""
            # A route that takes a float does not match a whole number.
            if "decimal" in form and re.fullmatch(r"-?\d+", text):
                text += form["decimal"] + "0"
            # A browser would resolve a dot segment, and so reach another route.
            segments = text.split("/")
            if not segments[0] or {".", ".."} & {*segments} or (segments[1:] and not takes_slashes):
                slashes = "" if takes_slashes else ', or contain "/"'
                error = f'{name}: cannot be empty, "." or ".."{slashes}.'
                raise NotDispatched("invalid_arguments", error, invalid=[name])
            return quote(text, safe="/!*'()")  # as `encodeURIComponent` does

        return PLACEHOLDER.sub(segment, template)

    def _form_address(self) -> str:
        if "ownPage" in self._tool:
            return _with_query(self._route, "", self._fields, self._charset)
        values = defaults_of(self._tool) | dict(self._values)
        path, mark, query = self._tool["formPage"].partition("?")

        def encoded(placeholder: re.Match[str]) -> str:
            return percent_encode(typed_text(values.get(placeholder[1], "")), self._charset).replace(
                "+", "%20"
            )

        return self._filled_path(path, values) + str(mark) + PLACEHOLDER.sub(encoded, query)

    def _page_charset(self) -> str:
        response = self._http.get(self._page, headers={"Accept": "text/html"}, follow_redirects=True)
        is_page = response.is_success and "html" in response.headers.get("Content-Type", "")
        return (is_page and charset_named(declared_charset(response) or "windows-1252")) or "utf-8"

    def _undeclared_charset(self, response: Any) -> str:
        """For a page that names no charset, the present page's is the best guess."""
        if "html" not in response.headers.get("Content-Type", "") or not response.is_success:
            return "utf-8"
        charset = self._page_charset()
        is_damaged = charset == "utf-8" and "\ufffd" in response.content.decode(errors="replace")
        return "windows-1252" if is_damaged else charset

    def _fetch_scripts(self, page: Page, sources: list[str]) -> list[str]:
        """The code of the page's script files that are on this site."""
        urls = [page.resolve(source) for source in sources]
        own = [
            url
            for url in urls
            if url.netloc == self._http.base_url.netloc.decode() and "/_webmcp/" not in url.path
        ]
        responses = [self._http.get(url.geturl(), follow_redirects=False) for url in own[-_MAX_SCRIPT_FILES:]]
        return [response.text for response in responses if response.is_success]


def _header_text(value: Any) -> str:
    return re.sub("[^ -~]", "", value if isinstance(value, str) else as_json(value))


def _fields_without_form(tool: Definition, changes: list[Change]) -> list[Field]:
    """The request's fields, where no fetched form decides them."""
    fields: list[Field] = []
    for change in changes:
        if around := tool.get("around", {}).get(change.argument):
            fields.append((change.place, change.name, _surrounded(change, *around)))
        elif change.place == "form" and "htmlForm" in tool:
            parts = split_change(tool, change, [])
            fields += [("form", part.name, texts_without_control(part.value)) for part in parts]
        else:
            fields.append((change.place, change.name, change.value))
    return fields


def _surrounded(change: Change, before: str, after: str) -> str:
    """Where a query's value is a path, as in `?route=/posts/{id}`, the argument must stay one segment."""
    text = typed_text(change.value)
    if "/" in before and ("/" in text or text in ("", ".", "..")):
        problem = f'{change.argument}: cannot be empty, "." or "..", or contain "/".'
        raise NotDispatched("invalid_arguments", problem)
    return before + text + after


def _pairs_at(fields: list[Field], wanted: str) -> list[Pair]:
    return [
        (name, item if isinstance(item, File) else typed_text(item))
        for place, name, value in fields
        for item in (value if isinstance(value, list) else [value])
        if place == wanted and item is not None
    ]


def _with_query(route: str, action_query: str, fields: list[Field], charset: str) -> str:
    """The query of the form's action stays as it is written, apart from the call's own values."""
    pairs, parts = _pairs_at(fields, "query"), parse_query(action_query, charset)

    def agrees(name: str) -> bool:
        given = [value for other, value in pairs if other == name]
        return not given or given == [part.value for part in parts if part.name == name]

    kept = [part.written for part in parts if agrees(part.name)]
    added = url_encode([pair for pair in pairs if not agrees(pair[0])], charset)
    query = "&".join(filter(None, [*kept, added]))
    return route + (query and "?" + query)


def _with_files(pairs: list[Pair], files: list[Part]) -> list[Pair]:
    """Puts the person's files where the form has their fields, or else at the end."""
    pairs = list(pairs)
    for name in dict.fromkeys(name for name, _, _ in files):
        blanks = (at for at, (other, value) in enumerate(pairs) if other == name and isinstance(value, File))
        at = next(blanks, len(pairs))
        pairs[at : at + 1] = [
            (name, File(filename, content)) for other, filename, content in files if other == name
        ]
    return pairs


def _decimal_separator(tool: Definition) -> str | None:
    formats = [form for name, form in tool.get("formats", {}).items() if tool["places"][name] != "path"]
    formats += [form for rows in tool.get("rows", {}).values() for form in rows.get("formats", {}).values()]
    return next((form["decimal"] for form in formats if "decimal" in form), None)
