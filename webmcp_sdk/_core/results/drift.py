"""Decides whether a response shows that the site has changed under its tool.

A search that finds nothing, a missing record and a signed-out visitor all look like that at first. Drift
sets off alerts, so a response that has an ordinary explanation does not count. It never changes an outcome.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from webmcp_sdk._core.answer import Answer, Drift
from webmcp_sdk._core.declare.shaping import Group
from webmcp_sdk._core.json_values import with_containers
from webmcp_sdk._core.results import signs
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.sign_in_pages import has_sign_in_form

# What common frameworks answer when no route matches, and never for a missing record.
_NO_SUCH_ROUTE = re.compile(
    r"rest_no_route|No route (?:found|matches)|Cannot (?:GET|POST|PUT|PATCH|DELETE) /|No static resource"
    r"|The route \S+ could not be found|Route [A-Z]+:\S+ not found"
)
_START_CHARS = 5_000


def drift_of(answer: Answer, content: Content, exchange: Exchange) -> Drift | None:
    """`answer.drift` is what `result` or `extract` noticed. Returns it if nothing else explains it."""
    if content.response.status >= 400:
        return "route" if _lacks_route(content, exchange) else None
    if answer.drift is None or has_sign_in_form(content):
        return None
    tool = exchange.tool
    if not tool.read_only and answer.outcome != "ok":
        return None  # the site may have refused the write
    if tool.read_only and exchange.hop and tool.arguments:
        return None  # many sites answer for a missing record with a redirect
    if content.is_html:
        return answer.drift if _page_has_changed(answer.drift, content, exchange) else None
    if signs.shows_refusal(content):
        return None
    return answer.drift if answer.drift == "type" or _lacks_keys(content, exchange) else None


def _lacks_route(content: Content, exchange: Exchange) -> bool:
    status = content.response.status
    if exchange.hop or status not in (404, 405, 410):
        return False
    if status == 405 or _NO_SUCH_ROUTE.search(content.text[:_START_CHARS]):
        return True
    if exchange.tool.arguments or exchange.facts.raised or has_sign_in_form(content):
        return False
    # The call named no record. JSON with a sentence of its own, such as "You have no cart", is the route's.
    body = content.json()
    return not isinstance(body, dict) or "not found" in (str(value).lower() for value in body.values())


def _page_has_changed(drift: Drift, content: Content, exchange: Exchange) -> bool:
    from webmcp_sdk._core.results import empty_pages

    tool, wanted = exchange.tool, exchange.tool.shaping.extract
    if empty_pages.says_nothing_is_there(content.root):
        return False
    if drift == "type" or wanted is None or not tool.read_only:
        return True
    lists = _list_selectors(wanted)
    if not lists or _has_items_without_fields(content, wanted):
        return True
    names_record = any(source.required for source in tool.arguments.values()) and not tool.is_search
    if names_record and len(wanted.fields) > len(lists):
        return True
    return empty_pages.shows_items(content.root, lists[0], _searched_words(exchange))


def _list_selectors(group: Group) -> list[str]:
    if group.each:
        return [group.each]
    inner = (field for field in group.fields.values() if isinstance(field, Group))
    return [selector for field in inner for selector in _list_selectors(field)]


def _has_items_without_fields(content: Content, wanted: Group) -> bool:
    """Whether several items were found, with none of their fields. A single one may be a placeholder."""
    extracted = content.extract(wanted)
    values = extracted.values() if isinstance(extracted, dict) else [extracted]
    return any(isinstance(value, list) and len(value) > 1 for value in values)


def _searched_words(exchange: Exchange) -> list[str]:
    tool = exchange.tool
    if not tool.is_search:
        return []
    names = {source.wire_name for source in tool.arguments.values() if "enum" not in source.schema}
    pairs = parse_qsl(exchange.request.query.decode("latin-1"))
    return [word for name, value in pairs if name in names and not value.isdigit() for word in value.split()]


def _lacks_keys(content: Content, exchange: Exchange) -> bool:
    """Whether `result` asks for a key that the JSON lacks. A key whose value is null is no drift."""
    result = exchange.tool.shaping.result
    assert result is not None
    missed: list[str] = []

    class Object(dict[str, Any]):
        def get(self, key: str, default: Any = None) -> Any:
            if self and key not in self:
                missed.append(key)
            return super().get(key, default)

        def __missing__(self, key: str) -> Any:
            if self:
                missed.append(key)
            raise KeyError(key)

    class Array(list[Any]):
        def get(self, key: str, default: Any = None) -> Any:
            if self:  # a list has come where an object was
                missed.append(key)
            return default

    Object.__name__, Array.__name__ = "dict", "list"  # JMESPath's functions check a type by its name
    with suppress(Exception):  # the first run has logged it
        result(with_containers(content.value(), Object, Array), exchange.arguments)
    return bool(missed)
