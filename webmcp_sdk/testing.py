"""Call an app's tools from a test, without a browser, and see their results and spans."""

from webmcp_sdk._toolkit.testing.client import ToolClient

__all__ = ["ToolClient"]
