"""A load generator on bare sockets, which leaves the CPU to the workers."""

import asyncio
import json
import re
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import cycle

CONNECTIONS = 8
LONGEST_SECONDS = 600

_LENGTH = re.compile(rb"content-length: (\d+)")
_OUTCOME = re.compile(rb"webmcp-answer: (\w+)")
_SOME_LEDGER = "?" * 16  # replaced as the write is sent


def encoded(line, headers="", body=""):
    headers += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n" if body else ""
    return f"{line} HTTP/1.1\r\nhost: shop\r\n{headers}\r\n{body}".encode()


@dataclass
class Load:
    """Sends requests to both workers, and tallies the answers."""

    cluster: object
    answers: Counter = field(default_factory=Counter)  # by kind, status and outcome
    writes: dict = field(default_factory=dict)  # each order's latest outcome
    unrecorded: int = 0  # writes that the store kept from any worker's records, which the script would report
    _ledgers: dict = field(default_factory=dict)
    _first_sent: dict = field(default_factory=dict)

    def call_headers(self, tool, call=None):
        call = call or secrets.token_hex(16)
        values = {"tool": tool, "revision": self.cluster.revisions[tool], "call": call}
        values |= {"journey": call[:3], "index": 1, "page": f"/products/{call[:6]}"}
        return {f"webmcp-{name}": str(value) for name, value in values.items()}

    def call(self, tool, line, call=None, body="", age=None):
        headers = self.call_headers(tool, call) | (
            {} if age is None else {"webmcp-age": age, "webmcp-ledger": _SOME_LEDGER}
        )
        return encoded(line, "".join(f"{name}: {value}\r\n" for name, value in headers.items()), body)

    def write(self, call=None):
        """A new order, or the script's re-send of an earlier one."""
        age = int((time.monotonic() - self._first_sent[call]) * 1000) + 1 if call else 0
        call = call or secrets.token_hex(16)
        self._first_sent.setdefault(call, time.monotonic())
        return "write", self.call("order", "POST /order", call, f'{{"item":"{call}"}}', age), call

    def read(self):
        return "read", self.call("search", f"GET /search?q={secrets.token_hex(4)}"), None

    def mixed(self, count):
        """In each 20: 8 requests by people, 7 reads, 4 writes, and a call that the browser refused."""
        page = ("person", encoded("GET /"), None)
        packed = ("person", encoded("GET /", "accept-encoding: gzip\r\n"), None)
        script = ("person", encoded("GET /_webmcp/tools.js"), None)
        data = ("person", encoded("GET /search?q=hat"), None)
        for _ in range(count // 20):
            for view in (page, packed, page, packed):
                yield from (view, self.read(), self.write())
            yield from (page, script, data, data, self.read())
            yield "read", self.call("search", "GET /search?q=missing"), None
            yield "read", self.call("search", "GET /search"), None
            report = {
                "tool": "search",
                "call": secrets.token_hex(16),
                "journey": "j",
                "index": 1,
                "page": "/",
            }
            report |= {"outcome": "not_dispatched", "code": "invalid_arguments"}
            yield "report", encoded("POST /_webmcp/report", body=json.dumps(report)), None

    @property
    def calls(self):
        return sum(count for (kind, *_), count in self.answers.items() if kind != "person") - self.unrecorded

    def statuses(self, kind):
        return {status for answered, status, _ in self.answers if answered == kind}

    def run(self, requests):
        asyncio.run(self._run(iter(requests)))
        return self

    async def _run(self, requests):
        async with asyncio.timeout(LONGEST_SECONDS), asyncio.TaskGroup() as group:
            for port, _ in zip(cycle(self.cluster.ports), range(CONNECTIONS)):
                group.create_task(self._connection(port, requests))

    async def _connection(self, port, requests):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def exchange(request):
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            length = _LENGTH.search(head)
            return head, await reader.readexactly(int(length[1]) if length else 0)

        for kind, request, order in requests:
            if order and order not in self._ledgers:
                head, body = await exchange(encoded("POST /_webmcp/ledger", f"webmcp-asks: {order}\r\n"))
                self._ledgers[order] = json.loads(body).get("ledger")
            if not order:
                head, _ = await exchange(request)
            elif ledger := self._ledgers[order]:
                head, _ = await exchange(request.replace(_SOME_LEDGER.encode(), ledger.encode()))
                self.unrecorded += b" unsure" in head
            else:
                self.unrecorded += 1
            outcome = _OUTCOME.search(head)
            outcome = outcome and outcome[1].decode()
            self.answers[kind, int(head[9:12]), outcome] += 1
            if order:
                self.writes[order] = outcome
        writer.close()
