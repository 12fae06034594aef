import json
import re

import pytest

from tests.servers import wait_until
from tests.toolkit.agents.provider import call
from tests.toolkit.agents.scripts import ORDER, SOLUTIONS, on, ref_of, report_ticket

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def after_a_reload(cafe, reply):
    def think(asked):
        wait_until(lambda: cafe.documents)
        cafe.reload_wanted = True
        wait_until(lambda: len(cafe.documents) == 2)
        return reply

    return think


def test_a_stale_tool_is_refused_although_the_new_page_has_one_of_that_name(webmcp_run, provider, cafe):
    provider.script = [after_a_reload(cafe, ORDER), ORDER, report_ticket]
    result = webmcp_run()
    assert (result.verdicts, result.errors) == (["passed"], ["stale_reference", None])
    assert json.loads(provider.asked[1].last)["outcome"] == "not_dispatched"
    assert provider.asked[0].tools["cafe_order"]["properties"].keys() == {"drink", "size"}


def test_a_lost_result_is_unknown_is_not_resent_and_the_next_page_is_rediscovered(webmcp_run, provider, cafe):
    leave = call("order_and_leave", drink="mocha", size="Large")
    provider.script = [leave, call("show_ticket", drink="mocha"), report_ticket]
    result = webmcp_run()
    assert (result.verdicts, result.errors, len(cafe.orders)) == (["passed"], ["result_lost", None], 1)
    assert json.loads(provider.asked[1].last)["outcome"] == "unknown"
    assert ["show_ticket" in asked.tools for asked in provider.asked] == [False, True, True]


def test_a_models_slips_cost_a_turn_and_send_nothing(webmcp_run, provider, cafe):
    provider.script = [call("buy"), [("cafe_order", '{"drink": ')], ORDER + ORDER, report_ticket]
    result = webmcp_run()
    assert result.errors == ["unknown_tool", "invalid_arguments", None, "one_at_a_time"]
    assert (result.verdicts, len(cafe.orders)) == (["passed"], 1)
    assert "cafe_order, order_and_leave" in provider.asked[1].last
    assert "last turn" in provider.asked[-1].last


def test_the_tree_is_scoped_cut_into_parts_and_refuses_old_refs(webmcp_run, provider, cafe):
    provider.script = [
        on('navigation "More"', "read"),
        on('combobox "Size"', "fill", text="Huge"),
        on('link "Opening hours"', "click"),
        call("read", part=2),
        call("goto", path=provider.url),
        call("goto", path="/"),
        lambda asked: call("click", ref=ref_of('button "Order"', provider.asked[0])),
        call("click", node="e1"),
        *SOLUTIONS["structure"],
    ]
    result = webmcp_run("--interface", "structure")
    invalid = "invalid_arguments"
    assert result.errors[:8] == [None, invalid, None, None, invalid, None, "stale_reference", invalid]
    assert result.verdicts == ["passed"]
    scoped, options, first_part, second_part = (asked.last for asked in provider.asked[1:5])
    assert "Opening hours" in scoped
    assert "Drink" not in scoped
    assert "Small, Large" in options
    assert ("Day 399" in first_part, "Part 1 of 2" in first_part, "Day 399" in second_part) == (
        False,
        True,
        True,
    )


def test_screenshots_follow_the_mouse_and_the_keyboard(webmcp_run, provider):
    provider.script = [
        call("click", x=5000, y=1),
        call("press", key="NoSuchKey"),
        call("click", x=1250, y=25),
        call("scroll", pixels=900),
        "Final answer: 41",
    ]
    result = webmcp_run("--interface", "screenshot")
    assert result.errors == ["invalid_arguments", "action_failed", None, None]
    assert "Screenshot of /hours" in provider.asked[-1].last
    assert len(set(provider.asked[-1].images)) == 3
    # The right number, but no order.
    assert (result.status, result.verdicts) == (1, ["failed"])


def test_a_golden_task_through_tools(webmcp_run, provider):
    provider.script = [
        call("search_products"),
        lambda asked: "{}: {}".format(
            (found := json.loads(asked.last))["total"], ", ".join(item["name"] for item in found["products"])
        ),
    ]
    result = webmcp_run("--task", "md-1", "--seed", 5, golden="store")
    assert result.status == 0, result.printed
    assert (result.setup["seed"], list(result.setup["tasks"])) == (5, ["md-1"])
    assert result.setup["versions"].keys() >= {"webmcp-sdk", "pydantic-ai-slim", "chromium", "prompt"}


def test_a_golden_task_through_the_tree(webmcp_run, provider):
    provider.script = [
        lambda asked: call("click", ref=re.findall(r"link \[(\w+)\]\s+Medusa T-Shirt", asked.last)[0]),
        on('radio "M"', "click"),
        on('radio "Black"', "click"),
        on('button "Add to cart"', "click"),
        "Final answer: done",
    ]
    result = webmcp_run("--task", "md-5", "--interface", "structure", golden="store")
    assert result.status == 0, result.printed
