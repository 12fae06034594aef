"""The WSGI driver."""

from webmcp_sdk._drivers.wsgi.environ import (
    as_bytes,
    as_text,
    discard_upload,
    read_body,
    request_of,
    set_conditional_headers,
)
from webmcp_sdk._drivers.wsgi.middleware import WATCHED_KEYS, WSGIMiddleware, drain

__all__ = [
    "WATCHED_KEYS",
    "WSGIMiddleware",
    "as_bytes",
    "as_text",
    "discard_upload",
    "drain",
    "read_body",
    "request_of",
    "set_conditional_headers",
]
