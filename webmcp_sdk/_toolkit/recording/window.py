"""Opens the browser of `webmcp record`, and records until the owner closes it."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import httpx
from playwright.async_api import BrowserContext, CDPSession, Error, Page, async_playwright

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.launch import QUIET_ARGUMENTS, did_not_start, find_chromium
from webmcp_sdk._toolkit.loopback import HOST, listen
from webmcp_sdk._toolkit.recording.capture import Capture
from webmcp_sdk._toolkit.recording.model import Recording, origin_of
from webmcp_sdk._toolkit.recording.progress import Progress, say

_NO_DISPLAY = (
    "there is no display for the browser's window. Run this on a desktop, or save a HAR file in any browser "
    "and pass it to `webmcp suggest`. For a script, pass --headless and --debugging-port."
)
_SECONDS_BETWEEN_DRAFTS = 1
_SECONDS_FOR_LAST_ANSWERS = 3


def record(url: str, progress: Progress, headless: bool, debugging_port: int | None) -> Recording:
    if (
        not headless
        and sys.platform == "linux"
        and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    ):
        raise CannotRun(_NO_DISPLAY)
    if debugging_port:
        listen(debugging_port, "Pass --debugging-port 0 for a free one.").close()
    capture = Capture(origin_of(httpx.URL(url)))
    asyncio.run(_record(url, capture, progress, headless, debugging_port))
    return capture.recording()


async def _record(
    url: str, capture: Capture, progress: Progress, headless: bool, debugging_port: int | None
) -> None:
    ended = asyncio.Event()
    with _ending_on_signals(ended):
        async with _browser(headless, debugging_port) as context:
            assert context.browser is not None
            session = await context.browser.new_browser_cdp_session()
            await capture.attach(context, session)
            _end_with_last_tab(context, ended)
            await _open(context.pages[0], url)
            say("Recording. Do each job once, and once with a mistake. Then close the window.")
            if debugging_port is not None:
                say(f"Debugging at http://{HOST}:{await _port_of(session)}")
            showing = asyncio.create_task(_show_progress(capture, progress))
            await ended.wait()
            showing.cancel()
            await _wait_for_last_answers(capture, context)


@contextmanager
def _ending_on_signals(ended: asyncio.Event) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    for number in numbers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    try:
        yield
    finally:
        # The recording exists only in memory, so a second Ctrl-C must not stop it from being written.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in numbers[1:]:
            signal.signal(number, signal.SIG_DFL)


@asynccontextmanager
async def _browser(headless: bool, debugging_port: int | None) -> AsyncIterator[BrowserContext]:
    """Starts Chromium with a temporary profile, which Playwright removes even if this process is killed."""
    path = find_chromium()
    arguments = [*QUIET_ARGUMENTS, "--enable-automation"]  # that flag also stops offers to save passwords
    if debugging_port is not None:
        arguments.append(f"--remote-debugging-port={debugging_port}")
    async with async_playwright() as playwright:
        try:
            context = await playwright.chromium.launch_persistent_context(
                "",
                executable_path=path,
                args=arguments,
                headless=headless,
                no_viewport=not headless,
                service_workers="block",  # one would hide which requests a page makes
                handle_sigint=False,
            )
        except Error as error:
            raise CannotRun(
                _NO_DISPLAY if "X server" in error.message else did_not_start(path, error)
            ) from None
        context.on("dialog", lambda _: None)  # without a listener, Playwright dismisses the owner's dialogs
        try:
            yield context
        finally:
            with suppress(Error):
                await context.close()


def _end_with_last_tab(context: BrowserContext, ended: asyncio.Event) -> None:
    def watch(page: Page) -> None:
        page.on("close", lambda _: None if context.pages else ended.set())

    watch(context.pages[0])
    context.on("page", watch)
    context.on("close", lambda _: ended.set())


async def _open(page: Page, url: str) -> None:
    try:
        await page.goto(url, wait_until="domcontentloaded")
    except Error as error:
        cause = error.message.splitlines()[0].removeprefix("Page.goto: ").partition(" at ")[0]
        # The owner can accept a certificate, answer a request for a password, or wait for a slow page.
        if "net::" in cause and not any(
            word in cause for word in ("CERT", "AUTH", "RESPONSE_CODE", "ABORTED")
        ):
            raise CannotRun(
                f"{origin_of(httpx.URL(url))} did not load ({cause}): check that the site is running."
            ) from None


async def _port_of(session: CDPSession) -> str:
    arguments = (await session.send("Browser.getBrowserCommandLine"))["arguments"]
    profile = next(each.partition("=")[2] for each in arguments if each.startswith("--user-data-dir="))
    return Path(profile, "DevToolsActivePort").read_text().split()[0]


async def _show_progress(capture: Capture, progress: Progress) -> None:
    drafted = 0
    while True:
        started = time.monotonic()
        if drafted < len(capture.exchanges):
            drafted = len(capture.exchanges)
            await asyncio.to_thread(progress.update, capture.recording())
        # Drafting takes longer as the recording grows, and pages wait for this process.
        await asyncio.sleep(_SECONDS_BETWEEN_DRAFTS + 5 * (time.monotonic() - started))


async def _wait_for_last_answers(capture: Capture, context: BrowserContext) -> None:
    """Lets a write or a page that is under way arrive."""

    def is_waiting() -> bool:
        return any(
            time.time() - started < _SECONDS_FOR_LAST_ANSWERS for started, _ in capture.unanswered.values()
        )

    deadline = time.monotonic() + _SECONDS_FOR_LAST_ANSWERS
    while context.pages and is_waiting() and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
