"""Requests as Chromium sends them, and what a right answer to each holds."""

import json
import secrets
from dataclasses import dataclass, replace

_BROWSER = {
    "Host": "127.0.0.1",
    "Connection": "keep-alive",
    "sec-ch-ua-platform": '"Linux"',
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/156.0.0.0 Safari/537.36",
    "sec-ch-ua": '"Chromium";v="156", "Not?A_Brand";v="24"',
    "sec-ch-ua-mobile": "?0",
    "Accept": "*/*",
    "Sec-Fetch-Site": "same-origin",
    "Sec-Fetch-Mode": "cors",
    "Sec-Fetch-Dest": "empty",
    "Referer": "http://127.0.0.1/",
    "Accept-Encoding": "gzip, deflate, br, zstd",
    "Accept-Language": "en-US,en;q=0.9",
    "Cookie": "session=3f9c1b7e5a2d48c6b0e1f7a9d3c5e8b2; csrftoken=Zk3Vq8LmT1xB7nRw; theme=dark",
}
_NAVIGATION = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Upgrade-Insecure-Requests": "1",
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-User": "?1",
    "Sec-Fetch-Dest": "document",
}
_MCP_VERSION = "2026-07-28"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    expected: str  # is in the body of a right answer
    body: str = ""
    status: int = 200

    def fresh_headers(self, index: int) -> dict[str, str]:
        headers = dict(self.headers)
        if "WebMCP-Tool" in headers:
            headers |= {"WebMCP-Call": secrets.token_hex(16), "WebMCP-Index": str(index)}
        if self.body:
            headers = {"Content-Type": "application/json", **headers, "Content-Length": str(len(self.body))}
        return headers

    def check(self, statuses: set[int], last_body: bytes) -> None:
        if statuses != {self.status} or self.expected.encode() not in last_body:
            raise RuntimeError(f"{self.method} {self.target} answered {statuses}: {last_body[:300]!r}")


def get(target: str, expected: str) -> Request:
    return Request("GET", target, _BROWSER, expected)


def page(expected: str) -> Request:
    return Request("GET", "/", _BROWSER | _NAVIGATION, expected)


def read_call(catalog: dict[str, dict]) -> Request:
    return _as_call(get("/api/products?q=linen+shirt", '"Linen shirt 7"'), catalog["search_products"])


def write_call(catalog: dict[str, dict]) -> Request:
    body = '{"product_id":3,"quantity":2,"size":"M"}'
    request = Request("POST", "/api/cart", _BROWSER | {"Origin": "http://127.0.0.1"}, body, body)
    return _as_call(request, catalog["add_to_cart"])


def form_with_many_fields(catalog: dict[str, dict] | None = None) -> Request:
    """Starlette refuses it. With a catalog, it comes as a tool's call."""
    headers = _BROWSER | {"Content-Type": "application/x-www-form-urlencoded"}
    request = Request("POST", "/comment", headers, "Too many fields", "body=x" + "&a" * 125_000, 400)
    return _as_call(request, catalog["comment"]) if catalog else request


def mcp_read_call() -> Request:
    """The same search from an MCP client, which sends fewer headers than a browser."""
    envelope = {
        "io.modelcontextprotocol/protocolVersion": _MCP_VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    call = {"name": "search_products", "arguments": {"q": "linen shirt"}, "_meta": envelope}
    headers = {
        "Host": "127.0.0.1",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": _MCP_VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "search_products",
    }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    return Request("POST", "/mcp", headers, '"Linen shirt 7"', body)


def _as_call(request: Request, tool: dict) -> Request:
    named = {
        "Pragma": "no-cache",
        "Cache-Control": "no-cache",
        "WebMCP-Tool": tool["name"],
        "WebMCP-Revision": tool["revision"],
        "WebMCP-Journey": secrets.token_hex(16),
        "WebMCP-Page": "/",
    }
    if tool.get("once"):
        named |= {"WebMCP-Age": "0", "WebMCP-Ledger": tool["ledger"]}
    return replace(request, headers=request.headers | named)
