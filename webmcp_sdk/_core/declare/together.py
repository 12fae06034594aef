"""Checks that need all of a site's tools."""

from collections.abc import Iterable

from webmcp_sdk._core.declare.mistakes import Unworkable, choices, defining
from webmcp_sdk._core.declare.templates import check_filled
from webmcp_sdk._core.declare.tool import Tool


def check_together(tools: Iterable[Tool]) -> None:
    by_name = {tool.name: tool for tool in tools}
    for tool in by_name.values():
        if tool.endpoint and "preview" in tool.definition:
            with defining(f"{tool.endpoint.method} {tool.endpoint.path} ({tool.name})"):
                _check_preview(tool, by_name)


def _check_preview(tool: Tool, tools: dict[str, Tool]) -> None:
    name = tool.definition["preview"]
    preview = tools.get(name)
    if preview is None or preview is tool or not preview.read_only:
        reads = [other.name for other in tools.values() if other.read_only and other is not tool]
        kind = "no other tool" if preview in (None, tool) else "not read-only"
        raise Unworkable(f"preview= names {name!r}, which is {kind}. {choices(name, reads)}")
    if tool.form_for:
        return
    for argument, source in preview.arguments.items():
        if source.required and argument not in tool.arguments:
            raise Unworkable(
                f"its preview {name} requires {argument!r}, which this tool does not take. "
                "Give both the same name with rename=, or make it optional."
            )
    if preview.result is not None:
        sentence, schema = tool.definition["confirm"], tool.definition["inputSchema"]
        check_filled("confirm", sentence, schema, preview.result, f"{name}'s result")
