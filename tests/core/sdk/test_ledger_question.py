"""The script binds each write to one ledger, and trusts no answer that is not its call's, in Chromium."""

import itertools

import pytest
from fastapi import Response
from fastapi.testclient import TestClient

from tests.core.sdk.apps import Site, failed, temporary_store
from webmcp_sdk import webmcp_tool


def host(orders):
    app = Site(store=temporary_store())
    app.post("/order")(webmcp_tool(name="order")(lambda: orders.append(1) or {"count": len(orders)}))
    app.get("/orders")(webmcp_tool(name="orders")(lambda: {"count": len(orders)}))
    return app


async def nowhere(message):
    pass


def test_hosts_that_share_no_ledger_run_a_lost_write_once(open_tab):
    orders, lost = [], []
    hosts = itertools.cycle([host(orders) for _ in range(3)])

    async def balancer(scope, receive, send):
        before = len(orders)
        if scope["path"] != "/order" or lost:
            return await next(hosts)(scope, receive, send)
        held = []

        async def hold(message):
            held.append(message)

        await next(hosts)(scope, receive, hold)
        if len(orders) > before:
            lost.append(True)
            return await Response(status_code=502)(scope, receive, send)
        for message in held:
            await send(message)
        return None

    tab = open_tab(balancer, lifespan="off")
    assert tab.call("order") == {"count": 1}
    assert (orders, lost) == ([1], [True])


def test_a_write_whose_host_has_gone_runs_anew_only_after_a_read(open_tab):
    orders = []
    first, second = host(orders), host(orders)
    serving = [first]

    async def balancer(scope, receive, send):
        app, serving[0] = serving[0], second if scope["path"] == "/_webmcp/ledger" else serving[0]
        await app(scope, receive, send)

    tab = open_tab(balancer, lifespan="off")
    assert failed(tab.call("order"))[1] == failed(tab.call("order"))[1] == "unknown"
    # The other host might be running it until the tool's time is up.
    tab.js("() => { const now = Date.now; Date.now = () => now() + 31_000; }")
    assert tab.call("orders") == {"count": 0}
    assert tab.call("order") == {"count": 1}


def test_a_change_between_two_writes_neither_loses_the_second_nor_lets_it_skip_the_ledger(open_tab):
    orders = []
    serving, dropped = [host(orders)], []

    async def proxy(scope, receive, send):
        headers = [pair for pair in scope["headers"] if not pair[0].startswith(tuple(dropped))]
        await serving[0](scope | {"headers": headers}, receive, send)

    tab = open_tab(proxy, lifespan="off")
    assert tab.call("order") == {"count": 1}
    serving[0] = host(orders)  # a new disk
    assert tab.call("order", repeat=2) == {"count": 2}
    dropped.append(b"webmcp-")
    assert failed(tab.call("order", repeat=3)) == ("unavailable", "not_dispatched")
    assert len(orders) == 2


@pytest.mark.parametrize(
    ("path", "runs", "outcome"),
    [("/_webmcp/ledger", False, "not_dispatched"), ("/order", False, "failed"), ("/order", True, "unknown")],
)
def test_a_proxys_refusal_is_a_failure_only_if_nothing_ran(open_tab, path, runs, outcome):
    orders = []
    app = host(orders)

    async def proxy(scope, receive, send):
        if scope.get("path") != path:
            return await app(scope, receive, send)
        if runs:
            await app(scope, receive, nowhere)
        return await Response("Slow down", 429, media_type="text/plain")(scope, receive, send)

    assert failed(open_tab(proxy).call("order")) == ("rate_limited", outcome)
    assert len(orders) == runs


@pytest.mark.parametrize("lost_answers", [0, 1])
def test_a_write_that_was_told_as_failed_does_not_run_when_a_slower_copy_arrives(open_tab, lost_answers):
    orders, slow = [], []
    app = host(orders)

    async def proxy(scope, receive, send):
        nonlocal lost_answers
        if scope.get("path") == "/order":
            slow.append({name.decode(): value.decode() for name, value in scope["headers"]})
            return await Response("Slow down", 429, media_type="text/plain")(scope, receive, send)
        if slow and lost_answers and scope["path"] == "/_webmcp/ledger":
            lost_answers -= 1
            await app(scope, receive, nowhere)
            return await Response(status_code=502)(scope, receive, send)
        return await app(scope, receive, send)

    assert failed(open_tab(proxy).call("order")) == ("rate_limited", "failed")
    assert app.outcomes(1) == [("order", "failed", "rate_limited")]
    TestClient(app).post("/order", headers=slow[0])
    assert (orders, len(app.spans())) == ([], 1)


def test_another_calls_answer_is_never_returned(open_tab):
    app, kept = host([]), []

    async def cache(scope, receive, send):
        async def keep(message):
            kept.append(message)

        if scope.get("path") != "/orders":
            return await app(scope, receive, send)
        if not kept:
            await app(scope, receive, keep)
        for message in kept:
            await send(message)
        return None

    tab = open_tab(cache)
    assert tab.call("orders") == {"count": 0}
    assert failed(tab.call("orders")) == ("network", "failed")
