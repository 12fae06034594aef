"""Tool calls over plain HTTP, with the headers that the script sends."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.servers import wait_until


class Call:
    """One call id, which a test may send any number of times to any worker."""

    def __init__(self, site, tool, item, **arguments):
        self._site, self.item, self._arguments = site, item, arguments
        tools = site.http.get(site.workers[0].url + "/_webmcp/tools.json").json()["tools"]
        self._tool = next(entry for entry in tools if entry["name"] == tool)
        self.headers = {}  # sent with every request of the call
        self.id = secrets.token_hex(16)
        self._made = time.monotonic()

    def send(self, worker, *, age=0, index=1, headers=None, **changes):
        """With no age, this is the first request, or a copy that the browser makes by itself."""
        tool = self._tool
        if tool.get("once") and "WebMCP-Ledger" not in self.headers:
            answer = self.ask(worker)
            if answer.is_error and "stale" not in flags(answer):  # the store is down
                return answer
        named = {"Tool": tool["name"], "Revision": tool["revision"], "Call": self.id, "Index": index}
        named |= {"Journey": "journey", "Page": "/"} | ({"Age": age} if tool.get("once") else {})
        query = {"item": self.item, **self._arguments, **changes}
        return self._site.http.request(
            tool["method"],
            worker.url + tool["path"],
            json={"note": query.pop("note")} if "note" in query else None,
            params=query,
            headers={f"WebMCP-{name}": str(value) for name, value in named.items()}
            | self.headers
            | (headers or {}),
        )

    def ask(self, worker):
        """As the script does before a new write: its requests then name the worker's ledger."""
        answer = self._site.http.post(worker.url + "/_webmcp/ledger", headers={"WebMCP-Asks": self.id})
        if ledger := answer.json().get("ledger"):
            self.headers["WebMCP-Ledger"] = ledger
        return answer

    def resend(self, worker, **options):
        """As the script sends it again: with the time since the first request."""
        return self.send(worker, age=int((time.monotonic() - self._made) * 1000) + 1, **options)

    @contextmanager
    def held(self, worker, point):
        """Sends the call, keeps it at that point of its write, and yields the future response."""
        order_log = self._site.order_log
        order_log.hold(self.item, point)
        with ThreadPoolExecutor(1) as pool:
            try:
                response = pool.submit(self.send, worker)
                wait_until(lambda: order_log.reached(self.item, point), 60)
                yield response
            finally:
                order_log.release(self.item, point)


def verdict(response):
    result = response.json()
    return (result["code"], result["outcome"]) if result.get("isError") else "ok"


def flags(response):
    return response.headers["WebMCP-Answer"].split()
