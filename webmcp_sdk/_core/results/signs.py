"""Finds common signs of refusal in a response, such as `aria-invalid` or `{"success": false}`.

These are guesses. They can withhold `ok`, and never prove that a write succeeded or failed. The HTML parser
is imported where it is used, so that a site that answers only JSON never loads it.
"""

import re
from itertools import islice
from typing import Any

from webmcp_sdk._core.results.content import Content

_MAX_TEXTS = 10
_MAX_TEXT_CHARS = 300

# JSON keys, in lower case and without separators.
_TRUE_ON_SUCCESS = frozenset({"success", "successful", "succeeded", "issuccess", "ok", "status", "result"})
_SET_ON_ERROR = frozenset(
    {"error", "errors", "errormessage", "errormessages", "errormsg", "errmsg", "errorcode", "errcode"}
    | {"iserror", "haserror", "haserrors", "validationerrors", "formerrors", "fielderrors"}
)
_ENVELOPE = frozenset({"data", "errors", "extensions", "meta"})
_PAYLOAD_ERRORS = frozenset({"errors", "usererrors"})
_HOLDS_STATUS = frozenset({"status", "statuscode", "result", "outcome"})
MESSAGE_KEYS = frozenset({"message", "messages", "msg", "detail", "reason"})
_ERROR_WORDS = frozenset({"error", "fail", "failed", "failure", "invalid", "false"})
_HOLDS_NUMBER = frozenset({"status", "code"})
# Sites disagree on whether 0 or 1 means success, so the message decides. The last word is Chinese.
_SAYS_SUCCESS = re.compile(
    r"\b(?:ok(?:ay)?|succe\w+|done|complete|thanks?|welcome|sent|set|paid|\w\w+[^e\W]ed)\b|成功",
    re.IGNORECASE,
)
_SAYS_NO = re.compile(
    r"\b(?:not|cannot|already|invalid|fail\w*|error|denied|expired|required|exceeded)\b|n['\u2019]t\b",
    re.IGNORECASE,
)

_INVALID_FIELD = "[aria-invalid=true]"
# Bootstrap's feedback is always in the page, and its style sheet shows it only after an invalid field.
_ERROR_MESSAGE = (
    ".errorlist, .error, .errors, .error-message, .field-error, .flash-error, .alert-danger, .alert-error, "
    ".is-invalid ~ .invalid-feedback"
)


def shows_refusal(content: Content) -> bool:
    """Returns whether the response has a common sign of refusal."""
    if not content.is_html:
        return _json_refuses(content.json())
    return bool(_invalid_fields(content) or content.messages(_ERROR_MESSAGE))


def refusal_texts(content: Content) -> list[str]:
    """Returns what the response's signs of refusal say."""
    if content.is_html:
        texts = [*_invalid_fields(content), *content.messages(_ERROR_MESSAGE)]
    else:
        body = content.json()
        texts = _json_texts(body) if _json_refuses(body) else []
    return [text[:_MAX_TEXT_CHARS] for text in islice(dict.fromkeys(texts), _MAX_TEXTS)]


def _json_refuses(body: Any) -> bool:
    if not isinstance(body, dict):
        return body is False
    for name, value in body.items():
        key = _plain_key(name)
        if key in _TRUE_ON_SUCCESS and value is False:
            return True
        if key in ("success", "ok") and value in (0, "0", "false"):
            return True
        if key in _SET_ON_ERROR and _is_set(value):
            return True
        if key in _HOLDS_STATUS and (str(value).lower() in _ERROR_WORDS or _is_error_status(value)):
            return True
    if _is_error_status(body.get("code")) and not MESSAGE_KEYS.isdisjoint(body):
        return True
    return _is_numbered_refusal(body) or any(map(_payload_refuses, _payloads(body)))


def _payloads(body: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns the answers inside `data`, where a GraphQL mutation has its own. One with an id is a record."""
    data = body.get("data")
    if not isinstance(data, dict) or "id" in data or not body.keys() <= _ENVELOPE:
        return []
    return [each for each in (data, *data.values()) if isinstance(each, dict) and "id" not in each]


def _payload_refuses(payload: dict[str, Any]) -> bool:
    return any(
        value is False if key in ("success", "ok") else key in _PAYLOAD_ERRORS and _is_set(value)
        for key, value in zip(map(_plain_key, payload), payload.values(), strict=True)
    )


def _is_numbered_refusal(body: dict[str, Any]) -> bool:
    """Returns whether the body is only `{"status": 0}`, or a number with a message that tells of no success.

    With any data beside it, the number may describe a record.
    """
    if body in ({"status": 0}, {"status": "0"}):
        return True
    filled = {name.lower(): value for name, value in body.items() if value not in (None, "", [], {})}
    numbers = {name: str(filled[name]) for name in _HOLDS_NUMBER & filled.keys()}
    if not numbers or not filled.keys() <= _HOLDS_NUMBER | MESSAGE_KEYS:
        return False
    usual = {"status": r"1|2\d\d", "code": r"0+|2\d\d|[12]0{3,}"}
    is_unusual = all(
        re.fullmatch(r"-?\d+", text) and not re.fullmatch(usual[name], text) for name, text in numbers.items()
    )
    message = " ".join(_json_texts(filled))[:_MAX_TEXT_CHARS]
    return bool(is_unusual and message and (_SAYS_NO.search(message) or not _SAYS_SUCCESS.search(message)))


def _plain_key(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _is_error_status(value: Any) -> bool:
    return isinstance(value, int) and 400 <= value < 600


def _is_set(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_set, value.values() if isinstance(value, dict) else value))
    return bool(value) and value not in ("0", "false")


def _json_texts(body: Any) -> list[str]:
    """Returns only what is under a key for errors or messages, since `result` may be hiding the rest."""
    if not isinstance(body, dict):
        return []
    texts = []
    for name, value in body.items():
        if _plain_key(name) in _SET_ON_ERROR | MESSAGE_KEYS:
            texts += _strings(value)
        elif name == "data":  # as WordPress sends it
            texts += [value] if isinstance(value, str) else _json_texts(value)
    for payload in _payloads(body):
        texts += _strings([value for name, value in payload.items() if _plain_key(name) in _PAYLOAD_ERRORS])
    return texts


def _strings(value: Any, label: str = "") -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _strings(item, label)]
    if isinstance(value, dict):
        messages = [item for key, item in value.items() if key in MESSAGE_KEYS]
        if messages:
            return _strings(messages, label)
        return [text for key, item in value.items() for text in _strings(item, f"{label}{key}: ")]
    return [label + value] if isinstance(value, str) and value.strip() else []


def _invalid_fields(content: Content) -> list[str]:
    """Returns a text for each field that is marked invalid, with the message that it points to."""
    from webmcp_sdk._core.results.document import text_of, visible

    fields = list(islice(visible(content.root, _INVALID_FIELD), _MAX_TEXTS))
    by_id = {node.id: node for node in content.root.css("[id]")} if fields else {}
    texts = []
    for field in fields:
        attributes = field.attributes
        ids = attributes.get("aria-errormessage") or attributes.get("aria-describedby") or ""
        message = " ".join(text_of(by_id[each]) for each in ids.split() if each in by_id).strip()
        texts.append(f"{attributes.get('name') or 'A field'}: {message or 'marked as invalid'}")
    return texts
