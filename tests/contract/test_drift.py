"""On every adapter, a call whose tool no longer fits the site says how."""

import secrets

from tests.contract import shop
from tests.servers import wait_until
from webmcp_sdk.testing import ToolClient


def test_each_kind_of_drift_is_on_the_span_and_in_the_log(server, url):
    journey = secrets.token_hex(8)
    with ToolClient(url, journey=journey) as agent:
        agent.call("leave_note", text="Hello", form="gone")
        agent.call("leave_note", text="Hello", form="renamed")
        agent.call("read_notice")
        agent.call("get_hours")
        agent.call("list_offers")
        agent.call("get_item", id="none")

    def drifts():
        spans = [span["attributes"] for span in shop.lines("spans")]
        own = {
            one["webmcp.call.index"]: one.get("webmcp.drift")
            for one in spans
            if one.get("session.id") == journey
        }
        return len(own) == 6 and [own[index] for index in sorted(own)]

    assert wait_until(drifts) == ["form", "field", "selector", "type", "route", None]
    log = (server[1] / "log").read_text()
    assert (
        "leave_note no longer fits the site (drift: field): its form has no field for the argument text."
        in log
    )
