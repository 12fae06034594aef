"""The FastAPI adapter."""

from webmcp_sdk.fastapi._webmcp import WebMCP

__all__ = ["WebMCP"]
