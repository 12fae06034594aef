"""Gives endpoints and hooks the current tool call, through `current_call()`."""

from contextvars import ContextVar
from typing import Any

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.request import arguments_of
from webmcp_sdk._core.record import AttributeValue


class ToolCall:
    """One call of a tool. The client can forge what it says here: never base authorization on it."""

    __slots__ = ("_call",)

    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def name(self) -> str:
        """The tool's name."""
        return self._call.tool.name

    @property
    def read_only(self) -> bool:
        return self._call.tool.read_only

    @property
    def consequential(self) -> bool:
        return "consequentialHint" in self._call.tool.definition["annotations"]

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments as sent, before the endpoint validates them. Values from a URL or a form are text."""
        return arguments_of(self._call.tool, self._call.request)

    @property
    def journey(self) -> str:
        """A random id for one tab, across page loads."""
        return self._call.headers.journey

    @property
    def page(self) -> str:
        """The path of the page that the call came from."""
        return self._call.headers.page

    @property
    def request(self) -> Any:
        """The framework's request, as the app's middleware left it. None inside that middleware."""
        return self._call.framework_request

    def set_attribute(self, key: str, value: AttributeValue) -> None:
        """Add an attribute, such as an order's value, to this call's span and event."""
        self._call.record.attributes[key] = value


active_call: ContextVar[Call | None] = ContextVar("webmcp_call", default=None)


def current_call() -> ToolCall | None:
    """The tool call that this request is, or None for a person's request."""
    call = active_call.get()
    return ToolCall(call) if call else None
