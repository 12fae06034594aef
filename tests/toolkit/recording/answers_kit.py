"""Builds small recordings, and tries a drafted tool on answers that were not recorded."""

import json
from collections.abc import Sequence
from typing import Any

import httpx

from webmcp_sdk._toolkit.recording.answers import Answers, Attempt, Wanted, draft_answers
from webmcp_sdk._toolkit.recording.answers.trails import Replayed, replay, trail_of
from webmcp_sdk._toolkit.recording.exchanges import exchange_of
from webmcp_sdk._toolkit.recording.model import Body, Exchange, Recording

ORIGIN = "http://site.test"


def page(content: str, title: str = "Laden") -> str:
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body>"
        '<nav><ul><li><a href="/">Start</a></li><li><a href="/hilfe">Hilfe</a></li></ul></nav>'
        f'<div id="inhalt">{content}</div><footer>Impressum und Kontakt</footer></body></html>'
    )


class Site:
    """A recording that grows by one visit or one try at a time."""

    def __init__(self) -> None:
        self.recording = Recording(ORIGIN, [])
        self._page: Exchange | None = None

    def get(self, address: str, answer: Any, typed: Sequence[str] = (), status: int = 200) -> Attempt:
        return self._try(self._add("GET", address, status, answer), typed)

    def post(
        self, address: str, fields: dict[str, str], answer: Any = "", status: int = 200, *, to: str = ""
    ) -> Attempt:
        """With `to`, the site redirects there, and `answer` is that page."""
        exchange = self._add("POST", address, 303 if to else status, "" if to else answer, to)
        exchange.body = Body("form", tuple(fields.items()))
        if to:
            exchange.next = self._add("GET", to, status, answer)
            exchange.next.previous = exchange
        return self._try(exchange, [value for value in fields.values() if value])

    def draft(
        self,
        *attempts: Attempt,
        others: Sequence[Sequence[Attempt]] = (),
        wanted: Sequence[Wanted] = (),
        signs_in: bool = False,
    ) -> Answers:
        reads = attempts[0].exchange.method == "GET"
        return draft_answers(
            attempts, self.recording, reads=reads, others=others, wanted=wanted, signs_in=signs_in
        )

    def call(self, answers: Answers, attempt: Attempt) -> Replayed:
        """Returns what the drafted tool tells an agent who gets this try's answers."""
        return replay(
            trail_of(attempt, self.recording), answers.options, reads=attempt.exchange.method == "GET"
        )

    def _try(self, exchange: Exchange, typed: Sequence[str]) -> Attempt:
        attempt = Attempt(exchange, self._page, typed)
        if (exchange.final.text or "").startswith("<!doctype"):
            self._page = exchange.final
        return attempt

    def _add(self, method: str, address: str, status: int, answer: Any, to: str = "") -> Exchange:
        is_text = isinstance(answer, str)
        headers = [("content-type", "text/html" if is_text else "application/json")]
        headers += [("location", to)] if to else []
        url, started = httpx.URL(ORIGIN + address), len(self.recording.exchanges)
        exchange = exchange_of(method, url, [], status, headers, "document" if is_text else "fetch", started)
        exchange.text = answer if is_text else json.dumps(answer)
        self.recording.exchanges.append(exchange)
        return exchange
