"""Reads the built browser scripts from the package."""

from functools import cache
from importlib.resources import files


@cache
def built_script(name: str) -> str:
    return (files("webmcp_sdk") / "_runtime" / "built" / f"{name}.min.js").read_text("ascii")
