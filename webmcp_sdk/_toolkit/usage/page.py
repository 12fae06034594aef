"""The usage page: one HTML document, with no script and no outside asset."""

import logging
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2

from webmcp_sdk._drivers.usage.database import UnusableStore
from webmcp_sdk._toolkit.html import templates_in
from webmcp_sdk._toolkit.usage import terms, wording
from webmcp_sdk._toolkit.usage.journeys import read_journey
from webmcp_sdk._toolkit.usage.reader import read_report
from webmcp_sdk._toolkit.usage.search import read_listing
from webmcp_sdk._toolkit.usage.view import RANGES, View

logger = logging.getLogger("webmcp_sdk.usage")


def render(path: Path, query: Mapping[str, str]) -> str:
    view = View.from_query(query)
    try:
        if view.journey:
            return _fill("journey.html", view=view, journey=read_journey(path, view))
        if view.show:
            return _fill("listing.html", view=view, report=read_listing(path, view))
        return _fill("overview.html", view=view, report=read_report(path, view))
    except UnusableStore as error:
        # The cause names a path on the server, and the page may be public.
        logger.warning("%s", error)
        return _fill("unusable.html")


def stylesheet() -> str:
    return _fill("theme.css") + _fill("usage.css")


def _fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = templates_in(Path(__file__).parent / "templates")
    range_choices = [(name, span.label) for name, span in RANGES.items()]
    environment.globals.update(
        say=wording, terms=terms, axis_top=_axis_top, zip=zip, range_choices=range_choices
    )
    environment.globals.update(ranges=RANGES)
    return environment


def _axis_top(highest: int) -> int:
    """Returns a round, even number at or above the highest bar."""
    scale: int = 10 ** int(math.log10(max(highest, 1)))
    return next(top for step in (2, 4, 6, 8, 10) if (top := step * scale) >= highest)
