"""Scripted agents place orders under seeded faults. What they were told is then held against the books."""

import asyncio
import itertools
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from tests.core.once.agent import Agent, outcome
from tests.core.once.members_shop import visitor_of
from tests.core.once.nginx import EAGER, caching_nginx
from tests.core.once.proxy import NETWORK_FAULTS, Proxy
from tests.core.once.wishes import CROSSINGS, INTERRUPTIONS, SECOND_TABS, SIGN_INS, TIME_OUTS

DEPLOYMENTS = ("two workers", "caching nginx", "unshared ledgers")
CHECKS = ("duplicate write", "false success", "false failure", "crossed answer", "never settled")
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
    def inflicted(self):
        return sum((tab.proxy.inflicted for tab in self._tabs), Counter())

    @property
    def _wishes(self):
        return [wish for tab in self._tabs for wish in tab.pursued]

    def _orders(self, wish):
        return _own(wish, self._site.books.orders(wish.item, wish.visitor))

    def violations(self):
        found = {name: [] for name in CHECKS}
        for wish in self._wishes:
            orders, last = self._orders(wish), wish.results[-1]
            if len(orders) > 1:
                found["duplicate write"].append(wish)
            if any(receipt not in orders for receipt in _claimed_receipts(wish)):
                found["false success"].append(wish)
            if outcome(last) in ("not_dispatched", "failed") and orders:
                found["false failure"].append(wish)
            if wish.crossed:
                found["crossed answer"].append(wish)
            if _is_in_doubt(last) and not (wish.found_by_reading or wish.abandoned):
                found["never settled"].append(wish)
        return {name: cases for name, cases in found.items() if cases}

    def figures(self):
        wishes, violations = self._wishes, self.violations()
        results = [result for wish in wishes for result in wish.results]
        by_deployment = Counter()
        for tab in self._tabs:
            by_deployment[tab.deployment] += tab.proxy.inflicted.total()
        return {
            "faults": self.inflicted.total(),
            "faults by kind": dict(sorted(self.inflicted.items())),
            "faults by deployment": by_deployment,
            "orders wanted": len(wishes),
            "orders placed": sum(len(self._orders(wish)) for wish in wishes),
            "calls": len(results),
            "requests": sum(tab.proxy.copies.total() for tab in self._tabs),
            "first outcomes": Counter(outcome(wish.results[0]) for wish in wishes),
            "last outcomes": Counter(
                "read" if wish.found_by_reading else "left" if wish.abandoned else outcome(wish.results[-1])
                for wish in wishes
            ),
            "replays": sum(bool(result and result.get("replayed")) for result in results),
            "duplicates refused": sum(outcome(result) == "duplicate" for result in results),
            "orders with repeat": sum(bool(wish.not_its_own) for wish in wishes),
            "violations": {name: len(violations.get(name, ())) for name in CHECKS},
        }


def _own(wish, receipts):
    return [receipt for receipt in receipts if receipt not in wish.not_its_own]


def _claimed_receipts(wish):
    for result in wish.results + wish.dropped:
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
        self._site, self._books = site, site.books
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
                for wish in queue:
                    await self._pursue(wish)
            await self.proxy.settle()
        finally:
            await self.proxy.close()

    async def _sign_in(self, visitor):
        await self._agent.fetch("/session", "POST")
        await self._agent.fetch(f"/session?visitor={visitor}", "POST")
        self._visitor = visitor

    async def _pursue(self, wish):
        self._adopt(wish)
        last = wish.faults[-1]
        if self.deployment == "caching nginx":
            # Every tab asks for this one address, as do their pages.
            self._inspect(wish, await self._agent.call("list_orders", "popular"))
            self._inspect(wish, await self._agent.fetch("/list_orders?item=popular"))
        if wish.is_second and not await self._place_the_first_order(wish):
            return await self._settle(wish)
        self.proxy.plans[wish.item].extend(
            fault for fault in wish.faults if fault in (*NETWORK_FAULTS, "refuse after passing on")
        )
        self.proxy.asks_to_drop = int(last == "drop the question before the write")
        if last in CROSSINGS:
            await self._cross(wish, last)
        elif last in INTERRUPTIONS:
            await self._interrupt(wish, last)
        elif last in SIGN_INS:
            wish = await self._change_session(wish, last)
        elif last in TIME_OUTS:
            await self._time_out(wish, last)
        elif last in SECOND_TABS:
            await self._use_a_second_tab(wish, last)
        else:
            await self._order(wish)
        return await self._settle(wish)

    async def _place_the_first_order(self, wish):
        """False if another tab's fault has struck it. It then stands for the whole wish."""
        await self._order(wish)
        if outcome(wish.results[0]) != "ok":
            return False
        wish.not_its_own, wish.repeat = [wish.results.pop()["receipt"]], 2
        return True

    def _adopt(self, wish):
        wish.visitor, wish.deployment = self._visitor, self.deployment
        self.pursued.append(wish)

    async def _settle(self, wish):
        while _is_in_doubt(wish.results[-1]) and len(wish.results) < _MAX_CALLS:
            if len(wish.results) > wish.blind_repeats:
                await self._check_session(wish)
                listed = self._inspect(wish, await self._agent.call("list_orders", wish.item))
                if _own(wish, listed.get("receipts", [])):
                    wish.found_by_reading = True
                    break
                if "receipts" in listed and outcome(wish.results[-1]) == "duplicate":
                    wish.repeat = (wish.repeat or 1) + 1
            await self._order(wish)
        await self._check_session(wish)

    async def _check_session(self, wish):
        """A visitor who finds that a fault has signed them out, or in as another, signs in again."""
        visitor = "".join(map(visitor_of, (await self._agent.cookies()).values()))
        if visitor != wish.visitor:
            wish.crossed += [{"cookie of": visitor}] if visitor else []
            await self._sign_in(wish.visitor)

    async def _order(self, wish, agent=None, results=None):
        arguments = {"repeat": wish.repeat} if wish.repeat else {}
        result = await (agent or self._agent).call("order", wish.item, **arguments)
        (wish.results if results is None else results).append(self._inspect(wish, result))

    def _inspect(self, wish, answer):
        if answer and answer.get("earlier", answer).get("visitor", wish.visitor) != wish.visitor:
            wish.crossed.append(answer)
        return answer

    async def _held(self, wish, point, results=None):
        """Starts the call, and returns it once its write is at that point, or it has ended."""
        self._books.hold(wish.item, point)
        call = asyncio.create_task(self._order(wish, self._agent, results))
        while not (call.done() or self._books.reached(wish.item, point)):
            await asyncio.sleep(0.01)
        return call

    def _release(self, wish, point, seconds):
        asyncio.get_running_loop().call_later(seconds, self._books.release, wish.item, point)

    async def _interrupt(self, wish, fault):
        action, point, *_ = fault.split()
        call = await self._held(wish, point)
        if action == "reload":
            self._release(wish, point, wish.pause)  # the answer races it
        if not call.done():
            struck = True
            if action == "kill":
                struck = self._site.crash(self._books.reached(wish.item, point)[0])
            else:
                await (self._agent.load() if action == "reload" else self._agent.cancel())
            self.proxy.inflicted[fault] += struck
        self._books.release(wish.item, point)
        await call

    async def _cross(self, wish, fault):
        if fault == "cancel as the result is announced":
            await self._agent.cancel_on_the_next_result()
            await self._order(wish)
        else:
            call = await self._held(wish, "after")
            self._books.release(wish.item, "after")
            await asyncio.sleep(wish.pause)
            await self._agent.abort()
            await call
        self.proxy.inflicted[fault] += wish.results[0] is None

    async def _time_out(self, wish, fault):
        """The agent repeats at once if the write is held. Otherwise it does as after any lost result."""
        wish.results.append(None)
        if fault == "time out as the result comes":
            await self._order(wish, results=wish.dropped)
        else:
            await self._repeat_while_held(wish, fault.split()[2], self._agent)
        self.proxy.inflicted[fault] += 1

    async def _repeat_while_held(self, wish, point, agent, closes=False):
        first = await self._held(wish, point, wish.dropped)
        self._release(wish, point, wish.pause * 10)
        second = asyncio.create_task(self._order(wish, agent))
        if closes:
            await asyncio.sleep(wish.pause * 5)
            await self._agent.close()
        await asyncio.gather(first, second)

    async def _use_a_second_tab(self, wish, fault):
        """The agent goes on in that tab."""
        other = self._other or await self._agent.open_another_tab()
        point = "before" if wish.pause < 0.025 else "after"
        closes = fault.endswith("closes")
        if fault.endswith("instant"):
            await asyncio.gather(self._order(wish), self._order(wish, other))
            # If one was refused and the other then ran, the agent goes by the one that ran.
            wish.results.sort(key=lambda result: outcome(result) not in ("failed", "not_dispatched"))
        elif fault.endswith("cancellation"):
            call = await self._held(wish, point)
            if not call.done():
                await self._agent.cancel()
            await call
            self._release(wish, point, wish.pause * 10)
            await self._order(wish, other)
        else:
            wish.results.append(None)
            if fault.endswith("dropped"):
                await self._order(wish, results=wish.dropped)
                await self._order(wish, other)
            else:
                await self._repeat_while_held(wish, point, other, closes)
        self.proxy.inflicted[fault] += 1
        self._agent, self._other = other, None if closes else self._agent

    async def _change_session(self, wish, fault):
        """Returns the wish that is now pursued. The first write goes on up to half a second later."""
        point = fault.split()[-3]
        call = await self._held(wish, point)
        if not call.done():
            await self._agent.cancel()
        await call
        self._release(wish, point, wish.pause * 10)
        if outcome(wish.results[0]) not in ("lost", "unknown"):
            return wish
        self.proxy.inflicted[fault] += 1
        if fault.startswith("the same"):
            await self._sign_in(wish.visitor)
            return wish
        wish.abandoned = True
        await self._sign_in(next(self._names))
        equal = replace(wish, results=[], dropped=[], crossed=[], abandoned=False)
        self._adopt(equal)
        await self._order(equal)
        return equal


def run_faults(site, browser, planned, tabs=6, seed=1, **options):
    return FaultRun(site, seed, **options).run(browser, planned, tabs)
