"""Values, headers, save, lookup and body on the adapters that other tests leave out."""

import re

import pytest

from tests.contract.conftest import SERVERS, running
from tests.contract.kiosk import TOKEN
from webmcp_sdk.testing import ToolClient

MASK = "***[masked]***"


@pytest.mark.slow
@pytest.mark.parametrize("host", ["starlette", "django-wsgi", "django-asgi"])
def test_a_saved_token_and_a_lookup_make_an_edit(host, tmp_path):
    module = re.search(r"hosts\.(\w+)", SERVERS[host])
    command = SERVERS[host].replace(module[0], "kiosk")
    with running(command, tmp_path, {"KIOSK_HOST": module[1]}) as url, ToolClient(url) as client:
        assert [tool["name"] for tool in client.tools()] == ["read_note", "sign_in"]
        assert (client.call("sign_in")["t"], client.local_storage) == ("***", {"auth": TOKEN})
        assert client.call("edit_note", text="Late", version="3")["code"] == "conflict"
        edited = client.call("edit_note", text="Mine", version="4")
        assert (edited["saved"], edited["under"]) == ({"text": "Mine", "by": 7}, MASK)
        assert client.call("edit_note", text="Mine", version="4")["earlier"] == edited
