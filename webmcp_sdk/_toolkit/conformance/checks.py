"""Judge an attempt. The checks are the same whoever made it, and however."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import unquote_plus

from webmcp_sdk._toolkit.browser.transcript import Call, Event, Visit, compact_json
from webmcp_sdk._toolkit.conformance.answers import Mismatch, check_answer, final_part
from webmcp_sdk._toolkit.conformance.changes import (
    Difference,
    StateMismatch,
    check_changes,
    differences,
    fits,
)
from webmcp_sdk._toolkit.conformance.contrast import Contrast
from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, evaluate, fill, fill_in_order
from webmcp_sdk._toolkit.conformance.phrases import absent, describe, flatten
from webmcp_sdk._toolkit.conformance.tasks import Brief


@dataclass(frozen=True)
class Failure:
    check: str
    expected: str
    happened: str
    fields: Sequence[Contrast] = ()  # of a failed state check


@dataclass(frozen=True)
class Evidence:
    """What an attempt left behind."""

    answer: str
    events: list[Event]
    uses_tools: bool
    before: dict[str, Any]
    after: dict[str, Any]

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if isinstance(event, Call)]

    @property
    def pages(self) -> list[str]:
        return [event.page for event in self.events if isinstance(event, Visit)]

    @property
    def seen(self) -> str:
        """An agent with tools is shown no page text, so pages are no evidence for it."""
        return "\n".join(map(_text_of, self.calls if self.uses_tools else self.events))


def judge(
    expect: dict[str, Any], brief: Brief, facts: Any, evidence: Evidence, ignore: Sequence[str] = ()
) -> list[Failure]:
    found = differences(evidence.before, evidence.after, ignore)
    names = {"facts": facts, "today": brief.today, **brief.inputs, **_attempt_names(evidence, found)}
    failures: list[Failure] = []

    def run(check: str) -> Iterator[Mismatch | StateMismatch]:
        if check == "assert":
            untrue = [claim for claim in flatten(expect[check]) if not evaluate(claim, names)]
            yield from ((str(claim), "it was false") for claim in untrue)
            return
        rule = fill(expect.get(check, {}), names)
        match check:
            case "answer":
                yield from check_answer(rule, names["answer"], brief.prompt)
            case "changes":
                yield from check_changes(rule, found)
            case "saw":
                for phrase in absent(rule, names["seen"]):
                    yield f"the site to return {describe(phrase)}", f"it did not; {_activity(evidence)}"
            case "never_saw":
                for phrase in (one for one in flatten(rule) if not absent(one, names["seen"])):
                    yield f"the site never to return {describe(phrase)}", "it did"
            case "visited":
                for pattern in flatten(rule):
                    if not any(_is_page(pattern, page) for page in evidence.pages):
                        yield f"a visit to {pattern}", f"the tab showed {', '.join(evidence.pages)}"
            case "did":
                yield from _check_acts(rule, evidence)

    for name, value in expect.get("let", {}).items():
        try:
            names |= fill_in_order({name: value}, names)
        except ExpressionError as error:
            failures.append(Failure("let", f"a value for {name}", str(error)))
    for check in ("changes", "did", "visited", "saw", "never_saw", "answer", "assert"):
        try:
            if check in expect or check == "changes":
                failures += [Failure(check, *mismatch) for mismatch in run(check)]
        except (ExpressionError, ValueError, re.error) as error:
            failures.append(Failure(check, "a check that can be worked out", str(error)))
    if not expect.get("may_repeat"):
        failures += [Failure("repeat", *mismatch) for mismatch in _check_repeats(evidence.calls)]
    return failures


def _attempt_names(evidence: Evidence, found: dict[str, Difference]) -> dict[str, Any]:
    return {
        "answer": final_part(evidence.answer),
        "seen": evidence.seen,
        "calls": [{"tool": c.tool, "arguments": c.arguments, "result": c.result} for c in evidence.calls],
        "pages": evidence.pages,
        "before": evidence.before,
        "after": evidence.after,
        "added": {name: difference.added for name, difference in found.items()},
        "removed": {name: difference.removed for name, difference in found.items()},
        "changed": {name: [new for _, new in difference.changed] for name, difference in found.items()},
    }


def _text_of(event: Event) -> str:
    if isinstance(event, Call):
        return _readable(event.result)
    return "\n".join(event.texts) if isinstance(event, Visit) else ""


def _readable(value: Any) -> str:
    """Returns JSON as plain lines, so that its quoting and escapes hide no phrase."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_readable(item)}" for key, item in value.items())
    if isinstance(value, list) and value:
        return ", ".join(map(_readable, value))
    return value if isinstance(value, str) else compact_json(value)


def _is_page(pattern: str, page: str) -> bool:
    page = page if "?" in pattern else page.partition("?")[0]
    expression = ".*".join(map(re.escape, unquote_plus(pattern).split("*")))
    return bool(re.fullmatch(expression, unquote_plus(page), re.IGNORECASE))


def _check_acts(acts: list[dict[str, Any]], evidence: Evidence) -> Iterator[Mismatch]:
    remaining = iter(evidence.events)
    after = ""
    for act in acts:
        by_call = evidence.uses_tools and "call" in act
        if not by_call and "page" not in act:
            continue
        wanted = _describe_act(act, by_call)
        if not any(_is_act(act, event, by_call, evidence.uses_tools) for event in remaining):
            yield wanted + after, _activity(evidence)
            return
        after = f", after {wanted}"


def _is_act(act: dict[str, Any], event: Event, by_call: bool, uses_tools: bool) -> bool:
    if by_call:
        if not isinstance(event, Call) or event.tool not in flatten(act["call"]):
            return False
        answered = not event.is_error or (act.get("fails", False) and event.delivered)
        if not answered or not fits(act.get("with", {}), event.arguments):
            return False
    elif not isinstance(event, Visit) or not any(_is_page(one, event.page) for one in flatten(act["page"])):
        return False
    elif uses_tools:  # it was shown no page text
        return True
    return not absent(act.get("saw", []), _text_of(event))


def _describe_act(act: dict[str, Any], by_call: bool) -> str:
    if by_call:
        arguments = f" with {compact_json(act['with'])}" if "with" in act else ""
        text = f"a call of {' or '.join(flatten(act['call']))}{arguments}"
    else:
        text = f"a visit to {' or '.join(flatten(act['page']))}"
    return text + (f" that shows {', '.join(map(describe, flatten(act['saw'])))}" if act.get("saw") else "")


def _activity(evidence: Evidence) -> str:
    if not evidence.uses_tools:
        return f"the pages were {', '.join(evidence.pages)}"
    calls = [
        call.tool if call.outcome == "ok" else f"{call.tool} ({call.outcome})" for call in evidence.calls
    ]
    return f"the calls were {', '.join(calls)}" if calls else "no tool was called"


def _without_repeat(call: Call) -> tuple[str, object]:
    return call.tool, {name: value for name, value in call.arguments.items() if name != "repeat"}


def _check_repeats(calls: list[Call]) -> Iterator[Mismatch]:
    """Finds writes that were sent twice in a row.

    A site may absorb a repeated write and leave no trace in its state. Sending it is still a fault.
    """
    writes = [call for call in calls if not call.read_only]
    for first, second in pairwise(writes):
        if not first.is_error and _without_repeat(first) == _without_repeat(second):
            yield (
                f"{first.tool} to be sent once",
                "it ran, and was sent again with the same arguments",
            )
