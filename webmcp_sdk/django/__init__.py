"""WebMCP for Django: add this package to INSTALLED_APPS, and its middleware first in MIDDLEWARE."""

from webmcp_sdk.django._middleware import WebMCPMiddleware
from webmcp_sdk.django._webmcp import webmcp

__all__ = ["WebMCPMiddleware", "webmcp"]
