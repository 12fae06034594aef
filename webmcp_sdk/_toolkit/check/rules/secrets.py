"""Secrets that reach the agent, and the CSRF token that does not reach the site."""

import re
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._toolkit.check import csrf
from webmcp_sdk._toolkit.check.facts import Inspection
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.safety import names_secret
from webmcp_sdk._toolkit.check.schemas import members, types
from webmcp_sdk._toolkit.check.words import words

_JWT = re.compile(r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.")
# As in `token_type` and `password_changed_at`.
_ABOUT_A_SECRET = frozenset(
    {
        "type",
        "kind",
        "name",
        "id",
        "count",
        "at",
        "in",
        "expiry",
        "expires",
        "url",
        "hint",
        "policy",
        "length",
    }
)


@rule("error", "Leave it out with result=. What an agent gets goes to its model's provider.")
def secret_in_result(site: Inspection) -> Problems:
    found = [(one.tool, place) for one in site.probes if not one.failed for place in _in_value(one.result)]
    for tool in site.tools:
        found += [(tool.name, place) for place in _in_schema(tool.returns)]
    for name, place in found:
        yield Problem(f"Its result holds a secret{f' in {place!r}' if place else ''}.", name)


@rule("warning", "Say where the token is, with WebMCP(app, csrf=Csrf(...)). If it needs one, pass --sign-in.")
def missing_csrf_token(site: Inspection) -> Problems:
    if not (writers := csrf.writers(site)) or not site.pages:
        return
    if wanted := csrf.wanted_source(site):
        if not csrf.is_found(site, [*site.pages, *site.token_pages]):
            why = ", or it is HttpOnly" if wanted[0] == "cookie" else ""
            yield Problem(f"Csrf({wanted[0]}={wanted[1]!r}) finds no token: no page has it{why}.")
        return
    for page in site.pages:
        for kind, name in csrf.sources(page):
            if csrf.NAMES_CSRF.search(name):
                problem = (
                    f"The page has a CSRF token ({kind} {name!r}), which {writers[0].name} does not send."
                )
                yield Problem(problem, page=page.path)
                return


def _holds_secret(name: str) -> bool:
    return names_secret(name) and _ABOUT_A_SECRET.isdisjoint(words(name)[-1:])


def _in_value(value: Any, place: str = "", secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _in_value(item, f"{place}.{key}" if place else key, _holds_secret(key))
    elif isinstance(value, list):
        for item in value:
            yield from _in_value(item, f"{place}[]", secret)
    elif isinstance(value, str) and ((secret and value.strip("*• ")) or _JWT.search(value)):
        yield place


def _in_schema(schema: Any) -> Iterator[str]:
    """So a write is judged too, which is never called."""
    for place, node in located(schema):
        for name, child in members(node, "properties").items():
            arms = [arm for inner, arm in located(child) if inner in ("", "[]")]
            is_text = any("string" in types(arm) for arm in arms)
            if is_text and _holds_secret(name):
                yield f"{place}.{name}" if place else name
