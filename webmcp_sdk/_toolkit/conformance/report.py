"""A run as plain data, which is the JSON report. The other reports format it."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import fmean
from typing import Any

from webmcp_sdk._toolkit.conformance.runner import Attempt

VERSION = 1
MASK = "[masked]"
_SECRET_NAME = re.compile(r"password|secret|token", re.IGNORECASE)

Json = dict[str, Any]


def task_report(attempt: Attempt, command: Sequence[str] = ()) -> Json:
    """One attempt, with its secrets masked. `command` would run it again, given `--task`."""
    calls, actions = attempt.calls, attempt.actions
    figures = {
        "id": attempt.task.id,
        "site": attempt.site,
        "tier": str(attempt.task.tier),
        "extra": attempt.task.extra,
        "passed": attempt.passed,
        "calls": len(calls),
        "catalog_chars": attempt.catalog_chars,
        "result_chars": sum(len(call.text) for call in calls),
        "steps": sum(action.action not in ("open", "read", "list") for action in actions),
        "tree_chars": sum(action.tree_chars for action in actions),
        "seconds": attempt.seconds,
        "spans_checked": attempt.spans_checked,
        "rerun": shlex.join([*command, "--task", attempt.task.id]),
    }
    words = {
        "prompt": attempt.brief.prompt,
        "answer": attempt.answer,
        "failures": [asdict(failure) for failure in attempt.failures],
        "transcript": [{k: v for k, v in asdict(event).items() if k != "texts"} for event in attempt.events],
    }
    return {**figures, **masked(words, attempt)}


def masked(value: Any, attempt: Attempt) -> Any:
    """A copy of JSON data without the attempt's secrets."""
    return _map_text(value, _masker(attempt))


def run_report(tasks: list[Json], settings: Json, seconds: float) -> Json:
    sites = dict.fromkeys(task["site"] for task in tasks)
    return {
        "version": VERSION,
        "webmcp_sdk": version("webmcp-sdk"),
        **settings,
        "passed": all(task["passed"] for task in tasks),
        "spans_checked": all(task["spans_checked"] for task in tasks),
        "seconds": round(seconds, 1),
        "sites": {site: _totals([task for task in tasks if task["site"] == site]) for site in sites},
        "benchmark": _totals([task for task in tasks if not task["extra"]]),
        "extra": _totals([task for task in tasks if task["extra"]]),
        "tasks": tasks,
    }


def summary_table(report: Json) -> tuple[list[str], list[list[str]], list[list[str]]]:
    """Headings, a row for each site, and the rows of totals."""
    if report["agent"] == "walk":
        columns = {"steps": "Steps", "tree_chars": "Tree characters"}
    else:
        columns = {
            "calls": "Calls",
            "mean_catalog_chars": "Mean start catalog",
            "result_chars": "Result characters",
        }

    def rows(groups: dict[str, Json]) -> list[list[str]]:
        return [
            [name, f"{totals['passed']}/{totals['tasks']}", *(f"{totals[key]:,.0f}" for key in columns)]
            for name, totals in groups.items()
            if totals["tasks"]
        ]

    main = "Benchmark tasks" if report["url"] is None else "Tasks"
    totals = {main: report["benchmark"], "Extra tasks": report["extra"]}
    return ["Site", "Passed", *columns.values()], rows(report["sites"]), rows(totals)


def verdict(report: Json) -> str:
    passed = sum(task["passed"] for task in report["tasks"])
    return f"{passed} of {len(report['tasks'])} tasks passed"


def caveats(report: Json) -> list[str]:
    """What the run did not check."""
    notes = []
    if not report["spans_checked"] and report["agent"] != "walk":
        notes.append("Spans were not checked: pass --otlp-port, and have the site export to it.")
    if not report["state_checked"]:
        notes.append("State was not checked: the task file has no 'state' probe.")
    return notes


def _totals(tasks: list[Json]) -> Json:
    return {
        "tasks": len(tasks),
        **{
            key: sum(t[key] for t in tasks)
            for key in ("passed", "calls", "result_chars", "steps", "tree_chars")
        },
        "mean_catalog_chars": round(fmean(task["catalog_chars"] for task in tasks), 1) if tasks else None,
    }


def _masker(attempt: Attempt) -> Callable[[str], str]:
    named = [
        attempt.brief.inputs,
        *(call.arguments for call in attempt.calls),
        *({str(action.target): action.value} for action in attempt.actions if action.action == "fill"),
    ]
    spellings = {
        spelling
        for secret in _secrets(named)
        for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1], repr(secret)[1:-1])
    }
    pattern = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return lambda text: re.sub(pattern, MASK, text) if pattern else text


def _secrets(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, name)
    elif value and not isinstance(value, bool) and _SECRET_NAME.search(name):
        yield str(value)


def _map_text(value: Any, change: Callable[[str], str], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _map_text(item, change, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_text(item, change, name) for item in value]
    if isinstance(value, str) and name not in ("kind", "outcome", "action", "check"):
        # A page can send half of a surrogate pair, which no file can hold.
        return change(value).encode(errors="replace").decode()
    return MASK if isinstance(value, int) and change(str(value)) == MASK else value
