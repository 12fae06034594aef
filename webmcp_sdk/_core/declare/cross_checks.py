"""Runs the start-up checks that need all of a site's tools."""

from collections.abc import Iterable

from webmcp_sdk._core.declare.errors import DeclarationError, choices, defining
from webmcp_sdk._core.declare.kept import publish_unread
from webmcp_sdk._core.declare.scripted import check_all_sent, check_lookup
from webmcp_sdk._core.declare.templates import check_filled
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.declare.unlisted import publish_unlisted


def check_across_tools(tools: Iterable[Tool]) -> None:
    by_name = {tool.name: tool for tool in tools}
    for tool in by_name.values():
        with defining(f"{tool.origin} ({tool.name})"):
            if "preview" in tool.definition:
                _check_preview(tool, _read_tool(tool, "preview", by_name))
            if "lookup" in tool.definition:
                read = _read_tool(tool, "lookup", by_name)
                check_lookup(tool, read)
                publish_unread(tool, read)
                publish_unlisted(tool, read)
            if tool.body:
                check_all_sent(tool, by_name)


def _read_tool(tool: Tool, option: str, tools: dict[str, Tool]) -> Tool:
    """The tool that `preview` or `lookup` names, if it can run with this tool's arguments."""
    name = tool.definition[option]
    read = tools.get(name)
    if read is None or read is tool or not read.read_only:
        reads = [other.name for other in tools.values() if other.read_only and other is not tool]
        kind = "no other tool" if read in (None, tool) else "not read-only"
        raise DeclarationError(f"{option}= names {name!r}, which is {kind}. {choices(name, reads)}")
    for argument, source in () if tool.form_for else read.arguments.items():
        if source.required and argument not in tool.arguments:
            raise DeclarationError(
                f"its {option} {name} requires {argument!r}, which this tool does not take. "
                "Give both the same name with rename=, or make it optional."
            )
    return read


def _check_preview(tool: Tool, preview: Tool) -> None:
    if preview.result is not None and not tool.form_for:
        sentence, schema = tool.definition["confirm"], tool.definition["inputSchema"]
        check_filled("confirm", sentence, schema, preview.result, f"{preview.name}'s result")
