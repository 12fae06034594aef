"""Notices an argument that would lead a call to another of the site's routes, which the proxy cannot see."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl

from webmcp_sdk._core.call.admission import is_on_route
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Input, Tool
from webmcp_sdk._core.declare.verbs import READ_VERBS, WRITE_VERBS, words
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.word_set import word_set

# Servers resolve these, some also with a backslash or before a semicolon.
_DOT_SEGMENT = re.compile(r"[/\\]\.\.?($|[/\\;])")
_ID_NAMES = word_set("id pk uuid guid number")
# What sites commonly put where a record's id would go, as in `/items/export` or `/items/bulk_delete`.
_ROUTE_WORDS = (
    READ_VERBS
    | WRITE_VERBS
    | word_set(
        "new all bulk batch export import download print preview archive restore empty merge sync csv json"
        " xml pdf rss feed stats report summary settings admin"
    )
)


def may_reach_another_route(tool: Tool, request: Request, tools: Iterable[Tool]) -> bool:
    """Judges a request that fits the tool's route."""
    return (
        bool(_DOT_SEGMENT.search(request.path))
        or any(_is_narrower(other, tool) and is_on_route(other, request) for other in tools)
        or _has_route_word_as_id(tool, request)
    )


def _is_narrower(other: Tool, tool: Tool) -> bool:
    """True if the other tool's path spells out what this one leaves to a placeholder."""
    if not (other.endpoint and tool.endpoint and other.endpoint.method == tool.endpoint.method):
        return False
    # A tool for any page, as in `/{page:path}`, is meant to reach whole families of routes.
    if ":path}" in tool.endpoint.path and "{" in other.endpoint.path:
        return False
    has_fewer_placeholders = other.path_pattern.groups < tool.path_pattern.groups
    return has_fewer_placeholders and bool(tool.path_pattern.fullmatch(other.endpoint.path))


def _has_route_word_as_id(tool: Tool, request: Request) -> bool:
    """This is a guess, so it gives way to the owner's `pattern` or `enum`."""
    for name, source, value in _path_values(tool, request):
        is_id = not _ID_NAMES.isdisjoint(words(name)[-1:] + words(source.wire_name)[-1:])
        arms = source.schema.get("anyOf") or (source.schema,)
        is_described = any(keyword in arm for arm in arms for keyword in ("pattern", "enum", "const"))
        parts = words(value)
        if is_id and not is_described and value.isascii() and parts and _ROUTE_WORDS.issuperset(parts):
            log_fault(
                "A call of %s was refused, because its %s looked like the name of another route. If your ids "
                "can be such words, give that argument a `pattern`.",
                tool.name,
                name,
                traceback=False,
            )
            return True
    return False


def _path_values(tool: Tool, request: Request) -> Iterator[tuple[str, Input, str]]:
    """Yields each argument that is a segment of the path, or of a path in the query, with its value."""
    assert tool.endpoint is not None
    match = tool.path_pattern.fullmatch(request.path)
    names = [placeholder[1] for placeholder in PLACEHOLDER.finditer(tool.endpoint.path)]
    in_path = dict(zip(names, match.groups(), strict=True)) if match else {}
    for name, source in tool.arguments.items():
        if source.place == "path":
            yield name, source, in_path.get(source.wire_name, "")
        elif source.around and "/" in source.around[0]:
            text = dict(parse_qsl(request.query.decode("latin-1"))).get(source.wire_name, "")
            yield name, source, text.removeprefix(source.around[0]).removesuffix(source.around[1])
