"""Secrets and personal data that a site lets slip end up nowhere else, on every adapter."""

import json
import re
from urllib.parse import quote, unquote

import pytest

from tests.contract.clinic import PERSONAL, SECRET
from tests.contract.conftest import SERVERS, running
from tests.core.observe.collector import Collector
from webmcp_sdk._toolkit.usage.page import render
from webmcp_sdk.testing import ToolClient

HOSTS = ["fastapi", "starlette", "flask", "django-wsgi", "django-asgi", "proxy", "wsgi-sync-preload"]
QUICK = {("fastapi", False), ("fastapi", True), ("flask", False)}
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
COOKIES = {"auth_token": SECRET["cookie"], "visitor": PERSONAL["cookie"]}
PAGE = f"/patients/{quote(PERSONAL['page'])}/reset/{quote(SECRET['page'])}"

NAME = {"name": PERSONAL["argument"]}
REGISTRATION = NAME | {
    "password": SECRET["argument"],
    "pet": SECRET["declared"],
    "details": {"api_key": SECRET["nested"]},
}
# Each call, with its outcome.
CALLS = [
    ("get_patient", {"id": PERSONAL["in_url"], "password": SECRET["in_url"]}, "ok"),
    ("get_portal", {}, "ok"),
    ("get_referral", {}, "ok"),
    ("get_vars", {}, "ok"),
    ("get_status", {}, "failed"),
    ("register", REGISTRATION, "ok"),
    ("book", NAME, "failed"),
    ("book", NAME | {PERSONAL["argument"]: 1}, "not_dispatched"),
    ("admit", NAME, "unknown"),
    ("refer", {"patient": PERSONAL["other_choice"]}, "ok"),
]

READ_STORAGE = """async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const stored = [{ ...localStorage }, { ...sessionStorage }, await caches.keys()];
    for (const { name } of await indexedDB.databases()) {
        const database = await done(indexedDB.open(name));
        for (const store of database.objectStoreNames) {
            stored.push(await done(database.transaction(store).objectStore(store).getAll()));
        }
    }
    return JSON.stringify(stored);
}"""


def clinic(host, directory, variables):
    """Serves the site, with the server's access log on, in a `with` block that gives its URL."""
    module = re.search(r"hosts\.(\w+)", SERVERS[host])
    command = SERVERS[host].replace(module[0], "clinic").replace("--no-access-log", "")
    if command.startswith("gunicorn"):
        command += " --access-logfile - --access-logformat %(r)s"
    variables |= {"CLINIC_HOST": module[1], "SHOP_DIRECTORY": str(directory), "PYTHONUTF8": "1"}
    return running(command, directory, variables)


def make_calls(agent):
    results = [agent.call(name, **arguments) for name, arguments, _ in CALLS]
    assert [result.get("outcome", "ok") for result in results] == [call[2] for call in CALLS], results
    return json.dumps(results, ensure_ascii=False)


def exported(collector, *, by_sdk):
    """The bytes of the SDK's own spans, events and metrics, or those of the host's."""
    scopes = [
        scope
        for signal, kind in (("traces", "spans"), ("logs", "logs"), ("metrics", "metrics"))
        for request in collector.received[signal]
        for resource in getattr(request, f"resource_{kind}")
        for scope in getattr(resource, f"scope_{kind}")
    ]
    chosen = [scope for scope in scopes if scope.scope.name.startswith("webmcp") == by_sdk]
    return b"".join(scope.SerializeToString() for scope in chosen)


@pytest.fixture
def visit(open_tab, tmp_path, state_directory):
    """Makes the calls in Chromium and through ToolClient, and returns what each place holds."""

    def visited(host, *, capture=False, **settings):
        collector, places = Collector(), {}
        with collector.over_http() as endpoint:
            variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "CLINIC_SETTINGS": json.dumps(settings)}
            with clinic(host, tmp_path, variables | ({CAPTURE: "true"} if capture else {})) as url:
                with ToolClient(url, PAGE) as client:
                    catalog = [client.http.get(f"/_webmcp/tools.{kind}").text for kind in ("js", "json")]
                    places["catalog"] = "".join(catalog)
                    client.http.cookies.update(COOKIES)
                    places["results"] = make_calls(client)
                tab = open_tab(url)
                cookies = [{"name": name, "value": value, "url": url} for name, value in COOKIES.items()]
                tab.do(tab.context.add_cookies(cookies))
                tab.js("page => history.pushState(null, '', page)", PAGE)
                places["results"] += make_calls(tab)
                first, duplicate = (tab.call("register", **REGISTRATION) for _ in range(2))
                assert duplicate["earlier"] == first
                places["browser storage"] = tab.js(READ_STORAGE)
        places["OTLP"] = exported(collector, by_sdk=True)
        places["the host's OTLP"] = exported(collector, by_sdk=False)
        for store in ("usage", "ledger"):
            places[store] = b"".join(file.read_bytes() for file in state_directory.glob(f"{store}.db*"))
        places["the SDK's log"] = (tmp_path / "sdk.log").read_bytes()
        places["the server's log"] = (tmp_path / "log").read_bytes()
        views = [{}, {"show": "calls"}, {"show": "journeys"}]
        places["reports"] = "".join(render(state_directory / "usage.db", view) for view in views)
        return places

    return visited


def found(canaries, content):
    """The names of the canaries in some content: as they are, in a URL, or escaped as JSON."""
    text = content.decode("utf-8", "replace") if isinstance(content, bytes) else content
    text = (text + unquote(text)).casefold()
    return {
        name
        for name, value in canaries.items()
        if value.casefold() in text or json.dumps(value)[1:-1].casefold() in text
    }


def leaks(canaries, places, but=()):
    by_place = {place: found(canaries, content) for place, content in places.items() if place not in but}
    return {place: names for place, names in by_place.items() if names}


@pytest.mark.timeout(240)
@pytest.mark.parametrize(
    ("host", "capture"),
    [
        pytest.param(host, capture, marks=[pytest.mark.slow] * ((host, capture) not in QUICK))
        for host in HOSTS
        for capture in (False, True)
    ],
)
def test_no_canary_escapes(visit, host, capture):
    places = visit(host, capture=capture)

    # A place that was empty could hide nothing.
    for place in ("catalog", "OTLP", "usage", "reports", "the server's log"):
        assert found({"tool": "register"}, places[place]), place
    assert len(places["ledger"]) > 4096 and "writes" in places["browser storage"]
    assert found(PERSONAL, places["results"]) >= {"argument", "result", "error", "form", "choice", "cookie"}

    assert leaks(SECRET, places, but=["the server's log"]) == {}
    # The server logs the page that the visitor is on, and the one that the site redirects to.
    assert found(SECRET, places["the server's log"]) <= {"page", "landing"}
    # The host's own records have its requests' paths and its exceptions, whoever calls.
    may_be_personal = ["results", "the server's log", "the host's OTLP"]
    if capture:
        assert found(PERSONAL, places["OTLP"]) >= {"argument", "result", "error"}
        may_be_personal += ["OTLP", "usage", "reports", "the SDK's log"]
    assert leaks(PERSONAL, places, but=may_be_personal) == {}


@pytest.mark.timeout(240)
def test_the_search_finds_the_secrets_that_the_owner_lets_through(visit):
    places = visit("starlette", capture=True, sensitive=["!password", "!password_hash", "!access_token"])
    escaped = leaks(SECRET, places)
    assert escaped["results"] >= {"argument", "result", "redirect", "header"}
    assert escaped["OTLP"] >= {"argument", "in_url", "result"}
    assert escaped["the server's log"] >= {"in_url"}
