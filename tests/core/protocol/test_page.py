"""docs/protocol.md lists exactly the routes, headers, flags and report fields that the code has."""

import re
from pathlib import Path
from typing import get_args

from fastapi.testclient import TestClient

from tests.core.sdk.apps import Site, published
from webmcp_sdk import webmcp_tool
from webmcp_sdk._core.answer import Flag
from webmcp_sdk._core.observe.report import Report

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in (ROOT / "webmcp_sdk").rglob("*")
    if path.suffix in (".py", ".js", ".jinja") and path.parent.name != "built"
)


def section(heading):
    return PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def listed(heading):
    """The names in the first column of a section's tables."""
    cells = re.findall(r"^\| (`.*?) \|", section(heading), re.MULTILINE)
    return {name for cell in cells for name in re.findall("`(.+?)`", cell)}


def test_headers():
    # A header is in bytes or has capitals. Text such as "webmcp-store" names a thread or a storage key.
    names = re.findall(r'(?:WebMCP-(?=[A-Z])|b"webmcp-)([A-Za-z][A-Za-z-]*)', SOURCE)
    numbered = [f"{name}-n" for name in re.findall(r'f"webmcp-([a-z]+)-\{number', SOURCE)]
    in_code = {f"webmcp-{name.lower()}" for name in names + numbered}
    assert {name.lower() for name in listed("Request headers") | listed("Response headers")} == in_code


def test_flags():
    types = (ROOT / "webmcp_sdk/_runtime/types.d.ts").read_text(encoding="utf-8")
    in_script = set(re.findall(r'"(\w+)"', re.search(r"type Flag =(.*?);", types, re.DOTALL)[1]))
    added_to_replies = set(
        re.findall(r'words\.append\(f?"(\w+)', (ROOT / "webmcp_sdk/_core/answer.py").read_text())
    )
    assert listed("Flags") == in_script == {*get_args(Flag), *added_to_replies}


def test_routes():
    in_code = {f"/_webmcp/{name}" for name in re.findall(r'SDK_PREFIX \+ "([\w.]+)"', SOURCE)}
    assert {route.split()[1] for route in listed("Routes")} == in_code


def test_report_fields():
    assert listed("Reports") == set(Report.model_fields)


def examples(heading):
    """Each HTTP message of a section, as its first line, its headers and its body."""
    for block in re.findall(r"```http\n(.*?)\n```", section(heading), re.DOTALL):
        head, _, body = block.partition("\n\n")
        first, *lines = head.splitlines()
        yield first, dict(line.split(": ") for line in lines), body


def test_the_examples_get_the_responses_that_the_page_shows():
    app = Site()
    app.get("/products")(webmcp_tool(name="search")(lambda q: {"products": [{"id": 7, "name": "Hat"}]}))
    app.post("/orders")(webmcp_tool(name="order")(lambda: {"order": 1001}))
    tools, messages = published(app), [*examples("A read"), *examples("A write")]
    assert len(messages) == 6
    with TestClient(app) as client:
        ledger = client.post("/_webmcp/ledger", headers={"WebMCP-Asks": "a" * 32}).json()["ledger"]
        for (line, headers, body), (_, shown_headers, shown) in zip(
            messages[::2], messages[1::2], strict=True
        ):
            if "WebMCP-Tool" in headers:
                headers["WebMCP-Revision"] = tools[headers["WebMCP-Tool"]]["revision"]
            if "WebMCP-Ledger" in headers:
                headers["WebMCP-Ledger"] = ledger
            response = client.request(*line.split(), headers=headers, content=body)
            text = re.sub(r'"time":\d+', '"time":1767225600000', response.text)
            assert (response.status_code, text) == (200, shown.replace("c4ca4238a0b92382", ledger))
            assert {name: response.headers[name] for name in shown_headers} == shown_headers
