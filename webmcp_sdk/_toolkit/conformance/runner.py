"""Attempt tasks: reset the site, open a fresh tab, let the agent act, and judge what it did."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import Browser, Error

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.driver import Host, HostFailure, Tab, open_tab
from webmcp_sdk._toolkit.browser.launch import SETTING, chromium
from webmcp_sdk._toolkit.browser.sign_in import REFUSED
from webmcp_sdk._toolkit.browser.tools import catalog_chars
from webmcp_sdk._toolkit.browser.transcript import Action, Call, Event
from webmcp_sdk._toolkit.conformance.agents import Agent
from webmcp_sdk._toolkit.conformance.changes import differences
from webmcp_sdk._toolkit.conformance.checks import Evidence, Failure, judge
from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, fill
from webmcp_sdk._toolkit.conformance.steps import GaveUp
from webmcp_sdk._toolkit.conformance.targets import Target
from webmcp_sdk._toolkit.conformance.tasks import Brief, Task, setup_names, variables_in
from webmcp_sdk._toolkit.masking import Masker

SITES_AT_ONCE = 4


@dataclass
class Attempt:
    site: str
    task: Task
    brief: Brief
    answer: str = ""
    events: list[Event] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    catalog_chars: int = 0
    spans_checked: bool = False
    masker: Masker = field(default_factory=Masker, repr=False)
    seconds: float = 0.0  # the agent's own: without reset, first load and judging

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if isinstance(event, Call)]

    @property
    def actions(self) -> list[Action]:
        return [event for event in self.events if isinstance(event, Action)]


async def run_tasks(
    targets: Sequence[Target],
    agent: Agent,
    *,
    host: Host = "native",
    on_attempt: Callable[[Attempt], None] = lambda attempt: None,
) -> list[Attempt]:
    """Attempts every task once. Sites run side by side; one site's tasks share its state, and take turns."""
    places = asyncio.Semaphore(SITES_AT_ONCE)

    async def run_site(browser: Browser, target: Target) -> list[Attempt]:
        attempts = []
        for task in target.tasks:
            async with places:
                attempts.append(await attempt_task(browser, target, task, agent, host=host))
            on_attempt(attempts[-1])
        return attempts

    async with chromium(native=host == "native") as browser:
        sites = [asyncio.create_task(run_site(browser, target)) for target in targets]
        try:
            return [attempt for attempts in await asyncio.gather(*sites) for attempt in attempts]
        finally:
            for site in sites:
                site.cancel()
            await asyncio.gather(*sites, return_exceptions=True)


async def attempt_task(
    browser: Browser, target: Target, task: Task, agent: Agent, *, host: Host = "native"
) -> Attempt:
    """Makes one attempt.

    `CannotRun` means that the fault is not the agent's: a reset, a probe or the first load.

    An exception of the agent's own, other than `GaveUp`, passes through.
    """
    brief, url = _prepare(target, task)
    attempt = Attempt(target.name, task, brief)
    await asyncio.to_thread(target.reset)
    before = await asyncio.to_thread(target.state)
    since_ns = time.time_ns()
    tab = None
    try:
        async with open_tab(browser, url, host=host, storage_state=target.sign_in) as tab:
            await _let_act(agent, attempt, tab)
            # While the tab is open: it reports the calls that never left it.
            if target.spans and agent.uses_tools:
                attempt.failures += await target.spans.check(attempt.calls, since_ns)
                attempt.spans_checked = True
    except Error as error:
        cause = error.message.splitlines()[0]
        if target.sign_in and "new_context" in cause and browser.is_connected():
            raise CannotRun(REFUSED) from None
        if tab is None:
            raise CannotRun(f"{url} did not load ({cause}): check that the site is running.") from None
        attempt.failures.append(Failure("agent", "the browser to keep working", cause))
    after = await asyncio.to_thread(target.state)
    attempt.masker = masker_for(target, task, brief, tab)
    attempt.masker.learn_found([vars(one) for one in differences(before, after).values()])
    evidence = Evidence(attempt.answer, attempt.events, agent.uses_tools, before, after)
    attempt.failures += judge(task.expect, brief, target.facts, evidence, target.file.ignore)
    turns = len(attempt.calls) + (1 if attempt.answer else 0)
    if turns > task.budget:
        happened = f"it made {len(attempt.calls)} calls"
        attempt.failures.append(Failure("budget", f"at most {task.budget} turns, with the answer", happened))
    return attempt


def masker_for(target: Target, task: Task, brief: Brief | None, tab: Tab | None) -> Masker:
    """Knows the secrets of an attempt, as far as it got."""
    masker = Masker(tab.sensitive if tab else ())
    masker.learn_sign_in(target.sign_in)
    variables = variables_in([task.inputs, task.start, target.file.start])
    masker.learn_given([brief.inputs if brief else {}, {name: os.environ.get(name) for name in variables}])
    masker.learn_found([target.facts, target.url])
    for event in tab.events if tab else ():
        if isinstance(event, Call):
            masker.learn_given(event.arguments)
            masker.learn_found(event.result)
        elif isinstance(event, Action) and event.action == "fill":
            masker.learn_given({str(event.target): event.value})
    return masker


def _prepare(target: Target, task: Task) -> tuple[Brief, str]:
    try:
        brief = task.brief(target.facts, target.today)
        names: dict[str, Any] = {**setup_names(target.facts, target.today), **brief.inputs}
        return brief, urljoin(target.url, str(fill(task.start or target.file.start or "", names)))
    except ExpressionError as error:
        raise CannotRun(str(error)) from None


async def _let_act(agent: Agent, attempt: Attempt, tab: Tab) -> None:
    attempt.events = tab.events
    try:
        if not agent.uses_tools:
            await tab.look()
        elif await tab.has_webmcp():
            attempt.catalog_chars = catalog_chars(await tab.tools())
        else:
            raise CannotRun(
                f"the browser has no WebMCP at {tab.page.url}: use https or localhost, "
                f"and a recent Chromium ({SETTING} chooses one), or pass --host injected."
            )
        started = time.monotonic()
        try:
            attempt.answer = await agent.attempt(attempt.brief, tab)
        finally:
            attempt.seconds = round(time.monotonic() - started, 3)
        if not agent.uses_tools:
            await tab.look()
    except (GaveUp, HostFailure) as error:
        attempt.failures.append(Failure("agent", "the agent to finish", str(error)))
