"""Turns an endpoint's response into the result that the agent gets."""

import json
import re
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from pydantic_core import from_json, to_json

from webmcp_sdk._core.call.answer import CHECK_FIRST, Answer, Flag, broken, compact, failure
from webmcp_sdk._core.http import Request, header
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import error_answer
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.results.truncation import truncate

MAX_SAFE_INTEGER = 2**53 - 1

_NUMBER_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")
_NOTHING: tuple[dict[str, Any], ...] = ({}, {"result": None}, {"result": ""})
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
# These describe the endpoint's own body, or would let a cache keep the answer.
_NOT_PASSED_ON = re.compile(
    rb"content-|(?:etag|last-modified|location|transfer-encoding|accept-ranges|expires|x-content-type-options"
    rb"|surrogate-control|x-accel-\w+|x-sendfile|.*cache-control)\Z"
)


def answer_for(response: Response, exchange: Exchange) -> Answer:
    tool, request, settings, landed = exchange.tool, exchange.request, exchange.settings, exchange.hop > 0
    page = request.root + request.path
    location = header(response.headers, b"location").decode("latin-1")
    if response.status in _REDIRECTS and location:
        # A sign-out or a sign-up may end on the sign-in page. Its `navigate` then says so.
        shown = tool.definition.get("navigate", "").partition("?")[0]
        login_path = next((path for path in settings.login_paths if path != shown), None)
        answer = _redirect(response.status, location, request, login_path)
    elif response.status >= 400:
        answer = error_answer(response, tool)
    else:
        answer = _success(response, page, landed, settings.max_result_chars)
    if landed and answer.code:
        # The tool's own endpoint has run, whatever became of the page that it led to.
        reason = json.loads(answer.text)["error"].partition(CHECK_FIRST)[0].rstrip(". ")
        answer = broken(answer.status, answer.code, f"The call led to {page}: {reason}.", tool.read_only)
    answer.headers += [pair for pair in response.headers if not _NOT_PASSED_ON.match(pair[0])]
    return answer


def _redirect(status: int, location: str, request: Request, login_path: str | None) -> Answer:
    if login_path and _leads_to(login_path, location, request):
        message = f"The site asks for a sign-in first, at {login_path}."
        if request.method == "POST" and request.path.rstrip("/") == login_path.rstrip("/"):
            message = f"The sign-in was not accepted: the site led back to {login_path}."
        return failure(401, "unauthenticated", "failed", message)
    # As a real redirect, it would carry this tool's headers to another route, or hide another site's address.
    return Answer(200, compact({"redirect": location, "keepMethod": status >= 307}), flags=("redirect",))


def _leads_to(path: str, location: str, request: Request) -> bool:
    root = request.root
    try:
        target = urlsplit(urljoin(root + request.path, location))
    except ValueError:
        return False
    hosts = (b"", request.header(b"host"), request.header(b"x-forwarded-host"))
    wanted = path.rstrip("/")
    return target.netloc.encode() in hosts and unquote(target.path).rstrip("/") in (wanted, root + wanted)


def _success(response: Response, page: str, landed: bool, limit: int) -> Answer:
    status = 200 if response.status in (204, 205) or response.status >= 300 else response.status
    text = response.text()
    flags: tuple[Flag, ...] = ()
    result: dict[str, Any]
    if response.is_file and (response.size or not response.complete):
        result = _file(response)
    elif not text and response.complete:
        result = {"ok": True}
    elif response.media_type == "text/html":
        from webmcp_sdk._core.results.page_text import readable_text  # JSON-only sites never load the parser

        result, flags = {"page": page, "text": readable_text(text)}, ("page",)
    else:
        value = _value(text, response)
        result = value if isinstance(value, dict) else {"result": value}
    if landed and not flags:
        result = ({"result": result} if "page" in result else result) | {"page": page}
    encoded, unread = _encoded(result), not (response.complete or response.is_file)
    if len(encoded) > limit or unread:
        encoded = compact(truncate(result, limit, unread=unread))
    return Answer(status, encoded, flags=flags, empty=_found_nothing(result))


def _file(response: Response) -> dict[str, Any]:
    length = header(response.headers, b"content-length")
    size = (
        response.size if response.complete else int(length) if length.isdigit() else f"over {response.size}"
    )
    return {"type": response.media_type or "application/octet-stream", "size": size}


def _value(text: str, response: Response) -> Any:
    try:
        if response.media_type.endswith(("jsonl", "ndjson")):
            lines = text.split("\n")
            value = [from_json(line) for line in (lines if response.complete else lines[:-1]) if line.strip()]
        elif response.media_type.endswith("json"):
            value = from_json(text, allow_partial=not response.complete)
        else:
            return text
    except ValueError:
        return text
    return _exact(value) if _may_hold_unsafe_number(text) else value


def _may_hold_unsafe_number(text: str) -> bool:
    """Sixteen digits, an exponent of three, or no number at all. A pattern takes ten times as long."""
    shapes = text.encode("utf-8", "replace").translate(_NUMBER_SHAPES, b"+")
    return b"0" * 16 in shapes or b"0e000" in shapes or "NaN" in text or "Infinity" in text


def _encoded(result: dict[str, Any]) -> str:
    try:
        return to_json(result).decode()
    except ValueError:  # a lone surrogate, which only the slower encoder takes
        return compact(result)


def _exact(value: Any) -> Any:
    """Numbers that JavaScript would round, or could not parse, become text."""
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
        return str(value)
    if isinstance(value, float) and value - value != 0:
        return compact(value)
    return value


def _found_nothing(result: dict[str, Any]) -> bool:
    """True for null, and when the first list is empty, as in {"items": [], "categories": [...]}."""
    if result.get("total") == 0 or result in _NOTHING:
        return True
    for value in result.values():
        if isinstance(value, list):
            # A record with an empty list of tags is a find.
            return not value and result.keys().isdisjoint(("id", "name", "title"))
    return False
