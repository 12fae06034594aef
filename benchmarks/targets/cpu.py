"""Server CPU for one request, as a ratio between two contenders that take turns."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from benchmarks.targets import traffic
from benchmarks.targets.collector import Collector
from benchmarks.targets.figure import Figure, Settings, ratio
from benchmarks.targets.server import WSGI_CONTENDERS, Server
from benchmarks.targets.traffic import Request

# OpenTelemetry exports in batches of this size, so every turn pays for exactly its own exports.
_EXPORT_BATCH = 512
_EXPORT_SECONDS = 90
_ONE_OF_EACH = {"spans": 1, "events": 1, "durations": 1}
# Where neither side is the SDK, a call's headers are only there to be parsed.
_ANY_CATALOG = {"search_products": {"name": "search_products", "revision": "0" * 12}}
_ASGI_TRANSPORTS = {"uvicorn": Server.send_over_http, "in-process": Server.send_in_process}
_WSGI_TRANSPORTS = {"gunicorn": Server.send_over_http}


@dataclass(frozen=True)
class Side:
    contender: str
    # Given the catalog of the SDK's side, which has the revisions that a call must name.
    request: Callable[[dict[str, dict]], Request]
    options: dict[str, Any] = field(default_factory=dict)
    exports: dict[str, int] = field(default_factory=dict)  # for each request
    turn: int = _EXPORT_BATCH  # requests in one turn

    @property
    def has_sdk(self) -> bool:
        return self.options.get("added", self.contender).startswith("sdk")


_READ = Side("sdk", traffic.read_call, exports=_ONE_OF_EACH)
_OTEL = Side("otel", traffic.read_call, exports={"spans": 3, "durations": 1})
_LEAN_OTEL = Side("otel", traffic.read_call, {"lean": True}, {"spans": 1, "durations": 1})
_JSON = Side("bare", lambda _: traffic.get("/api/products/1", '"Linen shirt 1"'))
_TAGGED = Side("sdk", lambda _: traffic.page("/_webmcp/tools.js"))
_UNTAGGED = Side("bare", lambda _: traffic.page("</html>"))


def person_json(settings: Settings) -> Iterator[Figure]:
    sides = Side("sdk", _JSON.request), _JSON
    yield from _compare("A person's JSON request / the bare app", *sides, settings, at_most=1.03)


def person_page(settings: Settings) -> Iterator[Figure]:
    yield from _compare(
        "A 50 kB page with the tag / the bare app", _TAGGED, _UNTAGGED, settings, at_most=1.10
    )


def read_against_otel(settings: Settings) -> Iterator[Figure]:
    yield from _compare("A read call / OpenTelemetry's instrumentation", _READ, _OTEL, settings, at_most=0.72)
    yield from _compare("A read call / the same, cut to one span", _READ, _LEAN_OTEL, settings, at_most=0.92)


def floors(settings: Settings) -> Iterator[Figure]:
    """How much of each target is gone before the SDK has done anything of its own."""
    signals = Side("signals_alone", traffic.read_call, exports=_ONE_OF_EACH)
    yield from _compare("The three signals alone / OpenTelemetry's instrumentation", signals, _OTEL, settings)
    yield from _compare("The three signals alone / the same, cut to one span", signals, _LEAN_OTEL, settings)
    yield from _compare("A read call / the three signals alone", _READ, signals, settings)
    relayed = Side("floor", _JSON.request, {"middleware": "Relay"})
    yield from _compare("JSON through an idle middleware / the bare app", relayed, _JSON, settings)
    tagged = Side("floor", _TAGGED.request, {"middleware": "TagAlone"})
    yield from _compare("A tag put in blindly / the bare app", tagged, _UNTAGGED, settings)


def read_against_fastmcp(settings: Settings) -> Iterator[Figure]:
    peer = Side("fastmcp", lambda _: traffic.mcp_read_call(), turn=128)
    yield from _compare("A read call / fastmcp", _READ, peer, settings, at_most=0.35)


def ledger(settings: Settings) -> Iterator[Figure]:
    once = Side("sdk", traffic.write_call, exports=_ONE_OF_EACH)
    idempotent = Side("sdk", traffic.write_call, {"idempotent": True}, _ONE_OF_EACH)
    yield from _compare(
        "A write through the ledger / an idempotent one", once, idempotent, settings, at_most=2
    )


def catalog_rate(settings: Settings) -> Iterator[Figure]:
    last_tool, size = '"record_tool_189"', {"tools": 200}
    peer = Side("fastapi_webmcp", lambda _: traffic.get("/agent/manifest.json", last_tool), size, turn=4)
    ours = Side("sdk", lambda _: traffic.get("/_webmcp/tools.js", last_tool), size)
    yield from _compare("A catalog of 200 tools: fastapi-webmcp / the SDK", peer, ours, settings, at_least=50)


def large_form(settings: Settings) -> Iterator[Figure]:
    call = Side("sdk_with_a_form", traffic.form_with_many_fields, turn=16)
    person = Side("sdk_with_a_form", lambda _: traffic.form_with_many_fields(), turn=16)
    yield from _compare("A form of 125,000 fields: as a call / a person's", call, person, settings, at_most=5)


def under_wsgi(framework: str, settings: Settings) -> Iterator[Figure]:
    name, sdk = framework.capitalize(), {"added": "sdk"}
    sides = Side(framework, _JSON.request, sdk), Side(framework, _JSON.request)
    yield from _compare(f"{name}: a person's JSON request / the bare app", *sides, settings, at_most=1.05)
    tagged, bare = Side(framework, _TAGGED.request, sdk), Side(framework, _UNTAGGED.request)
    yield from _compare(
        f"{name}: a 50 kB page with the tag / the bare app", tagged, bare, settings, at_most=1.05
    )
    ours = Side(framework, traffic.read_call, sdk, _ONE_OF_EACH)
    peer = Side(framework, traffic.read_call, {"added": "otel-wsgi"}, {"spans": 1, "durations": 1})
    yield from _compare(
        f"{name}: a read call / OpenTelemetry's instrumentation", ours, peer, settings, at_most=1
    )
    if framework == "django":
        last_tool, size = '"record_tool_198"', {"tools": 200}
        peer = Side(
            framework, lambda _: traffic.get("/manifest", last_tool), size | {"added": "peer"}, turn=8
        )
        ours = Side(framework, lambda _: traffic.get("/_webmcp/tools.js", last_tool), size | sdk)
        yield from _compare("A catalog of 200 tools: webmcp-django / the SDK", peer, ours, settings)


def _compare(name: str, top: Side, bottom: Side, settings: Settings, **target: float) -> Iterator[Figure]:
    transports = _WSGI_TRANSPORTS if top.contender in WSGI_CONTENDERS else _ASGI_TRANSPORTS
    costs: dict[str, tuple[list[float], list[float]]] = {transport: ([], []) for transport in transports}
    # Two processes of the same code differ by a few percent, so each side gets several.
    for _ in range(settings.processes):
        with ExitStack() as stack:
            runners = [stack.enter_context(_Runner(side, settings)) for side in (top, bottom)]
            catalogs = [runner.server.catalog() for runner in runners if runner.side.has_sdk] or [
                _ANY_CATALOG
            ]
            requests = [top.request(catalogs[0]), bottom.request(catalogs[-1])]
            for transport, send in transports.items():
                for round_number in range(settings.rounds + 1):
                    turns = [
                        runner.turn(send, asked) for runner, asked in zip(runners, requests, strict=True)
                    ]
                    for _ in zip_longest(*(turns if round_number % 2 else reversed(turns))):
                        pass
                    if round_number:  # the first one warms up
                        for runner, so_far in zip(runners, costs[transport], strict=True):
                            so_far.append(runner.microseconds)
    for transport, (tops, bottoms) in costs.items():
        yield ratio(f"{name}, {transport}", tops, bottoms, "µs", **target)


class _Runner(ExitStack):
    """One side's server, and the collector that it exports to."""

    def __init__(self, side: Side, settings: Settings) -> None:
        super().__init__()
        self.side, self._sent = side, 0
        self._collector = self.enter_context(Collector())
        self.push(self._check_exports)  # after the server's exit, which flushes the metrics
        export_to = self._collector.url if side.exports else ""
        self.server = self.enter_context(
            Server(side.contender, export_to=export_to, h11=settings.h11, **side.options)
        )

    def turn(
        self, send: Callable[[Server, Request, int], Iterator[None]], request: Request
    ) -> Iterator[None]:
        """Sets `microseconds`, the CPU for each request. It lasts until the spans and events have arrived."""
        before = self.server.cpu_seconds()
        yield from send(self.server, request, self.side.turn)
        self._sent += self.side.turn
        deadline = time.monotonic() + _EXPORT_SECONDS
        while any(self._collector.counts[signal] < self._due(signal) for signal in ("spans", "events")):
            if time.monotonic() > deadline:
                self._check_exports(None)
            time.sleep(0.005)
        self.microseconds = (self.server.cpu_seconds() - before) / self.side.turn * 1e6

    def _due(self, signal: str) -> int:
        return self.side.exports.get(signal, 0) * self._sent

    def _check_exports(self, earlier_error: object, *_: object) -> None:
        due = {signal: self._due(signal) for signal in self.side.exports}
        if not earlier_error and dict(+self._collector.counts) != due:
            raise RuntimeError(f"{self.side.contender} exported {dict(self._collector.counts)}, not {due}.")
