"""Find and call the tools of any WebMCP site.

    async with chromium() as browser, open_tab(browser, "https://shop.example") as tab:
        tools = await tab.tools()
        call = await tab.call(tools[0].ref, {"query": "mug"})

A reference stands for one registration in one document. Once either is gone the call is refused: it is
never sent to a tool of the same name, and no call is ever sent twice.

The driver answers dialogs in the person's place, and declines to choose a file. A call is `unknown` if the
page leaves or 45 seconds pass during it, or if a write throws. A result with `isError` or `error` has the
`outcome` that it states, or else `failed`.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from playwright.async_api import Browser, Dialog, Error, Frame, Page, Request, Response

from webmcp_sdk._core.answer import CHECK_FIRST
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, SCRIPT_PATH
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.browser.transcript import Call, Event, Outcome, Visit, compact_json

Host = Literal["native", "injected"]

FIRST_TOOL_SECONDS = 10.0
LATE_TOOL_SECONDS = 3.0
FRAME_SECONDS = 15.0
CALL_SECONDS = 45.0  # longer than the SDK's own timeout, so that its answer comes first
UNANNOUNCED_NAVIGATION_SECONDS = 0.3
INJECTED_RESULT_CHARS = 20_000
_PAGE_SECONDS = 30.0
_SILENT_FRAME_SECONDS = 1.0
_DEEPEST_FRAME = 5
_SENSITIVE = re.compile(r'"sensitive":\[([^\]]*)\]')


class HostFailure(Exception):
    """The page did something that ends an attempt under this host."""


@asynccontextmanager
async def open_tab(
    browser: Browser, url: str, *, host: Host = "native", **context_options: Any
) -> AsyncIterator["Tab"]:
    """Opens the address as a fresh visitor.

    The options go to Playwright: `storage_state` is a saved sign-in.
    """
    context = await browser.new_context(viewport={"width": 1280, "height": 800}, **context_options)
    try:
        scripts = [*(["stand_in.js"] if host == "injected" else []), "sample_journey.js", "bridge.js"]
        await context.add_init_script("".join(Path(__file__).with_name(name).read_text() for name in scripts))
        tab = Tab(await context.new_page(), host)
        await tab.page.expose_binding("__webmcpDriverConfirm", tab.answer_confirmation)
        await tab.page.goto(url, wait_until="domcontentloaded")
        yield tab
    finally:
        with suppress(Error):  # the browser may have gone first
            await context.close()


class Tab:
    def __init__(self, page: Page, host: Host) -> None:
        self.page = page
        self.host = host
        self.events: list[Event] = []
        self.sensitive: set[str] = set()  # the arguments that the SDK's tools have declared so
        self._by_ref: dict[str, Tool] = {}
        self._by_identity: dict[tuple[str, str], Tool] = {}
        self._current: Call | None = None
        self._accept = True
        self._one_at_a_time = asyncio.Lock()
        self._fetches: set[Request] = set()
        self._requested: set[Frame] = set()
        self._silent: set[Frame] = set()
        page.on("response", self._on_response)
        page.on("framenavigated", self._on_navigated)
        page.on("dialog", self._on_dialog)
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._fetches.discard(request))
        page.on("requestfailed", lambda request: self._fetches.discard(request))

    @property
    def path(self) -> str:
        """The current path and query."""
        return urlsplit(self.page.url)._replace(scheme="", netloc="", fragment="").geturl()

    async def has_webmcp(self) -> bool:
        return bool(await self._when_settled("__webmcpDriver.supported"))

    async def tools(self, *, expecting: str | None = None) -> list[Tool]:
        """Returns the tools on offer now, in all frames. An unchanged tool keeps its reference.

        Both hosts wait for a site's first tool. After that the native one waits briefly while the list is
        empty or lacks `expecting`; the injected one looks once, and an empty list ends the attempt.
        """
        later = LATE_TOOL_SECONDS if self.host == "native" else 0
        deadline = time.monotonic() + (later if self._by_ref else FIRST_TOOL_SECONDS)
        while True:
            tools = await self._discover()
            wanted = self.host == "injected" or expecting in (None, *(tool.name for tool in tools))
            if (tools and wanted) or time.monotonic() >= deadline:
                break
            await asyncio.sleep(0.05)
        if not tools and self.host == "injected":
            raise HostFailure(
                f"{self.path} offers no tools, and an empty list ends an attempt under this host"
            )
        return tools

    async def call(
        self, ref: str, arguments: dict[str, Any], *, accept: bool = True, timeout: float = CALL_SECONDS
    ) -> Call:
        """Calls a tool once and waits for the page to settle. `accept` is the person's answer, if asked."""
        async with self._one_at_a_time:
            tool = self._by_ref.get(ref)
            call = Call(tool.name if tool else ref, arguments, self.path)
            self.events.append(call)
            if tool is None:
                _fail(call, "not_dispatched", "unknown_reference", f"No tool has the reference {ref!r}.")
                return call
            call.revision, call.read_only = tool.revision, tool.read_only
            call.schema_errors = tool.schema_errors(arguments)
            self._current, self._accept = call, accept
            started = time.monotonic()
            try:
                reply = await self._send(tool, arguments, timeout)
            finally:
                self._current, self._accept = None, True
            call.seconds = round(time.monotonic() - started, 3)
            self._read_reply(call, reply)
            if call.delivered and not reply.get("announces"):  # only the SDK says when it will navigate
                await asyncio.sleep(UNANNOUNCED_NAVIGATION_SECONDS)
            with suppress(HostFailure):  # the call stands, whatever became of the page
                await self._when_settled("null")
            return call

    async def look(self) -> None:
        """Lets the page settle and notes its text. An agent that uses pages calls this after each action."""
        await self._when_settled("null")
        deadline = time.monotonic() + LATE_TOOL_SECONDS
        while self._fetches and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        self._fetches.clear()  # one that never ends is waited for once
        text = await self._when_settled("document.body?.innerText ?? ''")
        visit = next(event for event in reversed(self.events) if isinstance(event, Visit))
        if text not in visit.texts:
            visit.texts.append(text)

    async def answer_confirmation(self, source: dict[str, Any], text: str) -> None:
        """Plays the person in the SDK's confirmation dialog."""
        if self._current is None:
            return
        self._current.confirmations.append({"text": text, "accepted": self._accept})
        button = f"dialog[data-webmcp-confirm][open] button[value={'accept' if self._accept else 'decline'}]"
        with suppress(Error):  # then the call times out, and says so
            await source["frame"].click(button, no_wait_after=True)

    async def in_frames(self, expression: str) -> list[tuple[Frame, Any]]:
        """Evaluates something harmless in every frame below the top one, once that frame has loaded."""
        answers: dict[Frame, Any] = {}
        # A frame that loads may bring more.
        for _ in range(_DEEPEST_FRAME):
            frames = [frame for frame in self.page.frames[1:] if frame not in answers]
            values = await asyncio.gather(*(self._in_frame(frame, expression) for frame in frames))
            answers.update(zip(frames, values, strict=True))
        return [(frame, answers[frame]) for frame in self.page.frames if answers.get(frame) is not None]

    async def _in_frame(self, frame: Frame, expression: str) -> Any:
        """Evaluates an expression in a frame.

        Returns None for one that is gone or never loads. The latter is waited for once.
        """
        try:
            async with asyncio.timeout(_SILENT_FRAME_SECONDS if frame in self._silent else FRAME_SECONDS):
                while not (frame.is_detached() or await self._is_put_off(frame)):
                    try:
                        if frame.url:  # it has none until its document begins
                            value = await frame.evaluate(f"__webmcpDriver.settle().then(() => {expression})")
                            self._silent.discard(frame)
                            return value
                    except Error as error:
                        if "navigat" not in error.message:
                            raise
                    await asyncio.sleep(0.02)
        except TimeoutError:
            self._silent.add(frame)
        except Error:
            pass
        return None

    async def _is_put_off(self, frame: Frame) -> bool:
        """Returns whether the frame is lazy and has not begun to load, as when it is out of sight."""
        if frame.url or frame in self._requested:
            return False
        return bool(await (await frame.frame_element()).evaluate("frame => frame.loading == 'lazy'"))

    async def _discover(self) -> list[Tool]:
        listings = [(self.page.main_frame, await self._when_settled("__webmcpDriver.list()"))]
        if self.host == "native":
            listings += await self.in_frames("__webmcpDriver.list()")
        return [
            self._remember(frame, listing["id"], definition)
            for frame, listing in listings
            for definition in listing["definitions"]
        ]

    def _remember(self, frame: Frame, document: str, definition: str) -> Tool:
        if (document, definition) not in self._by_identity:
            ref = f"t{len(self._by_ref) + 1}"
            tool = Tool.parse(ref, frame, document, definition, injected=self.host == "injected")
            self._by_ref[ref] = self._by_identity[document, definition] = tool
        return self._by_identity[document, definition]

    async def _when_settled(self, expression: str) -> Any:
        """Evaluates something harmless in the document that the tab comes to rest on."""
        try:
            async with asyncio.timeout(_PAGE_SECONDS):
                while True:
                    try:
                        return await self.page.evaluate(f"__webmcpDriver.settle().then(() => {expression})")
                    except Error as error:
                        if "navigat" not in error.message:
                            raise HostFailure(f"the page broke: {error.message.splitlines()[0]}") from None
        except TimeoutError:
            raise HostFailure(f"{self.path} did not finish loading in {_PAGE_SECONDS:.0f} s") from None

    async def _send(self, tool: Tool, arguments: dict[str, Any], timeout: float) -> dict[str, Any]:
        if tool.frame.is_detached() or self.page.is_closed():
            return {"status": "stale"}
        request = {
            "id": tool.document,
            "definition": tool.definition,
            "input": compact_json(arguments),
            "timeoutMs": timeout * 1000,
        }
        try:
            sending = tool.frame.evaluate("request => __webmcpDriver.call(request)", request)
            return dict(await asyncio.wait_for(sending, timeout + 5))
        except TimeoutError:  # a page stuck in a loop runs no timers
            return {"status": "timeout"}
        except Error:
            return {"status": "lost"}

    def _read_reply(self, call: Call, reply: dict[str, Any]) -> None:
        status, text = reply["status"], reply.get("text")
        call.delivered = status != "stale"
        if status == "stale":
            message = "The page or the tool has changed, so nothing was sent. Choose from the current tools."
            _fail(call, "not_dispatched", "stale_reference", message)
        elif status == "timeout":
            _fail(call, "unknown", "timeout", f"The tool did not answer in time. {CHECK_FIRST}")
        elif status == "threw":
            _fail(call, "failed" if call.read_only else "unknown", "tool_error", text or "The tool threw.")
        elif text is None:
            _fail(call, "unknown", "result_lost", f"The page left before the tool answered. {CHECK_FIRST}")
            if status == "returned" and self.host == "injected":
                _fail(call, "unknown", "result_lost", "The tool returned undefined.")
                raise HostFailure(f"{call.tool} returned undefined, which ends an attempt under this host")
        else:
            call.result = _parse(text[:INJECTED_RESULT_CHARS] if self.host == "injected" else text)
            call.outcome = _outcome_of(call.result)

    def _on_navigated(self, frame: Frame) -> None:
        if frame is self.page.main_frame:
            self.events.append(Visit(self.path))

    def _on_request(self, request: Request) -> None:
        if request.resource_type in ("fetch", "xhr"):
            self._fetches.add(request)
        elif request.is_navigation_request():
            with suppress(Error):  # a new window's first request has no frame yet
                self._requested.add(request.frame)

    async def _on_response(self, response: Response) -> None:
        if urlsplit(response.url).path.endswith((SCRIPT_PATH, CATALOG_PATH)):
            with suppress(Error, ValueError):  # the page may have gone
                self.sensitive.update(
                    re.findall(r'"([^"]+)"', "".join(_SENSITIVE.findall(await response.text())))
                )

    async def _on_dialog(self, dialog: Dialog) -> None:
        if self._current:
            self._current.confirmations.append({"text": dialog.message, "accepted": self._accept})
        with suppress(Error):
            await (dialog.accept() if self._accept else dialog.dismiss())


def _fail(call: Call, outcome: Outcome, code: str, message: str) -> None:
    call.outcome = outcome
    call.result = {"isError": True, "error": message, "code": code, "outcome": outcome}


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _outcome_of(result: Any) -> Outcome:
    if isinstance(result, dict) and result.get("outcome") == "unconfirmed" and not result.get("isError"):
        return "unconfirmed"
    if not isinstance(result, dict) or not (result.get("isError") or result.get("error")):
        return "ok"
    stated: Any = result.get("outcome")
    outcome: Outcome = stated if stated in ("not_dispatched", "unknown") else "failed"
    return outcome
