"""Lets a link stand for a GET tool's form. The script's counterpart is form-link.js."""

import json
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_sdk._toolkit.testing.arguments import Definition
from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_choice import Page, path_of
from webmcp_sdk._toolkit.testing.form_formats import texts_of


def addresses_in(root: LexborHTMLParser | LexborNode) -> Iterator[str]:
    """Yields the addresses of a page's links, and those with a query that data attributes give to scripts."""
    yield from (node.attributes["href"] or "" for node in root.css("a[href]"))
    for node in root.css("body :not(form)"):
        for name, value in node.attributes.items():
            if name.startswith("data-") and value and "?" in value:
                yield from (text for text in _texts_in(value) if "?" in text)


def _texts_in(value: str) -> list[str]:
    """Returns the texts of a JSON object, or else the value itself."""
    try:
        data = json.loads(value)
    except (ValueError, RecursionError):
        return [value]
    return [each for each in data.values() if isinstance(each, str)] if isinstance(data, dict) else []


def with_link_as_form(tool: Definition, changes: list[Change], route: str, page: Page) -> Page:
    """If the page links to the tool's address with further parameters, returns a page with a form of them."""
    places = tool.get("places", {})
    has_fields = any(at == "query" and name not in tool.get("inAddress", ()) for name, at in places.items())
    if tool["method"] != "GET" or "formSelector" in tool or has_fields:
        return page
    given = [
        (change.name, "".join(texts_of(change.value)[:1])) for change in changes if change.place == "query"
    ]
    links = map(page.resolve, addresses_in(page.tree))
    queries = [
        parse_qsl(link.query, keep_blank_values=True)
        for link in links
        if link.netloc == urlsplit(route).netloc and path_of(link) == path_of(route)
    ]
    fitting = [query for query in queries if len(query) > len(given) and set(given) <= set(query)]
    if not fitting:
        return page
    fields = (
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in min(fitting, key=len)
    )
    return replace(
        page, tree=LexborHTMLParser(f'<form method="get" action="{escape(route)}">{"".join(fields)}</form>')
    )
