"""`ToolClient`: one visitor's tab, without the browser."""

import json
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from os import PathLike
from typing import Any, Self
from urllib.parse import quote, unquote, urljoin, urlsplit

import httpx
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.answer import drift_in
from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.observe.signals import Providers, Signals
from webmcp_sdk._core.publish.catalog import REPORT_PATH
from webmcp_sdk._drivers.base import webmcp_of
from webmcp_sdk._drivers.telemetry.environment import usable_environment
from webmcp_sdk._toolkit.testing import body
from webmcp_sdk._toolkit.testing.arguments import (
    Definition,
    NotDispatched,
    checked,
    filled_path,
    looked_up,
)
from webmcp_sdk._toolkit.testing.cut_results import CutValues, take_cursor
from webmcp_sdk._toolkit.testing.form_version import Read, VersionGuard
from webmcp_sdk._toolkit.testing.intent import intent_argument, take_intent
from webmcp_sdk._toolkit.testing.masks import refuse_masks
from webmcp_sdk._toolkit.testing.page_values import PageState, note_headers_left_out
from webmcp_sdk._toolkit.testing.repeats import Duplicate, Repeats, WriteCall, take_repeat
from webmcp_sdk._toolkit.testing.request import RequestBuilder, chosen_files
from webmcp_sdk._toolkit.testing.sending import NoAnswer, Sender
from webmcp_sdk._toolkit.testing.transports import http_client, is_asgi

_MAX_HOPS = 9


class _AlreadyRecorded(NotDispatched):
    """The server has answered the call's preview or lookup with a failure, and recorded the call."""


class ToolClient:
    """Lists and calls tools as the script does, with one visitor's cookies. Use it in a `with` block.

    It accepts every `confirm`, follows `navigate`, and cannot run client tools.

    Args:
        target: An ASGI or WSGI app that has a `WebMCP`, or the base URL of a running one.
        page: The path that the visitor is on.
        journey: The journey's id. Default: a random one.

    Attributes:
        http: The HTTP client, for signing in or setting headers as a person's browser would.
        files: The paths that the person chooses for uploads, by field. Without them the person declines.
        response: The endpoint's own JSON, if the latest call kept it from the agent and gave it to the page.
        local_storage: The page's storage, which `values` reads and `save` writes. So is `session_storage`.
        globals: The page's variables by name, for `values` that come from `global`. You set them.
    """

    def __init__(self, target: Any, page: str = "/", journey: str | None = None) -> None:
        self.page = page
        self._journey = journey or secrets.token_hex(16)
        self._target = target
        self._calls = 0
        self._cut_values = CutValues()
        self._versions = VersionGuard()
        self._exporter = InMemorySpanExporter()
        self._exit = ExitStack()
        self.http = http_client(target)
        self._repeats = Repeats(self.http)
        self.files: dict[str, str | PathLike[str] | Sequence[str | PathLike[str]]] = {}
        self.response: Any = None
        self._state = PageState(lambda: self.http, lambda: self.page)
        self.local_storage, self.session_storage = self._state.local_storage, self._state.session_storage
        self.globals = self._state.globals
        self._unmasked: dict[str, Any] | None = None  # the latest result, before it was masked
        self._flags: set[str] = set()  # of the latest answer
        self._headers_left_out: list[str] = []  # of the latest request
        self._was_cut = False  # the latest answer
        self._inner_report: dict[str, Any] | None = None  # of a preview or lookup, which is never sent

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
        """Returns the tools that this visitor is offered on `page`."""
        listed = []
        catalog = self._catalog()
        for tool in catalog["tools"]:
            if (filled := self._page_values(tool)) is not None:
                schema = tool["inputSchema"]
                added = self._repeats.offered_arguments(tool) | intent_argument(catalog, tool)
                schema["properties"] = {
                    key: value for key, value in schema["properties"].items() if key not in filled
                } | added
                if "required" in schema:
                    schema["required"] = [key for key in schema["required"] if key not in filled]
                if filled:
                    tool["description"] += " It applies to what the current page shows."
                listed.append(
                    {key: tool[key] for key in ("name", "description", "inputSchema", "annotations")}
                )
        return listed

    def call(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Calls a tool, and returns the result that an agent would get.

        Raises LookupError if the tool is not offered.
        """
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
        started, self._headers_left_out = time.monotonic(), []
        result, destination = self._perform(catalog, tool, arguments, self._page_values(tool) or {})
        if not tool.get("once"):
            self._repeats.note_other_call(tool, started, result)
        result = note_headers_left_out(self._state.masked(catalog, result), self._headers_left_out)
        self.page = destination or self.page
        return result

    def _perform(
        self,
        catalog: Definition,
        tool: Definition,
        arguments: dict[str, Any],
        from_page: dict[str, str],
        outer: dict[str, Any] | None = None,
    ) -> tuple[dict[str, Any], str | None]:
        """Runs a call.

        Returns the result, and the path that the page then shows. `outer` is the call that a read is part of.
        """
        if outer is None:
            self._calls += 1
        self.response, self._flags = None, set()
        identity = {
            "tool": tool["name"],
            "call": secrets.token_hex(16),
            "journey": self._journey,
            "index": self._calls,
            "page": quote(urlsplit(self.page).path, safe="/%")[:256],
        }
        if outer:
            identity |= {"index": outer["index"], "within": outer["tool"]}
        headers = {f"WebMCP-{key}": str(value) for key, value in identity.items()}
        headers |= {"WebMCP-Revision": tool["revision"], **self._browser_headers(tool["method"])}
        intent, arguments = take_intent(catalog, tool, arguments)
        if intent:
            identity["intent"], headers["WebMCP-Intent"] = intent, quote(intent)
        must_stay, is_read = False, tool["annotations"]["readOnlyHint"]

        def confirm() -> None:
            if "preview" in tool:
                self._read_preview(catalog, tool, identity, values)

        def send(sender: Sender | None = None, may_skip_form: bool = False) -> dict[str, Any]:
            nonlocal must_stay
            lookup = None if may_skip_form else self._run_lookup(catalog, tool, identity, values)
            site_values = self._state.read(catalog, body.names_in_body(tool))
            self._headers_left_out = self._state.headers_left_out(catalog, tool)
            request.fill_body(site_values, lookup, may_have_gaps=may_skip_form)
            headers.update(body.arguments_header(tool, values))
            on_redirect = body.secrets_header(tool, site_values)
            try:
                request.start_from_form(self._versions, partial(self._read_again, catalog, identity))
            except NotDispatched:
                if not may_skip_form:
                    raise
            sender = sender or Sender(self.http, str(identity["call"]), is_read=is_read)
            call_id = sender.call_id
            parts = request.build(files, headers | {"WebMCP-call": call_id}, self._csrf_token)
            try:
                result, must_stay = self._exchange(
                    tool, parts, identity | {"call": call_id}, values, sender, on_redirect
                )
            except NoAnswer as problem:
                facts = {"call": call_id, "outcome": problem.outcome, "code": problem.code, "sent": True}
                self._report(identity | facts)
                return problem.result
            return result

        try:
            cursor, arguments = take_cursor(tool, arguments)
            count, arguments = take_repeat(tool, arguments)
            headers |= {"WebMCP-Continue": cursor} if cursor else {}
            values = checked(tool, arguments, from_page)
            if not is_read:
                self._cut_values.refuse(values)
                refuse_masks(values)
            files = chosen_files(tool, self.files)
            request = RequestBuilder(self.http, self.page, catalog, tool, values)
            if tool.get("once"):
                url = request.build([], {}, lambda *_: None)["url"]
                write = WriteCall(tool, values, files, count, url, self.page, confirm, send)
                result = self._repeats.run(write, str(identity["call"]))
            else:
                confirm()
                result = send()
        except NotDispatched as problem:
            facts = {"outcome": "not_dispatched", "code": problem.code}
            if not isinstance(problem, _AlreadyRecorded):
                self._report(identity | facts | problem.facts)
            earlier = problem.more if isinstance(problem, Duplicate) else {}
            return {"isError": True, "error": str(problem), **facts, **earlier}, None

        if cursor and not result.get("isError") and "truncated" not in result:
            self._cut_values.note_last_part(tool, values)
        if is_read and not (outer or result.get("isError")):
            self._versions.remember_read(tool["name"], values, result, is_later_part=bool(cursor))
        succeeded = not (result.get("isError") or must_stay)
        return result, filled_path(
            tool["navigate"], self._unmasked or result, values
        ) if succeeded and "navigate" in tool else None

    def _read_preview(
        self, catalog: Definition, tool: Definition, identity: dict[str, Any], values: dict[str, Any]
    ) -> None:
        """Runs the tool's preview, as the script does before it asks the person, who can accept only a
        sentence that is whole.
        """
        name, cannot = tool["preview"], "The person cannot be asked"
        if any(other["name"] == name and "method" not in other for other in catalog["tools"]):
            return
        result, drift = self._read_for(catalog, identity, name, values, cannot)
        self.response = None
        for key, _ in PLACEHOLDER.findall(tool["confirm"]):
            if (
                key.partition(".")[0] not in tool["inputSchema"]["properties"]
                and looked_up(key, result) is None
            ):
                raise NotDispatched("unavailable", f"{cannot}: {name} gave no {key}.", drift=drift)

    def _run_lookup(
        self, catalog: Definition, tool: Definition, identity: dict[str, Any], values: dict[str, Any]
    ) -> body.Lookup | None:
        """Returns what the tool's lookup read.

        Raises NotDispatched if the call must not go.
        """
        name = tool.get("lookup")
        if name is None:
            return None
        if any(other["name"] == name and "method" not in other for other in catalog["tools"]):
            raise LookupError(f"The lookup {name} is a client tool: its handler runs only in a browser.")
        shown, _ = self._read_for(catalog, identity, name, values, body.NOT_SENT)
        if self._was_cut:
            raise NotDispatched("unavailable", f"{body.NOT_SENT}: the result of {name} is too long.")
        result, record_text, self.response = self._unmasked or shown, self.response, None
        body.check_unchanged(tool, values, result)
        return body.read_lookup(result, record_text)

    def _read_for(
        self,
        catalog: Definition,
        identity: dict[str, Any],
        name: str,
        values: dict[str, Any],
        consequence: str,
    ) -> tuple[dict[str, Any], str | None]:
        """Runs a read tool as a part of the call that `identity` names, as the script's inner-read.js does.

        Returns its result, and "selector" if it found nothing of what it names. Raises NotDispatched if it
        fails, with a sentence that starts with `consequence`.
        """
        read = next((other for other in catalog["tools"] if other["name"] == name), None)
        if read is None:
            raise NotDispatched("unavailable", f"{consequence}: {name} is not offered.")
        shared = {key: value for key, value in values.items() if key in read["inputSchema"]["properties"]}
        self._inner_report = None
        result, _ = self._perform(catalog, read, shared, {}, outer=identity)
        if not result.get("isError"):
            return result, drift_in(self._flags)
        error = f"{consequence}: {name} failed. {result['error']}"
        if self._inner_report is None:
            raise _AlreadyRecorded(result["code"], error)
        raise NotDispatched(result["code"], error, drift=self._inner_report.get("drift"))

    def _read_again(
        self, catalog: Definition, identity: dict[str, Any], earlier: Read
    ) -> dict[str, Any] | None:
        """Returns what an earlier read gives now. None if it fails, or is more than a plain request."""
        read = next((other for other in catalog["tools"] if other["name"] == earlier.tool), None)
        if read is None or read.get("method") != "GET" or "confirm" in read or "lookup" in read:
            return None
        headers_left_out = self._headers_left_out
        result, _ = self._perform(catalog, read, dict(earlier.arguments), {}, outer=identity)
        self.response, self._headers_left_out = None, headers_left_out
        return None if result.get("isError") else result

    def _browser_headers(self, method: str) -> dict[str, str]:
        """Returns the headers that a browser adds.

        Sites check these against forgery, and redirect back to the referrer.
        """
        site = self.http.base_url
        added = {
            "Referer": str(site.join(site.path.rstrip("/") + self.page)),
            "Sec-Fetch-Site": "same-origin",
        }
        if method != "GET":
            added["Origin"] = f"{site.scheme}://{site.netloc.decode()}"
        return {name: value for name, value in added.items() if name not in self.http.headers}

    def _exchange(
        self,
        tool: Definition,
        parts: dict[str, Any],
        identity: dict[str, Any],
        values: dict[str, Any],
        sender: Sender,
        on_redirect: dict[str, str],
    ) -> tuple[dict[str, Any], bool]:
        """Sends the request and follows its redirects.

        Returns the result, and whether the site may have refused it, so that the page must not navigate.
        """
        extra: dict[str, Any] = {}
        self._unmasked = None
        is_open, evidence, landing, fallback = True, {}, {}, {}
        for hop in range(_MAX_HOPS + 1):
            try:
                response = sender.send(parts)
            except NoAnswer:
                if is_open:
                    raise
                break
            if hop and "WebMCP-Answer" not in response.headers:
                break
            flags, result = {*response.headers["WebMCP-Answer"].split()}, response.json()
            self._flags, result = flags, self._state.take_saves(result, flags)
            self._was_cut = "WebMCP-Cut" in response.headers
            if not is_open and result.get("isError"):  # an earlier response has decided the outcome
                break
            if "redirect" not in flags:
                if "split" in flags:
                    result, self.response = result["result"], result["response"]
                if "masked" in flags:
                    self._unmasked, self.response = self.response["result"], self.response.get("response")
                if cut_paths := response.headers.get("WebMCP-Cut"):
                    self._cut_values.note_first_part(tool, values, result, json.loads(cut_paths))
                return (result if result.get("isError") else result | extra), "stay" in flags
            extra |= result.get("extra") or {}
            is_open, fallback = "open" in flags, result["fallback"]
            if flags & {"settled", "valid"}:
                evidence = {"WebMCP-Settled": "1" if "settled" in flags else "form"}
            target = urljoin(str(response.url), result["redirect"])
            if urlsplit(target).netloc != urlsplit(str(response.url)).netloc:
                landing = {"redirect": target}
                break
            landing = {"page": urlsplit(target).path}
            headers = parts["headers"] | {"WebMCP-Hop": str(hop + 1)} | evidence | on_redirect
            parts = (parts if result["keepMethod"] else {"method": "GET"}) | {
                "url": target,
                "headers": headers,
            }
        else:
            if is_open:
                raise NoAnswer(
                    "server_error", "The site redirects in a circle.", sender.outcome_without_answer
                )

        # Another server has the page. What it answers says nothing about the call.
        if is_open:
            facts = {"outcome": "ok"} | {key: fallback[key] for key in ("outcome", "code") if key in fallback}
            self._report(identity | facts | {"sent": True})
        return (fallback if fallback.get("isError") else landing | fallback | extra), False

    def _report(self, report: dict[str, Any]) -> None:
        if "within" in report:
            self._inner_report = report
            return
        with suppress(httpx.TransportError):
            self.http.post(REPORT_PATH, json=report)

    def _listen(self) -> None:
        webmcp = webmcp_of(self._target)
        if webmcp is None:
            raise ValueError("This app has no tools. Add WebMCP(app), or pass the app that has it.")
        if not is_asgi(self._target) or hasattr(self._target, "load_middleware"):  # as Django has
            webmcp._site()  # with no start-up to stop, a tool that cannot work would only be logged
        with usable_environment():
            tracers = TracerProvider(shutdown_on_exit=False)
        tracers.add_span_processor(SimpleSpanProcessor(self._exporter))
        listener = Signals(Providers(tracers))
        webmcp._observer.listeners.append(listener)
        self._exit.callback(webmcp._observer.listeners.remove, listener)

    def _catalog(self) -> dict[str, Any]:
        catalog = self._state.catalog()
        catalog["tools"] += self._repeats.withdrawn_tools(catalog["tools"])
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

    def _csrf_token(self, csrf: dict[str, Any], fetched: str) -> str | None:
        """Returns the CSRF token: from the cookie if it is there, else from the first of the pages that has
        it.
        """
        # A browser has loaded the current page, and has its cookie. This client may not have yet.
        loaded = [self.page] if "cookie" in csrf else []
        for path in (None, *loaded, *(page or self.page for page in csrf["pages"])):
            html = self.http.get(path, follow_redirects=True).text if path else fetched
            if "cookie" in csrf:
                if token := self.http.cookies.get(csrf["cookie"]):
                    return unquote(token.strip('"'))
                continue
            for node in LexborHTMLParser(html).css("meta, input"):
                if node.attributes.get("name") == csrf.get("meta", csrf.get("hidden")):
                    return node.attributes.get("content" if "meta" in csrf else "value")
        return None
