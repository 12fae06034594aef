"""An argument does not lead a call to another of the site's routes."""

import pytest

from tests.adapters.proxy.running import proxy
from tests.core.sdk.apps import failed
from webmcp_sdk.testing import ToolClient

TOOLS = """
version: 1
upstream: %s
tools:
  get_item:
    route: GET /files/items/{id}
  get_post:
    route: GET /echo?route=/posts/{post_id}
  get_plugin:
    route: GET /files/plugins/{id}
    input: {type: object, properties: {id: {type: string, pattern: '^[a-z]+$'}}}
  get_tag:
    route: GET /files/tags/{name}
  get_issue:
    route: GET /files/projects/{project}/{issue}
  get_board:
    route: GET /files/projects/{project}/board
  get_file:
    route: GET /files/{name:path}
"""
REFUSED = [
    *(("get_item", {"id": word}) for word in ("export", "Export", "export.csv", "bulk_delete", "deleteAll")),
    ("get_post", {"post_id": "search"}),
    ("get_issue", {"project": "roof", "issue": "board"}),
]
ALLOWED = [
    *(("get_item", {"id": word}) for word in ("7", "hat", "new-york", "export-7", "add1", "新new")),
    ("get_post", {"post_id": "7"}),
    ("get_plugin", {"id": "export"}),
    ("get_tag", {"name": "export"}),
    ("get_issue", {"project": "board", "issue": "7"}),
    ("get_board", {"project": "roof"}),
    ("get_file", {"name": "items/7"}),
]


@pytest.fixture(scope="module")
def running(site, tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("routes"), TOOLS % site.url) as running:
        yield running


def check_routes(agent):
    for tool, arguments in REFUSED:
        assert failed(agent.call(tool, **arguments)) == ("invalid_arguments", "not_dispatched"), arguments
    for tool, arguments in ALLOWED:
        assert "target" in agent.call(tool, **arguments), arguments


def test_in_chromium(running, open_tab):
    check_routes(open_tab(running.url))
    assert "give that argument a `pattern`" in running.log.read_text()


def test_in_the_tool_client(running):
    with ToolClient(running.url) as client:
        check_routes(client)
