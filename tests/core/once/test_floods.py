"""Calls that cannot run do not fill the store, which may hold the site's own sessions."""

import secrets

import httpx
import pytest

from tests.core.once.calls import Call, verdict
from tests.servers import ledger_of

pytestmark = pytest.mark.slow


def refuse_junk(call):
    return "No junk." if call.arguments.get("item") == "junk" else None


def flood(site, worker, count, tool="order", headers=None):
    """Replays one request under new ids, as first sent and as re-sent. Returns the verdicts."""
    call, verdicts = Call(site, tool, "junk"), set()
    for number in range(count):
        call.id = secrets.token_hex(16)
        verdicts.add(verdict(call.send(worker, age=number % 2, headers=headers)))
    return verdicts


@pytest.fixture
def site(site):
    site.http.close()
    site.http = httpx.Client(timeout=90, trust_env=False, verify=False)  # one connection for the flood
    return site


@pytest.mark.parametrize(
    ("tool", "headers", "code"),
    [
        ("order", {"WebMCP-Tool": "invented"}, "unavailable"),
        ("order", {"WebMCP-Revision": "0" * 12}, "unavailable"),
        ("order", {}, "forbidden"),
        ("order_as_member", {}, "unauthenticated"),
    ],
    ids=["unknown tool", "stale revision", "refused by the policy", "not signed in"],
)
def test_refused_calls_stop_taking_room(site, tool, headers, code):
    policy = refuse_junk if code == "forbidden" else None
    (worker,) = site.start(1, limits={"MAX_CALLS": 260, "MAX_ANSWER_BYTES": 5_000}, policy=policy)
    real = Call(site, "order", "tea")
    first = real.send(worker)
    site.http.cookies.clear()

    assert {found[0] for found in flood(site, worker, 300, tool, headers)} == {code}
    assert site.store.calls() <= 210
    assert real.resend(worker).content == first.content
    assert verdict(Call(site, "order", "cake").send(worker)) == "ok"
    assert site.order_log.orders("junk") == []


def test_requests_that_follow_the_redirect_of_no_call_stop_taking_room(site):
    (worker,) = site.start(1)
    named = {"Tool": "order", "Revision": "0" * 12, "Journey": "j", "Index": "1", "Page": "/", "Hop": "1"}
    named["Ledger"] = ledger_of(site.http, worker.url)
    for _ in range(230):
        headers = {f"WebMCP-{name}": value for name, value in named.items()}
        answer = site.http.post(
            worker.url + "/nowhere", headers=headers | {"WebMCP-Call": secrets.token_hex(16)}
        )
        assert verdict(answer) == ("not_found", "unknown")
    assert site.store.calls() == 200


def test_closed_ids_stop_taking_room(site):
    (worker,) = site.start(1)
    for _ in range(230):
        site.http.post(worker.url + "/_webmcp/ledger?close", headers={"WebMCP-Asks": secrets.token_hex(16)})
    assert site.store.calls() == 200


def test_a_site_that_is_switched_off_stores_nothing(site):
    (on,) = site.start(1)
    Call(site, "order", "tea").send(on)
    (off,) = site.start(1, enabled=False)
    before = site.store.contents()
    assert {found[0] for found in flood(site, off, 20) | flood(site, off, 20, "order_sparingly")} == {
        "unavailable"
    }
    Call(site, "order", "junk").ask(off)
    assert site.store.calls() == 1
    assert site.store.url is None or site.store.contents() == before


def test_a_site_that_was_never_switched_on_creates_no_store(site, tmp_path):
    (off,) = site.start(1, enabled=False)
    named = {
        "Tool": "order",
        "Revision": "0" * 12,
        "Call": "c" * 32,
        "Journey": "j",
        "Index": "1",
        "Page": "/",
    }
    for age in ("0", "5"):
        headers = {f"WebMCP-{name}": value for name, value in (named | {"Age": age}).items()}
        assert verdict(site.http.post(off.url + "/order?item=tea", headers=headers))[0] == "unavailable"
    site.http.post(off.url + "/_webmcp/ledger", headers={"WebMCP-Asks": named["Call"]})
    assert not (tmp_path / "state").exists()
    assert site.store.url is None or site.store.client.keys() == []
