"""The demo's own templates and files."""

from pathlib import Path

import jinja2
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from webmcp_sdk._usage.page import TEMPLATES as USAGE_TEMPLATES

HERE = Path(__file__).parent
PREFIX = "/_demo"

static_files = StaticFiles(directory=HERE / "static")
_templates = jinja2.Environment(
    # The usage page's folder supplies theme.css, so that the two look like one product.
    loader=jinja2.FileSystemLoader([HERE / "templates", USAGE_TEMPLATES]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src * data:; frame-ancestors 'self'"
    html = _templates.get_template(template).render(values, prefix=PREFIX)
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})
