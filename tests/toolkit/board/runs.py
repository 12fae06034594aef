"""Run files written by hand, in the documented format, and the board of them."""

import json
import subprocess
import sys


def attempt(task, number=1, verdict="passed", tokens=1000, cost=0.01, seconds=5.0, turns=2, **more):
    return {
        "task": task,
        "site": "store",
        "number": number,
        "verdict": verdict,
        "ending": "answered",
        "tokens": None if tokens is None else {"uncached": tokens},
        "cost": cost,
        "seconds": seconds,
        "transcript": [{}] * turns,
    } | more


def write_run(path, made, **setup):
    head = {
        "format": "webmcp-run",
        "version": 1,
        "started": "2026-01-01T00:00:00+00:00",
        "model": "openai:small",
        "interface": "webmcp",
        "tasks": {line["task"]: "digest" for line in made},
        "attempts": max(line["number"] for line in made),
        "time_cap": 600,
    } | setup
    path.write_text("".join(json.dumps(line) + "\n" for line in [head, *made]))
    return path


def webmcp_board(*arguments):
    """The command, in a process that cannot import any extra."""
    program = (
        "import sys; sys.modules.update(playwright=None, pydantic_ai=None, genai_prices=None, redis=None);"
        "from webmcp_sdk._toolkit.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "board", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def board_of(paths, *options):
    report = paths[0].with_name("board.json")
    done = webmcp_board(*paths, "--json", report, *options)
    assert done.returncode == 0, done.stderr
    return json.loads(report.read_text()) | {"printed": done.stdout}
