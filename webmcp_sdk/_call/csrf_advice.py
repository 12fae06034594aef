"""Tells the owner when a write was refused for want of a CSRF token. The site's own 403 cannot say why."""

import re
from urllib.parse import quote_plus

from webmcp_sdk._asgi import Scope, header
from webmcp_sdk._call.answer import Answer
from webmcp_sdk._declare.csrf import Csrf
from webmcp_sdk._declare.tool import Tool
from webmcp_sdk._faults import log_fault

_NAMES_CSRF = re.compile("[cx]srf", re.IGNORECASE)


def advise_on_csrf(answer: Answer, tool: Tool, csrf: Csrf | None, scope: Scope, body: bytes) -> None:
    if scope["method"] == "GET" or answer.status not in (400, 401, 403, 422):
        return
    names_csrf = _NAMES_CSRF.search(answer.text)
    if csrf is None:
        if names_csrf:
            log_fault(
                "%s failed the site's CSRF check. Say where the token is, with WebMCP(app, csrf=Csrf(...)).",
                tool.name,
                traceback=False,
            )
    elif (names_csrf or answer.status == 403) and _lacks_token(tool, csrf, scope, body):
        log_fault(
            "%s was refused, and the page had found no CSRF token to send. Check the names in Csrf(...), "
            'and that a cookie is not HttpOnly. If only some pages have it, add Csrf(page="/login").',
            tool.name,
            traceback=False,
        )


def _lacks_token(tool: Tool, csrf: Csrf, scope: Scope, body: bytes) -> bool:
    if csrf.header:
        return not header(scope["headers"], csrf.header.lower().encode())
    if not (csrf.field and tool.endpoint and tool.endpoint.csrf_place):
        return False
    sent = body + scope["query_string"]
    return csrf.field.encode() not in sent and quote_plus(csrf.field).encode() not in sent
