"""Call an app's tools from a test, without a browser, and see their results and spans."""

from webmcp_sdk._core.packages import require

require("ToolClient", "httpx", "jsonschema")

from webmcp_sdk._toolkit.testing.client import ToolClient  # noqa: E402

__all__ = ["ToolClient"]
