"""Steps, and text to read, through tools and through pages. No model: both agents are scripted.

Usage: python -m benchmarks.tools_vs_pages [NAME...]

A name is a golden site, `golden` for all eight, or a folder of examples/. The default is `golden` and the
real applications.
"""

import asyncio
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from tests.examples.running import example
from webmcp_sdk._toolkit.agents.structure import Structure
from webmcp_sdk._toolkit.browser.driver import Tab
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.conformance.agents import ReferenceAgent
from webmcp_sdk._toolkit.conformance.report import task_report
from webmcp_sdk._toolkit.conformance.runner import run_tasks
from webmcp_sdk._toolkit.conformance.targets import Target, golden_target, golden_task_files, owner_target
from webmcp_sdk._toolkit.conformance.taskfile import load
from webmcp_sdk._toolkit.conformance.tasks import Brief, TaskFile
from webmcp_sdk._toolkit.conformance.walk import PageWalk

EXAMPLES = Path(__file__).parents[1] / "examples"
APPLICATIONS = ("oscar", "helpdesk", "ihatemoney", "gitea", "dokuwiki")
HEADINGS = (
    *("Tasks", "Calls", "Page steps", "Ratio"),
    *("Text, tools", "Of that, definitions", "Text, pages", "Ratio", "Playwright's tree", "Ratio"),
)


@dataclass(frozen=True)
class Cost:
    site: str
    task: str
    tier: str
    steps: int
    chars: int
    shown_chars: int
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


Pairs = list[tuple[Cost, Cost]]  # for each task: through tools, and through pages


def measure(targets: list[Target], agent: ThroughTools | ThroughPages) -> list[Cost]:
    reports = [task_report(attempt) for attempt in asyncio.run(run_tasks(targets, agent))]
    if failed := [f"{report['id']}: {report['failures']}" for report in reports if not report["passed"]]:
        sys.exit("\n".join([f"The {agent.name} agent failed:", *failed]))
    shown = {task: sum(map(len, texts)) for task, texts in agent.shown.items()}
    return [
        Cost(
            report["site"],
            report["id"],
            report["tier"],
            steps=report["calls"] + report["steps"],
            chars=report["result_chars"] + shown[report["id"]],
            shown_chars=shown[report["id"]],
            playwright_chars=report["tree_chars"],
        )
        for report in reports
    ]


def comparable(file: TaskFile) -> TaskFile:
    return replace(file, tasks=[task for task in file.tasks if task.walk and not task.extra])


def on_golden_sites(sites: list[str]) -> Pairs:
    def costs(agent: ThroughTools | ThroughPages) -> list[Cost]:
        with ExitStack() as stack:
            targets = [
                stack.enter_context(golden_target(site, comparable(file), tools=agent.uses_tools))
                for site, file in golden_task_files(sites).items()
            ]
            return measure(targets, agent)

    return list(zip(costs(ThroughTools()), costs(ThroughPages()), strict=True))


def on_example(name: str) -> Pairs:
    file = comparable(load(EXAMPLES / name / "tasks.yaml"))
    if not file.tasks:
        sys.exit(f"No task of examples/{name}/tasks.yaml has a walk.")
    with (
        tempfile.TemporaryDirectory() as data,
        example(name, Path(data), "/_webmcp/tools.json") as url,
        owner_target(url, file) as target,
    ):
        os.environ["EXAMPLE_DATA"] = data  # for the file's reset and state commands
        targets = [replace(target, name=name)]
        return list(zip(measure(targets, ThroughTools()), measure(targets, ThroughPages()), strict=True))


def row(name: str, pairs: Pairs) -> str:
    calls, steps = (sum(pair[side].steps for pair in pairs) for side in (0, 1))
    tools, pages = (sum(pair[side].chars for pair in pairs) for side in (0, 1))
    definitions = sum(script.shown_chars for script, _ in pairs)
    tree = sum(walk.playwright_chars for _, walk in pairs)
    cells = [name, len(pairs), calls, steps, f"{steps / calls:.1f}", f"{tools:,}", f"{definitions:,}"]
    cells += [f"{pages:,}", f"{pages / tools:.1f}", f"{tree:,}", f"{tree / tools:.1f}"]
    return f"| {' | '.join(map(str, cells))} |"


def print_table(title: str, pairs: Pairs, *groupings: str) -> None:
    print(f"\n| {title} | {' | '.join(HEADINGS)} |\n|---|{'--:|' * len(HEADINGS)}")
    for key in groupings:
        for name in dict.fromkeys(getattr(tools, key) for tools, _ in pairs):
            print(row(name, [pair for pair in pairs if getattr(pair[0], key) == name]))
    print(row("**All**", pairs))
    for what in ("steps", "chars"):
        gaps = [getattr(pages, what) - getattr(tools, what) for tools, pages in pairs]
        fewer, more = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        print(f"Tools need fewer {what} on {fewer} tasks, and more on {more}.")
    ratio = median(pages.chars / tools.chars for tools, pages in pairs)
    print(f"Median ratio of text: {ratio:.2f}", flush=True)


def main(names: list[str]) -> None:
    examples = [name for name in names if (EXAMPLES / name / "tasks.yaml").exists()]
    if sites := [name for name in names if name not in examples]:
        print_table("Golden sites", on_golden_sites([] if "golden" in sites else sites), "site", "tier")
    together: Pairs = []
    for name in examples:
        print_table(name, pairs := on_example(name), "task")
        together += pairs
    if len(examples) > 1:
        print_table("Applications", together, "site", "tier")


if __name__ == "__main__":
    main(sys.argv[1:] or ["golden", *APPLICATIONS])
