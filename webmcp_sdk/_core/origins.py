"""CORS for the front ends in `origins=`. It covers the SDK's own routes, tool calls and tools' form pages."""

from collections.abc import Mapping

from webmcp_sdk._core.declare.tool import Tool, compile_path
from webmcp_sdk._core.http import Headers, Reply, Request, varying
from webmcp_sdk._core.settings import Settings

# Names the tool for which the script fetches a form's page.
FORM_HEADER = b"webmcp-form"
# The values of Sec-Fetch-Site for a request from another origin.
OTHER_ORIGINS = (b"cross-site", b"same-site")

_READ_BY_THE_SCRIPT = b"WebMCP-Answer, WebMCP-For, WebMCP-Ended, WebMCP-Cut"


def is_cross_origin(request: Request) -> bool:
    return request.header(b"sec-fetch-site") in OTHER_ORIGINS


def allowed_origin(request: Request, settings: Settings, *, by_referrer: bool = False) -> bytes | None:
    origin = request.header(b"origin")
    if by_referrer and not origin:  # a plain script tag sends no Origin
        origin = b"/".join(request.header(b"referer").split(b"/")[:3])
    return origin if origin.decode("latin-1") in settings.origins else None


def is_own_preflight(request: Request, settings: Settings) -> bool:
    asked = request.header(b"access-control-request-headers").lower()
    return request.method == "OPTIONS" and b"webmcp-" in asked and bool(allowed_origin(request, settings))


def preflight(request: Request) -> Reply:
    allowed = [
        (b"access-control-allow-methods", request.header(b"access-control-request-method")),
        (b"access-control-allow-headers", request.header(b"access-control-request-headers")),
        (b"access-control-max-age", b"600"),
    ]
    return Reply(204, allowed)


def with_cors(reply: Reply, request: Request, settings: Settings) -> Reply:
    """The host's own CORS headers were meant for the endpoint's response, and go."""
    if request.header(b"origin"):
        reply.headers = [pair for pair in reply.headers if not _is_grant(pair[0])]
    if settings.origins:
        reply.headers = varying(reply.headers, b"Origin, Sec-Fetch-Site")
        if origin := allowed_origin(request, settings):
            reply.headers += [
                (b"access-control-allow-origin", origin),
                (b"access-control-allow-credentials", b"true"),
                (b"access-control-expose-headers", _READ_BY_THE_SCRIPT),
            ]
    return reply


def form_page_headers(
    headers: Headers, request: Request, settings: Settings, tools: Mapping[str, Tool]
) -> Headers:
    """Lets a front end read a tool's form page, or the sign-in page in its place. Other pages stay closed."""
    tool = tools.get(request.header(FORM_HEADER).decode("latin-1"))
    if not (tool and "formPage" in tool.definition and request.method == "GET"):
        return headers
    pages = [
        page.partition("?")[0].rstrip("/") for page in (tool.definition["formPage"], *settings.login_paths)
    ]
    is_listed = any(compile_path(page).fullmatch(request.path.rstrip("/")) for page in pages)
    if not (is_listed and allowed_origin(request, settings)):
        return headers
    granted = with_cors(Reply(200, list(headers)), request, settings).headers
    return varying(granted, b"WebMCP-Form")


def _is_grant(name: bytes) -> bool:
    return name.removeprefix(b"access-control-") in (b"allow-origin", b"allow-credentials", b"expose-headers")
