"""A mistake is reported with its line, before anything starts."""

import inspect
import json
import re

import pytest

from tests.adapters.proxy.running import COMMAND
from tests.end_to_end.programs import ROOT, run
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._drivers.base import BaseWebMCP
from webmcp_sdk.proxy._toolfile import SCHEMA_FILE, load

HEAD = "version: 1\nupstream: http://127.0.0.1:3000\n"
TOOL = HEAD + "tools:\n  save:\n    route: POST /notes/{id}\n"


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("", 1, "no tool file"),
        ("upstream: http://127.0.0.1:3000", 1, "lacks 'version'"),
        ("version: '1'", 1, "without quotes"),
        ("version: 2\nfuture: true", 1, "upgrade"),
        ("version: 1\nupstream: localhost:3000", 2, "like 'http://127.0.0.1:3000'"),
        ("version: 1\nupstream: http://127.0.0.1:99999", 2, "upstream is not an address"),
        (HEAD + "login: /in", 3, "'login_path'"),
        (HEAD + "login_path: in", 3, "login_path is a path"),
        (HEAD + "trusted_proxies: [nginx]", 3, "10.0.0.0/8"),
        (HEAD + "store: mysql://db", 3, "redis"),
        (HEAD + "csrf: {cookie: token}", 3, "how to send the token"),
        (HEAD + "enabled: no", 3, "true or false"),
        (HEAD + "tools:\nsave:\n  route: GET /", 4, "indent it"),
        (HEAD + "tools:\n  save:\n    rout: GET /", 5, "Did you mean 'route'?"),
        (HEAD + "tools:\n  save:\n    route: /notes", 5, "like 'GET /search"),
        (HEAD + "tools:\n  save:\n    route: GET /{a-b}", 5, "stray brace"),
        (HEAD + "tools:\n  save it:\n    route: GET /", 4, "does not match"),
        (TOOL + "    form_page: /\n    form_selector: #edit", 7, "quote the value"),
        (TOOL + "    timeout: 0", 6, "out of range"),
        (TOOL + "    errors: '>>'", 6, "not a CSS selector"),
        (TOOL + "    when: {not: {page: /, selector: '>>'}}", 6, "not a CSS selector"),
        (TOOL + "    when: settings", 6, "like '/account'"),
        (TOOL + "    when: /notes/{id}", 6, "placeholder"),
        (TOOL + "    input:\n      properties:\n        text: {type: text}", 8, "no JSON Schema"),
        (TOOL + "    confirm: Save?\n    preview: view", 7, "no other tool"),
        (TOOL + "  save:\n    route: GET /", 6, "given twice"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, text, line, says):
    file = tmp_path / "tools.yaml"
    file.write_text(text)
    with pytest.raises(CannotRun, match=rf"tools\.yaml:{line}: .*{re.escape(says)}"):
        load(file)


def test_checking_creates_nothing_and_the_command_stops_at_a_mistake(tmp_path, state_directory):
    file = tmp_path / "tools.yaml"
    file.write_text(TOOL + "usage: true")
    assert ([tool.name for tool in load(file).tools], state_directory.exists()) == (["save"], False)
    file.write_text(TOOL + "    timeout: soon")
    assert run(*COMMAND, file, status=2).startswith(f"webmcp: {file}:6: timeout must be a number")


def test_the_schema_has_every_option_and_setting_that_is_plain_data():
    schema = json.loads(SCHEMA_FILE.read_text())
    assert schema["$defs"]["tool"]["properties"].keys() ^ ToolOptions.__annotations__ == {
        "name",
        "route",
        "client",
    }
    missing = inspect.signature(BaseWebMCP).parameters.keys() - schema["properties"].keys()
    assert {name for name in missing if "provider" not in name} == {"app", "templates", "policy", "visitor"}


@pytest.mark.parametrize("name", ["gitea", "dokuwiki", "node-red"])
def test_an_examples_file_is_sound_and_short(name):
    file = ROOT / "examples" / name / "tools.yaml"
    assert (load(file).warnings, len(file.read_text().splitlines()) <= 80) == ([], True)


def test_the_references_file_is_sound(tmp_path):
    file = tmp_path / "tools.yaml"
    file.write_text(
        re.search(r"```yaml\n(.*?)```", (ROOT / "docs/proxy-reference.md").read_text(), re.DOTALL)[1]
    )
    assert load(file).tools
