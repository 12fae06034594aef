"""Where a page keeps its CSRF token."""

import re
from collections.abc import Iterable

from webmcp_sdk._core.declare.placeholders import names_in
from webmcp_sdk._toolkit.check.facts import Inspection, Page, Tool

NAMES_CSRF = re.compile("[cx]srf|authenticity_token|RequestVerificationToken", re.IGNORECASE)


def sources(page: Page) -> list[tuple[str, str]]:
    """Returns all that a script could read a token from, as the arguments of `Csrf` would name it."""
    found = [("cookie", name) for name in page.cookies]
    for kind, selector, attribute in (("meta", "meta[name]", "content"), ("hidden", "input[name]", "value")):
        tags = (node.attributes for node in page.document.css(selector))
        found += [(kind, tag["name"] or "") for tag in tags if tag.get(attribute)]
    return found


def wanted_source(site: Inspection) -> tuple[str, str] | None:
    return next(((kind, site.csrf[kind]) for kind in ("cookie", "meta", "hidden") if kind in site.csrf), None)


def is_found(site: Inspection, pages: Iterable[Page]) -> bool:
    return any(wanted_source(site) in sources(page) for page in pages)


def is_sent_as_value(site: Inspection, tool: Tool, found: tuple[str, str]) -> bool:
    """Whether the site's `headers` or the tool's `body` have a value that is this token, or one like it."""
    used = {name.partition(".")[0] for name in names_in([site.catalog.get("headers"), tool.sdk.get("body")])}
    return any(
        (source["kind"], source["key"]) == found or NAMES_CSRF.search(f"{name} {source}")
        for name, source in site.catalog.get("values", {}).items()
        if name in used
    )


def writers(site: Inspection) -> list[Tool]:
    """Returns the tools that depend on `csrf=`. One with a `form_page` sends its form's own token."""
    return [one for one in site.tools if one.sdk.get("method", "GET") != "GET" and "formPage" not in one.sdk]


def further_paths(site: Inspection) -> list[str]:
    """Returns where the script would look next, if it needs a token that no page so far has."""
    if not writers(site) or is_found(site, [*site.pages, *site.token_pages]):
        return []
    return [path for path in site.csrf.get("pages", ()) if re.match(r"/(?![/\\])", path)]
