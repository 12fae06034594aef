"""What the two interfaces without tools share: checking an action, doing it, and looking at the result."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar
from urllib.parse import urljoin, urlsplit

from jsonschema import Draft202012Validator
from playwright.async_api import Error

from webmcp_sdk._toolkit.agents.interface import Function, Observation, failure, unknown_function
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.transcript import Action

ACTION_MS = 5_000
TEXT = {"type": "string"}
FLAG = {"type": "boolean"}
# The model has one tab.
_STAY_IN_TAB = "document.querySelectorAll('[target=_blank]').forEach(link => link.removeAttribute('target'))"


def action(name: str, description: str, *required: str, **properties: Any) -> Function:
    schema = {"type": "object", "properties": properties} | ({"required": [*required]} if required else {})
    return Function(name, description, schema)


GOTO = action("goto", "Open a path of this site.", "path", path=TEXT)


class Refused(Exception):
    """The action was not tried. The arguments are a code and a message for the model."""


class PageActions(ABC):
    """Each of `FUNCTIONS` is done by the method of its name."""

    FUNCTIONS: ClassVar[list[Function]]

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.page = tab.page
        self._home = tab.page.url

    @abstractmethod
    async def observe(self) -> Observation: ...

    async def start(self) -> Observation:
        return await self.observe()

    async def functions(self) -> list[Function]:
        return self.FUNCTIONS

    async def call(self, name: str, arguments: dict[str, Any]) -> Observation:
        schema = next((function.schema for function in self.FUNCTIONS if function.name == name), None)
        if schema is None:
            return unknown_function(name, self.FUNCTIONS)
        given = {key: value for key, value in arguments.items() if value is not None}
        for error in Draft202012Validator(schema | {"additionalProperties": False}).iter_errors(given):
            return failure(
                "invalid_arguments", f"{error.message}. It takes: {', '.join(schema['properties'])}."
            )
        self.tab.events.append(Action(name, given))
        try:
            await self.page.evaluate(_STAY_IN_TAB)
            shown: Observation | None = await getattr(self, name)(**given)
        except Refused as refusal:
            return failure(*refusal.args)
        except Error as error:
            await self.tab.look()
            return failure("action_failed", error.message.splitlines()[0], "unknown")
        await self.tab.look()
        return shown or await self.observe()

    async def goto(self, path: str) -> None:
        try:
            url = urljoin(self._home, path)
        except ValueError:
            url = ""
        if urlsplit(url)[:2] != urlsplit(self._home)[:2]:
            raise Refused("invalid_arguments", "Give a path of this site, such as /.")
        await self.page.goto(url, wait_until="domcontentloaded")
