"""Groups calls into journeys, and counts their sequences, retries and endings.

Workers write out of order, so a journey is judged before and after each batch, and the difference is counted.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX
from webmcp_sdk._drivers.usage.calls import (
    EMPTY,
    NEUTRAL,
    OK,
    READ,
    REPORTED,
    SEPARATOR,
    UNCONFIRMED,
    WRITE,
    Detail,
    Step,
    Stored,
    found_nothing,
    is_failure,
)
from webmcp_sdk._drivers.usage.schema import placeholders
from webmcp_sdk._drivers.usage.tallies import Changes, Fact, Kind, call_facts

GOAL = "goal"  # the ending of a journey that reached one, whatever came after
NOT_GIVING_UP = (OK, GOAL, *NEUTRAL)  # any other ending means that the agent gave up
JOURNEY_TAIL = 32  # how many calls late one may arrive and still be counted in its place
MOST_TROUBLES = 16  # of one journey
MOST_GOAL_CALLS = 200  # a longer way to a goal counts as this long


class Link(NamedTuple):
    """How a call relates to the earlier calls of its journey."""

    retried: str = ""  # the verdict of the same tool's call just before, if that was no success
    run: str = ""  # the last two or three tools, if this call is of another than the one before


class Summary(NamedTuple):
    at: float = 0  # of its last call
    ending: str = ""  # empty while it has only replays
    last_tool: str = ""
    goal: str = ""
    goal_position: int = 0
    goal_calls: int = 0
    troubles: str = ""  # one a line
    stopped_by: str = ""  # those of its last try, if it gave up


def write_journeys(db: sqlite3.Connection, service: str, calls: Iterable[Stored], changes: Changes) -> None:
    journeys: dict[str, list[Stored]] = defaultdict(list)
    for call in calls:
        journeys[call.journey].append(call)
    for name, its_calls in journeys.items():
        _write_journey(db, service, name, its_calls, changes)


def _write_journey(
    db: sqlite3.Connection, service: str, name: str, calls: list[Stored], changes: Changes
) -> None:
    sample = name.startswith(SAMPLE_JOURNEY_PREFIX)
    row = db.execute("SELECT * FROM journeys WHERE name = ? AND service = ?", (name, service)).fetchone()
    (number,) = row[:1] if row else db.execute("SELECT coalesce(max(id), 0) + 1 FROM journeys").fetchone()
    old, before = (Summary(*row[4:]), _tail(db, number)) if row else (Summary(), [])
    after = sorted(before + [call.step for call in calls if not call.replay])
    old_links, links = _links(before), _links(after)

    db.executemany(
        f"INSERT INTO calls VALUES ({placeholders(range(16))})",
        [
            (*step, service, number, sample, replay, *links.get(step, Link()), *detail.to_columns())
            for step, _, replay, _, detail in calls
        ],
    )
    for step in before:
        if links[step] != old_links[step]:
            db.execute("UPDATE calls SET retried = ?, run = ? WHERE id = ?", (*links[step], step.id))
    new = _summary(db, number, old, calls, after)
    values = (number, service, name, sample, *new)
    db.execute(f"INSERT OR REPLACE INTO journeys VALUES ({placeholders(values)})", values)

    facts = Counter(_journey_facts(new, links))
    facts.subtract(_journey_facts(old, old_links))
    for step, _, replay, _, detail in calls:
        facts.update([Fact(Kind.REPLAY, step.at, step.tool)] if replay else call_facts(step, detail))
    for fact, times in facts.items():
        if times:
            changes.add(fact, name, sample, times)


def _tail(db: sqlite3.Connection, journey: int) -> list[Step]:
    rows = db.execute(
        f"""SELECT {", ".join(Step._fields)} FROM calls WHERE journey = ? AND NOT replay
        ORDER BY position DESC, at DESC, id DESC LIMIT ?""",
        (journey, JOURNEY_TAIL),
    )
    return sorted(map(Step._make, rows))


def _links(steps: Sequence[Step]) -> dict[Step, Link]:
    links = dict.fromkeys(steps, Link())
    path = [step.tool for step in steps[:1]]
    for before, step in pairwise(steps):
        if step.tool != before.tool:
            path = [*path[-2:], step.tool]
            links[step] = Link(run=SEPARATOR.join(path))
        elif before.verdict not in (OK, REPORTED, *NEUTRAL):
            links[step] = Link(retried=before.verdict)
    return links


def _summary(
    db: sqlite3.Connection, journey: int, old: Summary, calls: list[Stored], steps: list[Step]
) -> Summary:
    if not steps:
        return old
    # A replay counts here: it is how an agent learns that a write whose outcome was unknown did succeed.
    goals = [(call.step.position, call.step.tool) for call in calls if call.reaches_goal]
    if old.goal:
        goals.append((old.goal_position, old.goal))
    position, goal = min(goals, default=(0, ""))
    goal_calls = 0
    if goal:
        (goal_calls,) = db.execute(
            """SELECT count(*) FROM (
                SELECT 1 FROM calls WHERE journey = ? AND position <= ? AND NOT replay LIMIT ?
            )""",
            (journey, position, MOST_GOAL_CALLS),
        ).fetchone()

    last = steps[-1]
    # An agent that leaves with a report gave up at the tool before it.
    last_try = next((step for step in reversed(steps) if step.verdict != REPORTED), last)
    # To find the cart empty after a purchase is not to give up.
    checked = last.verdict == EMPTY and last.nature == READ and any(map(_has_written, steps))
    ending = GOAL if goal else OK if checked else last.verdict

    troubles = dict.fromkeys(_lines(old.troubles))
    for call in calls:
        if not call.replay:
            troubles.update(dict.fromkeys(_troubles(call.step, call.detail)))
    stopped_by: list[str] = []
    for step in {last_try, last} if ending not in NOT_GIVING_UP else ():
        row = db.execute("SELECT page, why, detail FROM calls WHERE id = ?", (step.id,)).fetchone()
        stopped_by += _troubles(step, Detail.from_columns(*row))
    kept = "\n".join(list(troubles)[:MOST_TROUBLES])
    return Summary(last.at, ending, last_try.tool, goal, position, goal_calls, kept, "\n".join(stopped_by))


def _has_written(step: Step) -> bool:
    return step.nature == WRITE and step.verdict in (OK, UNCONFIRMED)


def _troubles(step: Step, detail: Detail) -> list[str]:
    """What an owner could fix, each as its tool, its kind and its subject."""
    if detail.drift:  # the tool has an entry of its own, for as long as it is broken
        return []
    if detail.missing_capability:
        return [SEPARATOR.join(("", "asked", detail.missing_capability))]
    if step.verdict == UNCONFIRMED:
        return [SEPARATOR.join((step.tool, UNCONFIRMED, detail.rule or ""))]
    if step.verdict == "server_error" and detail.source in ("page", "form"):
        return [SEPARATOR.join((step.tool, "threw", ""))]
    found = [("invented", name) for name in detail.unknown_arguments]
    found += [("wrong", name) for name in detail.invalid_arguments]
    if found_nothing(step):
        # Where there is nothing to ask for, as of a cart, an empty answer is simply the truth.
        found += [] if step.verdict == EMPTY and step.nature == READ else [("nothing", "")]
    elif is_failure(step.verdict) and not found:
        found.append(("unknown" if detail.outcome == "unknown" else "failed", step.verdict))
    return [SEPARATOR.join((step.tool, *each)) for each in found]


def _journey_facts(summary: Summary, links: dict[Step, Link]) -> Iterator[Fact]:
    if summary.ending:
        yield Fact(Kind.ENDING, summary.at, summary.last_tool, summary.ending)
    if summary.goal:
        yield Fact(Kind.GOAL, summary.at, summary.goal, str(summary.goal_calls))
    for trouble in _lines(summary.troubles):
        tool, _, key = trouble.partition(SEPARATOR)
        yield Fact(Kind.TROUBLE, summary.at, tool, key, trouble in _lines(summary.stopped_by))
    for step, (retried, run) in links.items():
        if retried:
            yield Fact(Kind.RETRY, step.at, step.tool, retried, step.verdict == OK)
            yield Fact(Kind.REVISION_RETRY, step.at, step.tool, step.revision)
        while SEPARATOR in run:
            yield Fact(Kind.SEQUENCE, step.at, key=run)
            run = run.partition(SEPARATOR)[2]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []
