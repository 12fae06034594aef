"""Steps, and text to read, through tools and through pages. No model: both agents are scripted.

Usage: python benchmarks/tools_vs_pages.py [SITE...]
"""

import asyncio
import sys
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import median

from webmcp_sdk._toolkit.agents.structure import Structure
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.conformance.agents import ReferenceAgent
from webmcp_sdk._toolkit.conformance.report import task_report
from webmcp_sdk._toolkit.conformance.runner import run_tasks
from webmcp_sdk._toolkit.conformance.targets import golden_target, golden_task_files
from webmcp_sdk._toolkit.conformance.tasks import Brief, TaskFile
from webmcp_sdk._toolkit.conformance.walk import PageWalk

HEADINGS = (
    *("Tasks", "Calls", "Page steps", "Ratio"),
    *("Text, tools", "Text, pages", "Ratio", "Playwright's tree", "Ratio"),
)


@dataclass(frozen=True)
class Cost:
    site: str
    tier: str
    steps: int
    chars: int
    playwright_chars: int


class ThroughTools(ReferenceAgent):
    """Notes each distinct tool definition that a task puts before the agent."""

    def __init__(self) -> None:
        self.shown: dict[str, list[str]] = defaultdict(list)

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        discover, shown = tab.tools, self.shown[brief.id]

        async def discover_and_note(**options: str) -> list[Tool]:
            tools = await discover(**options)
            definitions = [compact_json(tool.published()) for tool in tools]
            shown.extend(text for text in definitions if text not in shown)
            return tools

        tab.tools = discover_and_note
        answer = await super().attempt(brief, tab)
        await tab.tools()  # A model is also shown the tools in the turn in which it answers.
        return answer


class ThroughPages(PageWalk):
    """Notes what the `structure` interface would show a model that took the walk's steps."""

    def __init__(self) -> None:
        self.shown: dict[str, list[str]] = defaultdict(list)

    async def attempt(self, brief: Brief, tab: Tab) -> str:
        look, structure, shown = tab.look, Structure(tab), self.shown[brief.id]
        shown += [
            compact_json({"name": f.name, "description": f.description, "inputSchema": f.schema})
            for f in structure.FUNCTIONS
        ]

        async def look_and_note() -> None:
            await look()
            shown.append((await structure.observe()).text)

        tab.look = look_and_note
        try:
            return await super().attempt(brief, tab)
        finally:
            tab.look = look


def measure(files: dict[str, TaskFile], agent: ThroughTools | ThroughPages) -> list[Cost]:
    with ExitStack() as stack:
        targets = [
            stack.enter_context(golden_target(site, file, tools=agent.uses_tools))
            for site, file in files.items()
        ]
        reports = [task_report(attempt) for attempt in asyncio.run(run_tasks(targets, agent))]
    if failed := [report["id"] for report in reports if not report["passed"]]:
        sys.exit(f"The {agent.name} agent failed {', '.join(failed)}: `webmcp conformance` says why.")
    return [
        Cost(
            report["site"],
            report["tier"],
            steps=report["calls"] + report["steps"],
            chars=report["result_chars"] + sum(map(len, agent.shown[report["id"]])),
            playwright_chars=report["tree_chars"],
        )
        for report in reports
    ]


def row(name: str, pairs: list[tuple[Cost, Cost]]) -> str:
    calls, steps = (sum(pair[side].steps for pair in pairs) for side in (0, 1))
    tools, pages = (sum(pair[side].chars for pair in pairs) for side in (0, 1))
    tree = sum(walk.playwright_chars for _, walk in pairs)
    cells = [name, len(pairs), calls, steps, f"{steps / calls:.1f}"]
    cells += [f"{tools:,}", f"{pages:,}", f"{pages / tools:.1f}", f"{tree:,}", f"{tree / tools:.1f}"]
    return f"| {' | '.join(map(str, cells))} |"


def main(sites: list[str]) -> None:
    files = {
        site: replace(file, tasks=[task for task in file.tasks if not task.extra])
        for site, file in golden_task_files(sites).items()
    }
    pairs = list(zip(measure(files, ThroughTools()), measure(files, ThroughPages()), strict=True))
    print(f"| | {' | '.join(HEADINGS)} |\n|---|{'--:|' * len(HEADINGS)}")
    for key in ("site", "tier"):
        for name in dict.fromkeys(getattr(tools, key) for tools, _ in pairs):
            print(row(name, [pair for pair in pairs if getattr(pair[0], key) == name]))
    print(row("**All**", pairs))
    for what in ("steps", "chars"):
        gaps = [getattr(pages, what) - getattr(tools, what) for tools, pages in pairs]
        fewer, more = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        print(f"Tools need fewer {what} on {fewer} tasks, and more on {more}.")
    print(f"Median ratio of text: {median(pages.chars / tools.chars for tools, pages in pairs):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
