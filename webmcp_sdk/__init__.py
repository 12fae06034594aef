"""Turn the endpoints you already have into WebMCP tools. The FastAPI adapter is `webmcp_sdk.fastapi`."""

from webmcp_sdk._core.call.context import ToolCall, current_call
from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.options import webmcp_tool
from webmcp_sdk._core.errors import ToolDefinitionError

__all__ = ["Csrf", "ToolCall", "ToolDefinitionError", "current_call", "webmcp_tool"]
