"""Reads journeys from the stored calls. Every query here follows an index and has a limit."""

import json
import sqlite3
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX
from webmcp_sdk._drivers.usage.calls import Detail
from webmcp_sdk._drivers.usage.database import reading
from webmcp_sdk._toolkit.usage.report import Call, Journey
from webmcp_sdk._toolkit.usage.view import View

LISTED_JOURNEYS = 25
LISTED_CALLS = 12
TIMELINE_CALLS = 300


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def recent_journeys(
    db: sqlite3.Connection, services: list[str], samples: tuple[bool, ...], since: int, only_gave_up: bool
) -> list[Journey]:
    ends: list[tuple[float, str, str]] = []
    for group in product(services, samples, (True,) if only_gave_up else (False, True)):
        ends += db.execute(
            """SELECT at, service, journey FROM calls INDEXED BY journey_ends
            WHERE service = ? AND sample = ? AND gave_up = ? AND at >= ? ORDER BY at DESC LIMIT ?""",
            (*group, since, LISTED_JOURNEYS),
        )
    latest = sorted(ends, reverse=True)[:LISTED_JOURNEYS]
    return [found for _, service, name in latest if (found := _journey(db, service, name, LISTED_CALLS))]


def read_journey(path: Path, view: View) -> Journey | None:
    with reading(path) as db:
        services = [name for (name,) in db.execute("SELECT name FROM services")]
        for service in [view.service] if view.service in services else services:
            if found := _journey(db, service, view.journey, TIMELINE_CALLS):
                return found
    return None


def _journey(db: sqlite3.Connection, service: str, name: str, limit: int) -> Journey | None:
    its_calls = "FROM calls INDEXED BY calls_by_journey WHERE service = ? AND journey = ?"
    rows = db.execute(
        f"""SELECT at, gave_up, tool, verdict, replay, detail {its_calls}
        ORDER BY position DESC, at DESC, id DESC LIMIT ?""",
        (service, name, limit),
    ).fetchall()
    if not rows:
        return None
    (total,) = db.execute(f"SELECT count(*) {its_calls}", (service, name)).fetchone()
    start = min(at for at, *_ in rows)
    return Journey(
        service=service,
        id=name,
        sample=name.startswith(SAMPLE_JOURNEY_PREFIX),
        gave_up=any(gave_up for _, gave_up, *_ in rows),
        start=timestamp(start),
        earlier_calls=total - len(rows),
        calls=[
            Call(tool, verdict, bool(replay), round((at - start) * 1000, 3), Detail(**json.loads(detail)))
            for at, _, tool, verdict, replay, detail in reversed(rows)
        ],
    )
