"""The example's database, for the tasks: `exists`, `reset` or `state`."""

import json
import os
import sqlite3
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data")).absolute()
LIVE, FRESH = FOLDER / "live.db", FOLDER / "fresh.db"

BILLS = """SELECT bill.id, what, amount, date, external_link AS link, name AS payer,
    (SELECT group_concat(name) FROM (SELECT name FROM billowers JOIN person ON id = person_id
        WHERE bill_id = bill.id ORDER BY name)) AS owers
    FROM bill JOIN person ON person.id = payer_id"""


def copy(source: Path, target: Path) -> None:
    sqlite3.connect(source).backup(sqlite3.connect(target))


def state() -> dict[str, list[dict[str, object]]]:
    database = sqlite3.connect(LIVE)
    database.row_factory = sqlite3.Row
    return {"bills": [dict(row) for row in database.execute(BILLS)]}


if __name__ == "__main__":
    match sys.argv[1]:
        case "exists":
            sys.exit(not FRESH.exists())
        case "reset":
            copy(FRESH, LIVE)
        case "state":
            print(json.dumps(state()))
