"""Mounts the usage page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, Response

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
}
# The host's middleware may replace that policy with its own, which seldom allows inline styles.
_LINK = '<link rel="stylesheet" href="?stylesheet">'


def mount_usage_page(app: FastAPI, path: str, file: Path, access: Callable[..., Any]) -> None:
    def usage_page(request: Request, allowed: object = Depends(access)) -> Response:
        # A dependency that gives None for a stranger must not open the page.
        if not allowed:
            raise HTTPException(403, "The usage page's access check did not return a true value.")
        from webmcp_sdk._toolkit.usage.page import render, stylesheet

        if "stylesheet" in request.query_params:
            return Response(stylesheet(), media_type="text/css", headers=_HEADERS)
        page = render(file, request.query_params)
        return HTMLResponse(page.replace("</head>", _LINK + "</head>", 1), headers=_HEADERS)

    app.add_api_route(path, usage_page, include_in_schema=False)
