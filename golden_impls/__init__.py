"""The WebMCP layer of each demo site, and the way to build a site with or without it."""

from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from webmcp_sdk.demo_sites.kit import DemoSite

__all__ = ["SITES", "DemoSite", "build"]

SITES = ("store", "events", "appointments", "courses", "crm", "directory", "blog", "discussions")


def build(
    name: str,
    directory: Path,
    *,
    seed: int = 0,
    scale: int = 1,
    now: datetime | None = None,
    tools: bool = True,
    **webmcp_options: Any,
) -> DemoSite:
    """Make a site whose database is in `directory`. Its `WebMCP` is `site.app.state.webmcp`.

    Building the same site again in that directory joins the first, as a second worker does, and keeps
    its records. `now` fixes the clock. The remaining options go to `WebMCP`.
    """
    if name not in SITES:
        raise ValueError(f"There is no site '{name}'. Choose from: {', '.join(SITES)}.")
    if scale < 1:
        raise ValueError(f"The scale must be 1 or more, not {scale}.")
    demo = import_module(f"webmcp_sdk.demo_sites.{name}")
    site: DemoSite = demo.create(directory, seed=seed, scale=scale, now=now)
    if tools:
        layer = import_module(f"{__name__}.{name}.tools")
        site.app.state.webmcp = layer.install(site.app, **webmcp_options)
    return site
