import json
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.toolkit.board.runs import attempt, board_of, webmcp_board, write_run
from webmcp_sdk._toolkit.agents.runfile import Run


def tries(task, *verdicts, **more):
    return [attempt(task, number, verdict, **more) for number, verdict in enumerate(verdicts, 1)]


def test_a_majority_solves_a_task_and_outages_are_in_no_figure(tmp_path):
    calls = [{"tool": "find", "arguments": {}, "result": "", "error": error} for error in (None, "not_found")]
    made = [
        *tries("two-of-three", "passed", "failed", "passed", transcript=[{"calls": calls}]),
        *tries("one-of-two", "passed", "failed", seconds=7),
        attempt("one-of-two", 3, "infrastructure", seconds=900, transcript=[{"calls": calls}]),
        *tries("never-ran", "infrastructure", "infrastructure", "stopped", seconds=900),
    ]
    board = board_of([write_run(tmp_path / "run.jsonl", made)])
    [row] = board["runs"]
    assert (row["solved"], row["tasks"], row["passed"], row["attempts"]) == (1, 2, 3, 5)
    assert row["interval"] == pytest.approx([0.2307, 0.8824], abs=1e-4)
    assert (row["seconds"], row["tool_errors"], row["calls"], row["infrastructure"]) == (5, 3, 6, 3)
    assert row["score"] is None
    assert "60% (23-88)" in board["printed"]
    assert "Infrastructure failures in openai:small · webmcp, in no figure above: 3" in board["printed"]
    assert "lacks 4 of its 9 attempts" in board["warnings"][0]


def test_missing_usage_is_unknown_and_never_makes_a_run_look_cheap(tmp_path):
    silent = write_run(tmp_path / "a.jsonl", tries("t", "passed", tokens=None, cost=None), model="silent")
    partly = write_run(tmp_path / "b.jsonl", [attempt("t"), attempt("u", tokens=None, cost=None)])
    down = write_run(tmp_path / "c.jsonl", tries("t", "infrastructure"), model="down")
    board = board_of([down, silent, partly])
    first, second, last = board["runs"]
    assert [(row["tokens"], row["cost"]) for row in (first, second)] == [(None, None), (1000, 0.01)]
    assert (first["rank"], second["rank"], last["rank"], last["success"]) == (1, 1, None, None)
    assert "unknown" in board["printed"]
    assert "unknown usage in 1 of 2 attempts" in " ".join(board["warnings"])
    assert "The score leaves out cost" in board["warnings"][-1]
    assert "which is unknown for" in board["warnings"][-1]
    assert "weighs 75% attempt success and 25% time, in place of 60%" in board["warnings"][-1]
    assert board["weights"] == pytest.approx({"success": 0.75, "seconds": 0.25})


def test_on_and_off_are_paired_by_task_for_one_model(tmp_path):
    on = [attempt(f"t{n}") for n in range(7)] + [attempt("t7", verdict="failed"), attempt("edited")]
    dearer = {"tokens": 8000, "cost": 0.05, "seconds": 15, "turns": 4}
    off = [attempt(f"t{n}", verdict="failed" if n else "passed", **dearer) for n in range(8)]
    tasks = {line["task"]: "digest" for line in off} | {"edited": "another digest"}
    [pair] = board_of(
        [
            write_run(tmp_path / "on.jsonl", on),
            write_run(tmp_path / "off.jsonl", [*off, attempt("edited")], interface="structure", tasks=tasks),
            write_run(tmp_path / "model.jsonl", off, interface="structure", model="openai:other"),
            write_run(tmp_path / "seed.jsonl", off, interface="screenshot", seed=7),
        ]
    )["pairs"]
    assert [pair[key] for key in ("tasks", "both", "only_on", "only_off", "neither")] == [8, 1, 6, 0, 1]
    assert pair["p_value"] == 2 / 2**6
    assert pair["ratios"] == pytest.approx({"turns": 2, "tokens": 8, "cost": 5, "seconds": 3})


def test_each_difference_between_runs_gets_a_warning(tmp_path):
    made = [attempt("t")]
    first = write_run(tmp_path / "a.jsonl", made, versions={"chromium": "156"})
    assert board_of([first, write_run(tmp_path / "b.jsonl", made, interface="structure")])["warnings"] == []
    differences = {
        "define them differently: t": {"tasks": {"t": "edited"}},
        "different sites": {"url": "http://localhost:8000"},
        "different seeds": {"seed": 3},
        "different scales": {"scale": 1000},
        "different attempts": {"attempts": 3},
        "different turn budgets": {"turns": 4},
        "different time caps": {"time_cap": 60},
        "different versions of chromium": {"versions": {"chromium": "157"}},
        "different settings for openai:small": {"settings": {"temperature": 1}},
        "different prices": {"prices": {"uncached": 1, "cache_read": 1, "cache_write": 1, "output": 1}},
    }
    setup = {key: value for change in differences.values() for key, value in change.items()}
    printed = board_of([first, write_run(tmp_path / "c.jsonl", made, **setup)])["printed"]
    assert [words for words in differences if words not in printed] == []


def test_the_page_has_charts_to_scale_and_keeps_text_as_text(tmp_path):
    markup = '"><script>alert(1)</script>[/bold]'
    made = [
        attempt(markup, verdict="failed", problems=[markup]),
        attempt("u", 1, "infrastructure", problems=["503"]),
    ]
    paths = [
        write_run(tmp_path / "a.jsonl", made, label=markup),
        write_run(tmp_path / "b.jsonl", [attempt(markup, tokens=4000)], interface="screenshot"),
    ]
    assert markup in board_of(paths, "--html", tmp_path / "board.html")["printed"]
    page = LexborHTMLParser((tmp_path / "board.html").read_text("utf-8"))
    assert page.css("script, [src]") == []
    assert page.css_first(".reasons td:last-child").text(strip=True) == markup
    assert "`" not in page.body.text() and "webmcp run" in page.css_first(".notice code").text()
    tokens = page.css("svg")[2]
    assert [bar.attributes["width"] for bar in tokens.css("rect:not(.track)")] == ["100.00%", "25.00%"]
    assert page.css("table")[-1].css("td")[-1].text() == "503"


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2, and this release reads 1"),
        (lambda text: text.replace('"passed"', '"won"'), "line 2 is damaged (verdict"),
        (lambda text: '{"tasks": []}', "is not a run file"),
        (lambda text: "", "is not a run file"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_in_one_line_and_left_alone(tmp_path, damage, words):
    path = write_run(tmp_path / "run.jsonl", [attempt("t")])
    path.write_text(text := damage(path.read_text()))
    done = webmcp_board(path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr
    assert path.read_text() == text


def test_a_run_survives_a_torn_last_line_windows_endings_and_a_report_aimed_at_it(tmp_path):
    path = write_run(tmp_path / "run.jsonl", [attempt("t"), attempt("u")])
    path.write_bytes(saved := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")[:-30])
    assert board_of([path])["runs"][0]["attempts"] == 1
    assert webmcp_board(path, "--html", path).returncode == 2
    assert path.read_bytes() == saved


def test_the_first_releases_run_files_open_whole():
    results = Path(__file__).parents[3] / "benchmarks/local_model/results"
    for path in (results / "webmcp.jsonl", results / "structure.jsonl"):
        run = Run.read(path)
        read = [record.model_dump(exclude_unset=True) for record in (run.setup, *run.attempts)]
        assert read == [json.loads(line) for line in path.read_text().splitlines()]
        assert [attempt.truncated for attempt in run.attempts] == [False] * 10
