"""Tells the owner when a write was refused for want of a CSRF token. The site's own 403 cannot say why."""

import re
from urllib.parse import quote_plus

from webmcp_sdk._core.answer import Answer
from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Request

_NAMES_CSRF = re.compile("[cx]srf", re.IGNORECASE)


def advise_on_csrf(answer: Answer, tool: Tool, csrf: Csrf | None, request: Request) -> None:
    if request.method == "GET" or answer.status not in (400, 401, 403, 422):
        return
    names_csrf = _NAMES_CSRF.search(answer.text)
    if csrf is None:
        if names_csrf:
            log_fault(
                "%s failed the site's CSRF check. Say where the token is, with WebMCP(app, csrf=Csrf(...)).",
                tool.name,
                traceback=False,
            )
    elif (names_csrf or answer.status == 403) and _lacks_token(tool, csrf, request):
        log_fault(
            "%s was refused, and the page had found no CSRF token to send. Check the names in Csrf(...), "
            'and that a cookie is not HttpOnly. If only some pages have it, add Csrf(page="/login").',
            tool.name,
            traceback=False,
        )


def _lacks_token(tool: Tool, csrf: Csrf, request: Request) -> bool:
    if csrf.header:
        return not request.header(csrf.header.lower().encode())
    if not (csrf.field and tool.endpoint and tool.endpoint.csrf_place):
        return False
    sent = request.body + request.query
    return csrf.field.encode() not in sent and quote_plus(csrf.field).encode() not in sent
