"""Every interface through every provider's wire format."""

import pytest
from fastapi.responses import JSONResponse

from tests.toolkit.agents.conftest import KEY, MODELS, PASSWORD
from tests.toolkit.agents.scripts import SOLUTIONS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.mark.parametrize("interface", SOLUTIONS)
@pytest.mark.parametrize("via", MODELS)
def test_a_task_is_solved_and_its_usage_priced(webmcp_run, provider, cafe, via, interface):
    provider.script = SOLUTIONS[interface]
    result = webmcp_run("--interface", interface, "--prices", "2,10,0.2,4", via=via)
    assert result.status == 0, result.printed
    assert cafe.orders == [{"drink": "mocha", "size": "Large"}]

    [attempt], turns = result.attempts, len(provider.script)
    written = 100 if via == "anthropic" else 0
    each_turn = {"uncached": 400 - written, "cache_read": 600, "cache_write": written, "output": 50}
    assert attempt["tokens"] == {kind: count * turns for kind, count in each_turn.items()}
    assert attempt["cost"] == pytest.approx(turns * (1420 + 2 * written) / 1e6)

    first, last = provider.asked[0], provider.asked[-1]
    assert first.key == KEY
    assert PASSWORD in first.last
    assert first.system.startswith("You carry out")
    assert "look once more" in first.system
    assert "WebMCP is on" not in "".join(last.texts)
    assert [image[:4] for image in last.images] == [b"\x89PNG"] * turns * (interface == "screenshot")
    # A cache matches by prefix, so a later request may only add to an earlier one.
    assert (last.system, last.texts[: len(first.texts)]) == (first.system, first.texts)
    assert list(last.tools.items()) == list(first.tools.items())
    if via == "anthropic":
        marked = (last.body["tools"][-1], last.body["system"][-1], last.body)
        assert [part["cache_control"]["type"] for part in marked] == ["ephemeral"] * 3


@pytest.mark.parametrize("via", ["openai-chat", "google"])
def test_missing_usage_is_unknown_and_stops_a_run_that_has_a_budget(webmcp_run, provider, via):
    provider.script, provider.reports_usage = SOLUTIONS["webmcp"], False
    stopped = webmcp_run("--prices", "1,1", "--budget", 5, via=via)
    assert (stopped.status, len(provider.asked)) == (2, 1)
    assert "reports no usage" in stopped.printed
    attempt = webmcp_run("--prices", "1,1", "--resume", via=via).attempts[-1]
    assert (attempt["verdict"], attempt["tokens"], attempt["cost"]) == ("passed", None, None)


@pytest.mark.parametrize("via", MODELS)
def test_a_refused_key_ends_the_run_at_once_and_is_not_repeated(webmcp_run, provider, via):
    error = {"type": "authentication_error", "code": 401, "message": f"Incorrect API key: {KEY}"}
    provider.script = [JSONResponse({"type": "error", "error": error}, 401)]
    result = webmcp_run("--attempts", 3, via=via)
    assert (result.status, result.verdicts) == (2, ["infrastructure"])
    assert "Incorrect API key: [masked]" in result.printed
    # Without --prices, the list prices; a local model has none.
    prices = result.setup["prices"]
    assert (
        prices is None
        if via == "openai-chat"
        else prices["cache_read"] < prices["uncached"] < prices["output"]
    )


@pytest.mark.parametrize("via", MODELS)
def test_a_reply_that_was_cut_off_is_judged_and_marked(webmcp_run, provider, via):
    provider.script, provider.cuts_off = SOLUTIONS["webmcp"], True
    result = webmcp_run(via=via)
    [attempt] = result.attempts
    assert (attempt["verdict"], attempt["truncated"]) == ("passed", True)
    assert [turn["truncated"] for turn in attempt["transcript"]] == [False, True]
    assert "had a reply cut off in 1 of 1 attempts" in result.printed
