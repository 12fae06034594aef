"""The example's database, for the tasks: `exists`, `reset` or `state`."""

import json
import os
import sqlite3
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data")).absolute()
LIVE, FRESH = FOLDER / "live.db", FOLDER / "fresh.db"

QUERIES = {
    "tickets": "SELECT id, title, queue_id AS queue, submitter_email, priority, status FROM helpdesk_ticket",
    "answers": "SELECT id, ticket_id AS ticket, comment FROM helpdesk_followup WHERE user_id IS NOT NULL",
}


def copy(source: Path, target: Path) -> None:
    sqlite3.connect(source).backup(sqlite3.connect(target))


def state() -> dict[str, list[dict[str, object]]]:
    database = sqlite3.connect(LIVE)
    database.row_factory = sqlite3.Row
    return {name: [dict(row) for row in database.execute(query)] for name, query in QUERIES.items()}


if __name__ == "__main__":
    match sys.argv[1]:
        case "exists":
            sys.exit(not FRESH.exists())
        case "reset":
            copy(FRESH, LIVE)
        case "state":
            print(json.dumps(state()))
