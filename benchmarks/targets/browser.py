"""What a visitor's Chromium downloads, and how soon it has the tools."""

import asyncio
from collections.abc import Iterator

from playwright.async_api import BrowserContext

from benchmarks.targets.figure import Figure, Settings, ratio
from benchmarks.targets.server import Server
from benchmarks.targets.shop import SHOP_TOOLS
from webmcp_sdk._toolkit.browser.launch import chromium

_LATENCY_SECONDS = 0.1
_MAX_SCRIPT_BYTES = 7_000
_READY_SECONDS = 60
# Long enough for a request that the script makes after registering its tools.
_SETTLE_SECONDS = 1

_NOTE_WHEN_READY = f"""
const context = document.modelContext;
window.toolsReady = new Promise((resolve) => context.addEventListener("toolchange", async () => {{
  if ((await context.getTools()).length == {SHOP_TOOLS}) resolve(performance.now());
}}));
"""


def script_size(settings: Settings) -> Iterator[Figure]:
    for site, contender, has_when in (
        ("plain", "sdk", False),
        ("every option", "sdk_with_every_option", True),
    ):
        with Server(contender, latency=_LATENCY_SECONDS, h11=settings.h11) as server:
            first, repeat = asyncio.run(_downloads_of_two_visits(server, native=False))
            with_webmcp, _ = asyncio.run(_downloads_of_two_visits(server, native=True))
        name = f"Script with 10 tools, {site}"
        yield Figure(f"{name}: gzipped", sum(first), " B", at_most=_MAX_SCRIPT_BYTES)
        yield Figure(f"{name}: requests", len(first), "", at_most=1)
        yield Figure(f"{name}: gzipped, with WebMCP", sum(with_webmcp), " B", f"{len(with_webmcp)} requests")
        limit = None if has_when else 0
        yield Figure(
            f"{name}: requests on a repeat visit", len(repeat), "", f"{sum(repeat)} B of body", limit
        )


def tools_ready(settings: Settings) -> Iterator[Figure]:
    with (
        Server("sdk", latency=_LATENCY_SECONDS, h11=settings.h11) as ours,
        Server("fastapi_webmcp", latency=_LATENCY_SECONDS, h11=settings.h11) as peer,
    ):
        times = asyncio.run(_first_visits([ours, peer], settings.rounds))
    yield ratio("Page start to tools ready at 100 ms / fastapi-webmcp", *times, "ms", at_most=0.75)


async def _downloads_of_two_visits(server: Server, *, native: bool) -> list[list[int]]:
    visits = []
    async with chromium(native) as browser, await browser.new_context() as context:
        for _ in range(2):
            async with await context.new_page() as page:
                await page.goto(f"http://127.0.0.1:{server.port}/")
                await asyncio.sleep(_SETTLE_SECONDS)
            visits.append([request["bytes"] for request in server.served() if request["path"] != "/"])
    return visits


async def _first_visits(servers: list[Server], rounds: int) -> list[list[float]]:
    times: dict[Server, list[float]] = {server: [] for server in servers}
    async with chromium() as browser:
        for round_number in range(rounds + 1):
            for server in servers if round_number % 2 else reversed(servers):
                async with await browser.new_context() as context:
                    times[server].append(await _visit(context, server))
    return [visits[1:] for visits in times.values()]  # the first one warms up


async def _visit(context: BrowserContext, server: Server) -> float:
    """Milliseconds from the start of the navigation until the browser lists every tool."""
    async with await context.new_page() as page, asyncio.timeout(_READY_SECONDS):
        await page.add_init_script(_NOTE_WHEN_READY)
        await page.goto(f"http://127.0.0.1:{server.port}/")
        ready: float = await page.evaluate("toolsReady")
    return ready
