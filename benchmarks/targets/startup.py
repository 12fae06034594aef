"""What the SDK adds to an app's start, measured in fresh processes."""

import asyncio
import gc
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator

from benchmarks.targets import traffic
from benchmarks.targets.asgi import Batch
from benchmarks.targets.figure import Figure, Settings, ratio
from benchmarks.targets.server import ROOT, clean_variables
from benchmarks.targets.shop import shop

_FEW, _MANY = 100, 2_000
_NOT_FOR_PRODUCTION = (
    "playwright", "opentelemetry.exporter", "typer", "rich", "webmcp_sdk._toolkit",
    "webmcp_sdk.demo_sites", "webmcp_sdk.golden_impls", "webmcp_sdk.seeds",
)  # fmt: skip


def scaling(settings: Settings) -> Iterator[Figure]:
    def costs(quantity: str) -> list[float]:
        return [float(_python("-m", __name__, quantity, str(tools))) for tools in (_MANY, _FEW)]

    linear = _MANY / _FEW
    rounds = [costs("cpu") for _ in range(settings.rounds)]
    yield ratio("Start-up CPU: 2,000 tools / 100", *zip(*rounds, strict=True), "ms", at_most=linear)
    many, few = costs("memory")  # the same each time
    yield Figure("Memory: 2,000 tools / 100", many / few, "x", f"{many:,.0f} / {few:,.0f} kB", at_most=linear)


def imports(_: Settings) -> Iterator[Figure]:
    loaded = _python("-c", "import sys, webmcp_sdk, webmcp_sdk.fastapi; print(*sys.modules)").split()
    unwanted = [module for module in _NOT_FOR_PRODUCTION if module in loaded]
    name = "Browser, exporter, command-line or demo packages imported"
    yield Figure(name, len(unwanted), "", " ".join(unwanted), at_most=0)


def _python(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, env=clean_variables(), text=True)


async def _cost_of_adding_the_sdk(tools: int, start_gauge: Callable[[], Callable[[], float]]) -> float:
    """From an app with its routes to the first script served, without imports, which would hide growth."""
    from webmcp_sdk import webmcp_tool
    from webmcp_sdk.fastapi import WebMCP

    app = shop(webmcp_tool, tools=tools)
    batch = Batch(traffic.get("/_webmcp/tools.js", f'"record_tool_{tools - 11}"'), 1)
    gc.collect()
    gauge = start_gauge()
    before = gauge()
    WebMCP(app)
    await batch.send_to(app)
    return gauge() - before


def _cpu_milliseconds() -> Callable[[], float]:
    return lambda: time.process_time() * 1000


def _retained_kilobytes() -> Callable[[], float]:
    def gauge() -> float:
        gc.collect()
        return tracemalloc.get_traced_memory()[0] / 1000

    tracemalloc.start()
    return gauge


if __name__ == "__main__":
    gauges = {"cpu": _cpu_milliseconds, "memory": _retained_kilobytes}
    print(asyncio.run(_cost_of_adding_the_sdk(int(sys.argv[2]), gauges[sys.argv[1]])))
