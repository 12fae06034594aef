"""The manual's examples run, its links lead somewhere, and its index is whole."""

import inspect
import json
import re
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest
import yaml
from fastapi import FastAPI
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt

from tests.end_to_end.programs import run
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.proxy._toolfile import load
from webmcp_sdk.testing import ToolClient

ROOT = Path(__file__).parents[1]
DOCS, README = ROOT / "docs", ROOT / "README.md"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [
    README,
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    ROOT / "SECURITY.md",
    *MANUAL,
    *sorted(ROOT.glob("examples/*/README.md")),
    *sorted(page for name in ("benchmarks", "tests") for page in (ROOT / name).rglob("*.md")),
    ROOT / "golden_impls/originals.md",
]
STARTS = [DOCS / name for name in ("getting-started.md", "django.md", "flask.md", "proxy.md")]
# In an example, this comment says which file of a Django project the next lines go in.
DJANGO_FILE = re.compile(r"^# (\w+\.py)\b.*\n", re.MULTILINE)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def scripts(page):
    return [block for block in blocks(page, "python") if not DJANGO_FILE.match(block)]


def run_examples(page):
    module = ModuleType("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "main", module)  # a page's test imports its app from there
        for block in scripts(page):
            exec(compile(block, str(page), "exec"), vars(module))
    return vars(module)


def run_on_readme(block, **names):
    exec(block, names)
    return ToolClient(names["app"])


def django_project(page, folder):
    """Adds the page's examples to a new project, and gives the command that manages it."""
    run(sys.executable, "-m", "django", "startproject", "mysite", folder)
    for block in filter(DJANGO_FILE.match, blocks(page, "python")):
        _, *parts = DJANGO_FILE.split(block)
        for name, code in zip(parts[::2], parts[1::2], strict=True):
            append(folder / "mysite" / name, code)
    return lambda *words: run(sys.executable, "manage.py", *words, cwd=folder)


def append(file, code):
    with file.open("a") as opened:
        opened.write(f"\n{code}")


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    addresses = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    parts = [urlsplit(unquote(address)) for address in addresses if address]
    return [
        ((page.parent / part.path).resolve() if part.path else page, part.fragment)
        for part in parts
        if not part.scheme
    ]


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    titles = [parsed[index + 1] for index, token in enumerate(parsed) if token.type == "heading_open"]
    texts = ["".join(child.content for child in title.children) for title in titles]
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in texts]


def broken_links(page):
    return [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@each([page for page in MANUAL if scripts(page)])
def test_examples_run(page, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for name, value in run_examples(page).items():
        if name.startswith("test_"):
            value()
        elif isinstance(value, FastAPI):
            with TestClient(value) as client:
                assert client.get("/_webmcp/tools.json").status_code == 200
    assert "is unconfirmed" not in caplog.text


@each([page for page in MANUAL if scripts(page) != blocks(page, "python")])
def test_django_examples_run(page, tmp_path):
    manage = django_project(page, tmp_path)
    manage("webmcp")
    if (tmp_path / "mysite/tests.py").exists():
        printed = manage("test")
        assert ("OK" in printed, "is unconfirmed" in printed) == (True, False), printed


def test_the_readmes_endpoint_makes_the_span_that_it_shows():
    name, *attributes = blocks(README, "text")[0].splitlines()
    with run_on_readme(scripts(README)[0]) as client:
        assert client.call("add_to_cart", product="hat") == {"added": "hat", "quantity": 1}
        (span,) = client.spans
    assert span.name == name
    assert dict(line.strip().split(" = ") for line in attributes).items() <= dict(span.attributes).items()


def test_the_readmes_flask_lines_work():
    from flask import Flask, redirect

    app, note_form = Flask(__name__), run_examples(DOCS / "flask.md")["NoteForm"]
    app.config.update(SECRET_KEY="test", WTF_CSRF_ENABLED=False)
    app.add_url_rule("/", "home", lambda: {"notes": 1})
    app.add_url_rule("/add", "add_note", lambda: redirect("/"), methods=["POST"])
    _, lines = scripts(README)
    with run_on_readme(lines, app=app, NoteForm=note_form) as client:
        assert client.call("add_note", text="Buy milk")["notes"] == 1


def test_the_readmes_django_lines_work(tmp_path):
    manage = django_project(README, tmp_path)
    append(
        tmp_path / "mysite/urls.py",
        "from django.urls import include\nurlpatterns += [path('', include('django.contrib.auth.urls'))]",
    )
    listed = manage("webmcp")
    assert "reset_password" in listed
    assert "email" in listed


def test_the_readmes_tool_file_works(tmp_path):
    (file := tmp_path / "tools.yaml").write_text(*blocks(README, "yaml"))
    assert [tool.name for tool in load(file).tools] == ["search"]


def test_the_parts_of_a_task_fit_the_schema():
    file, walk, checks, changes = map(yaml.safe_load, blocks(DOCS / "task-files.md", "yaml"))
    file["tasks"][0] |= {"walk": walk, "expect": checks["expect"] | changes}
    schema = ROOT / "webmcp_sdk/_toolkit/conformance/tasks.schema.json"
    jsonschema.validate(file, json.loads(schema.read_text()))


def test_the_fastapi_start_works_in_chromium(open_tab):
    page = DOCS / "getting-started.md"
    tab = open_tab(run_examples(page)["app"])
    listing, read, write = blocks(page, "js")[0].splitlines()
    for line in (read, write):
        call, _, shown = line.partition(" // ")
        assert tab.js(f"async () => {{ {listing} return {call} }}") == shown
    assert tab.call("add_to_cart", product="Top hat")["code"] == "duplicate"


def test_the_sign_in_how_to_works_in_chromium(open_tab):
    app = run_examples(DOCS / "how-to/sign-in.md")["app"]
    tab = open_tab(app)
    assert tab.call("sign_in", user="ada", password="correct horse")["page"] == "/"
    tab.do(tab.page.wait_for_url(tab.url + "/"))
    assert "Buy a hat" in tab.call("add_note", text="Buy a hat")["text"]
    tab.do(tab.page.get_by_text("Buy a hat").wait_for())
    with ToolClient(tab.url) as stranger:
        assert [tool["name"] for tool in stranger.tools()] == ["sign_in"]


@each(STARTS)
def test_a_start_reaches_a_traced_call_within_600_words(page):
    before, span, _ = page.read_text().partition("execute_tool")
    assert span
    assert len(before.split()) <= 600


@each(PAGES)
def test_links(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text("# `A`, b\n[1](#a-b) [2](#c) ![3](d.png)\n```\n# c\n```\n")
    assert broken_links(page) == [f"{page}#c", f"{tmp_path / 'd.png'}#"]


def test_the_reference_has_every_option_and_setting():
    text = "".join(page.read_text() for page in DOCS.glob("reference/*.md"))
    entries = "".join(re.findall(r"^(?:### |\| \[)(`.*?`)(?:$|\])", text, re.MULTILINE))
    settings = set(inspect.signature(WebMCP.__init__).parameters) - {"self", "app"}
    assert "csrf" in settings
    assert (settings | set(ToolOptions.__annotations__)) - set(re.findall(r"`(\w+)`", entries)) == set()


def test_the_sites_navigation_lists_every_page():
    listed = {
        ROOT / path for path in re.findall(r"\S+\.md$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE)
    }
    assert set(MANUAL) - listed == set()
    assert [page for page in listed if not page.exists()] == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(MANUAL) - {target for target, _ in links(index)} == {index}
