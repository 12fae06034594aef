"""The responses that followed one try of a job, and what the SDK would make of them."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple, cast

import httpx

from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.tool import Endpoint
from webmcp_sdk._core.faults import logger
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.results import exchange as call
from webmcp_sdk._core.results.addresses import Address, own_address
from webmcp_sdk._core.results.answers import answer_for
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._toolkit.recording.model import Exchange, Recording

_MAX_CALM_PAGES = 40
_SECONDS_TO_FOLLOW = 10  # within which a page's script goes where an answer has told it to


@dataclass
class Attempt:
    """One try of a job."""

    exchange: Exchange  # its own request
    page: Exchange | None = None  # the HTML page from which it was made
    typed: Sequence[str] = ()  # what the owner typed, and the parts of the address that name a record


@dataclass(eq=False)
class Trail:
    """A try, with the responses that it led to: its own, and one for each redirect that was followed."""

    attempt: Attempt
    steps: list[Exchange]

    @property
    def status(self) -> int:
        return self.steps[0].status

    @property
    def own(self) -> Content:
        """The answer to the try's own request."""
        return content_of(self.steps[0])

    @property
    def last(self) -> Content:
        return content_of(self.steps[-1])

    @property
    def target(self) -> httpx.URL | None:
        """Where the try's own answer sends the visitor, by its status or through the page's script."""
        return self.steps[0].redirect or scripted_redirect(self.steps[0])

    @property
    def is_json(self) -> bool:
        return self.steps[0].redirect is None and self.own.is_json


class Replayed(NamedTuple):
    outcome: str
    result: dict[str, Any]


def trail_of(attempt: Attempt, recording: Recording) -> Trail:
    first = attempt.exchange
    while first.status in (307, 308) and first.next is not None:  # this only says where to send it
        first = first.next
    steps = [first]
    if target := scripted_redirect(first):
        later = takewhile(
            lambda each: each.started - first.started < _SECONDS_TO_FOLLOW,
            dropwhile(lambda each: each is not first, recording.exchanges),
        )
        steps += [
            each for each in later if each is not first and each.method == "GET" and each.url == target
        ][:1]
    while steps[-1].next is not None:
        steps.append(steps[-1].next)
    return Trail(attempt, steps)


def scripted_redirect(exchange: Exchange) -> httpx.URL | None:
    """Returns where an answer of 200 tells the page's script to go."""
    if not 200 <= exchange.status < 300:
        return None
    body = content_of(exchange).json() if '"redirect"' in (exchange.text or "") else None
    in_body = body.get("redirect") if isinstance(body, dict) else None
    location = exchange.response_headers.get("hx-redirect") or in_body
    if location and isinstance(location, str):
        with suppress(httpx.InvalidURL, ValueError):
            return exchange.url.join(location).copy_with(fragment=None)
    return None


def calm_pages(recording: Recording, without: Sequence[Trail]) -> list[Exchange]:
    """Returns pages that no write led to, so that they show no flashed message. One for each address."""
    left_out = {step for trail in without for step in trail.steps}
    for exchange in recording.exchanges:
        if exchange.method != "GET":
            left_out.update(trail_of(Attempt(exchange), recording).steps)
    pages = {
        each.url: each
        for each in recording.exchanges
        if each not in left_out and each.status == 200 and each.media_type == "text/html" and each.text
    }
    own = [trail.attempt.page for trail in without if trail.attempt.page]
    chosen = [page for page in own if page not in left_out] + list(pages.values())[-_MAX_CALM_PAGES:]
    return [page for page in dict.fromkeys(chosen) if content_of(page).is_html]


def content_of(exchange: Exchange) -> Content:
    headers = exchange.response_headers
    kept = tuple(
        (name, headers[name])
        for name in ("location", "hx-redirect", "content-disposition")
        if name in headers
    )
    return _content(exchange.status, exchange.media_type, kept, exchange.text or "")


# `record` drafts again and again while the recording grows, and parsing is most of that work.
@lru_cache(maxsize=256)
def _content(status: int, media_type: str, headers: tuple[tuple[str, str], ...], text: str) -> Content:
    pairs = [("content-type", f"{media_type}; charset=utf-8"), *headers]
    response = Response(status, [(name.encode(), value.encode(errors="replace")) for name, value in pairs])
    response.add(text.encode(errors="replace"), more=False)
    return Content(response)


def request_of(url: httpx.URL, method: str = "GET") -> Request:
    return Request(method, "", url.path, url.query, [(b"host", url.netloc)])


def address_at(url: httpx.URL) -> Address:
    return own_address(request_of(url))


def replay(trail: Trail, options: Mapping[str, Any], *, reads: bool) -> Replayed:
    """Returns what a tool with these options would have told the agent, by the server's own rules."""
    declared = {"name": "drafted", "description": "A draft.", "read_only": reads, **options}
    tool = define_tool(Endpoint("POST", "/", []), None, cast(ToolOptions, declared))
    has_succeeded, outcome = False, "unknown"
    for hop, step in enumerate(trail.steps):
        facts = call.FrameworkFacts(reached=not hop)
        exchange = call.Exchange(
            tool, request_of(step.url, step.method), Settings(), hop, has_succeeded, facts
        )
        with _no_log():
            answer = answer_for(content_of(step).response, exchange)
        if "redirect" not in answer.flags:
            return Replayed(answer.outcome, json.loads(answer.text))
        has_succeeded = "settled" in answer.flags
        outcome = "unknown" if "open" in answer.flags else answer.outcome
    return Replayed(outcome, {})


def outcome_of(trail: Trail, rules: Mapping[str, Any], *, reads: bool) -> str:
    """A write's outcome does not depend on its result, so the work of writing a page's text is spared."""
    return replay(trail, rules if reads else {**rules, "extract": {"title": "title"}}, reads=reads).outcome


@contextmanager
def _no_log() -> Iterator[None]:
    """The server's advice about a rule that is only being tried would mislead the owner."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger.addFilter(drop)
    try:
        yield
    finally:
        logger.removeFilter(drop)
