"""Agents whose attempts the checks must fail."""

from webmcp_sdk._toolkit.conformance.agents import ReferenceAgent, as_meant


class ClaimsSuccess:
    """Does nothing, and gives the answer of an agent that did the work (by task id)."""

    name = "claims-success"
    uses_tools = True

    def __init__(self, answers):
        self._answers = answers

    async def attempt(self, brief, tab):
        return self._answers[brief.id]


class WritesTwice(ReferenceAgent):
    """Follows the script, but sends every write again, with the `repeat` that makes the SDK run it."""

    name = "writes-twice"

    async def _call(self, tab, step):
        tool = await self._find(tab, step["call"])
        names = await super()._call(tab, step)
        if not tool.read_only:
            same = (again for again in await tab.tools() if again.name == tool.name)
            arguments = as_meant(step.get("with", {}), tool) | {"repeat": 2}
            await tab.call(next(same, tool).ref, arguments, accept=step.get("confirm") != "decline")
        return names
