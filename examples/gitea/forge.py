"""Gitea's settings and fictional data: `prepare PORT SITE_PORT`, and for the tasks `reset` or `state`."""

import base64
import getpass
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data")).absolute()
LIVE, FRESH, INI = FOLDER / "live.db", FOLDER / "fresh.db", FOLDER / "app.ini"
PASSWORD = "quince-ladder-58"

SETTINGS = """\
WORK_PATH = {folder}
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true ; for containers: the data is fictional, and the port is on loopback
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {site_port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {live}
[indexer]
ISSUE_INDEXER_TYPE = db ; so that a search agrees with the database after a reset
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
ISSUES = {
    "The chain slips in third gear": "It began after the winter. The cassette has 11 teeth worn flat.",
    "Order brake pads": "We need four pairs for the cargo bikes.",
    "The pump's gauge reads low": "It shows 2 bar too little.",
}
STATE = {
    "issues": """SELECT issue."index" AS id, issue.name AS title, content, is_closed AS closed,
        user.name AS author FROM issue JOIN user ON user.id = poster_id""",
    "comments": """SELECT comment.id, issue."index" AS issue, comment.content, user.name AS author
        FROM comment JOIN issue ON issue.id = issue_id JOIN user ON user.id = comment.poster_id
        WHERE comment.type = 0""",
}


def prepare(port: str, site_port: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    user = getpass.getuser()
    INI.write_text(SETTINGS.format(folder=FOLDER, live=LIVE, user=user, port=port, site_port=site_port))
    if not FRESH.exists():
        fill(int(site_port))
        copy(LIVE, FRESH)
    print(INI)


def fill(port: int) -> None:
    gitea = ["gitea", "--config", str(INI)]
    account = f"admin user create --password {PASSWORD} --must-change-password=false"
    accounts = [f"{account} --username {name} --email {name}@example.com" for name in ("mira", "tomas")]
    for command in ("migrate", *accounts):
        subprocess.run([*gitea, *command.split()], check=True, stdout=sys.stderr)
    with subprocess.Popen([*gitea, "web"], stdout=sys.stderr) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.2)
            post(port, "user/repos", name="workshop", description="A bicycle co-op's jobs", auto_init=True)
            for title, body in ISSUES.items():
                post(port, "repos/mira/workshop/issues", title=title, body=body)
        finally:
            server.terminate()


def post(port: int, path: str, **fields: object) -> None:
    credentials = base64.b64encode(f"mira:{PASSWORD}".encode()).decode()
    headers = {"Authorization": f"Basic {credentials}", "Content-Type": "application/json"}
    request = Request(f"http://127.0.0.1:{port}/api/v1/{path}", json.dumps(fields).encode(), headers)
    build_opener(ProxyHandler({})).open(request).close()


def copy(source: Path, target: Path) -> None:
    sqlite3.connect(source).backup(sqlite3.connect(target))


def state() -> dict[str, list[dict[str, object]]]:
    database = sqlite3.connect(LIVE)
    database.row_factory = sqlite3.Row
    return {name: [dict(row) for row in database.execute(query)] for name, query in STATE.items()}


if __name__ == "__main__":
    match sys.argv[1]:
        case "prepare":
            prepare(*sys.argv[2:])
        case "reset":
            copy(FRESH, LIVE)
        case "state":
            print(json.dumps(state()))
