"""Assembles the script's code from the built modules, leaving out those that a site has no use for."""

from functools import cache
from importlib.resources import files

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.tool import Tool

# For a field of a tool's definition, the modules that run only for tools that have it.
_MODULES_FOR = {
    "client": {"client-tools.js", "constraints.js"},
    "confirm": {"confirm.js", "template.js"},
    "navigate": {"navigation.js", "template.js"},
    "pages": {"pages.js"},
}
_HTML_TOKEN = "html-token.js"


def runtime_for(tools: list[Tool], csrf: Csrf | None) -> tuple[str, list[str]]:
    """The code, and the fields that it cannot handle."""
    lacks = [field for field in _MODULES_FOR if not any(field in tool.definition for tool in tools)]
    needed = {module for field, modules in _MODULES_FOR.items() if field not in lacks for module in modules}
    if csrf and not csrf.cookie:
        needed.add(_HTML_TOKEN)
    unused = {_HTML_TOKEN}.union(*_MODULES_FOR.values()) - needed
    return "".join(code for module, code in _built_modules() if module not in unused), lacks


@cache
def _built_modules() -> list[tuple[str, str]]:
    """The built file has two lines for each module: a comment with its name, and its code."""
    lines = (files("webmcp_sdk") / "_runtime" / "built.min.js").read_text("ascii").splitlines()
    return [(name.removeprefix("// "), code) for name, code in zip(lines[::2], lines[1::2], strict=True)]
