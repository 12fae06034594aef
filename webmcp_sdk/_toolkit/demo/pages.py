"""The demo's own templates and files."""

from pathlib import Path

from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from webmcp_sdk._toolkit.html import templates_in

HERE = Path(__file__).parent
PREFIX = "/_demo"

static_files = StaticFiles(directory=HERE / "static")
_templates = templates_in(HERE / "templates")


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src * data:; frame-ancestors 'self'"
    html = _templates.get_template(template).render(values, prefix=PREFIX)
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})
