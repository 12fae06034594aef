"""Fetches each tool's form page, and compares the form with the tool. Nothing is submitted.

A page such as /contacts/{id}/edit needs a record. That comes from `--page`, a link or the argument's
`examples`, or is made up. A value in a query never comes from a link, and is made up only with `--call`,
because a wiki locks the page that `?do=edit&id=` names.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

import httpx

from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.publish.catalog import CATALOG_PATH
from webmcp_sdk._toolkit.check.facts import FormMismatch, Inspection, Json
from webmcp_sdk._toolkit.check.samples import sample_value
from webmcp_sdk._toolkit.testing.arguments import NotDispatched
from webmcp_sdk._toolkit.testing.request import RequestBuilder

_MOST_LINKS = 5  # that are tried for one tool


def inspect_form_pages(http: Any, site: Inspection, *, call: bool) -> None:
    """Compares each tool with the form on its `form_page`. `http` is a client with the visitor's cookies."""
    try:
        catalog = http.get(CATALOG_PATH, follow_redirects=False).json()
        tools = [tool for tool in catalog["tools"] if "formPage" in tool]
    except (httpx.HTTPError, ValueError, LookupError, TypeError):  # middleware may answer anything
        site.notes.append("No tool's form was checked: the site did not list its tools.")
        return
    for tool in tools:
        if reason := _compare(http, catalog, tool, site, call):
            site.notes.append(f"The form of {tool['name']} was not checked. {reason}")


def _compare(http: Any, catalog: Json, tool: Json, site: Inspection, call: bool) -> str | None:
    """Notes a mismatch, if there is one. Returns why the form could not be judged.

    An address such as /tickets/new fits /tickets/{id} too, so a form is missing only if no record has it.
    """
    page, advice = tool["formPage"], "Name its page with --page, or give its arguments examples."
    reason, missing = advice, ""
    for values in _records(tool, site, call):
        try:
            lacks = RequestBuilder(http, "/", catalog, tool, values).find_form().lacking()
        except NotDispatched as problem:
            if problem.facts.get("drift"):
                missing = missing or str(problem)
                continue
            if "ownPage" in tool and problem.code == "rejected":  # it goes without a form
                return None
            reason = f"{problem} {advice}" if problem.code == "not_found" else str(problem)
        except Exception as error:  # in this process, the app's own view may raise anything
            reason = f"Its page could not be fetched ({type(error).__name__})."
        else:
            if lacks:
                site.form_mismatches.append(FormMismatch(tool["name"], page, lacks=tuple(lacks)))
            return None
    if missing:
        site.form_mismatches.append(FormMismatch(tool["name"], page, reason=missing))
        return None
    return reason


def _records(tool: Json, site: Inspection, call: bool) -> Iterator[Json]:
    """Values for the placeholders of the tool's addresses, the most trustworthy first."""
    schema = tool["inputSchema"]
    in_page = [name for name, _ in PLACEHOLDER.findall(tool["formPage"])]
    names = [*in_page, *(name for name, _ in PLACEHOLDER.findall(tool["path"])), *tool.get("inAddress", ())]
    schemas = {name: schema["properties"][name] for name in names if name in schema["properties"]}
    made_up = {name: sample_value(inner, schema) for name, inner in schemas.items()}
    for page in site.pages:
        shown = _values_in(page.url, tool["formPage"])
        if in_page and shown is not None and _fit(shown, schemas):
            yield made_up | shown
    # A wiki's `?do=edit&id=...` locks the page that it names.
    in_query = [name for name, _ in PLACEHOLDER.findall(tool["formPage"].partition("?")[2])]
    if in_page and not in_query:
        linked = (_values_in(link, tool["formPage"]) for link in _links(site))
        fitting = {str(values): values for values in linked if values and _fit(values, schemas)}
        yield from (made_up | values for values in islice(fitting.values(), _MOST_LINKS))
    if call or all(schemas.get(name, {}).get("examples") for name in in_query):
        yield made_up
        if (
            numbered := {name: "1" if value == "test" else value for name, value in made_up.items()}
        ) != made_up:
            yield numbered


def _fit(values: Json, schemas: Json) -> bool:
    """False if an address has a word where the tool takes a whole number."""
    numbers = [value for name, value in values.items() if schemas.get(name, {}).get("type") == "integer"]
    return all(value.removeprefix("-").isdigit() for value in numbers)


def _links(site: Inspection) -> Iterator[str]:
    for page in site.pages:
        for node in page.document.css("a[href], [hx-get]"):
            with suppress(ValueError):
                link = urljoin(page.url, node.attributes.get("hx-get") or node.attributes.get("href") or "")
                if urlsplit(link).netloc == urlsplit(page.url).netloc:
                    yield link


def _values_in(url: str, template: str) -> Json | None:
    """Returns the placeholders' values, if the address is one of the template's."""
    address, (path, _, query) = urlsplit(url), template.partition("?")
    match = compile_path(path).fullmatch(unquote(address.path))
    if not match:
        return None
    values = dict(zip((name for name, _ in PLACEHOLDER.findall(path)), match.groups(), strict=True))
    given = dict(parse_qsl(address.query))
    for key, wanted in parse_qsl(query):
        if key in given and (placeholder := PLACEHOLDER.fullmatch(wanted)):
            values[placeholder[1]] = given[key]
        elif given.get(key) != wanted:
            return None
    return values
