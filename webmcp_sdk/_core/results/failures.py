"""Turns an endpoint's 4xx or 5xx response into a failure that the agent can act on."""

from http.client import responses
from typing import Any

from pydantic_core import from_json

from webmcp_sdk._core.call.answer import Answer, Code, broken, compact, failure, refusal
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import header
from webmcp_sdk._core.results.response import Response

_MAX_MESSAGE_CHARS = 1_000
_CODES: dict[int, Code] = {
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    409: "conflict",
    422: "invalid_arguments",
    429: "rate_limited",
}


def server_error(read_only: bool, status: int = 500) -> Answer:
    # Never the response's text: it may be an exception's.
    if status == 503:
        return broken(status, "unavailable", "The site is unavailable.", read_only)
    return broken(status, "server_error", "The site failed while handling the call.", read_only)


def error_answer(response: Response, tool: Tool) -> Answer:
    status = response.status
    if status >= 500:
        return server_error(tool.read_only, status)
    detail = _detail(response)
    if status in (400, 422) and _is_validation_report(detail):
        return _invalid_arguments(status, detail, tool)
    message = " ".join((detail if isinstance(detail, str) else compact(detail)).split()) if detail else ""
    message = message[:_MAX_MESSAGE_CHARS] or f"The site refused the call: {responses.get(status, status)}."
    if (wait := header(response.headers, b"retry-after")).isdigit():
        message += f" Retry in {int(wait)} seconds."
    return failure(status, _CODES.get(status, "rejected"), "failed", message)


def _detail(response: Response) -> Any:
    text = response.text()
    if response.media_type == "text/html":
        from webmcp_sdk._core.results.page_text import readable_text  # JSON-only sites never load the parser

        return readable_text(text, message_only=True)
    try:
        body = from_json(text)
    except ValueError:
        return text
    if isinstance(body, dict):
        # An app's own handler may put pydantic's report under any key, beside an echo of the request.
        if report := next(filter(_is_validation_report, body.values()), None):
            return report
        for key in ("detail", "message", "error", "errors"):
            if body.get(key) and not isinstance(body[key], int):
                return body[key]
    return body


def _is_validation_report(detail: Any) -> bool:
    """Pydantic's errors about the request, which the framework raises instead of running the endpoint."""
    return (
        isinstance(detail, list)
        and bool(detail)
        and all(
            isinstance(error, dict)
            and "msg" in error
            and isinstance(error.get("loc"), list)
            and error["loc"][:1] in (["path"], ["query"], ["body"], ["header"], ["cookie"])
            for error in detail
        )
    )


def _invalid_arguments(status: int, errors: list[dict[str, Any]], tool: Tool) -> Answer:
    whole_body = next((name for name, source in tool.arguments.items() if source.place == "body"), None)
    problems: dict[str, None] = {}
    names: dict[str, None] = {}
    for error in errors:
        place, *trail = error["loc"]
        if place in ("header", "cookie"):
            message = f"The site needs the {place} {'.'.join(map(str, trail))}: sign in or reload the page."
            return refusal(status, "unauthenticated", message)
        if place == "body" and whole_body:
            trail = [whole_body, *trail]
            names[whole_body] = None
        elif trail and (name := tool.argument_at(place == "body", trail[0])):
            trail[0] = name
            names[name] = None
        # Only the message: the error's "input" may be a password.
        problems[f"{'.'.join(map(str, trail)) or 'arguments'}: {str(error['msg']).rstrip('.')}"] = None
    answer = refusal(status, "invalid_arguments", "; ".join(problems)[:_MAX_MESSAGE_CHARS] + ".")
    answer.invalid_arguments = tuple(names)
    return answer
