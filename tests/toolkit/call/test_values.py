"""What `webmcp call --explain` says of a site that is driven by scripts."""

import pytest

from tests.core.scripted.test_sign_in import ACCESS, REFRESH, USER, Crm
from tests.servers import serving
from tests.toolkit.call.test_call import call  # noqa: F401
from webmcp_sdk import Csrf

pytestmark = pytest.mark.slow


@pytest.fixture
def site():
    crm = Crm(csrf=Csrf(meta="csrf-token", header="X-CSRF"))
    with serving(crm.app, interface="wsgi") as crm.url:
        yield crm


@pytest.mark.parametrize("tool", ["sign_in", "miss_0"])
def test_a_sign_ins_tokens_are_not_printed(call, tool):  # noqa: F811
    status, printed, said = call(tool, "--explain")
    assert status == 0 and '"access":"[masked]"' in said and USER["_id"] in said
    assert ACCESS not in said + printed and REFRESH not in said + printed


def test_it_names_what_the_page_lacked(call):  # noqa: F811
    _, _, said = call("log_call", "--explain")
    assert (
        "header x-nonce was left out: the value nonce (script `var boot =`, json `nonce`) was not found"
        in said
    )
    assert "csrf found no token (meta `csrf-token`)" in said
