"""Builds the recording of a visit, step by step, and drafts its tool file."""

import json
from typing import Any
from urllib.parse import urlencode

import httpx
from ruamel.yaml import YAML

from webmcp_sdk._toolkit.recording.assembly import assemble
from webmcp_sdk._toolkit.recording.bodies import FORM, parse_body
from webmcp_sdk._toolkit.recording.exchanges import exchange_of
from webmcp_sdk._toolkit.recording.guard import guarded
from webmcp_sdk._toolkit.recording.model import Action, Exchange, Storage
from webmcp_sdk._toolkit.recording.tool_file import new_file
from webmcp_sdk._toolkit.recording.tools import draft_tools

ORIGIN = "http://site.test"
TOKEN = "Zk3pQ9vX2mL7aT5rW8nB4cY6"
SHELL = '<!doctype html><html><body><div id="root"></div><script src="/app.js"></script></body></html>'


def page(content: str, head: str = "", menu: str = "") -> str:
    return (
        f"<!doctype html><html><head><title>Site</title>{head}</head><body>"
        f'<nav><a href="/">Home</a>{menu}</nav>'
        f"<main>{content}</main><footer>{'Some words about this site. ' * 10}</footer></body></html>"
    )


class Visit:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.actions: list[Action] = []
        self.storage: list[Storage] = []
        self.headers: dict[str, str] = {}  # that each script request carries
        self.address = "/"
        self.clock = 1_900_000_000.0
        self.text = ""

    def open(self, address: str, html: str, status: int = 200) -> None:
        self._add("GET", address, "document", status, html)
        self.address = address

    def follow(self, address: str, to: str, html: str) -> None:
        """Opens an address that redirects."""
        self._add("GET", address, "document", 302, "", {"location": to})
        self.open(to, html)

    def submit(
        self, address: str, fields: Any, html: str, to: str = "", status: int = 200, **answered: str
    ) -> None:
        """With `to`, the site redirects there, and `html` is that page."""
        headers = {name.replace("_", "-"): text for name, text in answered.items()} | (
            {"location": to} if to else {}
        )
        exchange = self._add("POST", address, "document", 303 if to else status, "" if to else html, headers)
        exchange.body = parse_body(FORM, urlencode(fields).encode())
        self.address = address
        if to:
            self.open(to, html)

    def fetch(
        self,
        request: str,
        answer: Any,
        body: Any = None,
        status: int = 200,
        form: Any = None,
        after: float = 7,
    ) -> None:
        method, address = request.split()
        exchange = self._add(method, address, "fetch", status, answer, after=after)
        if form is not None:
            exchange.body = parse_body(FORM, urlencode(form).encode())
        elif body is not None:
            exchange.body = parse_body("application/json", json.dumps(body).encode())

    def act(self, kind: Any, label: str, value: str = "") -> None:
        self.clock += 0.1
        self.actions.append(Action(kind, self.clock, httpx.URL(ORIGIN + self.address), label, value=value))

    def draft(self) -> dict[str, Any]:
        """Returns the tool file, which has been seen to load. `text` then has its comments too."""
        recording = assemble(self.exchanges, ORIGIN)
        recording.actions, recording.storage = self.actions, self.storage
        self.text = new_file(guarded(draft_tools(recording), recording))
        file = YAML(typ="safe").load(self.text)
        return file | {"tools": file["tools"] or {}}

    def _add(
        self,
        method: str,
        address: str,
        kind: str,
        status: int,
        answer: Any,
        headers: Any = None,
        after: float = 7,
    ) -> Exchange:
        # People keep no steady pace.
        self.clock += after * (1 + len(self.exchanges) % 3) if after == 7 else after
        sent = {"referer": ORIGIN + self.address} | (self.headers if kind == "fetch" else {})
        received = {"content-type": "text/html" if isinstance(answer, str) else "application/json"} | (
            headers or {}
        )
        exchange = exchange_of(
            method, httpx.URL(ORIGIN + address), sent.items(), status, received.items(), kind, self.clock
        )
        exchange.text = answer if isinstance(answer, str) else json.dumps(answer)
        self.exchanges.append(exchange)
        return exchange


def routes(file: dict[str, Any]) -> dict[str, str]:
    return {name: tool["route"] for name, tool in file["tools"].items()}


def arguments(tool: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns the schemas by the agent's names. A required one's name ends in `!`."""
    schema = tool.get("input", {"properties": {}})
    names = {field: name for name, field in tool.get("rename", {}).items()}
    return {
        names.get(field, field) + "!" * (field in schema.get("required", ())): inner
        for field, inner in schema["properties"].items()
    }
