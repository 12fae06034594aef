"""Reads journeys from the stored calls."""

import sqlite3
from pathlib import Path

from webmcp_sdk._drivers.usage.calls import Detail
from webmcp_sdk._drivers.usage.database import reading
from webmcp_sdk._drivers.usage.journeys import NOT_GIVING_UP
from webmcp_sdk._drivers.usage.schema import placeholders
from webmcp_sdk._toolkit.usage.report import Call, Journey
from webmcp_sdk._toolkit.usage.view import Scope, View
from webmcp_sdk._toolkit.usage.wording import timestamp

LISTED_JOURNEYS = 25
LISTED_CALLS = 12
TIMELINE_CALLS = 300


def recent_journeys(db: sqlite3.Connection, scope: Scope, only_gave_up: bool) -> list[Journey]:
    unwanted = ("", *NOT_GIVING_UP) if only_gave_up else ("",)
    rows = db.execute(
        f"""SELECT id FROM journeys INDEXED BY journeys_by_age WHERE at >= ?
        AND service IN ({placeholders(scope.services)}) AND sample IN ({placeholders(scope.samples)})
        AND ending NOT IN ({placeholders(unwanted)}) ORDER BY at DESC LIMIT {LISTED_JOURNEYS}""",
        (scope.since, *scope.services, *scope.samples, *unwanted),
    )
    return [journey_at(db, number) for (number,) in rows.fetchall()]


def read_journey(path: Path, view: View) -> Journey | None:
    with reading(path) as db:
        row = db.execute(
            "SELECT id FROM journeys WHERE name = ? ORDER BY service != ?, service",
            (view.journey, view.of or view.service),
        ).fetchone()
        return journey_at(db, row[0], TIMELINE_CALLS) if row else None


def journey_at(db: sqlite3.Connection, number: int, limit: int = LISTED_CALLS) -> Journey:
    service, name, sample, ending, goal, total, start = db.execute(
        """SELECT journeys.service, name, journeys.sample, ending, goal, count(*), min(calls.at)
        FROM journeys JOIN calls ON journey = journeys.id WHERE journeys.id = ?""",
        (number,),
    ).fetchone()
    rows = db.execute(
        """SELECT at, tool, verdict, replay, page, why, detail FROM calls WHERE journey = ?
        ORDER BY position DESC, at DESC, id DESC LIMIT ?""",
        (number, limit),
    ).fetchall()
    return Journey(
        service=service,
        id=name,
        sample=bool(sample),
        gave_up=ending not in ("", *NOT_GIVING_UP),
        start=timestamp(start),
        earlier_calls=total - len(rows),
        calls=[
            Call(tool, verdict, bool(replay), round((at - start) * 1000, 3), Detail.from_columns(*detail))
            for at, tool, verdict, replay, *detail in reversed(rows)
        ],
        goal=goal or None,
    )
