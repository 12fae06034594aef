"""Defines the server's response to the script: the agent's result, and flags about it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

from webmcp_sdk._core.http import NO_SHARED_CACHE, Headers, Reply, varying
from webmcp_sdk._core.record import AttributeValue, CodeLine

Code = Literal[
    "invalid_arguments", "unauthenticated", "forbidden", "not_found", "conflict", "rejected", "rate_limited",
    "unavailable", "declined", "navigating", "timeout", "cancelled", "network", "server_error", "duplicate",
]  # fmt: skip
Outcome = Literal["ok", "unconfirmed", "not_dispatched", "failed", "unknown"]
Flag = Literal[
    "redirect",  # the body is {"redirect": location, "keepMethod": bool, "fallback": ...}, to follow
    "page",  # HTML, which claims no success
    "replay",  # the answer to an earlier call by the agent
    "stale",  # the page's tools are out of date
    "unsure",  # the ledger is out of reach, and an earlier copy of the request may have run: ask again
    "elsewhere",  # with "unsure": the call belongs to another host's ledger
    "mismatch",  # the call id was first used for another request
    "open",  # with "redirect": the landing page decides the outcome, and its request records the call
    "settled",  # with "redirect": the call is a success, whatever becomes of the landing page
    "valid",  # with "open": the framework saw a valid form, so the call is a success unless `errors` matches
    "stay",  # the site may have refused the write, so `navigate` does not apply
    "save",  # `for_page` holds {"save": what the page stores, "response": what it would hold otherwise}
    "masked",  # the result has masks, and `for_page` holds {"result": the real one, "response": the JSON}
]
# How the site no longer fits a tool.
Drift = Literal[
    "form",  # no form of the page matches
    "field",  # the form is there, but an argument has no control
    "selector",  # nothing that `extract`, `result` or `save` names was found
    "type",  # HTML came where JSON was expected, or the reverse
    "route",  # the site does not have the tool's address, or its form's page
]
Refuser = Literal["script", "sdk", "when", "policy", "rate_limit", "middleware", "endpoint"]
# The rule that decided a call's outcome. None of these holds text from the site.
Rule = Literal[
    "success",  # the owner's `success` matched
    "success_missed",  # the tool has `success`, and it did not match
    "errors",  # the owner's `errors` matched
    "status",  # the response's status decided
    "valid_form",  # the framework saw a valid form, and then a redirect with no error or warning
    "form_errors",  # the framework saw an invalid form
    "validation",  # the response is a validation report, such as pydantic's
    "rollback",  # the framework rolled the transaction back
    "error_message",  # the site flashed an error, and nothing was written
    "not_reached",  # the site's middleware redirected the write, so its endpoint did not run
    "sign_in",  # the site led to its sign-in page
    "refusal_sign",  # the response has a common sign of refusal, such as aria-invalid
    "no_evidence",  # a write got a normal response that proves nothing
    "wrong_type",  # the response is not of the type that `result` or `extract` reads
    "incomplete",  # the response was cut short
    "inner_read",  # the tool's `preview` or `lookup` failed
    # The rest are for the tools and forms that a page registers itself.
    "error_result",  # the result has `isError`
    "doubtful_result",  # the result has a common sign of refusal, such as {"success": false}
    "result_unseen",  # the script could not see the result
    "form_unanswered",  # the form gave no result in the page, as when it loads another page
    "no_response",  # the form's handler stopped the submission, and did not call `respondWith`
]

CHECK_FIRST = "It may have taken effect: check before repeating it."

_FIXED_HEADERS = [
    (b"content-type", b"application/json"),
    (b"x-content-type-options", b"nosniff"),
    # The URL is shared with people's requests, so no cache may keep this.
    (b"cache-control", b"no-store"),
    *NO_SHARED_CACHE,
]
_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


class WriteSummary(TypedDict):
    """What a write stores for the request that follows its redirect. Its keys are a stored format."""

    started_ns: int
    attributes: dict[str, AttributeValue]  # that the handler set
    arguments: NotRequired[dict[str, Any] | None]  # only where error text is recorded, and none is a secret
    reached: bool  # the write got as far as its endpoint


@dataclass(slots=True)
class Answer:
    status: int
    text: str  # the result as JSON
    outcome: Outcome = "ok"
    code: Code | None = None
    flags: tuple[Flag, ...] = ()
    headers: Headers = field(default_factory=list)
    empty: bool = False
    invalid_arguments: tuple[str, ...] = ()
    # Validation codes, such as "required", by argument. "" holds those that belong to no argument.
    error_codes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    rule: Rule | None = None
    drift: Drift | None = None
    for_page: str | None = None  # the endpoint's own JSON, where `result` keeps some of it from the agent
    refused_by: Refuser | None = None
    endpoint_status: int | None = None  # the status that the app answered with, if it did
    exception: str | None = None  # the class of what the app raised
    raised_at: tuple[CodeLine, ...] = ()  # the owner's line that raised it, and then that line's caller
    summary: WriteSummary | None = None  # with the flag "redirect"

    def reply(self, call_id: str = "") -> Reply:
        words: list[str] = [self.outcome, *self.flags]
        text = self.text
        if self.for_page is not None:
            words.append("split")
            text = f'{{"result":{text},"response":{self.for_page}}}'
        if self.drift:
            words.append(f"drift={self.drift}")
        own = dict(self.headers)
        if b"set-cookie" in own:
            words.append("cookies")
        # First, because Chromium takes a response that is cut inside its headers for a whole one.
        headers = [(b"webmcp-answer", " ".join(words).encode())]
        if call_id:  # so that the script notices a cache that obeys nothing
            headers.append((b"webmcp-for", call_id[:8].encode()))
        # A service worker's cache heeds only Vary.
        if own:
            headers += varying(self.headers, b"WebMCP-Call")
            headers += [pair for pair in _FIXED_HEADERS if pair[0] not in own]
        else:
            headers += [(b"vary", b"WebMCP-Call"), *_FIXED_HEADERS]
        return Reply(self.status, headers, text.encode("utf-8", "replace"))


def drift_in(flags: Iterable[str]) -> str | None:
    """Reads the drift from the words of an answer's WebMCP-Answer header."""
    return next((flag.removeprefix("drift=") for flag in flags if flag.startswith("drift=")), None)


def compact(value: Any) -> str:
    return _encode(value)


def failure(status: int, code: Code, outcome: Outcome, message: str, *flags: Flag) -> Answer:
    result = {"isError": True, "error": message, "code": code, "outcome": outcome}
    return Answer(status, compact(result), outcome, code, flags)


def refusal(status: int, code: Code, message: str, *flags: Flag, by: Refuser | None = None) -> Answer:
    """Returns the answer to a call whose endpoint certainly did not run."""
    answer = failure(status, code, "not_dispatched", message, *flags)
    answer.refused_by = by
    return answer


def broken(status: int, code: Code, reason: str, read_only: bool) -> Answer:
    """Returns the answer to a call that started, and then gave no proper response."""
    if read_only:
        return failure(status, code, "failed", reason)
    return failure(status, code, "unknown", f"{reason} {CHECK_FIRST}")
