"""Picks the smallest build of the script that serves a site."""

import json
from functools import cache
from importlib.resources import files

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.tool import Tool


def runtime_for(tools: list[Tool], csrf: Csrf | None, *, cross_origin: bool = False) -> tuple[str, list[str]]:
    """The code, and the fields of a tool that it cannot handle."""
    per_visitor = any(tool.when or tool.form_for for tool in tools)
    of_site = {"csrf": csrf, "when": per_visitor, "crossOrigin": cross_origin}
    used = {field for tool in tools for field in tool.definition} | {key for key in of_site if of_site[key]}
    # From the smallest up, each with the features that it adds to the one before.
    bundles: dict[str, list[str]] = json.loads(_read("bundles.json"))
    name, lacks = "", list[str]()
    for name in reversed(bundles):
        if used.intersection(bundles[name]):
            break
        lacks += [feature for feature in bundles[name] if feature not in of_site]
    return _read(f"built/{name}.min.js"), lacks


@cache
def _read(name: str) -> str:
    return (files("webmcp_sdk") / "_runtime" / name).read_text("ascii")
