"""The example's database, for the tasks: `exists`, `reset` or `state`."""

import json
import os
import sqlite3
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data")).absolute()
LIVE, FRESH = FOLDER / "live.db", FOLDER / "fresh.db"

QUERIES = {
    "basket": """SELECT line.id, product_id AS product, quantity FROM basket_line line
        JOIN basket_basket basket ON basket.id = basket_id WHERE status = 'Open'""",
    "orders": """SELECT o.id, number, total_incl_tax AS total, postcode,
        (SELECT group_concat(quantity || ' ' || title) FROM order_line WHERE order_id = o.id) AS lines
        FROM order_order o JOIN order_shippingaddress address ON address.id = shipping_address_id""",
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
