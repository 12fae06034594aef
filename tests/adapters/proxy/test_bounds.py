"""A site behind the proxy does not know the tool file's bounds, so the clients hold arguments to them."""

import pytest

from tests.adapters.proxy.running import proxy
from tests.core.sdk.apps import failed
from webmcp_sdk.testing import ToolClient

TOOLS = r"""
version: 1
upstream: %s
tools:
  echo:
    route: GET /echo
    input:
      type: object
      properties:
        amount: {type: number, exclusiveMinimum: 0}
        count: {type: integer, maximum: 4}
        text: {type: string, minLength: 1}
        code: {type: string, pattern: '^\d+$'}
        dialect: {type: string, pattern: '(?P<word>\w+)'}
        tags: {type: array, maxItems: 2, items: {type: string, maxLength: 3}}
"""
REFUSED = [
    ({"amount": -5}, "amount: must be above 0."),
    ({"amount": "0"}, "amount: must be above 0."),
    ({"count": "9007199254740993"}, "count: must be at most 4."),
    ({"text": ""}, "text: must have at least 1 characters."),
    ({"code": "export"}, r"code: must match ^\d+$."),
    ({"tags": ["a", "b", "c"]}, "tags: must have at most 2 items."),
    ({"tags": ["a", "long"]}, "tags.1: must have at most 3 characters."),
]
ALLOWED = {"amount": 0.5, "count": 4, "text": "a", "code": "12", "dialect": "word", "tags": ["a", "b"]}


@pytest.fixture(scope="module")
def url(site, tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("bounds"), TOOLS % site.url) as running:
        yield running.url


def check_bounds(agent):
    for arguments, error in REFUSED:
        result = agent.call("echo", **arguments)
        assert (failed(result), result["error"]) == (("invalid_arguments", "not_dispatched"), error)
    assert "amount=0.5&count=4" in str(agent.call("echo", **ALLOWED))


def test_the_script_sends_nothing_that_is_out_of_bounds(url, open_tab):
    check_bounds(open_tab(url))


def test_nor_does_the_test_client(url):
    with ToolClient(url) as client:
        check_bounds(client)
