"""The Starlette adapter."""

from webmcp_sdk.starlette._webmcp import WebMCP

__all__ = ["WebMCP"]
