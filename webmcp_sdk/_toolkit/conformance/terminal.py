"""Progress and the summary, for a terminal or a CI log."""

import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from webmcp_sdk._toolkit.conformance.formats import explain
from webmcp_sdk._toolkit.conformance.report import Json, caveats, summary_table, verdict

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")  # a site's text must not steer the terminal


class Terminal:
    def __init__(self, total: int) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._total = total
        self._done = 0

    def progress(self, task: Json) -> None:
        self._done += 1
        count = f"{self._done:>{len(str(self._total))}}/{self._total} "
        mark = ("pass", "green") if task["passed"] else ("FAIL", "bold red")
        name = f" {task['site']} {task['id']}"
        self._console.print(Text.assemble((count, "dim"), mark, name, (f"  {task['seconds']:.1f} s", "dim")))

    def summary(self, report: Json) -> None:
        for task in report["tasks"]:
            if not task["passed"]:
                self._console.print(f"\n{task['site']} {task['id']} failed", style="bold red")
                for line in explain(task):
                    self._console.print(f"  {_CONTROL.sub(' ', line)}")
        headings, sites, totals = summary_table(report)
        table = Table(*headings, box=box.SIMPLE_HEAD)
        for column in table.columns[1:]:
            column.justify = "right"
        for row in sites:
            table.add_row(*row)
        for row in totals:
            table.add_row(*row, style="bold")
        self._console.print(table)
        for note in caveats(report):
            self._console.print(note, style="yellow")
        style = "bold green" if report["passed"] else "bold red"
        self._console.print(f"{verdict(report)} in {report['seconds']:.0f} s.", style=style)
