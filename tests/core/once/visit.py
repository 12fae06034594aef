"""A scripted agent's tab, for tests that are plain functions."""

from tests.core.once.agent import Agent, outcome
from tests.servers import wait_until


class Visit:
    """One tab, behind the faulty proxy."""

    def __init__(self, tab, site, proxy):
        self.tab, self.site, self.order_log, self.proxy = tab, site, site.order_log, proxy
        self._agent = Agent(tab.page, proxy.url)

    def begin(self, tool, item, **arguments):
        return self.tab.start(self._agent.call(tool, item, **arguments))

    def call(self, tool, item, **arguments):
        return self.begin(tool, item, **arguments).result(120)

    def held(self, tool, item, point):
        self.order_log.hold(item, point)
        call = self.begin(tool, item)
        wait_until(lambda: self.order_log.reached(item, point), 60)
        return call

    def reload(self):
        self.tab.do(self._agent.load())

    def cancel(self):
        self.tab.do(self._agent.cancel())

    def cancel_on_the_next_result(self):
        self.tab.do(self._agent.cancel_on_the_next_result())

    def lose(self, tool, item, fault="drop after", **arguments):
        """Every copy of the call meets the fault, until the page is reloaded."""
        self.proxy.outages[item], before = fault, self.proxy.copies[item]
        call = self.begin(tool, item, **arguments)
        wait_until(lambda: self.proxy.copies[item] > before + 1, 60)
        self.reload()
        del self.proxy.outages[item]
        assert outcome(call.result(120)) in ("lost", "unknown")

    def placed(self, item, **more):
        """The result that belongs to the item's one and only order."""
        (receipt,) = self.order_log.orders(item)
        return {"receipt": receipt, "note": "", **more}
