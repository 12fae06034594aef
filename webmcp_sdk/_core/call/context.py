"""The tool call that the current request is, for handlers and hooks."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.record import AttributeValue, CallRecord


class ToolCall:
    """One call of a tool. What the client says of it is a claim: never base authorization on it."""

    __slots__ = ("_page", "_read_arguments", "_record", "_request", "_tool")

    def __init__(
        self, record: CallRecord, tool: Tool, page: str, read_arguments: Callable[[], dict[str, Any]]
    ) -> None:
        self._page = page
        self._record, self._tool, self._read_arguments = record, tool, read_arguments
        self._request: Any = None

    @property
    def name(self) -> str:
        """The tool's name."""
        return self._record.tool

    @property
    def read_only(self) -> bool:
        return self._record.read_only

    @property
    def consequential(self) -> bool:
        return "consequentialHint" in self._tool.definition["annotations"]

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments as sent, before the endpoint validates them. Values from a URL or a form are text."""
        return self._read_arguments()

    @property
    def journey(self) -> str:
        """A random id for one tab, across page loads."""
        return self._record.journey

    @property
    def page(self) -> str:
        """The path of the page that the call came from."""
        return self._page

    @property
    def request(self) -> Any:
        """The framework's request, as the app's middleware left it. None inside that middleware."""
        return self._request

    def set_attribute(self, key: str, value: AttributeValue) -> None:
        """Add an attribute, such as an order's value, to this call's span and event."""
        self._record.attributes[key] = value


active_call: ContextVar[ToolCall | None] = ContextVar("webmcp_call", default=None)


def current_call() -> ToolCall | None:
    """The tool call that this request is, or None for a person's request."""
    return active_call.get()
