"""A run as plain data, which is the JSON report. The other reports format it.

The report has `version`, the run's settings, `passed`, `spans_checked`, `state_checked`, and totals under
`sites`, `benchmark` and `extra`. Each entry of `tasks` has its task's names, prompt, answer and verdict, and:

    rerun                  the command that runs this task again
    failures               [{check, expected, happened}], and for state, fields: [{field, expected, found}]
    calls, result_chars    the tool calls, and the size of their results as compact JSON
    catalog_chars          the size of the start page's tools as compact JSON
    steps                  a walk's clicks, key presses, typed addresses and filled fields
    tree_chars             the size of a walk's ARIA snapshots, at the start and after each click, key or
                           address that changed the page
    seconds                the agent's time, without the reset, the first load and the judging
    transcript             events whose `kind` is `visit`, `call` or `action`
"""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import fmean
from typing import Any

from webmcp_sdk._toolkit.browser.transcript import Event, compact_json
from webmcp_sdk._toolkit.conformance.checks import Failure
from webmcp_sdk._toolkit.conformance.runner import Attempt
from webmcp_sdk._toolkit.masking import Masker

VERSION = 1
_LONGEST_VALUE = 400

Json = dict[str, Any]


def task_report(attempt: Attempt, command: Sequence[str] = ()) -> Json:
    """Returns one attempt, with its secrets masked. `command` would run it again, given `--task`."""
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
    masker = attempt.masker
    return figures | {
        "prompt": masker.text(attempt.brief.prompt),
        "answer": masker.text(attempt.answer),
        "failures": [_failure(failure, masker) for failure in _causes(attempt)],
        "transcript": [_event(event, masker) for event in attempt.events],
    }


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
    """Returns what the run did not check, or could not confirm."""
    notes = []
    if not report["spans_checked"] and report["agent"] != "walk":
        notes.append("Spans were not checked: pass --otlp-port, and have the site export to it.")
    if not report["state_checked"]:
        notes.append("State was not checked: the task file has no 'state' probe.")
    events = (event for task in report["tasks"] for event in task["transcript"])
    if tools := sorted({event["tool"] for event in events if event.get("outcome") == "unconfirmed"}):
        notes.append(f"Some writes were unconfirmed. Give these tools a success option: {', '.join(tools)}.")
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


def _causes(attempt: Attempt) -> list[Failure]:
    """Returns the failures, without those that only follow from the agent's having stopped early."""
    if all(failure.check != "agent" for failure in attempt.failures):
        return attempt.failures
    follows = {"let", "did", "visited", "saw", "answer", "assert"}
    if not attempt.actions and all(call.read_only for call in attempt.calls):
        follows.add("changes")
    return [failure for failure in attempt.failures if failure.check not in follows]


def _failure(failure: Failure, masker: Masker) -> Json:
    def side(values: list[Any], field: str) -> str:
        name = next(filter(masker.is_secret_name, field.split(".")[1:]), "")
        return "".join(compact_json(masker.data(value, name=name))[:_LONGEST_VALUE] for value in values)

    return {
        "check": failure.check,
        "expected": masker.text(failure.expected),
        "happened": masker.text(failure.happened),
        "fields": [
            {
                "field": masker.text(row.field),
                "expected": side(row.expected, row.field) or "nothing",
                "found": side(row.found, row.field) or "nothing",
            }
            for row in failure.fields
        ],
    }


def _event(event: Event, masker: Masker) -> Json:
    return {
        key: value if key in ("kind", "outcome", "action", "seconds") else masker.data(value)
        for key, value in asdict(event).items()
        if key != "texts"
    }
