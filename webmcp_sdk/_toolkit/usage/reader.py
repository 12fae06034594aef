"""Reads a report from the tallies."""

import sqlite3
from collections import Counter, defaultdict
from pathlib import Path

from webmcp_sdk._drivers.usage.calls import SEPARATOR, read_why
from webmcp_sdk._drivers.usage.database import reading
from webmcp_sdk._drivers.usage.journeys import GOAL, NOT_GIVING_UP
from webmcp_sdk._drivers.usage.tallies import UNTIMED, Kind, floor_to, latency_of
from webmcp_sdk._toolkit.usage import report
from webmcp_sdk._toolkit.usage.broken import read_broken
from webmcp_sdk._toolkit.usage.changes import read_changes
from webmcp_sdk._toolkit.usage.fixes import advice_on_unconfirmed, fix_for
from webmcp_sdk._toolkit.usage.journeys import recent_journeys
from webmcp_sdk._toolkit.usage.sums import Sums, Tally
from webmcp_sdk._toolkit.usage.view import Scope, View
from webmcp_sdk._toolkit.usage.wording import timestamp

RANKED = 25
FIXES = 10
EMPTY_QUERIES = 3


def read_report(path: Path, view: View) -> report.Report:
    with reading(path) as db:
        return _Reader(db, view).read()


class _Reader:
    def __init__(self, db: sqlite3.Connection, view: View) -> None:
        self.db = db
        self.view = view
        self.scope = Scope(db, view)
        self.tallies = Sums(db, self.scope).of

    def read(self) -> report.Report:
        empty, replays, endings = (
            self.tallies(Kind.EMPTY),
            self.tallies(Kind.REPLAY),
            self.tallies(Kind.ENDING),
        )
        scope, gave_up = self.scope, [row for row in endings if row.key not in NOT_GIVING_UP]
        unconfirmed, duplicates = self.tallies(Kind.UNCONFIRMED), self.tallies(Kind.DUPLICATE)
        tools = self.tools(empty, replays, unconfirmed, duplicates)
        sample_calls, has_samples = _total(self.tallies(Kind.VOLUME, samples=(True,))), any(scope.samples)
        return report.Report(
            version=report.REPORT_VERSION,
            range=scope.range_name,
            since=timestamp(scope.since),
            service=scope.service,
            traffic=scope.traffic,
            services=scope.all_services,
            totals=report.Totals(
                calls=sum(tool.calls for tool in tools),
                failures=sum(tool.failures for tool in tools),
                journeys=_total(endings),
                gave_up=_total(gave_up),
                replays=_total(replays),
                sample_calls=sample_calls if has_samples else 0,
                dropped=_total(self.tallies(Kind.DROPPED, samples=(False,))),
                unconfirmed=_total(unconfirmed),
                duplicates=_total(duplicates),
                sample_calls_left_out=0 if has_samples else sample_calls,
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
            journeys=recent_journeys(self.db, scope, bool(self.view.ended)),
            most_failing=self.most_failing(tools),
            reasons=[_reason(row) for row in self.tallies(Kind.REASON, RANKED)],
            fixes=[fix_for(row) for row in self.tallies(Kind.TROUBLE, FIXES)],
            broken=read_broken(self.db, scope),
            goals=self.goals(endings),
            changes=read_changes(self.db, scope),
            unconfirmed=[
                report.Unconfirmed(*row.finding, row.tool, row.key or None, advice_on_unconfirmed(row.key))
                for row in unconfirmed[:RANKED]
            ],
        )

    def most_failing(self, tools: list[report.ToolUse]) -> report.MostFailing | None:
        worst = max(tools, key=lambda tool: tool.failures, default=None)
        if worst is None or not worst.failures:
            return None
        codes: Counter[str | None] = Counter()
        for row in self.tallies(Kind.REASON, tool=worst):
            codes[_reason(row).code] += row.times
        commonest = [code for code, times in codes.items() if times == max(codes.values())]
        code = commonest[0] if len(commonest) == 1 else None
        tied = [
            report.Tool(tool.service, tool.tool)
            for tool in tools
            if tool.failures == worst.failures and tool is not worst
        ]
        return report.MostFailing(worst.service, worst.tool, worst.failures, code, tied)

    def goals(self, endings: list[Tally]) -> list[report.Goals]:
        reached: dict[str, Counter[str]] = defaultdict(Counter)
        calls: dict[str, Counter[int]] = defaultdict(Counter)
        for service, tool in self.db.execute("SELECT service, name FROM tools WHERE goal"):
            reached[service][tool] = 0
        for row in self.tallies(Kind.GOAL):
            reached[row.service][row.tool] += row.times
            calls[row.service][int(row.key)] += row.times
        found = []
        for service in self.scope.services:
            own = [row for row in endings if row.service == service]
            if own and service in reached:
                tools = [report.GoalTool(service, *each) for each in reached[service].most_common()]
                stops = [report.GiveUp(*row.finding, row.tool, row.key) for row in own if row.key != GOAL]
                median, count = _percentile(calls[service], 50), reached[service].total()
                found.append(report.Goals(service, _total(own), count, median, tools, stops[:RANKED]))
        return sorted(found, key=lambda goals: -goals.journeys)

    def over_time(self) -> list[report.Period]:
        step = self.scope.range.bar_seconds
        calls: Counter[int] = Counter()
        failures: Counter[int] = Counter()
        for row in self.tallies(Kind.VOLUME):
            start = floor_to(min(int(row.key), self.scope.now), step)  # a worker's clock may be ahead
            calls[start] += row.times
            failures[start] += row.amount
        starts = range(self.scope.since, int(self.scope.now) + 1, step)
        return [report.Period(timestamp(start), calls[start], failures[start]) for start in starts]

    def tools(
        self, empty: list[Tally], replays: list[Tally], unconfirmed: list[Tally], duplicates: list[Tally]
    ) -> list[report.ToolUse]:
        sizes = {(row.service, row.tool): round(row.amount / row.times) for row in self.tallies(Kind.SIZE)}
        empty_of, replays_of, unconfirmed_of, duplicates_of = map(
            _by_tool, (empty, replays, unconfirmed, duplicates)
        )
        latencies: dict[tuple[str, str], list[Tally]] = defaultdict(list)
        for row in self.tallies(Kind.LATENCY):
            latencies[row.service, row.tool].append(row)
        tools = []
        for name, rows in latencies.items():
            calls, failures = _total(rows), sum(row.amount for row in rows)
            bins = Counter({int(row.key): row.times for row in rows if row.key != UNTIMED})
            p50, p95 = (latency_of(_percentile(bins, percent) or 0) if bins else None for percent in (50, 95))
            tools.append(
                report.ToolUse(
                    *name,
                    calls=calls,
                    failures=failures,
                    failure_rate=round(failures / calls, 6),
                    p50_ms=p50,
                    p95_ms=p95,
                    mean_result_chars=sizes.get(name),
                    empty=empty_of[name],
                    replays=replays_of[name],
                    unconfirmed=unconfirmed_of[name],
                    duplicates=duplicates_of[name],
                )
            )
        return sorted(tools, key=lambda tool: (-tool.calls, tool.service, tool.tool))

    def unused(self, tools: list[report.ToolUse]) -> list[report.Tool]:
        used = {(tool.service, tool.tool) for tool in tools}
        declared = self.db.execute("SELECT service, name FROM tools WHERE declared ORDER BY service, name")
        return [report.Tool(*row) for row in declared if row[0] in self.scope.services and row not in used]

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
            report.EmptyRead(*row.finding, row.tool, asked[row.service, row.tool][:EMPTY_QUERIES], row.amount)
            for row in empty
        ]


def _total(rows: list[Tally]) -> int:
    return sum(row.times for row in rows)


def _by_tool(rows: list[Tally]) -> Counter[tuple[str, str]]:
    totals: Counter[tuple[str, str]] = Counter()
    for row in rows:
        totals[row.service, row.tool] += row.times
    return totals


def _failure(row: Tally) -> report.Failure:
    code, argument = row.key.split(SEPARATOR)
    return report.Failure(*row.finding, row.tool, code, argument or None, row.amount)


def _reason(row: Tally) -> report.Reason:
    code, _, why = row.key.partition(SEPARATOR)
    return report.Reason(*row.finding, row.tool, code, **read_why(why))


def _percentile(counts: Counter[int], percent: int) -> int | None:
    remaining = counts.total() * percent / 100
    for value in sorted(counts):
        if (remaining := remaining - counts[value]) <= 0:
            return value
    return None
