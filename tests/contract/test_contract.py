"""What every adapter promises, over HTTP and in Chromium."""

import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from tests.contract import shop
from tests.servers import ledger_of, wait_until

TAG = re.compile(r'<script src="/_webmcp/tools\.js\?v=\w+" defer></script>')
TAGGED = shop.PAGE.replace("</head>", "|</head>")
NAVIGATION = {"Sec-Fetch-Dest": "document"}


class Visitor:
    """Sends what the script would, and any request again."""

    def __init__(self, http):
        self.http, self.journey, self._calls = http, secrets.token_hex(8), 0

    def tools(self, user=None):
        listed = self.http.get("/_webmcp/tools.json", headers=cookie(user)).json()["tools"]
        return {tool["name"]: tool for tool in listed}

    def request(self, name, path=None, user=None, headers=None, **arguments):
        tool = self.tools("ada")[name]
        self._calls += 1
        named = {"Tool": name, "Revision": tool["revision"], "Call": secrets.token_hex(16), "Page": "/"}
        named |= {"Journey": self.journey, "Index": self._calls}
        if tool.get("once"):
            named |= {"Age": 0, "Ledger": ledger_of(self.http)}
        sent = {f"WebMCP-{key}": str(value) for key, value in named.items()} | cookie(user) | (headers or {})
        place = "params" if tool["method"] == "GET" else "json"
        return httpx.Request(
            tool["method"], self.http.base_url.join(path or tool["path"]), headers=sent, **{place: arguments}
        )

    def call(self, name, **options):
        return self.http.send(self.request(name, **options)).json()

    def spans(self, count):
        def own():
            found = [span["attributes"] for span in shop.lines("spans")]
            found = [each for each in found if each.get("session.id") == self.journey]
            return len(found) >= count and sorted(found, key=lambda each: each["webmcp.call.index"])

        return [(each["gen_ai.tool.name"], each["webmcp.outcome"]) for each in wait_until(own)]


def cookie(user):
    return {"Cookie": f"user={user}" if user else "theme="}


def verdict(result):
    return (result["code"], result["outcome"]) if result.get("isError") else "ok"


def orders(item):
    return [order for order in shop.lines("orders") if order["item"] == item]


@pytest.fixture
def http(url):
    # A connection for each request, so that they meet different workers.
    limits = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=url, timeout=60, limits=limits, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture
def visitor(http):
    return Visitor(http)


@pytest.fixture
def item():
    return secrets.token_hex(4)


@pytest.mark.parametrize("path", ["/", "/plain", "/streamed"])
def test_a_page_gains_the_tag_and_the_trial_tokens(http, path):
    page = http.get(path, headers=NAVIGATION)
    assert (TAG.sub("|", page.text), page.headers["origin-trial"]) == (TAGGED, "QQ==, Qg==")
    assert page.headers["vary"] == "Cookie, " * (path == "/plain") + "Sec-Fetch-Dest, Sec-Fetch-Mode"


def test_all_else_that_a_person_gets_is_the_apps_own(http):
    assert http.get("/", headers={"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}).text == shop.PAGE
    found = http.get("/search?q=hat")
    assert found.json() == {"found": "hat", "by": None}
    assert not [name for name in found.headers if name.startswith("webmcp")]


def test_a_cached_page_is_kept_only_with_its_tag_and_no_page_is_resumed(http):
    etag = http.get("/", headers=NAVIGATION).headers["etag"]
    kept = http.get("/", headers=NAVIGATION | {"If-None-Match": etag})
    assert (kept.status_code, kept.headers["etag"], kept.headers["origin-trial"]) == (304, etag, "QQ==, Qg==")
    for headers in (NAVIGATION | {"If-None-Match": '"one"'}, {"Range": "bytes=20-"}):
        page = http.get("/", headers=headers)
        assert (page.status_code, TAG.sub("|", page.text)) == (200, TAGGED)


def test_a_read_is_one_span_and_no_cache_may_keep_its_answer(visitor):
    answer = visitor.http.send(visitor.request("search", q="naïve 50%"))
    assert answer.json() == {"found": "naïve 50%", "by": "search"}
    assert (answer.headers["cache-control"], answer.headers["x-frame-options"]) == ("no-store", "DENY")
    assert "WebMCP-Call" in answer.headers["vary"]
    assert visitor.spans(1) == [("search", "ok")]


def test_a_path_value_reaches_its_own_route_or_none(visitor):
    assert visitor.call("get_item", path="/items/café") == {"id": "café"}
    missing = visitor.call("get_item", path="/items/none")
    assert (verdict(missing), missing["error"]) == (("not_found", "failed"), "No such item")
    assert verdict(visitor.call("get_item", path="/items/export")) == ("invalid_arguments", "not_dispatched")
    assert verdict(visitor.call("get_item", path="/basket")) == ("rejected", "not_dispatched")


def test_copies_of_a_write_run_once(visitor, item):
    request = visitor.request("order", item=item, seconds=0.3)
    with ThreadPoolExecutor(6) as pool:
        answers = [answer.json() for answer in pool.map(visitor.http.send, [request] * 6)]
    assert answers == orders(item) * 6
    assert visitor.spans(1) == [("order", "ok")]


def test_a_stored_answer_reaches_only_its_own_visitor(visitor, item):
    request = visitor.request("order", user="ada", item=item)
    first = visitor.http.send(request)
    request.headers["WebMCP-Index"] = "9"
    for user in ("bob", None):
        request.headers.update(cookie(user))
        other = visitor.http.send(request)
        assert (verdict(other.json()), other.headers.get("set-cookie")) == (("conflict", "unknown"), None)
    request.headers["Cookie"] = "user=ada; _ga=GA1.1"
    assert visitor.http.send(request).json() == first.json() == orders(item)[0]
    assert len(orders(item)) == 1


def test_a_write_runs_only_under_the_ledger_that_it_names(visitor, item):
    ledger = visitor.http.post("/_webmcp/ledger", headers={"WebMCP-Asks": "c" * 32}).json()["ledger"]
    elsewhere = visitor.call("order", item=item, headers={"WebMCP-Ledger": "0" * 16})
    assert (verdict(elsewhere), orders(item)) == (("unavailable", "unknown"), [])
    assert [visitor.call("order", item=item, headers={"WebMCP-Ledger": ledger})] == orders(item)


def test_a_write_that_names_no_ledger_is_refused_unless_it_has_run(visitor, item):
    request = visitor.request("order", item=item)
    ledger = request.headers.pop("WebMCP-Ledger")
    assert (verdict(visitor.http.send(request).json()), orders(item)) == (
        ("unavailable", "not_dispatched"),
        [],
    )

    request.headers["WebMCP-Ledger"] = ledger
    first = visitor.http.send(request).json()
    del request.headers["WebMCP-Ledger"]
    assert [visitor.http.send(request).json()] == [first] == orders(item)


def test_closing_a_calls_id_stops_its_write_unless_that_came_first(visitor, item):
    def close(request):
        asks = {"WebMCP-Asks": request.headers["WebMCP-Call"]}
        return visitor.http.post("/_webmcp/ledger?close", headers=asks).json()["entered"]

    late, early = (visitor.request("order", item=item) for _ in range(2))
    assert (close(late), close(late)) == (False, False)
    assert (visitor.http.send(late).json()["isError"], orders(item)) == (True, [])
    first = visitor.http.send(early).json()
    assert close(early) is True
    assert [visitor.http.send(early).json()] == [first] == orders(item)


def test_an_answer_is_marked_before_its_type_is_told(visitor, item):
    """Cut between the two, it would look like a proxy's refusal."""
    names = list(visitor.http.send(visitor.request("order", item=item)).headers)
    assert names.index("webmcp-answer") < names.index("content-type")


def test_a_write_is_ok_or_failed_only_with_evidence(visitor):
    expected = {"page": "unconfirmed", "refusal": "unconfirmed", "half": "unknown", "taken": "failed"}
    assert {kind: visitor.call("reply", kind=kind)["outcome"] for kind in expected} == expected
    assert visitor.call("reply", kind="redirect")["fallback"]["outcome"] == "unconfirmed"
    assert [outcome for _, outcome in visitor.spans(5)] == [*expected.values(), "unconfirmed"]


def test_an_exception_is_unknown_and_keeps_its_text_to_itself(visitor, item):
    request = visitor.request("order_and_break", item=item)
    first, copy = (visitor.http.send(request) for _ in range(2))
    assert (verdict(first.json()), copy.text) == (("server_error", "unknown"), first.text)
    assert ("fire" in first.text, len(orders(item))) == (False, 1)
    assert "ValueError" in json.dumps([span for span in shop.lines("spans") if visitor.journey in str(span)])


def test_when_policy_and_rate_limit(visitor, item):
    assert ("account" in visitor.tools(), "account" in visitor.tools("ada")) == (False, True)
    assert verdict(visitor.call("account")) == ("unavailable", "not_dispatched")
    assert visitor.call("account", user="ada") == {"user": "ada"}
    assert (verdict(visitor.call("order", item="gold")), orders("gold")) == (
        ("forbidden", "not_dispatched"),
        [],
    )
    verdicts = [verdict(visitor.call("order_sparingly", user=item, item=item)) for _ in range(3)]
    assert (verdicts, len(orders(item))) == (["ok", "ok", ("rate_limited", "not_dispatched")], 2)


def test_a_claim_to_follow_a_redirect_skips_no_rule(visitor):
    refused = visitor.call("order", item="gold", headers={"WebMCP-Hop": "1"})
    assert (refused["code"], orders("gold")) == ("forbidden", [])


def test_limits(visitor):
    assert verdict(visitor.call("order", item="x" * 300_000)) == ("invalid_arguments", "not_dispatched")
    assert "truncated" in visitor.call("endless")


def test_an_upload_that_is_not_read_still_gets_its_answer(visitor):
    """Like a browser, http.client reads no answer until it has sent the whole body."""
    call = visitor.request("order")
    headers = {name: value for name, value in call.headers.items() if name.startswith("webmcp-")}
    with closing(HTTPConnection(call.url.host, call.url.port)) as connection:
        headers["Content-Type"] = "multipart/form-data; boundary=x"
        connection.request("POST", "/order", bytes(20_000_000), headers)
        assert verdict(json.load(connection.getresponse())) == ("invalid_arguments", "not_dispatched")


def test_the_off_switch(visitor, item):
    request, switch = visitor.request("order", item=item), shop.directory() / "off"
    switch.touch()
    try:
        assert verdict(visitor.http.send(request).json()) == ("unavailable", "not_dispatched")
        assert (visitor.http.get("/").text, visitor.tools(), orders(item)) == (shop.PAGE, {}, [])
    finally:
        switch.unlink()


def test_only_a_named_origin_may_call(visitor):
    for origin, granted in ((shop.FRONT_END, shop.FRONT_END), ("https://other.example.com", None)):
        sent = {"Origin": origin, "Sec-Fetch-Site": "same-site"}
        asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "webmcp-tool"}
        answers = [
            visitor.http.options("/order", headers=sent | asks),
            visitor.http.get("/_webmcp/tools.json", headers=sent),
            visitor.http.send(visitor.request("search", q="hat", headers=sent)),
        ]
        assert [answer.headers.get("access-control-allow-origin") for answer in answers] == [granted] * 3
        assert "access-control-allow-origin" not in visitor.http.get("/search?q=hat", headers=sent).headers


def test_the_usage_page_is_for_those_with_access(http):
    assert http.get("/usage").status_code == 403
    page = http.get("/usage", headers=cookie("ada"))
    assert (page.status_code, page.headers["cache-control"]) == (200, "no-store")


def test_a_journey_in_the_browser(url, open_tab, visitor, item):
    tab = open_tab(url)
    assert "account" not in tab.tools()
    assert tab.call("sign_in", user="ada", password="hunter2") == {"user": "ada"}
    assert "account" in tab.tools()
    assert [tab.call("order", item=item)] == orders(item)
    assert verdict(tab.call("order", itme=item)) == ("invalid_arguments", "not_dispatched")
    # Only the page that the form leads to tells these two apart.
    assert "Ordered." in tab.call("order_by_form", item=item)["text"]
    assert tab.call("order_by_form", item="sold out")["error"] == "Sold out."
    visitor.journey = tab.js("JSON.parse(sessionStorage.webmcp).journey")
    assert visitor.spans(5) == [
        ("sign_in", "ok"),
        ("order", "ok"),
        ("order", "not_dispatched"),
        ("order_by_form", "ok"),
        ("order_by_form", "failed"),
    ]
