"""Secrets that reach the agent, and the CSRF token that does not reach the site."""

from typing import Any

from webmcp_sdk._core.scrubbing.scrubber import Scrubber
from webmcp_sdk._toolkit.check import csrf
from webmcp_sdk._toolkit.check.facts import Inspection
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule


@rule("error", "Leave it out with result=. What an agent gets goes to its model's provider.")
def secret_in_result(site: Inspection) -> Problems:
    """Finds an unmasked secret in a result, with `--call`."""
    found = [(one.tool, place) for one in site.probes if not one.failed for place in _in_value(one.result)]
    for name, place in found:
        yield Problem(f"Its result holds a secret{f' in {place!r}' if place else ''}.", name)


@rule("warning", "Say where the token is, with WebMCP(app, csrf=Csrf(...)). If it needs one, pass --sign-in.")
def missing_csrf_token(site: Inspection) -> Problems:
    """Finds a write that would not send the CSRF token."""
    if not (writers := csrf.writers(site)) or not site.pages:
        return
    if wanted := csrf.wanted_source(site):
        if not csrf.is_found(site, [*site.pages, *site.token_pages]):
            why = ", or it is HttpOnly" if wanted[0] == "cookie" else ""
            yield Problem(f"Csrf({wanted[0]}={wanted[1]!r}) finds no token: no page has it{why}.")
        return
    for page in site.pages:
        for kind, name in csrf.sources(page):
            lacking = [tool for tool in writers if not csrf.is_sent_as_value(site, tool, (kind, name))]
            if lacking and csrf.NAMES_CSRF.search(name):
                problem = (
                    f"The page has a CSRF token ({kind} {name!r}), which {lacking[0].name} does not send."
                )
                yield Problem(problem, page=page.path)
                return


def _in_value(value: Any) -> list[str]:
    """Returns the places that the SDK would mask. It has masked its own tools' results already."""
    scrubber = Scrubber()
    scrubber.data(value)
    return list(scrubber.masked)
