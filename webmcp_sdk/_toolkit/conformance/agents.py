"""The Agent interface, the scripted reference agent, and an agent that does nothing."""

from functools import partial
from typing import Any, Protocol

from webmcp_sdk._files.located_yaml import Place, Spelt
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.conformance.steps import GaveUp, follow
from webmcp_sdk._toolkit.conformance.tasks import Brief, Step


class Agent(Protocol):
    """Anything that can attempt a task. One agent may be making several attempts at once."""

    name: str
    uses_tools: bool  # if not, it calls `tab.look()` after each action, so that what it saw is on record

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        """Does the task and returns the final text, or raises `GaveUp`."""


class ReferenceAgent:
    """Follows the task's script."""

    name = "reference"
    uses_tools = True

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        return await follow(brief.script, {"today": brief.today, **brief.inputs}, partial(self._call, tab))

    async def _call(self, tab: Tab, step: Step) -> dict[str, Any]:
        tool = await self._find(tab, step["call"])
        arguments, may_fail = step.get("with", {}), step.get("fails", False)
        if not isinstance(arguments, dict):
            raise GaveUp(f"'with' needs a mapping, and got {arguments!r}")
        arguments = as_meant(arguments, tool)
        if not may_fail and (errors := tool.schema_errors(arguments)):
            raise GaveUp(f"the call does not fit the schema of {tool.name}: {'; '.join(errors)}")
        call = await tab.call(tool.ref, arguments, accept=step.get("confirm") != "decline")
        if call.is_error and not may_fail:
            raise GaveUp(f"{tool.name} answered {call.text}")
        return {"result": call.result}

    async def _find(self, tab: Tab, name: str) -> Tool:
        tools = await tab.tools(expecting=name)
        for tool in tools:
            if tool.name == name:
                return tool
        offered = ", ".join(tool.name for tool in tools) or "no tools"
        raise GaveUp(f"{tab.path} does not offer {name}; it offers {offered}")


def as_meant(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Returns the arguments as the task's author meant them.

    `3.10`, typed without quotes, goes as that text wherever the tool refuses the number.
    """
    refused = tool.refused_places(arguments)

    def settle(value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {key: settle(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [settle(item, (*place, index)) for index, item in enumerate(value)]
        return str(value) if isinstance(value, Spelt) and place in refused else value

    return dict(settle(arguments, ()))


class NullAgent:
    """Does nothing and says nothing."""

    name = "null"
    uses_tools = True

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        return ""
