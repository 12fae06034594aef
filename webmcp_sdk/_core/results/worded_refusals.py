"""Finds refusals that a site puts into words: in a redirect's address, a plain message, or a JSON status.

These are guesses, so they only withhold `ok`. A word that the call itself has used is no sign: the tool
`decline_invitation` may answer "declined", and a new page with the title "Build failed" has that address.
"""

import re
from typing import Any

from webmcp_sdk._core.results.addresses import Address
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.signs import MESSAGE_KEYS

# Each word, and how its other forms start.
_REFUSALS = {
    "declined": "declin",
    "denied": "den[iy]",
    "error": "error",
    "fail": "fail",
    "failed": "fail",
    "failure": "fail",
    "forbidden": "forbid",
    "refused": "refus",
    "rejected": "reject",
    "unauthorized": "unauthori",
}
_SIGN_IN = re.compile(r"(?:log|sign)[_-]?(?:in|on)", re.IGNORECASE)
_ERROR_PARAMETERS = frozenset({"err", "error", "errors", "error_code", "error_message", "failed"})
_STATUS_NAMES = frozenset({"status", "result", "outcome"})
_NOT_SET = frozenset({"", "0", "false", "none"})
_FALSE_ON_REFUSAL = frozenset({"accepted", "added", "deleted", "saved", "sent", "updated", "valid"})
_APOLOGY = re.compile(
    r"\b(?:could ?n[o'’]t|can ?not|can['’]t|unable to|failed|insufficient|sorry|try again|nothing was"  # noqa: RUF001
    r"|not (?:enough|allowed|permitted|available|saved|sent)|out of stock|sold out)\b",
    re.IGNORECASE,
)
# A message often quotes a record's name, which may hold any words.
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)'.*?'(?!\w)")


def address_refuses(target: Address, exchange: Exchange) -> bool:
    """Returns whether a redirect leads to a page of errors, or to a sign-in that `login_path` lacks."""
    navigate = exchange.tool.definition.get("navigate")
    if navigate and target.matches(navigate.partition("?")[0]):
        is_refusing_page = False
    else:
        page = target.path.rstrip("/").rpartition("/")[2].partition(".")[0]
        is_refusing_page = _is_refusal(re.split("[_-]", page)[-1], exchange) or bool(
            _SIGN_IN.fullmatch(page) and not _SIGN_IN.search(exchange.request.path)
        )
    return is_refusing_page or any(
        (name.lower() in _ERROR_PARAMETERS and value.lower() not in _NOT_SET)
        or (name.lower() in _STATUS_NAMES and _is_refusal(value, exchange))
        for name, value in target.query
    )


def message_refuses(exchange: Exchange) -> bool:
    """Returns whether a message that was flashed as neither an error nor a warning reads like one."""
    return any(
        not _call_says(r"(?:\W|%\w\w)*".join(re.findall(r"\w+", phrase)), exchange)
        for message in exchange.facts.messages
        for phrase in _APOLOGY.findall(_QUOTED.sub("", message))
    )


def json_refuses(body: Any, exchange: Exchange) -> bool:
    """Returns whether JSON has a status such as "declined", or says no more than `{"saved": false}`."""
    if not isinstance(body, dict):
        return False
    if any(_is_refusal(body.get(name), exchange) for name in _STATUS_NAMES):
        return True
    # Beside other fields, `"sent": false` describes a record.
    names = body.keys() - MESSAGE_KEYS
    return bool(names) and all(
        name in _FALSE_ON_REFUSAL and body[name] is False and not _call_says(name, exchange) for name in names
    )


def _is_refusal(word: Any, exchange: Exchange) -> bool:
    stem = _REFUSALS.get(word.lower()) if isinstance(word, str) else None
    return stem is not None and not _call_says(stem, exchange)


def _call_says(pattern: str, exchange: Exchange) -> bool:
    request = exchange.request
    said = (exchange.tool.name.encode(), request.path.encode(), request.query, request.body)
    return any(re.search(pattern.encode(), part, re.IGNORECASE) for part in said)
