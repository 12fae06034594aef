"""Describes how a response became an answer, for the owner's `webmcp call --explain`.

None of this goes into a response. It holds the site's text unmasked, and the command masks it.
"""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.shaping import Group, InlineJson, Pick, Shaping
from webmcp_sdk._core.http import Request, header
from webmcp_sdk._core.results.addresses import address_of, own_address
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.response import Response

EXPLAIN_HEADER = b"webmcp-explain"

_MAX_BODY_BYTES = 100_000


class Match(TypedDict):
    """What one selector, pattern or expression of the tool finds in the response."""

    option: str  # such as `success` or `extract.issues.title`
    rule: str
    found: str  # in words, and with no text of the site
    value: NotRequired[Any]


class SiteAnswer(TypedDict):
    status: int
    media_type: str
    size: int
    location: str
    body: Any  # JSON's value or plain text, unless it is long. None for a page


class Explanation(TypedDict):
    call: str  # the start of the call's id
    hop: int
    outcome: str
    rule: str | None
    refused_by: str | None
    exception: str | None
    site: SiteAnswer | None  # None if the site did not get the request
    matches: list[Match]


def explanation(
    answer: Answer, headers: CallHeaders, request: Request, response: Response | None, shaping: Shaping | None
) -> Explanation:
    content = Content(response) if response else None
    return {
        "call": headers.call_id[:8],
        "hop": headers.hop,
        "outcome": answer.outcome,
        "rule": answer.rule,
        "refused_by": answer.refused_by,
        "exception": answer.exception,
        "site": _site_answer(content) if content else None,
        "matches": list(_matches(shaping, content, request)) if shaping and content else [],
    }


def _site_answer(content: Content) -> SiteAnswer:
    response = content.response
    is_shown = not content.is_html and 0 < response.size <= _MAX_BODY_BYTES
    return {
        "status": response.status,
        "media_type": response.media_type,
        "size": response.size,
        "location": _location(content),
        "body": content.value() if is_shown else None,
    }


def _location(content: Content) -> str:
    response = content.response
    name = b"location" if 300 <= response.status < 400 else b"hx-redirect"
    return header(response.headers, name).decode("latin-1")


def _matches(shaping: Shaping, content: Content, request: Request) -> Iterator[Match]:
    if success := _success_by_address(shaping, content, request):
        yield success
    if 300 <= content.response.status < 400:
        return  # the page that it leads to is read, and not this response's body
    for option, selector, expression in (
        ("success", shaping.success_selector, shaping.success_json),
        ("errors", shaping.errors_selector, shaping.errors_json),
    ):
        if selector:
            match: Match = {"option": option, "rule": selector, "found": _count(content, selector)}
            yield {**match, "value": list(texts)} if (texts := content.messages(selector)) else match
        elif expression:
            yield {"option": option, "rule": "", "found": "gives", "value": content.search(expression)}
    if shaping.extract and content.is_html:
        yield from _extracted("extract", shaping.extract, content.extract(shaping.extract), content)
    elif shaping.extract:
        yield {"option": "extract", "rule": "", "found": "cannot read this answer, which is not a page"}


def _success_by_address(shaping: Shaping, content: Content, request: Request) -> Match | None:
    body = None if content.is_html else content.json()
    in_body = body.get("redirect") if isinstance(body, dict) else None
    location = _location(content) or (in_body if isinstance(in_body, str) else "")
    is_landing = bool(request.header(b"webmcp-hop"))
    if shaping.success_redirect and not is_landing:
        found = "this is a redirect" if location else "this is no redirect"
        return {"option": "success", "rule": "redirect", "found": found}
    if not shaping.success_address:
        return None
    if not (location or is_landing or request.method == "GET"):
        found = "this is no redirect"
    else:
        address = address_of(location, request) if location else own_address(request)
        fits = address is not None and address.matches(shaping.success_address)
        found = "matches the address" if fits else "does not match the address"
    return {"option": "success", "rule": shaping.success_address, "found": found}


def _count(content: Content, selector: str) -> str:
    from webmcp_sdk._core.results.document import is_hidden, matches_of

    if not content.is_html:
        return "matches nothing, since this answer is not a page"
    matches = matches_of(content.root, selector)
    hidden = 0
    for match in matches:
        node = match if match.tag != "title" else None
        while node is not None and node.is_element_node and not is_hidden(node.tag, node.attributes):
            node = node.parent
        if node is not None and node.is_element_node:
            hidden += 1
    if not matches:
        return "matches nothing"
    found = "matches 1 element" if len(matches) == 1 else f"matches {len(matches)} elements"
    return f"{found}, {hidden} hidden" if hidden else found


def _extracted(
    option: str, wanted: Pick | InlineJson | Group, value: Any, content: Content
) -> Iterator[Match]:
    if isinstance(wanted, Group) and wanted.each is None:
        for name, field in wanted.fields.items():
            yield from _extracted(f"{option}.{name}", field, value[name], content)
    elif isinstance(wanted, Group):
        yield {"option": option, "rule": _written(wanted), "found": _count(content, _written(wanted))}
        yield from _in_rows(option, wanted, value)
    else:
        is_selector = isinstance(wanted, Pick) and wanted.selector
        found = _count(content, wanted.selector) if isinstance(wanted, Pick) and is_selector else "gives"
        match: Match = {"option": option, "rule": _written(wanted), "found": found}
        yield match if found == "matches nothing" else {**match, "value": value}


def _in_rows(option: str, group: Group, rows: list[Any]) -> Iterator[Match]:
    for name, field in group.fields.items() if rows else ():
        values = [row[name] for row in rows if row[name] not in (None, [])]
        if not (isinstance(field, Group) and field.each is None):
            found = f"matches in {len(values)} of {len(rows)} rows"
            match: Match = {"option": f"{option}.{name}", "rule": _written(field), "found": found}
            yield {**match, "value": values[0]} if values and not isinstance(field, Group) else match
        if isinstance(field, Group):
            inner = [item for value in values for item in value] if field.each else values
            yield from _in_rows(f"{option}.{name}", field, inner)


def _written(wanted: Pick | InlineJson | Group) -> str:
    if isinstance(wanted, Pick):
        return wanted.selector + (f"@{wanted.attribute}" if wanted.attribute else "") or "."
    return f"script {compact(wanted.marker)}" if isinstance(wanted, InlineJson) else wanted.each or ""
