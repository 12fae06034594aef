"""Calls read-only tools in a tab, behind a guard that stops whatever could be a write."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error, Request, Response, Route

from webmcp_sdk._core.answer import drift_in
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Probe, Tool
from webmcp_sdk._toolkit.check.safety import planned_calls
from webmcp_sdk._toolkit.check.visits import shown
from webmcp_sdk._toolkit.check.words import WRITE_VERBS, words

_SDK_ROUTE = re.compile(r"/_webmcp/\w+$")


async def call_tools(tab: Tab, tools: list[tuple[Tool, str]], target: str, site: Inspection) -> None:
    """Calls the tools that are safe to call, and notes their results.

    Each tool comes with the address of its frame.
    """
    caller = _Caller(tab)
    await tab.page.context.route("**/*", caller.guard)
    for tool, frame_url in tools:
        if tool.read_only and _host(frame_url) != _host(target):
            site.notes.append(f"{tool.name} was not called: it belongs to {shown(frame_url)}.")
            continue
        for arguments, flaw in planned_calls(tool, site):
            probe = await caller.call(tool, arguments, flaw)
            if probe is None:
                site.notes.append(f"{tool.name} missed some calls: the page stopped offering it.")
                break
            site.probes.append(probe)
            if probe.stopped:
                break


class _Caller:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._start = tab.page.url
        self._stopped: list[str] = []
        self._drift: str | None = None
        tab.page.on("response", self._note_drift)

    async def guard(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # the page may have gone
            if not self._may_write(request):
                return await route.continue_()
            # What a later page sends is not the tool's doing, nor is the SDK's own bookkeeping.
            if self._tab.page.url == self._start and not _SDK_ROUTE.search(urlsplit(request.url).path):
                self._stopped.append(f"{request.method} {shown(request.url)}")
            await route.abort("aborted")
        return None

    async def call(self, tool: Tool, arguments: Json, flaw: str | None) -> Probe | None:
        tab = self._tab
        if tab.page.url != self._start:
            await tab.page.goto(self._start, wait_until="domcontentloaded")
        offered = [one for one in await tab.tools(expecting=tool.name) if one.name == tool.name]
        # Only the very tool that was judged safe: not a namesake, in a frame or registered since.
        if [(one.published(), one.annotations) for one in offered] != [(tool.published(), tool.annotations)]:
            return None
        frame = offered[0].frame
        await frame.evaluate("__webmcpCheck.guard()")
        self._stopped, self._drift = [], None
        call = await tab.call(offered[0].ref, arguments, accept=False)
        with suppress(Error):
            if await frame.evaluate("__webmcpCheck.guard()"):
                self._stopped.append("a WebSocket message")
        if not call.delivered:
            return None
        # An SDK endpoint's call is its one GET. The rest is the page's.
        stopped = [] if "method" in tool.sdk else list(self._stopped)
        return Probe(tool.name, arguments, flaw, call.result, call.outcome != "ok", stopped, self._drift)

    def _note_drift(self, response: Response) -> None:
        self._drift = drift_in(response.headers.get("webmcp-answer", "").split()) or self._drift

    def _may_write(self, request: Request) -> bool:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            return True
        if request.resource_type not in ("fetch", "xhr", "document") or self._start.startswith(request.url):
            return False
        segments = urlsplit(request.url).path.split("/")
        return any(" ".join(words(segment)) in WRITE_VERBS for segment in segments)  # GET /logout


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")
