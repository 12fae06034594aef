"""Scripted agents place orders under seeded faults. Their results are compared with the order log."""

import asyncio
import itertools
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from tests.core.once.agent import Agent, outcome
from tests.core.once.members_shop import visitor_of
from tests.core.once.nginx import EAGER, caching_nginx
from tests.core.once.proxy import NETWORK_FAULTS, Proxy
from tests.core.once.scenarios import CROSSINGS, INTERRUPTIONS, SECOND_TABS, SIGN_INS, TIME_OUTS

DEPLOYMENTS = ("two workers", "caching nginx", "unshared ledgers")
CHECKS = ("duplicate write", "false success", "false failure", "crossed answer", "never resolved")
_MAX_CALLS = 12


class FaultRun:
    """The site serves a shop like `members_shop`. Its tabs are dealt out among the deployments."""

    def __init__(self, site, seed, deployments=DEPLOYMENTS, cache_rules=EAGER, **settings):
        self._site, self._seed, self._settings = site, seed, settings
        self._deployments, self._cache_rules = deployments, cache_rules
        self._tabs = []

    def run(self, browser, planned, tabs):
        workers = self._site.start(**self._settings)
        with ExitStack() as cleanup:
            servers = {"two workers": workers}
            if "caching nginx" in self._deployments:
                nginx = caching_nginx(*(worker.url for worker in workers), rules=self._cache_rules)
                servers["caching nginx"] = [cleanup.enter_context(nginx)]
            if "unshared ledgers" in self._deployments:
                servers["unshared ledgers"] = [workers[0], self._site.start_apart(**self._settings)]
            for number, deployment in zip(range(tabs), itertools.cycle(self._deployments)):
                proxy = Proxy(servers[deployment], self._seed + number)
                self._tabs.append(_Tab(self._site, proxy, deployment, f"tab{number}"))
            browser.start(self._visit(browser.playwright, iter(planned))).result()
        return self

    async def _visit(self, browser, queue):
        async with asyncio.TaskGroup() as group:
            for tab in self._tabs:
                group.create_task(tab.work(browser, queue))

    @property
    def injected(self):
        return sum((tab.proxy.injected for tab in self._tabs), Counter())

    @property
    def _scenarios(self):
        return [scenario for tab in self._tabs for scenario in tab.pursued]

    def _orders(self, scenario):
        return _own(scenario, self._site.order_log.orders(scenario.item, scenario.visitor))

    def violations(self):
        found = {name: [] for name in CHECKS}
        for scenario in self._scenarios:
            orders, last = self._orders(scenario), scenario.results[-1]
            if len(orders) > 1:
                found["duplicate write"].append(scenario)
            if any(receipt not in orders for receipt in _reported_receipts(scenario)):
                found["false success"].append(scenario)
            if outcome(last) in ("not_dispatched", "failed") and orders:
                found["false failure"].append(scenario)
            if scenario.crossed:
                found["crossed answer"].append(scenario)
            if _is_in_doubt(last) and not (scenario.found_by_reading or scenario.abandoned):
                found["never resolved"].append(scenario)
        return {name: cases for name, cases in found.items() if cases}

    def figures(self):
        scenarios, violations = self._scenarios, self.violations()
        results = [result for scenario in scenarios for result in scenario.results]
        by_deployment = Counter()
        for tab in self._tabs:
            by_deployment[tab.deployment] += tab.proxy.injected.total()
        return {
            "faults": self.injected.total(),
            "faults by kind": dict(sorted(self.injected.items())),
            "faults by deployment": by_deployment,
            "orders wanted": len(scenarios),
            "orders placed": sum(len(self._orders(scenario)) for scenario in scenarios),
            "calls": len(results),
            "requests": sum(tab.proxy.copies.total() for tab in self._tabs),
            "first outcomes": Counter(outcome(scenario.results[0]) for scenario in scenarios),
            "last outcomes": Counter(
                "read"
                if scenario.found_by_reading
                else "left"
                if scenario.abandoned
                else outcome(scenario.results[-1])
                for scenario in scenarios
            ),
            "replays": sum(bool(result and result.get("replayed")) for result in results),
            "duplicates refused": sum(outcome(result) == "duplicate" for result in results),
            "orders with repeat": sum(bool(scenario.not_its_own) for scenario in scenarios),
            "violations": {name: len(violations.get(name, ())) for name in CHECKS},
        }


def _own(scenario, receipts):
    return [receipt for receipt in receipts if receipt not in scenario.not_its_own]


def _reported_receipts(scenario):
    for result in scenario.results + scenario.dropped:
        if outcome(result) == "ok":
            yield result.get("receipt")
        elif result and "earlier" in result:
            yield result["earlier"].get("receipt")


def _is_in_doubt(result):
    """A duplicate with no earlier result leaves it to the agent to find out, as `unknown` does."""
    return outcome(result) in ("lost", "unknown") or (
        outcome(result) == "duplicate" and "earlier" not in result
    )


class _Tab:
    """One browser profile with a faulty proxy of its own, used by one visitor after another."""

    def __init__(self, site, proxy, deployment, name):
        self._site, self._order_log = site, site.order_log
        self.proxy, self.deployment, self.pursued = proxy, deployment, []
        self._other = None  # the agent of a second tab, once there is one
        self._names = (f"{name}visitor{number}" for number in itertools.count())

    async def work(self, browser, queue):
        await self.proxy.start()
        try:
            async with await browser.new_context() as context:
                self._agent = Agent(await context.new_page(), self.proxy.url)
                await self._agent.load()
                await self._sign_in(next(self._names))
                for scenario in queue:
                    await self._pursue(scenario)
            await self.proxy.settle()
        finally:
            await self.proxy.close()

    async def _sign_in(self, visitor):
        await self._agent.fetch("/session", "POST")
        await self._agent.fetch(f"/session?visitor={visitor}", "POST")
        self._visitor = visitor

    async def _pursue(self, scenario):
        self._adopt(scenario)
        last = scenario.faults[-1]
        if self.deployment == "caching nginx":
            # Every tab asks for this one address, as do their pages.
            self._inspect(scenario, await self._agent.call("list_orders", "popular"))
            self._inspect(scenario, await self._agent.fetch("/list_orders?item=popular"))
        if scenario.is_second and not await self._place_the_first_order(scenario):
            return await self._settle(scenario)
        self.proxy.plans[scenario.item].extend(
            fault for fault in scenario.faults if fault in (*NETWORK_FAULTS, "refuse after passing on")
        )
        self.proxy.asks_to_drop = int(last == "drop the question before the write")
        if last in CROSSINGS:
            await self._cross(scenario, last)
        elif last in INTERRUPTIONS:
            await self._interrupt(scenario, last)
        elif last in SIGN_INS:
            scenario = await self._change_session(scenario, last)
        elif last in TIME_OUTS:
            await self._time_out(scenario, last)
        elif last in SECOND_TABS:
            await self._use_a_second_tab(scenario, last)
        else:
            await self._order(scenario)
        return await self._settle(scenario)

    async def _place_the_first_order(self, scenario):
        """False if another tab's fault has struck it. It then stands for the whole scenario."""
        await self._order(scenario)
        if outcome(scenario.results[0]) != "ok":
            return False
        scenario.not_its_own, scenario.repeat = [scenario.results.pop()["receipt"]], 2
        return True

    def _adopt(self, scenario):
        scenario.visitor, scenario.deployment = self._visitor, self.deployment
        self.pursued.append(scenario)

    async def _settle(self, scenario):
        while _is_in_doubt(scenario.results[-1]) and len(scenario.results) < _MAX_CALLS:
            if len(scenario.results) > scenario.blind_repeats:
                await self._check_session(scenario)
                listed = self._inspect(scenario, await self._agent.call("list_orders", scenario.item))
                if _own(scenario, listed.get("receipts", [])):
                    scenario.found_by_reading = True
                    break
                if "receipts" in listed and outcome(scenario.results[-1]) == "duplicate":
                    scenario.repeat = (scenario.repeat or 1) + 1
            await self._order(scenario)
        await self._check_session(scenario)

    async def _check_session(self, scenario):
        """A visitor who finds that a fault has signed them out, or in as another, signs in again."""
        visitor = "".join(map(visitor_of, (await self._agent.cookies()).values()))
        if visitor != scenario.visitor:
            scenario.crossed += [{"cookie of": visitor}] if visitor else []
            await self._sign_in(scenario.visitor)

    async def _order(self, scenario, agent=None, results=None):
        arguments = {"repeat": scenario.repeat} if scenario.repeat else {}
        result = await (agent or self._agent).call("order", scenario.item, **arguments)
        (scenario.results if results is None else results).append(self._inspect(scenario, result))

    def _inspect(self, scenario, answer):
        if answer and answer.get("earlier", answer).get("visitor", scenario.visitor) != scenario.visitor:
            scenario.crossed.append(answer)
        return answer

    async def _held(self, scenario, point, results=None):
        """Starts the call, and returns it once its write is at that point, or it has ended."""
        self._order_log.hold(scenario.item, point)
        call = asyncio.create_task(self._order(scenario, self._agent, results))
        while not (call.done() or self._order_log.reached(scenario.item, point)):
            await asyncio.sleep(0.01)
        return call

    def _release(self, scenario, point, seconds):
        asyncio.get_running_loop().call_later(seconds, self._order_log.release, scenario.item, point)

    async def _interrupt(self, scenario, fault):
        action, point, *_ = fault.split()
        call = await self._held(scenario, point)
        if action == "reload":
            self._release(scenario, point, scenario.pause)  # the answer races it
        if not call.done():
            struck = True
            if action == "kill":
                struck = self._site.crash(self._order_log.reached(scenario.item, point)[0])
            else:
                await (self._agent.load() if action == "reload" else self._agent.cancel())
            self.proxy.injected[fault] += struck
        self._order_log.release(scenario.item, point)
        await call

    async def _cross(self, scenario, fault):
        if fault == "cancel as the result is announced":
            await self._agent.cancel_on_the_next_result()
            await self._order(scenario)
        else:
            call = await self._held(scenario, "after")
            self._order_log.release(scenario.item, "after")
            await asyncio.sleep(scenario.pause)
            await self._agent.abort()
            await call
        self.proxy.injected[fault] += scenario.results[0] is None

    async def _time_out(self, scenario, fault):
        """The agent repeats at once if the write is held. Otherwise it does as after any lost result."""
        scenario.results.append(None)
        if fault == "time out as the result comes":
            await self._order(scenario, results=scenario.dropped)
        else:
            await self._repeat_while_held(scenario, fault.split()[2], self._agent)
        self.proxy.injected[fault] += 1

    async def _repeat_while_held(self, scenario, point, agent, closes=False):
        first = await self._held(scenario, point, scenario.dropped)
        self._release(scenario, point, scenario.pause * 10)
        second = asyncio.create_task(self._order(scenario, agent))
        if closes:
            await asyncio.sleep(scenario.pause * 5)
            await self._agent.close()
        await asyncio.gather(first, second)

    async def _use_a_second_tab(self, scenario, fault):
        """The agent goes on in that tab."""
        other = self._other or await self._agent.open_another_tab()
        point = "before" if scenario.pause < 0.025 else "after"
        closes = fault.endswith("closes")
        if fault.endswith("instant"):
            await asyncio.gather(self._order(scenario), self._order(scenario, other))
            # If one was refused and the other then ran, the agent goes by the one that ran.
            scenario.results.sort(key=lambda result: outcome(result) not in ("failed", "not_dispatched"))
        elif fault.endswith("cancellation"):
            call = await self._held(scenario, point)
            if not call.done():
                await self._agent.cancel()
            await call
            self._release(scenario, point, scenario.pause * 10)
            await self._order(scenario, other)
        else:
            scenario.results.append(None)
            if fault.endswith("dropped"):
                await self._order(scenario, results=scenario.dropped)
                await self._order(scenario, other)
            else:
                await self._repeat_while_held(scenario, point, other, closes)
        self.proxy.injected[fault] += 1
        self._agent, self._other = other, None if closes else self._agent

    async def _change_session(self, scenario, fault):
        """Returns the scenario that is now pursued. The first write goes on up to half a second later."""
        point = fault.split()[-3]
        call = await self._held(scenario, point)
        if not call.done():
            await self._agent.cancel()
        await call
        self._release(scenario, point, scenario.pause * 10)
        if outcome(scenario.results[0]) not in ("lost", "unknown"):
            return scenario
        self.proxy.injected[fault] += 1
        if fault.startswith("the same"):
            await self._sign_in(scenario.visitor)
            return scenario
        scenario.abandoned = True
        await self._sign_in(next(self._names))
        equal = replace(scenario, results=[], dropped=[], crossed=[], abandoned=False)
        self._adopt(equal)
        await self._order(equal)
        return equal


def run_faults(site, browser, planned, tabs=6, seed=1, **options):
    return FaultRun(site, seed, **options).run(browser, planned, tabs)
