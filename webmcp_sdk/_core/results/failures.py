"""Turns an endpoint's 4xx or 5xx response into a failure that the agent can act on."""

import re
from dataclasses import replace
from http.client import responses
from typing import Any

from webmcp_sdk._core.answer import Answer, Code, Outcome, broken, compact, failure
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import header
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.framework_validation import is_frameworks_validation

_MAX_MESSAGE_CHARS = 1_000
_ERROR_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")
_WHOLE_FORM = ("", "__all__", "non_field_errors")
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


def error_answer(content: Content, exchange: Exchange) -> Answer:
    response, tool = content.response, exchange.tool
    status = response.status
    if status >= 500:
        return _refusal_by_5xx(content, exchange) or server_error(tool.read_only, status)
    about_input = status in (400, 422)
    if about_input and (reported := reported_failure(exchange)):
        return reported
    shown = _shown_errors(content, exchange)
    detail = sentence(shown + ([] if exchange.hop else exchange.facts.errors))
    if not detail and content.is_html:
        detail = content.error_text()
    elif not detail:
        body = content.json()
        if about_input and (invalid := _invalid_input(status, body, exchange)):
            return invalid
        detail = content.text if body is None else _detail(body)
    message = " ".join(detail.split())[:_MAX_MESSAGE_CHARS]
    message = message or f"The site refused the call: {responses.get(status, status)}."
    if (wait := header(response.headers, b"retry-after")).isdigit():
        message += f" Retry in {int(wait)} seconds."
    answer = failure(status, _CODES.get(status, "rejected"), "failed", message)
    return replace(answer, rule="errors" if shown else "status")


def _refusal_by_5xx(content: Content, exchange: Exchange) -> Answer | None:
    """Returns the failure of an endpoint that refuses with a 5xx, if the owner's `errors` says so."""
    facts = exchange.facts
    is_endpoints_answer = facts.reached and not (facts.raised or exchange.hop)
    is_named = content.response.status in exchange.tool.shaping.errors_statuses
    return shown_failure(content, exchange) if is_endpoints_answer and is_named and content.is_json else None


def reported_failure(exchange: Exchange) -> Answer | None:
    """Returns the form errors of the call's own request. A landing page's may be left from an earlier one."""
    facts = exchange.facts
    if exchange.is_landing or not any(facts.field_errors.values()):
        return None
    return replace(_invalid_fields(422, facts.field_errors, exchange, facts.errors), rule="form_errors")


def rollback_failure(exchange: Exchange) -> Answer | None:
    facts = exchange.facts
    if exchange.is_landing or not facts.rolled_back:
        return None
    message = sentence(facts.errors) or "The site rolled this change back."
    return reported_failure(exchange) or replace(failure(422, "rejected", "failed", message), rule="rollback")


def shown_failure(content: Content, exchange: Exchange) -> Answer | None:
    """Returns what the tool's `errors` finds in the response."""
    errors = _shown_errors(content, exchange)
    return replace(failure(422, "rejected", "failed", sentence(errors)), rule="errors") if errors else None


def sentence(messages: list[str]) -> str:
    *earlier, last = [" ".join(message.split()) for message in dict.fromkeys(messages)] or [""]
    ended = [message if message.endswith((".", "!", "?", ":")) else f"{message}." for message in earlier]
    return " ".join([*ended, last])[:_MAX_MESSAGE_CHARS]


def _shown_errors(content: Content, exchange: Exchange) -> list[str]:
    shaping = exchange.tool.shaping
    if shaping.errors_selector:
        return [
            f"{', '.join(_argument(exchange.tool, name) or name for name in fields)}: {text}"
            if fields
            else text
            for text, fields in content.messages(shaping.errors_selector).items()
        ]
    if not shaping.errors_json:
        return []
    if shaping.errors_statuses and content.response.status not in shaping.errors_statuses:
        return []
    found = content.search(shaping.errors_json)
    return ["The site refused the call."] if found is True else _messages(found)


def _messages(value: Any, label: str = "") -> list[str]:
    """The texts in a JSON value, each after the keys that lead to it."""
    if isinstance(value, dict):
        return [text for key, item in value.items() for text in _messages(item, f"{label}{key}: ")]
    if isinstance(value, list):
        return [text for item in value for text in _messages(item, label)]
    return [f"{label}{value}"] if value and str(value).strip() else []


def _detail(body: Any) -> str:
    if isinstance(body, dict):
        # An app's own handler may put pydantic's report under any key, beside an echo of the request.
        if report := next(filter(_is_validation_report, body.values()), None):
            return sentence([str(error["msg"]) for error in report])
        keys = ("detail", "message", "error", "errors", "errorMessage")
        by_field = _messages_by_field(body)
        body = next((body[key] for key in keys if body.get(key) and not isinstance(body[key], int)), body)
        if isinstance(body, str) and by_field:
            return sentence([body, *by_field])
    if isinstance(body, str):
        return body
    return compact(body) if body else ""


def _messages_by_field(body: dict[str, Any]) -> list[str]:
    """Those under a key such as `validation_errors`, which say more than the summary beside them."""
    return [
        f"{field}: {message}"
        for key, report in body.items()
        if key.lower().endswith("errors") and isinstance(report, dict)
        for field, messages in report.items()
        if isinstance(messages, list)
        for message in messages
        if isinstance(message, str)
    ]


def _invalid_input(status: int, body: Any, exchange: Exchange) -> Answer | None:
    tool = exchange.tool
    parts: list[Any] = [body, *body.values()] if isinstance(body, dict) else [body]
    if report := next(filter(_is_validation_report, parts), None):
        return _invalid_arguments(status, report, exchange)
    # {field: [messages]}, as from Django REST framework, or under "errors" as from Rails and Laravel.
    for fields in (body.get("errors"), body) if isinstance(body, dict) else ():
        if (
            isinstance(fields, dict)
            and all(isinstance(messages, list | dict) for messages in fields.values())
            and any(name in _WHOLE_FORM or _argument(tool, name) for name in fields)
        ):
            return _invalid_fields(status, {name: _messages(fields[name]) for name in fields}, exchange, [])
    return None


def _argument(tool: Tool, wire_name: str) -> str | None:
    return tool.argument_at(True, wire_name) or tool.argument_at(False, wire_name)


def _invalid_fields(
    status: int, fields: dict[str, list[str]], exchange: Exchange, others: list[str]
) -> Answer:
    tool = exchange.tool
    problems, names = [], []
    for wire_name, messages in fields.items():
        if messages:
            name = _argument(tool, wire_name)
            names += _arguments_of_field(exchange, wire_name)
            label = "" if wire_name in _WHOLE_FORM else f"{name or wire_name}: "
            problems.append(label + sentence(messages).rstrip("."))
    message = sentence(["; ".join(problems) + ".", *others])
    # The view has run, to check its form.
    answer = failure(status, "invalid_arguments", "failed", message)
    answer.invalid_arguments = tuple(dict.fromkeys(names))
    answer.rule = "validation"
    for wire_name, codes in exchange.facts.field_codes.items():
        for argument in _arguments_of_field(exchange, wire_name) or [""]:
            for code in codes:
                _add_code(answer.error_codes, argument, code)
    return answer


def _arguments_of_field(exchange: Exchange, wire_name: str) -> list[str]:
    """The arguments that fill a field. It may have several controls, or be part of a list's row."""
    tool = exchange.tool
    if name := _argument(tool, wire_name):
        return [name]
    controls = wire_name.split(", ")
    if tool.form_for and wire_name and wire_name in exchange.facts.field_codes:
        # Only the visitor's catalog has this tool's arguments, but the framework has named the field.
        return [re.sub(r"-\d+(-.*)?$", "", control) for control in controls]
    lists = [
        name
        for name, source in tool.arguments.items()
        if source.rows and wire_name.startswith(source.rows.name.partition("{")[0])
    ]
    return lists or [name for control in controls if (name := _argument(tool, control))]


def _add_code(codes: dict[str, tuple[str, ...]], argument: str | None, code: object) -> None:
    """Adds a validation code, if it is an identifier. Telemetry exports these, so a sentence is left out."""
    known = codes.get(argument or "", ())
    if isinstance(code, str) and _ERROR_CODE.fullmatch(code) and code not in known:
        codes[argument or ""] = (*known, code)


def _is_validation_report(detail: Any) -> bool:
    """Pydantic's errors about the request."""
    return (
        isinstance(detail, list)
        and bool(detail)
        and all(
            isinstance(error, dict)
            and "msg" in error
            and isinstance(error.get("loc"), list)
            and error["loc"][:1] in (["path"], ["query"], ["body"], ["form"], ["header"], ["cookie"])
            for error in detail
        )
    )


def _invalid_arguments(status: int, errors: list[dict[str, Any]], exchange: Exchange) -> Answer:
    tool, facts = exchange.tool, exchange.facts
    # An endpoint can send the same report itself, after it has written.
    may_have_run = facts.reached and not is_frameworks_validation(facts)
    outcome: Outcome = "failed" if may_have_run else "not_dispatched"
    whole_body = next((name for name, source in tool.arguments.items() if source.place == "body"), None)
    problems: dict[str, None] = {}
    names: dict[str, None] = {}
    codes: dict[str, tuple[str, ...]] = {}
    for error in errors:
        place, *trail = error["loc"]
        if place in ("header", "cookie"):
            message = f"The site needs the {place} {'.'.join(map(str, trail))}: sign in or reload the page."
            return failure(status, "unauthenticated", outcome, message)
        in_body = place in ("body", "form")
        if trail[1:] and not tool.argument_at(in_body, trail[0]) and tool.argument_at(in_body, trail[1]):
            del trail[0]  # Django Ninja starts with the name of the view's parameter
        name = None
        if place == "body" and whole_body:
            name = whole_body
            trail = [whole_body, *trail]
            names[whole_body] = None
        elif trail and (name := tool.argument_at(in_body, trail[0])):
            trail[0] = name
            names[name] = None
        _add_code(codes, name, error.get("type"))
        # Only the message: the error's "input" may be a password.
        problems[f"{'.'.join(map(str, trail)) or 'arguments'}: {str(error['msg']).rstrip('.')}"] = None
    answer = failure(status, "invalid_arguments", outcome, "; ".join(problems)[:_MAX_MESSAGE_CHARS] + ".")
    answer.invalid_arguments = tuple(names)
    answer.error_codes = codes
    answer.rule = "validation"
    return answer
