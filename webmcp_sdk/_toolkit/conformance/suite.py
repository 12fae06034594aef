"""One whole run of `webmcp conformance`, from its options to its report."""

import asyncio
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from urllib.parse import urlsplit

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.driver import Host
from webmcp_sdk._toolkit.browser.sign_in import HOW_TO_SAVE, is_for, load_sign_in
from webmcp_sdk._toolkit.conformance import targets
from webmcp_sdk._toolkit.conformance.agents import Agent, NullAgent, ReferenceAgent
from webmcp_sdk._toolkit.conformance.report import Json, run_report, task_report
from webmcp_sdk._toolkit.conformance.runner import Attempt, run_tasks
from webmcp_sdk._toolkit.conformance.taskfile import load
from webmcp_sdk._toolkit.conformance.tasks import TaskFile
from webmcp_sdk._toolkit.conformance.terminal import Terminal
from webmcp_sdk._toolkit.conformance.walk import PageWalk
from webmcp_sdk._toolkit.masking import Masker


@dataclass(frozen=True)
class Options:
    """Each field with a default is the flag of that name."""

    sites: Sequence[str]
    task_ids: Sequence[str]
    url: str | None = None
    tasks: Path | None = None
    agent: str = "reference"
    host: Host = "native"
    seed: int = 0
    scale: int = 1
    no_webmcp: bool = False
    otlp_port: int | None = None
    sign_in: Path | None = None

    def __post_init__(self) -> None:
        if self.url and not self.tasks:
            raise CannotRun("--url needs --tasks FILE: docs/task-files.md describes the file.")
        if self.tasks and not self.url and len(self.sites) != 1:
            raise CannotRun("--tasks needs --url URL, or the name of one golden site.")
        if self.url and (self.sites or self.seed or self.scale != 1):
            raise CannotRun("site names, --seed and --scale are for the golden sites: drop them, or --url.")
        if self.otlp_port and not self.url:
            raise CannotRun("--otlp-port goes with --url: the golden sites' spans are always checked.")
        if self.sign_in and not self.url:
            raise CannotRun("--sign-in goes with --url: the golden sites' tasks sign in themselves.")
        if self.no_webmcp and (self.agent != "reference" or self.host != "native" or self.otlp_port):
            raise CannotRun(
                "--no-webmcp walks the pages and calls no tools: drop --agent, --host and --otlp-port."
            )

    @property
    def shown_url(self) -> str | None:
        """The address without a password or a token."""
        if not self.url:
            return None
        parts = urlsplit(self.url)
        return Masker().text(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())

    def command(self, site: str) -> list[str]:
        words = ["webmcp", "conformance", *([] if self.url else [site])]
        for option in fields(self):
            value = self.shown_url if option.name == "url" else getattr(self, option.name)
            if option.default is not MISSING and value != option.default:
                words += [f"--{option.name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words


def run_suite(options: Options) -> Json:
    """Runs the tasks, prints progress and a summary, and returns the report."""
    started = time.monotonic()
    files = task_files(options)
    terminal = Terminal(sum(len(file.tasks) for file in files.values()))

    def report_of(attempt: Attempt) -> Json:
        return task_report(attempt, options.command(attempt.site))

    agent = _agent(options)
    with running_targets(options, files) as running:
        run = run_tasks(
            running, agent, host=options.host, on_attempt=lambda a: terminal.progress(report_of(a))
        )
        attempts = asyncio.run(run)
    settings = {
        "agent": agent.name,
        "host": options.host,
        "url": options.shown_url,
        "seed": options.seed,
        "scale": options.scale,
        "state_checked": not options.url or all(file.state for file in files.values()),
    }
    report = run_report([report_of(attempt) for attempt in attempts], settings, time.monotonic() - started)
    terminal.summary(report)
    return report


def task_files(options: Options) -> dict[str, TaskFile]:
    """Returns the chosen tasks, by site."""
    if options.tasks is None:
        files = targets.golden_task_files(options.sites)
    elif options.url:
        files = {targets.site_name(options.url): load(options.tasks)}
    else:
        files = dict.fromkeys(targets.golden_task_files(options.sites), load(options.tasks))
    for warning in (warning for file in files.values() for warning in file.warnings):
        print(f"Warning: {warning}.", file=sys.stderr)
    return targets.select_tasks(files, options.task_ids)


@contextmanager
def running_targets(options: Options, files: dict[str, TaskFile]) -> Iterator[list[targets.Target]]:
    def start(site: str, file: TaskFile) -> AbstractContextManager[targets.Target]:
        if options.url:
            sign_in = _saved_sign_in(options.sign_in, options.url) if options.sign_in else None
            return targets.owner_target(options.url, file, otlp_port=options.otlp_port, sign_in=sign_in)
        tools = not options.no_webmcp
        return targets.golden_target(site, file, seed=options.seed, scale=options.scale, tools=tools)

    with ExitStack() as stack:
        yield [stack.enter_context(start(site, file)) for site, file in files.items()]


def _saved_sign_in(path: Path, url: str) -> Json:
    state = load_sign_in(path)
    if not is_for(state, url):
        raise CannotRun(f"{path} holds nothing for {urlsplit(url).hostname}: {HOW_TO_SAVE}.")
    return state


def _agent(options: Options) -> Agent:
    if options.no_webmcp:
        return PageWalk()
    return NullAgent() if options.agent == "null" else ReferenceAgent()
