"""SQLite for the small examples. As a command in an example's folder: `prepare`, `reset` or `state`."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

FILE = Path(os.environ.get("EXAMPLE_DATA") or ".data").absolute() / "live.db"


def query(sql, *values):
    with closing(sqlite3.connect(FILE)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def tables():
    return [row["name"] for row in query("SELECT name FROM sqlite_master WHERE type = 'table'")]


def reset():
    FILE.parent.mkdir(exist_ok=True)
    drops = "".join(f"DROP TABLE {table};" for table in tables())
    with closing(sqlite3.connect(FILE)) as database:
        database.executescript(f"BEGIN; {drops} {Path('seed.sql').read_text()} COMMIT;")


if __name__ == "__main__":
    if sys.argv[1] == "state":
        print(json.dumps({table: query(f"SELECT * FROM {table}") for table in tables()}))
    elif sys.argv[1] == "reset" or not FILE.exists():
        reset()
