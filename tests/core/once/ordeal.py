"""Scripted agents place orders under seeded faults. What they were told is then held against the books."""

import asyncio
import random
from collections import Counter
from dataclasses import dataclass, field

from tests.core.once.agent import Agent, outcome
from tests.core.once.proxy import NETWORK_FAULTS, Proxy

INTERRUPTIONS = tuple(
    f"{action} {point} the write" for action in ("kill", "reload", "cancel") for point in ("before", "after")
)
FAULTS = NETWORK_FAULTS + INTERRUPTIONS
_MAX_CALLS = 12


@dataclass
class Wish:
    """One order that an agent wants placed, once."""

    item: str
    faults: list[str]
    blind_repeats: int  # before the agent follows the advice to check
    pause: float  # between the start of a reload and the write going on
    results: list = field(default_factory=list)
    found_by_reading: bool = False


def wishes(seed, faults):
    """Each kind of fault comes equally often. A wish meets up to three, of which at most one interruption."""
    chance = random.Random(seed)
    kinds = [FAULTS[number % len(FAULTS)] for number in range(faults)]
    chance.shuffle(kinds)
    planned = []
    while kinds:
        share = [kinds.pop()]
        while kinds and len(share) < 3 and _leads_to_a_copy(share[-1]) and chance.random() < 0.5:
            share.append(kinds.pop())
        planned.append(Wish(f"item{len(planned)}", share, chance.randrange(3), chance.uniform(0, 0.05)))
    return planned


def _leads_to_a_copy(fault):
    return fault in NETWORK_FAULTS and fault != "deliver twice"


class Ordeal:
    def __init__(self, site, tool, seed):
        self._site, self._books, self._tool = site, site.books, tool
        self._proxy = Proxy(site.workers, seed)
        self.inflicted = self._proxy.inflicted

    async def run(self, browser, planned, tabs):
        await self._proxy.start()
        queue = iter(planned)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(tabs):
                    group.create_task(self._visit(browser, queue))
            await self._proxy.settle()
        finally:
            await self._proxy.close()

    async def _visit(self, browser, queue):
        async with await browser.new_context() as context:
            agent = Agent(await context.new_page(), self._proxy.url)
            await agent.load()
            for wish in queue:
                await self._pursue(agent, wish)

    async def _pursue(self, agent, wish):
        self._proxy.plans[wish.item].extend(fault for fault in wish.faults if fault in NETWORK_FAULTS)
        interrupted = wish.faults[-1] in INTERRUPTIONS
        result = await (self._interrupted(agent, wish) if interrupted else agent.call(self._tool, wish.item))
        wish.results.append(result)
        while outcome(wish.results[-1]) in ("lost", "unknown") and len(wish.results) < _MAX_CALLS:
            if len(wish.results) > wish.blind_repeats:
                listed = await agent.call("list_orders", wish.item)
                if listed.get("receipts"):
                    wish.found_by_reading = True
                    return
            wish.results.append(await agent.call(self._tool, wish.item))

    async def _interrupted(self, agent, wish):
        action, point, *_ = wish.faults[-1].split()
        self._books.hold(wish.item, point)
        call = asyncio.create_task(agent.call(self._tool, wish.item))
        while not (call.done() or self._books.reached(wish.item, point)):
            await asyncio.sleep(0.01)
        # The answer races a reload, but not a cancellation: Chromium drops a result that crosses one
        # without telling the page, which docs/guarantees.md lists as not promised.
        if action == "reload":
            asyncio.get_running_loop().call_later(wish.pause, self._books.release, wish.item, point)
        if not call.done():
            struck = True
            if action == "kill":
                struck = self._site.crash(self._books.reached(wish.item, point)[0])
            else:
                await (agent.load() if action == "reload" else agent.cancel())
            self.inflicted[wish.faults[-1]] += struck
        self._books.release(wish.item, point)
        return await call

    def violations(self, planned):
        found = {"duplicate write": [], "false success": [], "false not_dispatched": [], "never settled": []}
        for wish in planned:
            orders, last = self._books.orders(wish.item), wish.results[-1]
            if len(orders) > 1:
                found["duplicate write"].append(wish)
            if outcome(last) == "ok" and last.get("receipt") not in orders:
                found["false success"].append(wish)
            if outcome(last) in ("not_dispatched", "failed") and orders:
                found["false not_dispatched"].append(wish)
            if outcome(last) in ("lost", "unknown") and not wish.found_by_reading:
                found["never settled"].append(wish)
        return {name: cases for name, cases in found.items() if cases}

    def figures(self, planned):
        results = [result for wish in planned for result in wish.results]
        return {
            "faults": self.inflicted.total(),
            "faults by kind": dict(sorted(self.inflicted.items())),
            "orders wanted": len(planned),
            "orders placed": sum(len(self._books.orders(wish.item)) for wish in planned),
            "calls": len(results),
            "requests": self._proxy.copies.total(),
            "first outcomes": dict(Counter(outcome(wish.results[0]) for wish in planned)),
            "last outcomes": dict(
                Counter("read" if wish.found_by_reading else outcome(wish.results[-1]) for wish in planned)
            ),
            "replays": sum(bool(result and result.get("replayed")) for result in results),
            "violations": {name: len(cases) for name, cases in self.violations(planned).items()},
        }
