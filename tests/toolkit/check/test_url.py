"""`webmcp check URL`, in native Chromium, on pages that register their tools by hand."""

import json

import pytest
from fastapi import FastAPI, Request, WebSocket
from fastapi.responses import RedirectResponse

from tests.servers import free_port, serving
from tests.toolkit.check.running import add_page, check, message, rules, sdk_app
from webmcp_sdk._toolkit.browser.launch import find_chromium

pytestmark = [pytest.mark.usefixtures("short_wait_for_tools"), pytest.mark.slow]

CSP = "Content-Security-Policy"
TEXT = {"type": "string"}


def tool(name, execute="() => ({ok: true})", **fields):
    definition = json.dumps({"name": name, "description": "Tell of it.", **fields})
    return f"<script>document.modelContext?.registerTool({{...{definition}, execute: {execute}}})</script>"


def taking(name, **schema):
    return tool(name, inputSchema={"type": "object", **schema})


def reader(name, execute, hint=True, **properties):
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    return tool(name, execute, inputSchema=schema, annotations={"readOnlyHint": hint})


DEFINITIONS = {
    "fine": (taking("fine", properties={"word": {"type": "string", "pattern": r"^\p{L}+$"}}), set()),
    "no_schema": (tool("no_schema"), set()),
    "listed": (tool("listed", inputSchema=[]), {"invalid-schema"}),
    "untyped": (tool("untyped", inputSchema={"properties": {}}), {"invalid-schema"}),
    "jumbled": (
        taking("jumbled", properties=["size"], required="size", anyOf=7),
        {"invalid-schema", "refused-construct"},
    ),
    "dangling": (
        taking("dangling", properties={"size": {"$ref": "#/$defs/Size"}}),
        {"dangling-reference", "unportable-construct"},
    ),
    "referring": (
        taking("referring", properties={"size": {"$ref": "#/$defs/Size"}}, **{"$defs": {"Size": TEXT}}),
        {"unportable-construct"},
    ),
    "undefined": (
        taking("undefined", properties={"size": TEXT}, required=["colour"]),
        {"undefined-required"},
    ),
    "either": (
        taking("either", properties={"size": TEXT}, anyOf=[{"required": ["size"]}]),
        {"refused-construct"},
    ),
    "bare_array": (taking("bare_array", properties={"sizes": {"type": "array"}}), {"refused-construct"}),
    "shop.find": (tool("shop.find"), {"refused-name"}),
    "hinted": (tool("hinted", annotations={"destructiveHint": True}), {"unknown-hint"}),
    "two words": (tool("two words"), {"registration-rejected"}),
    "twice": (tool("twice") * 2, {"registration-rejected"}),
    "mute": (tool("mute", description=""), {"registration-rejected"}),
    "withdrawn": (
        """<script>const stop = new AbortController();
        document.modelContext.registerTool({name: "withdrawn", description: "Gone.", execute() {}},
            {signal: stop.signal}).catch(() => {});
        stop.abort()</script>""",
        set(),
    ),
    "rate": ("<form toolname=rate tooldescription='Rate us.'><input type=number name=stars></form>", set()),
    "unsaid": ("<form toolname=unsaid><input name=topic></form>", {"invalid-form-tool"}),
    "enter": (
        "<form toolname=enter tooldescription=Hello><input type=password name=word></form>",
        {"secret-in-url"},
    ),
    "framed": ("<iframe src=/frame></iframe>", {"unknown-hint"}),
}

CAUSES = {
    "/policy": (tool("one"), {"Permissions-Policy": "tools=()"}, {"permissions-policy"}),
    "/cluster": (tool("one"), {"Origin-Agent-Cluster": "?0"}, {"origin-agent-cluster"}),
    "/csp": (tool("one"), {CSP: "script-src 'self'"}, {"content-security-policy"}),
    "/old": ("<script>if ('modelContext' in navigator) throw Error('seen')</script>", {}, {"obsolete-api"}),
    "/throws": (
        "<script>setUp()</script><script src=/gone.js?key=k></script>",
        {},
        {"no-tools", "script-error"},
    ),
}


@pytest.fixture(scope="module")
def audit(short_wait_for_tools):
    app = FastAPI()
    add_page(app, "/", "".join(markup for markup, _ in DEFINITIONS.values()))
    add_page(app, "/frame", tool("framed", annotations={"readOnly": True}))
    for path, (markup, headers, _) in CAUSES.items():
        add_page(app, path, markup, headers)
    with serving(app) as url:
        return check(url, *(f"--page={path}" for path in CAUSES))


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_definition_breaks_exactly_its_rules(audit, name):
    assert rules(audit, tool=name) == DEFINITIONS[name][1]


@pytest.mark.parametrize("path", CAUSES)
def test_a_page_without_tools_gets_its_cause_and_no_other(audit, path):
    assert rules(audit, page=path) == CAUSES[path][2]


def test_the_report_gives_the_browsers_own_reasons(audit):
    assert audit["status"] == 1
    for reason in ("Invalid tool name", "Duplicate tool name", "Description is required"):
        assert reason in message(audit, "registration-rejected")
    errors = message(audit, "script-error")
    assert "setUp is not defined" in errors and errors.endswith("/gone.js")
    assert "script-error" not in rules(audit, page="/")
    rate = next(tool for tool in audit["tools"] if tool["name"] == "rate")
    assert rate["inputSchema"]["properties"]["stars"]["type"] == "number"


def test_an_insecure_origin_and_the_sdk_under_a_policy(tmp_path, monkeypatch):
    browser = tmp_path / "chromium"
    flags = "--no-proxy-server '--host-resolver-rules=MAP shop.test 127.0.0.1'"
    browser.write_text(f'#!/bin/sh\nexec {find_chromium()} {flags} "$@"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("WEBMCP_CHROMIUM", str(browser))
    app, webmcp = sdk_app(headers={CSP: "script-src 'none'"})
    webmcp.client_tool("paint", description="Paint a wall.")
    add_page(app, "/mute", headers={CSP: "default-src 'none'; script-src 'self'"})
    add_page(app, "/plain")
    app.get("/away")(lambda: RedirectResponse(url.replace("127.0.0.1", "shop.test") + "/plain"))
    with serving(app) as url:
        report = check(url, "--page=/mute", "--page=/away")
    assert [(one["rule"], one["page"]) for one in report["findings"]] == [
        ("insecure-origin", "/plain"),
        ("content-security-policy", "/"),
        ("content-security-policy", "/mute"),
    ]
    assert "/away led to http://shop.test" in report["notes"][0]


def test_calls_are_judged_and_no_write_gets_out():
    app, reached = FastAPI(), []
    checking = "({id}) => typeof id == 'string' ? {found: 0} : {isError: true, error: 'Give an id.'}"
    tools = [
        "<script>const socket = new WebSocket(`ws://${location.host}/socket`)</script>",
        reader("careful", checking, id=TEXT),
        reader("careless", "() => ({found: 0})", id=TEXT),
        reader("thrower", "() => { throw Error('No.') }"),
        reader("wrapper", "() => ({content: [{type: 'text', text: 'Hello'}]})"),
        reader("fetcher", "async () => (await fetch('/api/read')).json()"),
        reader("poster", "() => fetch('/api/poster', {method: 'POST'})"),
        reader("beacon", "() => navigator.sendBeacon('/api/beacon')"),
        reader("leaver", "() => fetch('/api/logout')"),
        reader("talker", "() => { socket.send('buy'); return {} }"),
        reader("quoted", "() => fetch('/api/quoted')", hint="false"),
        reader("guesser", "() => fetch('/api/guesser')", password=TEXT),
        reader("chooser", "() => fetch('/api/chooser')", action={"enum": ["delete", "show"]}),
        tool("unmarked", "() => fetch('/api/unmarked')"),
        "<form toolname=look tooldescription='Look it up.' toolautosubmit action=/api/form></form>",
    ]
    add_page(app, "/", "".join(tools))

    @app.api_route("/api/{name}", methods=["GET", "POST"])
    def anything(request: Request):
        reached.append(request.url.path)
        return {}

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept()
        reached.extend([text async for text in connection.iter_text()])

    with serving(app) as url:
        report = check(url, "--call")
    assert reached == ["/api/read"]
    assert {(one["tool"], one["rule"]) for one in report["findings"]} == {
        ("careless", "invalid-arguments-accepted"),
        ("thrower", "call-threw"),
        ("wrapper", "wrapped-result"),
        ("quoted", "unknown-hint"),
        *((name, "id-without-source") for name in ("careful", "careless")),
        *((name, "read-only-sent-write") for name in ("poster", "beacon", "leaver", "talker")),
    }


def test_a_site_that_is_not_running_cannot_be_checked(capsys):
    assert check(f"http://user:hunter2@127.0.0.1:{free_port()}/?key=hunter2") == {"status": 2}
    error = capsys.readouterr().err
    assert "is the site running?" in error and "hunter2" not in error
