"""Reads a report from the tallies."""

import json
import sqlite3
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from webmcp_sdk._drivers.usage.calls import OK
from webmcp_sdk._drivers.usage.database import placeholders, reading
from webmcp_sdk._drivers.usage.tallies import DAILY, SEPARATOR, Kind, floor_to, latency_of
from webmcp_sdk._toolkit.usage import report
from webmcp_sdk._toolkit.usage.journeys import recent_journeys, timestamp
from webmcp_sdk._toolkit.usage.view import RANGES, TRAFFIC, View

RANKED = 25
EMPTY_QUERIES = 3


class Tally(NamedTuple):
    service: str
    tool: str
    key: str
    times: int
    amount: int
    last_at: float
    journey: str

    @property
    def finding(self) -> tuple[str, int, str]:
        return self.service, self.times, self.journey


class Histogram:
    def __init__(self) -> None:
        self.bins: dict[str, int] = defaultdict(int)
        self.failures = 0

    @property
    def calls(self) -> int:
        return sum(self.bins.values())

    def percentile(self, percent: int) -> float:
        remaining = self.calls * percent / 100
        for key in sorted(self.bins, key=int):
            remaining -= self.bins[key]
            if remaining <= 0:
                break
        return latency_of(int(key))


def read_report(path: Path, view: View) -> report.Report:
    with reading(path) as db:
        return _Reader(db, view).read()


class _Reader:
    def __init__(self, db: sqlite3.Connection, view: View) -> None:
        self.db = db
        self.view = view
        self.now = time.time()
        self.all_services = [name for (name,) in db.execute("SELECT name FROM services ORDER BY name")]
        self.service = view.service if view.service in self.all_services else None
        self.services = [self.service] if self.service else self.all_services
        self.traffic = view.traffic or "all"
        self.samples = TRAFFIC[self.traffic]
        self.range_name = view.range or self.shortest_full_range()
        self.range = RANGES[self.range_name]
        self.since = self.range.since(self.now)

    def read(self) -> report.Report:
        empty, replays, endings = (
            self.tallies(Kind.EMPTY),
            self.tallies(Kind.REPLAY),
            self.tallies(Kind.ENDING),
        )
        gave_up = [row for row in endings if row.key != OK]
        tools = self.tools(empty, replays)
        return report.Report(
            version=report.REPORT_VERSION,
            range=self.range_name,
            since=timestamp(self.since),
            service=self.service,
            traffic=self.traffic,
            services=self.all_services,
            totals=report.Totals(
                calls=sum(tool.calls for tool in tools),
                failures=sum(tool.failures for tool in tools),
                journeys=_total(endings),
                gave_up=_total(gave_up),
                replays=_total(replays),
                sample_calls=_total(self.tallies(Kind.VOLUME, samples=(True,))) if any(self.samples) else 0,
                dropped=_total(self.tallies(Kind.DROPPED, samples=(False,))),
            ),
            over_time=self.over_time(),
            tools=tools,
            unused_tools=self.unused(tools),
            sequences=self.sequences(),
            failures=[_failure(row) for row in self.tallies(Kind.FAILURE, RANKED)],
            give_ups=[report.GiveUp(*row.finding, row.tool, row.key) for row in gave_up[:RANKED]],
            missing_capabilities=[
                report.MissingCapability(*row.finding, row.key) for row in self.tallies(Kind.REPORT, RANKED)
            ],
            invented_arguments=[
                report.InventedArgument(*row.finding, row.tool, row.key)
                for row in self.tallies(Kind.INVENTED, RANKED)
            ],
            empty_reads=self.empty_reads(empty[:RANKED]),
            retries=[
                report.Retry(*row.finding, row.tool, row.key, row.amount)
                for row in self.tallies(Kind.RETRY, RANKED)
            ],
            journeys=recent_journeys(self.db, self.services, self.samples, self.since, bool(self.view.ended)),
        )

    def shortest_full_range(self) -> str:
        (oldest,) = self.db.execute(
            f"""SELECT min(last_at) FROM tallies
            WHERE service IN ({placeholders(self.services)}) AND grain = ? AND kind = ?""",
            (*self.services, DAILY.seconds, Kind.VOLUME),
        ).fetchone()
        for service in self.services:
            (first,) = self.db.execute("SELECT min(at) FROM calls WHERE service = ?", (service,)).fetchone()
            oldest = min(oldest or self.now, first or self.now)
        fitting = (name for name, span in RANGES.items() if span.since(self.now) <= (oldest or self.now))
        return next(fitting, list(RANGES)[-1])

    def select(self, columns: str, kind: Kind, rest: str, samples: tuple[bool, ...] = ()) -> sqlite3.Cursor:
        """Query the tallies of one kind that fall in the view."""
        samples = samples or self.samples
        return self.db.execute(
            f"""SELECT {columns} FROM tallies WHERE service IN ({placeholders(self.services)}) AND grain = ?
            AND kind = ? AND bucket >= ? AND sample IN ({placeholders(samples)}) AND count != 0 {rest}""",
            (*self.services, self.range.grain.seconds, kind, self.since, *samples),
        )

    def tallies(self, kind: Kind, limit: int = -1, samples: tuple[bool, ...] = ()) -> list[Tally]:
        """The sums over the view, commonest first. SQLite takes `last_journey` from the row of the max()."""
        rows = self.select(
            "service, tool, key, sum(count) AS times, sum(amount), max(last_at) AS at, last_journey",
            kind,
            f"GROUP BY key, tool, service HAVING times > 0 ORDER BY times DESC, at DESC LIMIT {limit}",
            samples,
        )
        return list(map(Tally._make, rows))

    def histograms(self) -> dict[tuple[str, str], Histogram]:
        """These are most of the tallies. Grouped in the table's own order, they need no sorting."""
        histograms: dict[tuple[str, str], Histogram] = defaultdict(Histogram)
        for service, tool, failures, bins, counts in self.select(
            "service, tool, sum(amount), group_concat(key), json_group_array(count)",
            Kind.LATENCY,
            "GROUP BY service, grain, kind, bucket, sample, tool",
        ):
            histogram = histograms[service, tool]
            histogram.failures += failures
            for key, count in zip(bins.split(","), json.loads(counts), strict=True):
                histogram.bins[key] += count
        return histograms

    def over_time(self) -> list[report.Period]:
        step = self.range.bar_seconds
        calls: Counter[int] = Counter()
        failures: Counter[int] = Counter()
        for row in self.tallies(Kind.VOLUME):
            start = floor_to(min(int(row.key), self.now), step)  # a worker's clock may be ahead
            calls[start] += row.times
            failures[start] += row.amount
        starts = range(self.since, int(self.now) + 1, step)
        return [report.Period(timestamp(start), calls[start], failures[start]) for start in starts]

    def tools(self, empty: list[Tally], replays: list[Tally]) -> list[report.ToolUse]:
        sizes = {(row.service, row.tool): round(row.amount / row.times) for row in self.tallies(Kind.SIZE)}
        empty_of, replays_of = (
            {(row.service, row.tool): row.times for row in rows} for rows in (empty, replays)
        )
        tools = []
        for name, histogram in self.histograms().items():
            calls, failures = histogram.calls, histogram.failures
            tools.append(
                report.ToolUse(
                    *name,
                    calls=calls,
                    failures=failures,
                    failure_rate=round(failures / calls, 6),
                    p50_ms=histogram.percentile(50),
                    p95_ms=histogram.percentile(95),
                    mean_result_chars=sizes.get(name),
                    empty=empty_of.get(name, 0),
                    replays=replays_of.get(name, 0),
                )
            )
        return sorted(tools, key=lambda tool: (-tool.calls, tool.service, tool.tool))

    def unused(self, tools: list[report.ToolUse]) -> list[report.Tool]:
        used = {(tool.service, tool.tool) for tool in tools}
        declared = self.db.execute("SELECT service, name FROM tools WHERE declared ORDER BY service, name")
        return [report.Tool(*row) for row in declared if row[0] in self.services and row not in used]

    def sequences(self) -> list[report.ToolSequence]:
        """Runs of three tools, and those pairs that mostly happen outside any such run."""
        found = [
            report.ToolSequence(*row.finding, row.key.split(SEPARATOR))
            for row in self.tallies(Kind.SEQUENCE, 8 * RANKED)
        ]

        def is_explained(pair: report.ToolSequence) -> bool:
            return any(
                run.service == pair.service
                and len(run.tools) > len(pair.tools)
                and pair.tools in (run.tools[:2], run.tools[1:])
                and 2 * run.count > pair.count
                for run in found
            )

        return [sequence for sequence in found if not is_explained(sequence)][:RANKED]

    def empty_reads(self, empty: list[Tally]) -> list[report.EmptyRead]:
        asked: dict[tuple[str, str], list[str]] = defaultdict(list)
        for row in self.tallies(Kind.EMPTY_QUERY, 40 * RANKED):
            asked[row.service, row.tool].append(row.key)
        return [
            report.EmptyRead(*row.finding, row.tool, asked[row.service, row.tool][:EMPTY_QUERIES])
            for row in empty
        ]


def _total(rows: list[Tally]) -> int:
    return sum(row.times for row in rows)


def _failure(row: Tally) -> report.Failure:
    code, argument = row.key.split(SEPARATOR)
    return report.Failure(*row.finding, row.tool, code, argument or None, row.amount)
