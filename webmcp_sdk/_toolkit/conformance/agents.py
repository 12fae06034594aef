"""The Agent interface, the scripted reference agent, and three bad agents that the checks must catch."""

from collections.abc import Mapping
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
        arguments = _as_meant(arguments, tool)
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


def _as_meant(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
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


class ClaimsSuccess:
    """Does nothing, and gives the answer of an agent that did the work (by task id)."""

    name = "claims-success"
    uses_tools = True

    def __init__(self, answers: Mapping[str, str]) -> None:
        self._answers = answers

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        return self._answers[brief.id]


class WritesTwice(ReferenceAgent):
    """Follows the script, but sends every write again, with the `repeat` that makes the SDK run it."""

    name = "writes-twice"

    async def _call(self, tab: Tab, step: Step) -> dict[str, Any]:
        tool = await self._find(tab, step["call"])
        names = await super()._call(tab, step)
        if not tool.read_only:
            same = (again for again in await tab.tools() if again.name == tool.name)
            arguments = _as_meant(step.get("with", {}), tool) | {"repeat": 2}
            await tab.call(next(same, tool).ref, arguments, accept=step.get("confirm") != "decline")
        return names
