"""The Flask adapter."""

from webmcp_sdk.flask._webmcp import WebMCP

__all__ = ["WebMCP"]
