"""The command line: importing, exit status, bad input and the list of rules."""

import json
import re
import subprocess
import sys

import pytest

from tests.toolkit.check.running import check, rules, sdk_app, status_of
from webmcp_sdk._toolkit.check.rules import RULES

SHOP = '''
from fastapi import FastAPI
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

def create():
    app = FastAPI()
    WebMCP(app, usage=True)

    @app.get("/mugs")
    @webmcp_tool
    def list_mugs():
        """List the mugs."""
        return []

    return app
'''
WITHOUT_PLAYWRIGHT = (
    "import sys; sys.modules['playwright'] = None; from webmcp_sdk._toolkit.cli import main; main()"
)


def test_an_app_in_the_current_directory_needs_no_playwright_and_leaves_nothing(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    command = [
        sys.executable,
        "-PBc",
        WITHOUT_PLAYWRIGHT,
        "check",
        "shop:create",
        "--call",
        "--json",
        "out.json",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("Checked 1 tool, 0 pages, 1 call: no findings.\n")
    assert json.loads((tmp_path / "out.json").read_text())["tools"][0]["name"] == "list_mugs"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.json", "shop.py"]


def test_errors_fail_and_warnings_only_when_strict():
    app, webmcp = sdk_app()
    webmcp.client_tool("paint")
    assert check(app)["status"] == 0
    assert check(app, "--strict")["status"] == 1
    assert check(app, "--strict", "--ignore", "missing-description:other")["status"] == 1
    for ignored in ("missing-description", "missing-description:paint"):
        report = check(app, "--strict", "--ignore", ignored)
        assert (report["status"], report["findings"], report["ignored"]) == (0, [], 1)


def test_a_definition_error_at_import_is_a_finding(tmp_path, monkeypatch):
    (tmp_path / "misspelt.py").write_text("import webmcp_sdk\nwebmcp_sdk.webmcp_tool(readonly=True)")
    monkeypatch.chdir(tmp_path)
    assert rules(check("misspelt:app")) == {"tool-definition"}


def test_a_sites_text_cannot_steer_the_terminal(capsys):
    app, _ = sdk_app("<form toolname='\x1b[2J[/bold]' tooldescription=Hello></form>")
    assert check(app)["status"] == 1
    printed = capsys.readouterr().out
    assert "[2J[/bold]" in printed and "\x1b" not in printed and "Fix: " in printed


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("localhost:8000", "such as http://localhost:8000"),
        ("absent:app", "no module 'absent'"),
        ("json:app", "has no 'app'"),
        ("json:__name__", "not an ASGI app"),
        ("crashing:app", "(No module named 'absent') at crashing.py:1"),
        ("json:app --ignore long-nam", "try long-name"),
        ("json:app --page cart", "like /cart"),
        ("json:app --sign-in absent.json", "--save-sign-in FILE`, or"),
        ("json:app --sign-in crashing.py", "is not JSON"),
        ("json:app --sign-in list.json", "not a Playwright storage state"),
        ("json:app --sign-in state.json --json state.json", "choose another file"),
    ],
)
def test_bad_input_gets_one_line_with_the_fix(tmp_path, monkeypatch, capsys, arguments, advice):
    (tmp_path / "crashing.py").write_text("import absent")
    (tmp_path / "list.json").write_text("[]")
    (tmp_path / "state.json").write_text('{"cookies": []}', "utf-8-sig")
    monkeypatch.chdir(tmp_path)
    assert status_of(*arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line


def test_the_command_lists_every_rule_with_its_severity_and_what_it_finds(capsys):
    assert status_of("--rules") == 0
    listed = re.findall(r"^(error|warning|info) ([a-z-]+)\n  Finds ", capsys.readouterr().out, re.MULTILINE)
    assert listed == [(rule.severity, name) for name, rule in RULES.items()]
