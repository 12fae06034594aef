"""Verdicts, budgets, outages and resuming."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from fastapi.responses import JSONResponse

from tests.servers import wait_until
from tests.toolkit.agents.provider import call
from tests.toolkit.agents.scripts import ORDER, SOLUTIONS, report_ticket

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def in_turn(*replies):
    """A different reply for each attempt."""
    remaining = iter(replies)
    return lambda asked: next(remaining)


def overloaded():
    return JSONResponse({"error": {"message": "Overloaded"}}, 503, {"retry-after-ms": "1"})


@pytest.fixture
def never():
    """A reply that does not come while the test lasts."""
    over = threading.Event()
    yield lambda asked: over.wait(60) and "late"
    over.set()


def test_two_of_three_solve_a_task_and_each_attempt_starts_afresh(webmcp_run, provider):
    provider.script = [in_turn(ORDER, "Final answer: 41", ORDER), report_ticket]
    result = webmcp_run("--attempts", 3, "--temperature", 0.5)
    assert (result.status, result.verdicts) == (0, ["passed", "failed", "passed"])
    assert "2/3  failed  order #2" in result.printed
    assert provider.asked[0].body["temperature"] == result.setup["settings"]["temperature"] == 0.5


def test_turns_time_and_context_each_end_an_attempt_as_a_failure(webmcp_run, provider, never):
    too_long = JSONResponse({"error": {"code": "context_length_exceeded", "message": "Too long"}}, 400)
    second_replies = iter([lambda asked: call("look"), never, lambda asked: too_long])
    provider.script = [call("look"), lambda asked: next(second_replies)(asked)]
    result = webmcp_run("--attempts", 3, "--turns", 2, "--time-cap", 3)
    assert (result.status, result.verdicts, len(provider.asked)) == (1, ["failed"] * 3, 6)
    assert [attempt["ending"] for attempt in result.attempts] == ["out_of_turns", "time_cap", "context_full"]
    # Nobody knows what the request that was cut off used.
    assert [attempt["tokens"] and attempt["tokens"]["output"] for attempt in result.attempts] == [
        100,
        None,
        50,
    ]


def test_the_budget_stops_the_run_and_counts_earlier_sittings(webmcp_run, provider):
    provider.script = SOLUTIONS["webmcp"]
    a_dollar_a_turn = ("--attempts", 2, "--prices", "0,20000")
    result = webmcp_run(*a_dollar_a_turn, "--budget", 2.5)
    assert (result.status, result.verdicts, len(provider.asked)) == (2, ["passed", "stopped"], 3)
    assert "has cost $3.000 of its $2.5" in result.printed
    assert webmcp_run(*a_dollar_a_turn, "--budget", 3, "--resume").written == result.written
    assert len(provider.asked) == 3
    result = webmcp_run(*a_dollar_a_turn, "--budget", 10, "--resume")
    assert (result.status, result.verdicts) == (0, ["passed", "stopped", "passed"])


def test_outages_are_kept_apart_and_made_good_on_resuming(webmcp_run, provider, cafe):
    provider.script = [overloaded()]
    result = webmcp_run("--attempts", 5)
    assert (result.status, result.verdicts) == (2, ["infrastructure"] * 3)
    assert len(provider.asked) == 3 * (1 + 6)
    assert "Overloaded" in result.attempts[0]["problems"][0]

    def break_the_reset(asked):
        cafe.resets_fail = True
        return ORDER

    provider.script = [break_the_reset, report_ticket]
    result = webmcp_run("--attempts", 5, "--resume")
    assert result.verdicts[3:] == ["passed", *["infrastructure"] * 3]
    assert "'reset' failed" in result.attempts[-1]["problems"][0]
    assert "100% (21-100)" in result.printed


def test_an_interrupted_run_resumes_where_it_was(arguments, webmcp_run, provider, never, tmp_path):
    replies = iter([report_ticket, never])
    provider.script = [ORDER, lambda asked: next(replies)(asked)]
    command = [sys.executable, "-m", "webmcp_sdk", *arguments("--attempts", 2)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(provider.asked) == 4 or process.poll() is not None, seconds=120)
        process.send_signal(signal.SIGINT)
        complaint = process.communicate(timeout=60)[1]
    assert (process.returncode, complaint.count("\n"), "--resume" in complaint) == (2, 1, True), complaint
    with (tmp_path / "run.jsonl").open("a") as file:
        file.write('{"task": "torn by a power cut')

    before = webmcp_run("--attempts", 2)
    assert (before.status, "exists" in before.printed) == (2, True)
    changed = webmcp_run("--attempts", 2, "--resume", "--max-tokens", 9)
    assert (changed.status, changed.written) == (2, before.written)
    assert "max_tokens: 4096 then, 9 now" in changed.printed

    provider.script = SOLUTIONS["webmcp"]
    result = webmcp_run("--attempts", 2, "--resume")
    assert (result.status, result.verdicts, len(provider.asked)) == (0, ["passed", "stopped", "passed"], 6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--model", "gpt-5.5"], "is not PROVIDER:NAME"),
        (["--model", "anthropic:claude-sonnet-4-6"], "set ANTHROPIC_API_KEY"),
        (["--budget", 1], "pass --prices"),
        (["--prices", "3"], "INPUT,OUTPUT"),
        (["--prices", "3,-1"], "INPUT,OUTPUT"),
        (["--time-cap", "inf"], "ordinary numbers"),
        (["--task", "ordr"], "did you mean 'order'"),
    ],
)
def test_a_mistake_in_the_options_costs_nothing(webmcp_run, provider, monkeypatch, options, words):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = webmcp_run(*options)
    assert (result.status, result.written, provider.asked, result.printed.count("\n")) == (2, "", [], 1)
    assert words in result.printed


def test_a_file_from_the_first_release_is_resumed(webmcp_run, provider, tmp_path):
    provider.script = SOLUTIONS["webmcp"]
    setup = webmcp_run().setup
    setup["settings"]["max_retries"] = 2
    (tmp_path / "run.jsonl").write_text(json.dumps(setup) + "\n")
    assert webmcp_run("--resume").verdicts == ["passed"]
