"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from webmcp_sdk.testing import ToolClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page):
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)
    return namespace


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in run_examples(page).items():
        if name.startswith("test_"):
            value()
        elif isinstance(value, FastAPI):
            with TestClient(value) as client:
                assert client.get("/_webmcp/tools.json").status_code == 200


def test_the_readmes_first_screen_works_in_chromium(open_tab):
    tab = open_tab(run_examples(ROOT / "README.md")["app"])
    listing, calling = blocks(ROOT / "README.md", "js")[0].splitlines()
    call, _, shown = calling.partition(" // ")
    assert tab.js(f"async () => {{ {listing} return {call} }}") == shown


def test_getting_started_works_in_chromium(open_tab):
    app = run_examples(ROOT / "docs/getting-started.md")["app"]
    tab = open_tab(app)
    assert tab.call("sign_in", user="ada", password="correct horse")["page"] == "/"
    tab.do(tab.page.wait_for_url(tab.url + "/"))
    assert "Buy a hat" in tab.call("add_note", text="Buy a hat")["text"]
    tab.do(tab.page.get_by_text("Buy a hat").wait_for())
    with ToolClient(tab.url) as stranger:
        assert [tool["name"] for tool in stranger.tools()] == ["sign_in"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
