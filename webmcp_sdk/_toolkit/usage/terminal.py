"""The usage page's answers, for a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from webmcp_sdk._toolkit.usage import wording as say
from webmcp_sdk._toolkit.usage.report import Call, Finding, Journey, Listing, Report, Tool

SHOWN = 10
BARS = "▁▂▃▄▅▆▇█"
FIGURES = {"Calls", "Failed", "p50", "p95", "Chars", "Times", "Journeys", "Worked", "Took", "At"}


def print_report(report: Report) -> None:
    printer = _Printer(report)
    printer.summary()
    if report.totals.calls:
        printer.fixes()
        printer.goals()
        printer.used()
        printer.failing()
        printer.missing()
        printer.changes()
        printer.journeys()
    else:
        printer.fixes()
        printer.unused()


def print_journey(journey: Journey) -> None:
    console = _console()
    console.print(f"Journey {journey.id} on {journey.service}, {say.moment(journey.start)}", style="bold")
    if journey.sample:
        console.print("This is scripted sample traffic.", style="yellow")
    if journey.earlier_calls:
        console.print(f"After {say.counted(journey.earlier_calls, 'earlier call')}:")
    rows = (
        (
            f"+{say.duration(call.offset_ms)}",
            "\n  ".join([say.step(call), *say.remarks(call)]),
            say.duration(call.detail.duration_ms),
        )
        for call in journey.calls
    )
    console.print(_table(("At", "Call", "Took"), rows))


def print_listing(listing: Listing, noun: str) -> None:
    console = _console()
    console.print(f"{say.counted(listing.total, noun)} in the last {listing.range}", style="bold")
    if listing.calls:
        rows = (
            (
                f"{say.moment(found.at)}\n{found.service}: {found.journey}",
                "\n  ".join([_with_page(found.call), *say.remarks(found.call)]),
                say.duration(found.call.detail.duration_ms),
            )
            for found in listing.calls
        )
        console.print(_table(("When, and journey", "Call", "Took"), rows))
    _print_journeys(console, listing.journeys)
    if listing.next:
        console.print(f"\nFor older ones, add: --before {listing.next}")


def _with_page(call: Call) -> str:
    return f"{say.step(call)} on {call.detail.page}" if call.detail.page else say.step(call)


def _print_journeys(console: Console, journeys: Iterable[Journey]) -> None:
    for journey in journeys:
        ending = ": reached a goal" if journey.goal else ": gave up" if journey.gave_up else ""
        console.print(f"{journey.id} on {journey.service}, {say.moment(journey.start)}{ending}", style="dim")
        earlier = ["..."] if journey.earlier_calls else []
        console.print("  " + " > ".join([*earlier, *map(say.step, journey.calls)]))
        for intent in journey.intents[: say.LISTED_INTENTS]:
            console.print("  " + say.intent(intent))


class _Printer:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.console = _console()

    def summary(self) -> None:
        report, totals = self.report, self.report.totals
        services = report.service or ", ".join(report.services)
        self.console.print(f"Agent usage since {say.moment(report.since)}: {services}", style="bold")
        if totals.calls:
            self.console.print(
                f"{say.counted(totals.calls, 'call')} in {say.counted(totals.journeys, 'journey')}; "
                f"{say.share(totals.failures, totals.calls)} of calls failed, "
                f"and {say.counted(totals.gave_up, 'journey')} gave up."
            )
        else:
            self.console.print("No calls.")
        for applies, notice in (
            (totals.sample_calls, say.sample_notice),
            (totals.sample_calls_left_out, say.left_out_notice),
            (totals.dropped, say.dropped_notice),
            (totals.unconfirmed, say.unconfirmed_notice),
            (totals.duplicates, say.duplicate_notice),
            (totals.replays, say.replay_notice),
        ):
            if applies:
                self.console.print(notice(totals), style="yellow")

    def used(self) -> None:
        self.question("Which tools do agents use?")
        highest = max(period.calls for period in self.report.over_time)
        bars = "".join(
            BARS[(len(BARS) - 1) * period.calls // highest] if period.calls else "·"
            for period in self.report.over_time
        )
        self.console.print(f"Calls over time, up to {highest:,} a bar:\n{bars}")
        rows = (
            (
                self.on_site(row, row.tool),
                say.number(row.calls),
                say.share(row.failures, row.calls),
                say.duration(row.p50_ms),
                say.duration(row.p95_ms),
                say.number(row.mean_result_chars),
            )
            for row in self.report.tools
        )
        self.console.print("", _table(("Tool", "Calls", "Failed", "p50", "p95", "Chars"), rows))
        self.unused()
        self.ranking(
            ("Common sequences", "Times"), [(row, " > ".join(row.tools)) for row in self.report.sequences]
        )

    def unused(self) -> None:
        names = ", ".join(self.on_site(row, row.tool) for row in self.report.unused_tools)
        self.console.print(f"\nTools that nobody calls: {names or 'none'}")

    def failing(self) -> None:
        self.question("Where do they fail?")
        if worst := self.report.most_failing:
            names = ", ".join(self.on_site(tool, tool.tool) for tool in (worst, *worst.tied_with))
            each = " each" if worst.tied_with else ""
            self.console.print(f"Most often {names}: {say.counted(worst.failures, 'failure')}{each}.")
        self.ranking(
            ("Why calls fail", "Code", "Why", "Calls"),
            [(row, row.tool, row.code, "\n".join(say.causes(row.code, row))) for row in self.report.reasons],
        )
        if unconfirmed := self.report.unconfirmed:
            self.ranking(
                ("Unconfirmed calls", "Why, and what would settle it", "Calls"),
                [(row, row.tool, f"{say.rule(row.rule)}\n{row.advice}") for row in unconfirmed],
            )
        self.ranking(
            ("Failures", "Code", "Argument", "Calls"),
            [(row, row.tool, row.code, row.argument or "") for row in self.report.failures],
        )
        self.ranking(
            ("Where agents give up", "Ending", "Journeys"),
            [(row, row.tool, say.verdict(row.after)) for row in self.report.give_ups],
        )

    def missing(self) -> None:
        report = self.report
        self.question("What are they looking for that you don't offer?")
        self.ranking(
            ("In their own words", "Times"), [(row, row.text) for row in report.missing_capabilities]
        )
        self.ranking(
            ("Invented arguments", "Name", "Calls"),
            [(row, row.tool, row.name) for row in report.invented_arguments],
        )
        self.ranking(
            ("Reads that found nothing", "Calls"),
            [(row, "\n  ".join([row.tool, *row.arguments])) for row in report.empty_reads],
        )
        self.ranking(
            ("Retries", "After", "Worked", "Times"),
            [
                (row, row.tool, say.verdict(row.after), say.share(row.succeeded, row.count))
                for row in report.retries
            ],
        )

    def journeys(self) -> None:
        self.question("Latest journeys")
        _print_journeys(self.console, self.report.journeys[:SHOWN])
        self.console.print("\nSee one in full with: webmcp usage --journey ID")
        self.console.print("Search with: webmcp usage --show calls --tool NAME --error TEXT --page PATTERN")

    def fixes(self) -> None:
        if self.report.broken or self.report.fixes:
            self.question("What should you fix first?")
        for entry in self.report.broken:
            evidence = self.on_site(entry, entry.evidence)
            self.console.print(f"Broken since {say.moment(entry.since)}: {evidence}\n   {entry.advice}")
        for place, fix in enumerate(self.report.fixes, 1):
            self.console.print(f"{place}. {self.on_site(fix, fix.evidence)}\n   {fix.advice}")

    def goals(self) -> None:
        if self.report.goals:
            self.question("Do agents get the job done?")
        for goals in self.report.goals:
            tools = ", ".join(f"{tool.tool} {tool.journeys:,}" for tool in goals.tools)
            self.console.print(f"\n{goals.service}: {say.goal_summary(goals)} By goal: {tools}")
            stops = [(row, row.tool, say.stop(row.after)) for row in goals.stops]
            self.ranking(("Where the others stop", "Ending", "Journeys"), stops)

    def changes(self) -> None:
        if self.report.changes:
            self.question("Did your changes help?")
        for change in self.report.changes[:SHOWN]:
            columns = (self.on_site(change, change.tool), "Before", "After", "Verdict")
            self.console.print("", _table(columns, say.comparison(change)))

    def question(self, text: str) -> None:
        self.console.print(f"\n{text}", style="bold blue")

    def ranking(self, columns: Sequence[str], rows: Sequence[tuple[Finding, str, *tuple[str, ...]]]) -> None:
        if not rows:
            self.console.print(f"\n{columns[0]}: none")
            return
        cells = (
            (self.on_site(row, first), *rest, say.number(row.count)) for row, first, *rest in rows[:SHOWN]
        )
        self.console.print("", _table(columns, cells))

    def on_site(self, row: Finding | Tool, text: str) -> str:
        several = not self.report.service and len(self.report.services) > 1
        return f"{row.service}: {text}" if several else text


def _console() -> Console:
    # Agents' text must not be read as markup. Control characters were escaped when it was stored.
    return Console(markup=False, emoji=False, highlight=False)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, justify="right" if column in FIGURES else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table
