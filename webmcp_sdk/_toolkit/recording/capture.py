"""Collects a recording from a running Chromium.

Requests are paused through the DevTools protocol of the whole browser, so that no tab's first request is
missed. A response's body is read before the page gets it, since a page that navigates drops its bodies.
"""

import base64
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from playwright.async_api import BrowserContext, CDPSession, Error

from webmcp_sdk._toolkit.recording.assembly import assemble
from webmcp_sdk._toolkit.recording.bodies import MOST_BODY_BYTES, parse_body, response_text
from webmcp_sdk._toolkit.recording.exchanges import exchange_of, has_useful_body, parse_cookies
from webmcp_sdk._toolkit.recording.model import Action, Exchange, Recording, Storage, origin_of

Json = dict[str, Any]

_PATTERNS = [
    {"urlPattern": "http*", "resourceType": kind, "requestStage": stage}
    for kind in ("Document", "XHR", "Fetch")
    for stage in ("Request", "Response")
]


class Capture:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.exchanges: list[Exchange] = []
        self.unanswered: dict[str, tuple[float, Json]] = {}  # by id: the start, and the request as it left
        self._actions: dict[object, Action] = {}
        self._storage: list[tuple[str, Storage]] = []

    async def attach(self, context: BrowserContext, session: CDPSession) -> None:
        await context.expose_function("__webmcpRecord", self._note_fact)
        await context.add_init_script(path=Path(__file__).with_name("actions.js"))
        session.on("Fetch.requestPaused", lambda event: self._pass_on(context, session, event))
        await session.send("Fetch.enable", {"patterns": _PATTERNS})

    def recording(self) -> Recording:
        """Returns what has been recorded so far."""
        # The address that the owner gave may only redirect, as from http to https.
        has_page = any(
            origin_of(each.url) == self.origin and each.status and not each.redirect
            for each in self.exchanges
        )
        recording = assemble(self.exchanges, self.origin if has_page or not self.exchanges else None)
        actions = (each for each in self._actions.values() if origin_of(each.page) == recording.origin)
        recording.actions = sorted(actions, key=lambda action: action.time)
        recording.storage = [storage for origin, storage in self._storage if origin == recording.origin]
        return recording

    async def _pass_on(self, context: BrowserContext, session: CDPSession, event: Json) -> None:
        request_id = event["requestId"]
        try:
            if "responseStatusCode" in event or "responseErrorReason" in event:
                await self._note_response(context, session, event)
            else:
                self.unanswered[request_id] = (time.time(), event["request"])
        finally:
            with suppress(Error):  # the page gave the request up
                await session.send("Fetch.continueRequest", {"requestId": request_id})

    async def _note_response(self, context: BrowserContext, session: CDPSession, event: Json) -> None:
        started, request = self.unanswered.get(event["requestId"], (time.time(), event["request"]))
        try:
            exchange = _exchange(request, event, started, await _new_cookies(context, request))
            if _can_wait_for_body(exchange):
                with suppress(Error):
                    body = await session.send("Fetch.getResponseBody", {"requestId": event["requestId"]})
                    data = base64.b64decode(body["body"]) if body["base64Encoded"] else body["body"]
                    exchange.text = response_text(data, exchange.response_headers)
            self.exchanges.append(exchange)
        except httpx.InvalidURL:
            pass  # such as a tracker's address of 100 kB
        finally:
            self.unanswered.pop(event["requestId"], None)

    def _note_fact(self, fact: Json) -> None:
        page = httpx.URL(fact["page"])
        if fact["kind"] == "storage":
            storage = Storage(fact["time"], fact["local"], fact["session"], parse_cookies(fact["cookies"]))
            self._storage.append((origin_of(page), storage))
        else:
            texts = [str(fact[key]) for key in ("label", "name", "type", "value")]
            self._actions[fact.get("id") or object()] = Action(fact["kind"], fact["time"], page, *texts)


async def _new_cookies(context: BrowserContext, request: Json) -> list[str]:
    """Returns Set-Cookie lines for what changed since the request left. Chromium hides the real ones."""
    try:
        jar = await context.cookies(request["url"])
    except Error:
        return []
    header = next((value for name, value in request["headers"].items() if name.lower() == "cookie"), "")
    lines = [
        f"{each['name']}={each['value']}; Path={each['path']}" + "; HttpOnly" * each["httpOnly"]
        for each in jar
        if f"{each['name']}={each['value']}" not in header.split("; ")
    ]
    removed = parse_cookies(header).keys() - {each["name"] for each in jar}
    return lines + [f"{name}=; Max-Age=0" for name in sorted(removed)]


def _exchange(request: Json, response: Json, started: float, new_cookies: list[str]) -> Exchange:
    received = [(header["name"], header["value"]) for header in response.get("responseHeaders", [])]
    exchange = exchange_of(
        request["method"],
        httpx.URL(request["url"]),
        request["headers"].items(),
        response.get("responseStatusCode", 0),
        received + [("set-cookie", line) for line in new_cookies],
        response["resourceType"],
        started,
    )
    data = b"".join(base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", []))
    exchange.body = parse_body(exchange.request_headers.get("content-type", ""), data)
    return exchange


def _can_wait_for_body(exchange: Exchange) -> bool:
    """False for a download or a stream, which the page would have to wait for."""
    headers = exchange.response_headers
    length = headers.get("content-length", "")
    return (
        has_useful_body(exchange)
        and exchange.status > 0
        and not headers.get("content-disposition", "").startswith("attachment")
        and not (length.isdecimal() and int(length) > MOST_BODY_BYTES)
    )
