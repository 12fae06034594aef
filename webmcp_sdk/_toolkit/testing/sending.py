"""Sends a call's requests as the script's exchange.js does, and retries those whose response is lost."""

import time
from dataclasses import dataclass, field
from typing import Any

import httpx

from webmcp_sdk._core.answer import CHECK_FIRST
from webmcp_sdk._core.publish.catalog import LEDGER_PATH

_READ_RETRIES, _WRITE_RETRIES = 1, 6
_MAX_WRONG_HOSTS = 30
_STATUS_CODES = {401: "unauthenticated", 403: "forbidden", 404: "not_found", 429: "rate_limited"}


class NoAnswer(Exception):
    """The SDK's response did not come. The default outcome is that of a write whose request has left."""

    def __init__(self, code: str, reason: str, outcome: str = "unknown") -> None:
        super().__init__(reason)
        self.code, self.outcome = code, outcome

    @property
    def result(self) -> dict[str, Any]:
        error = f"{self} {CHECK_FIRST}" if self.outcome == "unknown" else str(self)
        return {"isError": True, "error": error, "code": self.code, "outcome": self.outcome}


@dataclass
class Sender:
    """Sends the requests of one call id, and notes what their answers said about it."""

    http: Any
    call_id: str
    ledger: str | None = None  # None for a read or an idempotent write
    digest: str = ""
    first_sent: float | None = None
    is_read: bool = False
    ledger_time: int | None = None  # the ledger's clock, before the id was first sent
    flags: set[str] = field(default_factory=set)
    ended: float | None = None  # when the first run of this id stopped, if the server knows
    _requests_sent: int = 0

    def ask_ledger(self, query: str = "") -> dict[str, Any]:
        """Asks which ledger the site has, and whether this id is in it. Raises NoAnswer."""
        answer = self.ask("POST", LEDGER_PATH + query, {"WebMCP-Asks": self.call_id})
        if answer.get("isError"):
            raise NoAnswer(answer["code"], answer["error"])
        return answer

    def is_entered(self, query: str = "") -> bool | None:
        """Returns whether the ledger has this id, or None if the id's own ledger does not answer."""
        try:
            answer = self.ask_ledger(query)
        except NoAnswer:
            return None
        return bool(answer["entered"]) if answer["ledger"] == self.ledger else None

    def ask(self, method: str, url: str, headers: dict[str, str]) -> dict[str, Any]:
        """Sends a request that is no part of the call. Raises NoAnswer."""
        response = self._retry({"method": method, "url": url, "headers": headers}, is_question=True)
        if "WebMCP-Answer" not in response.headers:
            raise _foreign(response.status_code)
        answer: dict[str, Any] = response.json()
        return answer

    def send(self, parts: dict[str, Any]) -> Any:
        """Sends the call, or a request that follows its redirect, and returns the response.

        Raises NoAnswer.
        """
        is_new, is_hop = self.first_sent is None, "WebMCP-Hop" in parts["headers"]
        response = self._retry(parts, is_question=False)
        self.flags.update(response.headers.get("WebMCP-Answer", "").split())
        if is_hop:
            return response
        if "WebMCP-Answer" not in response.headers:
            # What a proxy refused may be a copy of a request that ran, or is still on its way.
            is_refusal = is_new and self._requests_sent == 1 and 300 <= response.status_code < 500
            has_failed = is_refusal and (self.ledger is None or self.is_entered("?close") is False)
            raise _foreign(response.status_code, "failed" if has_failed else self.outcome_without_answer)
        if ended := response.headers.get("WebMCP-Ended"):
            self.ended = time.monotonic() - int(ended) / 1000
        return response

    @property
    def outcome_without_answer(self) -> str:
        return "failed" if self.is_read else "unknown"

    def _retry(self, parts: dict[str, Any], *, is_question: bool) -> Any:
        retries = wrong_hosts = 0
        while True:
            headers = parts["headers"] | ({} if is_question else self._headers())
            response, flags = None, []
            try:
                response = self.http.request(**parts | {"headers": headers}, follow_redirects=False)
                flags = response.headers.get("WebMCP-Answer", "").split()
            except httpx.TimeoutException:
                raise NoAnswer("timeout", "No answer came in time.", self.outcome_without_answer) from None
            except httpx.TransportError:
                pass
            if response is not None and not self.call_id.startswith(response.headers.get("WebMCP-For", "")):
                response, flags = None, []  # a cache has given another call's answer
            if "elsewhere" in flags:
                wrong_hosts += 1
                if wrong_hosts > _MAX_WRONG_HOSTS:
                    return response
                continue
            if response is not None and not ("unsure" in flags if flags else response.status_code > 500):
                return response
            retries += 1
            if retries > (_READ_RETRIES if self.is_read else _WRITE_RETRIES):
                if response is None:
                    raise NoAnswer(
                        "network", "The connection to the site failed.", self.outcome_without_answer
                    )
                return response
            time.sleep(0.05 * 2**retries)

    def _headers(self) -> dict[str, str]:
        self._requests_sent += 1
        if self.ledger is None:
            return {}
        now = time.monotonic()
        age = 0 if self.first_sent is None else max(int((now - self.first_sent) * 1000), 1)
        self.first_sent = self.first_sent or now
        named = {"Age": age, "Ledger": self.ledger, "Ledger-Time": self.ledger_time, "Digest": self.digest}
        return {f"WebMCP-{name}": str(value) for name, value in named.items() if value is not None}


def _foreign(status: int, outcome: str = "unknown") -> NoAnswer:
    if 300 <= status < 400:  # a gateway sends the visitor to sign in
        code = "unauthenticated"
    else:
        code = _STATUS_CODES.get(status, "rejected" if 400 <= status < 500 else "unavailable")
    return NoAnswer(code, f"A proxy or a cache answered with status {status}.", outcome)
