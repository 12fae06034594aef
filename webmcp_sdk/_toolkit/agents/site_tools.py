"""The `webmcp` interface: the page's own tools, and nothing else of the page."""

import re
from typing import Any

from webmcp_sdk._toolkit.agents.interface import Function, Observation, unknown_function
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.conformance.steps import GaveUp

RESULT_CHARS = 20_000


class SiteTools:
    """The model names a tool; the name stands for the very registration that it was last shown.

    Names outlive a navigation where the driver's references do not, which keeps the prompt's prefix cached.
    """

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._shown: dict[str, Tool] = {}
        self._offered: list[Function] = []

    async def start(self) -> Observation:
        if not await self._tab.tools():
            raise GaveUp(f"{self._tab.path} offers no tools")
        return Observation("")

    async def functions(self) -> list[Function]:
        named: dict[str, Tool] = {}
        for tool in sorted(await self._tab.tools(), key=lambda tool: tool.name):
            name = _portable(tool.name)
            named[f"{name[:56]}_{tool.ref}" if name in named else name] = tool
        self._shown |= named
        self._offered = [Function(name, tool.description, _schema(tool)) for name, tool in named.items()]
        return self._offered

    async def call(self, name: str, arguments: dict[str, Any]) -> Observation:
        if name not in self._shown:
            return unknown_function(name, self._offered)
        call = await self._tab.call(self._shown[name].ref, arguments)
        text = call.text
        if len(text) > RESULT_CHARS:
            text = f"{text[:RESULT_CHARS]}\n[{len(text) - RESULT_CHARS} more characters: narrow the call.]"
        return Observation(text, error=str(call.result.get("code", call.outcome)) if call.is_error else None)


def _portable(name: str) -> str:
    """Returns a name that every provider takes. Browsers allow more."""
    return re.sub(r"^(?=[0-9-])|[^A-Za-z0-9_-]", "_", name)[:64]


def _schema(tool: Tool) -> dict[str, Any]:
    return {"type": "object"} | (tool.input_schema if isinstance(tool.input_schema, dict) else {})
