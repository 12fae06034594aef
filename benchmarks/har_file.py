"""How long `webmcp suggest` takes for a HAR file of 200 MB, and how much memory it needs.

    python benchmarks/har_file.py

The file is a long visit: 400 pages of 100 kB with their scripts, images and polling, and 40 forms that were
sent. Exits with 1 if it takes over 30 seconds, or gives no tool.
"""

import base64
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

ORIGIN, PAGES, MOST_SECONDS = "http://localhost:3000", 400, 30
IMAGE = base64.b64encode(bytes(range(256)) * 60).decode()
FORM = "application/x-www-form-urlencoded"


def entry(kind: str, path: str, media_type: str, text: str, referer: str, sent: str = "") -> dict[str, Any]:
    headers = [{"name": "Referer", "value": ORIGIN + referer}, {"name": "Cookie", "value": "id=a1b2c3d4e5f6"}]
    request: dict[str, Any] = {"method": "POST" if sent else "GET", "url": ORIGIN + path, "headers": headers}
    response: dict[str, Any] = {"status": 200, "content": {"mimeType": media_type, "text": text}}
    if sent:
        request["postData"] = {"mimeType": FORM, "text": sent}
        headers.append({"name": "Content-Type", "value": FORM})
        response |= {"status": 303, "redirectURL": referer}
    if kind == "image":
        response["content"]["encoding"] = "base64"
    return {"_resourceType": kind, "request": request, "response": response}


def entries() -> Iterator[dict[str, Any]]:
    for number in range(1, PAGES + 1):
        path = f"/tickets/{number}"
        rows = "".join(
            f'<li><a href="/tickets/{row}">Ticket {row}</a><p>{"Some words about it. " * 20}'
            for row in range(220)
        )
        form = (
            f'<form method="post" action="{path}/comments"><textarea name="text"></textarea><button>Comment'
        )
        page = f"<!doctype html><h1>Ticket {number}</h1><ul>{rows}</ul>{form}</button></form>"
        yield entry("document", path, "text/html", page, "/tickets")
        for asset in range(10):
            yield entry("script", f"/static/{asset}.js", "text/javascript", "console.log(1);\n" * 1100, path)
            yield entry("image", f"/static/{asset}.png", "image/png", IMAGE, path)
        yield entry("fetch", "/api/unread", "application/json", '{"unread": 0}', path)
        if number % 10 == 0:
            yield entry("document", f"{path}/comments", "text/html", "", path, f"text=Remark+{number}")
            yield entry("document", path, "text/html", f"{page}<p>Remark {number}", path)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        har, tools = Path(folder, "visit.har"), Path(folder, "tools.yaml")
        with har.open("w") as file:
            file.write('{"log": {"version": "1.2", "entries": [')
            for index, each in enumerate(entries()):
                each["startedDateTime"] = datetime.fromtimestamp(1e9 + index / 5, UTC).isoformat()
                file.write("," * bool(index) + json.dumps(each))
            file.write("]}}")
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "webmcp_sdk", "suggest", har, "-o", tools], check=True)
        seconds, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"{har.stat().st_size / 1e6:.0f} MB in {seconds:.1f} s ({usage.ru_utime:.1f} s of CPU), "
            f"with at most {peak / 1e6:.0f} MB of memory"
        )
        return int(seconds > MOST_SECONDS or "route:" not in tools.read_text())


if __name__ == "__main__":
    sys.exit(main())
