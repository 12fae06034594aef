"""The site's `values` that no page has."""

from collections.abc import Sequence

from webmcp_sdk._core.declare.page_values import Source
from webmcp_sdk._core.declare.placeholders import names_in
from webmcp_sdk._toolkit.check.facts import Inspection, Page
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.testing.page_values import value_in_html


@rule(
    "warning",
    "Correct its entry in values. If only some pages or visitors have it, pass --page or --sign-in.",
)
def value_not_found(site: Inspection) -> Problems:
    """Finds a value that no checked page has.

    Only values in the HTML are looked for. The others are rightly missing until someone signs in.
    """
    in_headers = names_in(site.catalog.get("headers"))
    for name, published in site.catalog.get("values", {}).items():
        source = Source.from_published(published)
        if source.kind not in ("meta", "script") or not site.pages or _is_on_a_page(source, site.pages):
            continue
        missing = f"No page has the value {name!r} ({source.kind} {source.key!r})"
        if name in in_headers:
            yield Problem(f"{missing}, so its header is left out.")
        for tool in site.tools:
            if name in (used.partition(".")[0] for used in names_in(tool.sdk.get("body"))):
                yield Problem(f"{missing}, so this tool cannot be called.", tool.name)


def _is_on_a_page(source: Source, pages: Sequence[Page]) -> bool:
    return any(value_in_html(page.document, source) is not None for page in pages)
