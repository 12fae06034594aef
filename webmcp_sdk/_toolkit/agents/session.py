"""One sitting of `webmcp run`: make the attempts that the run file still lacks."""

import asyncio
import re
from dataclasses import replace
from typing import cast

from playwright.async_api import Browser
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit import units
from webmcp_sdk._toolkit.agents import providers
from webmcp_sdk._toolkit.agents.loop import ModelAgent, ProviderFailure
from webmcp_sdk._toolkit.agents.plan import Plan
from webmcp_sdk._toolkit.agents.runfile import Attempt, Run, Tokens, Turn
from webmcp_sdk._toolkit.browser.launch import chromium
from webmcp_sdk._toolkit.conformance import runner, suite
from webmcp_sdk._toolkit.conformance.targets import Target
from webmcp_sdk._toolkit.conformance.tasks import Task
from webmcp_sdk._toolkit.masking import MASK, Masker

OUTAGES_IN_A_ROW = 3


class OverBudget(Exception):
    """No further request may be made."""


def carry_out(plan: Plan, model: Model) -> tuple[Run, str | None]:
    """Carries out a plan. Returns the run, and why it stopped early, if it did."""
    files = suite.task_files(plan.where)

    async def sit(running: list[Target]) -> tuple[Run, str | None]:
        async with chromium(native=plan.interface == "webmcp") as browser, model:
            run = plan.open_run(files, browser.version)
            return run, await _Session(plan, model, browser, run).work(running)

    with suite.running_targets(plan.where, files) as running:
        # A missing span is the site's fault, not the model's.
        return asyncio.run(sit([replace(target, spans=None) for target in running]))


class _Session:
    def __init__(self, plan: Plan, model: Model, browser: Browser, run: Run) -> None:
        self._plan = plan
        self._model = model
        self._browser = browser
        self._run = run
        self._credentials = providers.credentials(plan.model, plan.base_url)

    async def work(self, running: list[Target]) -> str | None:
        """Makes the remaining attempts one at a time, so that times can be compared and the budget holds."""
        tasks = {task.id: (target, task) for target in running for task in target.tasks}
        remaining = self._run.remaining()
        planned = len(tasks) * self._plan.attempts
        print(f"{len(remaining)} of {planned} attempts to make, into {self._run.path}", flush=True)
        outages = 0
        for place, (task_id, number) in enumerate(remaining, planned - len(remaining) + 1):
            try:
                self._check_budget([])
                attempt, lasting = await self._attempt(*tasks[task_id], number)
                self._print(f"{place:>{len(str(planned))}}/{planned}", attempt)
                self._check_usage(attempt.transcript if attempt.ending == "answered" else [])
            except OverBudget as reason:
                return str(reason)
            outages = outages + 1 if attempt.verdict == "infrastructure" else 0
            if lasting or outages == OUTAGES_IN_A_ROW:
                return f"The run stopped on an infrastructure failure ({attempt.problems[0]}): mend that"
        return (
            "Some attempts met an infrastructure failure: wait for it to pass"
            if self._run.remaining()
            else None
        )

    async def _attempt(self, target: Target, task: Task, number: int) -> tuple[Attempt, bool]:
        """Makes and records one attempt, and says whether its failure will meet the next one too."""
        plan = self._plan
        settings = cast(ModelSettings, plan.settings)
        agent = ModelAgent(
            plan.model, self._model, settings, plan.interface, plan.time_cap, self._check_budget
        )
        attempt = Attempt(
            task=task.id, site=target.name, number=number, verdict="stopped", ending="interrupted"
        )
        judged, lasting = None, False
        try:
            judged = await runner.attempt_task(self._browser, target, plan.budgeted(task), agent)
            if not self._browser.is_connected():
                raise CannotRun("the browser has gone")
            attempt.verdict, attempt.ending = "passed" if judged.passed else "failed", agent.ending
            attempt.problems = [f"{f.check}: expected {f.expected}; {f.happened}" for f in judged.failures]
            attempt.answer, attempt.seconds = judged.answer, judged.seconds
        except (ProviderFailure, CannotRun) as error:
            attempt.verdict, attempt.ending = "infrastructure", "error"
            attempt.problems = [str(error)]
            lasting = isinstance(error, ProviderFailure) and error.lasting
        except OverBudget:
            attempt.ending = "budget"
            raise
        finally:
            # Also after an interruption: its requests were paid for.
            attempt.prompt, attempt.transcript = agent.prompt, agent.turns
            attempt.tokens = Tokens.sum(turn.tokens for turn in agent.turns)
            attempt.cost = plan.prices.of(attempt.tokens) if plan.prices and attempt.tokens else None
            attempt.truncated = any(turn.truncated for turn in agent.turns)
            attempt.problems = [self._without_credentials(problem) for problem in attempt.problems]
            _mask(
                attempt, judged.masker if judged else runner.masker_for(target, task, agent.brief, agent.tab)
            )
            self._run.add(attempt)
        return attempt, lasting

    def _check_budget(self, turns: list[Turn]) -> None:
        budget, prices = self._plan.budget, self._plan.prices
        if budget is None or prices is None:
            return
        self._check_usage(turns)
        spent = (self._run.spent() or 0) + sum(prices.of(turn.tokens) for turn in turns if turn.tokens)
        if spent >= budget:
            raise OverBudget(f"The run has cost {units.dollars(spent)} of its ${budget:g}: raise --budget")

    def _check_usage(self, turns: list[Turn]) -> None:
        if self._plan.budget is not None and any(turn.tokens is None for turn in turns):
            raise OverBudget("The model's server reports no usage, so no budget can be kept: drop --budget")

    def _without_credentials(self, text: str) -> str:
        for secret in self._credentials:
            text = text.replace(secret, MASK)
        return text

    def _print(self, place: str, attempt: Attempt) -> None:
        words = [place, f"{attempt.verdict:<6}", f"{attempt.task} #{attempt.number}"]
        if attempt.counts:
            tokens = units.count(attempt.tokens.total if attempt.tokens else None)
            words += [f"{len(attempt.transcript)} turns", f"{tokens} tokens", units.duration(attempt.seconds)]
        if (spent := self._run.spent()) is not None:
            words.append(f"{units.dollars(spent)} so far")
        if attempt.ending == "out_of_turns":
            words.append("out of turns")
        if attempt.truncated:
            words.append("reply cut off at --max-tokens")
        line = "  ".join(words + [problem[:160] for problem in attempt.problems[:1]])
        print(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", line), flush=True)


def _mask(attempt: Attempt, masker: Masker) -> None:
    calls = [call for turn in attempt.transcript for call in turn.calls]
    masker.learn_given([call.arguments for call in calls])  # also of those that were never made
    attempt.prompt, attempt.answer = masker.text(attempt.prompt), masker.text(attempt.answer)
    attempt.problems = masker.data(attempt.problems)
    for turn in attempt.transcript:
        turn.text = masker.text(turn.text)
    for call in calls:
        call.arguments, call.result = masker.data(call.arguments), masker.text(call.result)
