"""Reads a HAR file."""

import base64
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
import ijson

from webmcp_sdk._toolkit.recording.assembly import assemble
from webmcp_sdk._toolkit.recording.bodies import parse_body
from webmcp_sdk._toolkit.recording.exchanges import exchange_of, has_useful_body
from webmcp_sdk._toolkit.recording.model import Exchange, Recording


def read_har(path: Path) -> Recording:
    with path.open("rb") as file:
        entries = ijson.items(file, "log.entries.item", use_float=True)
        return assemble(_exchange(entry) for entry in entries if entry["request"]["url"].startswith("http"))


def _exchange(entry: dict[str, Any]) -> Exchange:
    request, response = entry["request"], entry["response"]
    exchange = exchange_of(
        request["method"],
        httpx.URL(request["url"]),
        [(each["name"], each["value"]) for each in request["headers"]],
        max(response["status"], 0),
        [(each["name"], each["value"]) for each in response["headers"]],
        entry.get("_resourceType", ""),
    )
    exchange.started = datetime.fromisoformat(entry["startedDateTime"]).timestamp()
    if posted := request.get("postData"):
        exchange.body = parse_body(posted["mimeType"], posted.get("text", "").encode())
    content = response["content"]
    if "text" in content and has_useful_body(exchange):
        is_encoded = content.get("encoding") == "base64"
        text = content["text"]
        exchange.text = base64.b64decode(text).decode(errors="replace") if is_encoded else text
    return exchange
