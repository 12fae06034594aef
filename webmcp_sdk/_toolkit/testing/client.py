"""`ToolClient`: one visitor's tab, without the browser."""

import re
import secrets
import ssl
from contextlib import ExitStack, suppress
from ipaddress import IPv4Address
from typing import Any, Self
from urllib.parse import quote, unquote, urljoin, urlsplit

from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, REPORT_PATH
from webmcp_sdk._drivers.base import webmcp_of
from webmcp_sdk._drivers.telemetry.providers import Providers
from webmcp_sdk._toolkit.testing.arguments import (
    Definition,
    InvalidArguments,
    checked,
    filled_path,
    request_parts,
)

_MAX_HOPS = 9


class ToolClient:
    """Lists and calls tools as the script does, with one visitor's cookies. Use it in a `with` block.

    It accepts every `confirm`, follows `navigate`, and cannot run client tools.

    Args:
        target: An app that has a `WebMCP`, or the base URL of a running one.
        page: The path that the visitor is on.
        journey: The journey's id. Default: a random one.

    Attributes:
        http: The HTTP client, for signing in or setting headers as a person's browser would.
    """

    def __init__(self, target: Any, page: str = "/", journey: str | None = None) -> None:
        self.page = page
        self._journey = journey or secrets.token_hex(16)
        self._target = target
        self._calls = 0
        self._exporter = InMemorySpanExporter()
        self._exit = ExitStack()
        self.http: Any
        if isinstance(target, str):
            import httpx

            # As in a browser, a local site is reached without a proxy. Plain http needs no certificates.
            address = urlsplit(target)
            is_local = address.hostname in ("localhost", "127.0.0.1", "::1")
            trust = address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self.http = httpx.Client(base_url=target, timeout=30, trust_env=not is_local, verify=trust)
        else:
            from starlette.testclient import TestClient

            # https, so that Secure cookies are kept.
            # An address of its own, so that one test's calls do not use up the next one's rate limit.
            visitor = (str(IPv4Address("198.18.0.0") + secrets.randbits(17)), 50000)
            self.http = TestClient(
                target, "https://testserver", raise_server_exceptions=False, client=visitor
            )

    def __enter__(self) -> Self:
        if not isinstance(self._target, str):
            self._listen()
        self._exit.enter_context(self.http)
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    @property
    def spans(self) -> list[ReadableSpan]:
        """This client's `execute_tool` spans, oldest first, whatever the app's own telemetry settings."""
        if isinstance(self._target, str):
            raise RuntimeError("Spans can be read only from an app. Pass the app instead of its URL.")
        spans = self._exporter.get_finished_spans()
        return [span for span in spans if (span.attributes or {}).get("session.id") == self._journey]

    def tools(self) -> list[dict[str, Any]]:
        """The tools that this visitor is offered on `page`."""
        listed = []
        for tool in self._catalog()["tools"]:
            if (filled := self._page_values(tool)) is not None:
                schema = tool["inputSchema"]
                schema["properties"] = {
                    key: value for key, value in schema["properties"].items() if key not in filled
                }
                if "required" in schema:
                    schema["required"] = [key for key in schema["required"] if key not in filled]
                listed.append(
                    {key: tool[key] for key in ("name", "description", "inputSchema", "annotations")}
                )
        return listed

    def call(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """The result that an agent would get. Raises LookupError if the tool is not offered."""
        catalog = self._catalog()
        offered = {tool["name"]: tool for tool in catalog["tools"] if self._page_values(tool) is not None}
        if name not in offered:
            pages = next((tool["pages"] for tool in catalog["tools"] if tool["name"] == name), None)
            reason = (
                f"Set `page` to one that matches {', '.join(pages)}."
                if pages
                else "If the name is right, its `when` did not return a true value for this visitor."
            )
            names = ", ".join(offered) or "none"
            raise LookupError(f"{name} is not offered on {self.page}. The tools are: {names}. {reason}")
        tool = offered[name]
        if "method" not in tool:
            raise LookupError(f"{name} is a client tool: its handler runs only in a browser.")
        self._calls += 1
        claim = {
            "tool": name,
            "call": secrets.token_hex(16),
            "journey": self._journey,
            "index": self._calls,
            "page": quote(urlsplit(self.page).path, safe="/%")[:256],
        }
        try:
            values = checked(tool, arguments, self._page_values(tool) or {})
        except InvalidArguments as problem:
            facts = {"outcome": "not_dispatched", "code": "invalid_arguments"}
            at_fault = {"invalid": problem.invalid[:8], "unknown": problem.unknown[:8]}
            self.http.post(REPORT_PATH, json=claim | facts | at_fault)
            return {"isError": True, "error": str(problem), **facts}

        headers = {f"WebMCP-{key}": str(value) for key, value in claim.items()} | {
            "WebMCP-Revision": tool["revision"]
        }
        headers |= self._provenance(tool["method"])
        csrf = catalog["csrf"] or {}
        token = self._csrf_token(csrf) if csrf else None
        if token and "header" in csrf:
            headers[csrf["header"]] = token
        parts = request_parts(tool, values, {csrf["field"]: token} if token and "field" in csrf else {})
        result, may_be_error_page = self._exchange(parts, headers)
        succeeded = not result.get("isError") and (
            tool["annotations"]["readOnlyHint"] or not may_be_error_page
        )
        if succeeded and "navigate" in tool:
            self.page = filled_path(tool["navigate"], result, values) or self.page
        return result

    def _provenance(self, method: str) -> dict[str, str]:
        """What a browser adds. Sites check these against forgery, and redirect back to the referrer."""
        site = self.http.base_url
        added = {
            "Referer": str(site.join(site.path.rstrip("/") + self.page)),
            "Sec-Fetch-Site": "same-origin",
        }
        if method != "GET":
            added["Origin"] = f"{site.scheme}://{site.netloc.decode()}"
        return {name: value for name, value in added.items() if name not in self.http.headers}

    def _exchange(self, parts: dict[str, Any], headers: dict[str, str]) -> tuple[dict[str, Any], bool]:
        for hop in range(_MAX_HOPS + 1):
            hop_header = {"WebMCP-Hop": str(hop)} if hop else {}
            response = self.http.request(**parts, headers=headers | hop_header, follow_redirects=False)
            flags, result = response.headers["WebMCP-Answer"].split(), response.json()
            if "redirect" not in flags:
                return result, "page" in flags and not hop
            target = urljoin(str(response.url), result["redirect"])
            if urlsplit(target).netloc != urlsplit(str(response.url)).netloc:
                return {"redirect": target}, False
            parts = (parts | {"params": None} if result["keepMethod"] else {"method": "GET"}) | {
                "url": target
            }
        raise RuntimeError("The site redirects in a circle.")

    def _listen(self) -> None:
        webmcp = webmcp_of(self._target)
        if webmcp is None:
            raise ValueError("This app has no tools. Add WebMCP(app), or pass the app that has it.")
        tracers = TracerProvider(shutdown_on_exit=False)
        tracers.add_span_processor(SimpleSpanProcessor(self._exporter))
        listener = Signals(Providers(tracers))
        webmcp._observer.listeners.append(listener)
        self._exit.callback(webmcp._observer.listeners.remove, listener)

    def _catalog(self) -> dict[str, Any]:
        catalog: dict[str, Any] = self.http.get(CATALOG_PATH).raise_for_status().json()
        return catalog

    def _page_values(self, tool: Definition) -> dict[str, str] | None:
        # As in the script, an encoded slash stays in its segment, and a path that is not UTF-8 stays encoded.
        path = re.sub("(?i)%2F", "\0", urlsplit(self.page).path)
        with suppress(UnicodeError):
            path = unquote(path, errors="strict")
        for pattern in tool.get("pages", ["*"]):
            shortest = compile_path(pattern.removesuffix("/")).pattern.replace("(.+)", "(.+?)")
            if match := re.fullmatch(shortest + "/?", path, re.DOTALL):
                names = [name for name, _ in PLACEHOLDER.findall(pattern)]
                pairs = zip(names, (value.replace("\0", "/") for value in match.groups()), strict=True)
                return {name: value for name, value in pairs if name in tool["inputSchema"]["properties"]}
        return None

    def _csrf_token(self, csrf: dict[str, Any]) -> str | None:
        """From the cookie if it is there, else from the first of the pages that has it."""
        # A browser has loaded the current page, and has its cookie. This client may not have yet.
        loaded = [self.page] if "cookie" in csrf else []
        for path in (None, *loaded, *(page or self.page for page in csrf["pages"])):
            html = self.http.get(path, follow_redirects=True).text if path else ""
            if "cookie" in csrf:
                if token := self.http.cookies.get(csrf["cookie"]):
                    return unquote(token.strip('"'))
                continue
            for node in LexborHTMLParser(html).css("meta, input"):
                if node.attributes.get("name") == csrf.get("meta", csrf.get("hidden")):
                    return node.attributes.get("content" if "meta" in csrf else "value")
        return None
