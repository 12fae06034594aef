"""Talks ASGI to an app directly, so that a test controls every byte and sees every message."""

import asyncio
import json
import secrets
from dataclasses import dataclass

from tests.core.sdk.apps import Site

NAVIGATION = [(b"sec-fetch-dest", b"document")]
HTML = (b"content-type", b"text/html")


@dataclass
class Reply:
    messages: list

    @property
    def status(self):
        return self.messages[0]["status"]

    @property
    def headers(self):
        return list(self.messages[0]["headers"])

    @property
    def body(self):
        return b"".join(message.get("body", b"") for message in self.messages[1:])

    def values(self, name):
        return [value for key, value in self.headers if key.lower() == name]

    def json(self):
        """As strict as a browser, which takes no NaN or Infinity."""
        return json.loads(self.body, parse_constant=_refuse)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def request(app, path, *, method="GET", headers=(), body=b"", **scope):
    """Raises whatever the app raises, and fails if the app hangs or misstates a length."""
    scope = {"type": "http", "method": method, "path": path, "query_string": b"", **scope}
    messages, unread = [], [{"type": "http.request", "body": body}]

    async def receive():
        return unread.pop() if unread else await asyncio.Future()

    async def send(message):
        messages.append(message)

    asyncio.run(asyncio.wait_for(app({**scope, "headers": list(headers)}, receive, send), 60))
    reply = Reply(messages)
    assert messages[0]["type"] == "http.response.start"
    assert reply.values(b"content-length") in ([], [b"%d" % len(reply.body)])
    return reply


def call_headers(app, name):
    """The headers that the script sends with a new call of the tool."""
    tools = request(app, "/_webmcp/tools.json").json()["tools"]
    tool = next(tool for tool in tools if tool["name"] == name)
    values = {"tool": name, "revision": tool["revision"], "call": secrets.token_hex(16)}
    values |= {"journey": "journey", "index": "1", "page": "/"}
    if tool.get("once"):
        asks = [(b"webmcp-asks", values["call"].encode())]
        values["ledger"] = request(app, "/_webmcp/ledger", method="POST", headers=asks).json()["ledger"]
    return [(f"webmcp-{key}".encode(), value.encode()) for key, value in values.items()]


class Pages:
    """A site whose one page is whatever ASGI messages a test gives it."""

    def __init__(self):
        self._site = Site()
        self._site.router.add_route("/page", self)

    async def __call__(self, scope, receive, send):
        for message in self._messages:
            await send(message)

    def send(self, messages, **options):
        self._messages = messages
        return request(self._site, "/page", **options)

    def serve(self, chunks, response_headers=(HTML,), status=200, **options):
        start = {"type": "http.response.start", "status": status, "headers": response_headers}
        bodies = [{"type": "http.response.body", "body": chunk, "more_body": True} for chunk in chunks]
        bodies[-1]["more_body"] = False
        return self.send([start, *bodies], **options)
