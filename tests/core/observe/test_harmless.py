"""Observing a site's own tools changes nothing that the site or its agent sees. In Chromium."""

import re

import pytest
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

from tests.core.sdk.apps import PAGE, Site
from tests.end_to_end.programs import ROOT
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool

REGISTER = """document.modelContext.registerTool(
    { name: "own", description: "The site's own.", execute: async (input) => ({ isError: true, input }) });"""
POSTHOG = """<script src="/modules/posthog-js/dist/array.no-external.js"></script><script>
    window.captured = [];
    window.startPostHog = () => posthog.init("key", {
        api_host: location.origin, advanced_disable_flags: true, opt_out_useragent_filter: true,
        capture_webmcp: true,
        before_send: ({ event, properties }) => {
            if (event == "$mcp_tool_call") captured.push([properties.$mcp_tool_name, properties.$mcp_intent]);
            return null;
        },
    });</script>"""
# A host that keeps what it is given, so that a test can call it directly.
HOST = """window.given = [];
    document.modelContext = %s({
        registerTool(...all) { given.push([this, ...all]); return window.answer?.(); },
        addEventListener() { throw new TypeError("This host has no events."); },
    });"""
# What a site can tell of its registrations and their calls.
FACTS = """async () => {
    "use strict";
    const host = document.modelContext, facts = {}, options = {}, input = {}, error = new Error();
    const register = (tool) => (host.registerTool(tool, options), given.at(-1)[1]);
    const thrownBy = (run) => { try { run() } catch (thrown) { return thrown } };

    window.answer = () => options;
    facts.registrationReturns = host.registerTool({ name: "a", execute() {} }, options) === options;
    facts.registrationGets = [given[0].length, given[0][0] === host, given[0][2] === options];
    facts.method = [host.registerTool.name, host.registerTool.length, Object.keys(host)];
    window.answer = () => { throw error };
    facts.registrationThrows = thrownBy(() => host.registerTool({ name: "b", execute() {} })) === error;
    window.answer = undefined;
    facts.nonsense = [null, 5, { name: "c", execute: 5 }].map((odd) => register(odd) === odd);
    facts.nothing = (host.registerTool(), given.at(-1).length);

    const plain = Object.freeze({ name: "d", extra: 1, execute(a, b) { return [this, ...arguments] } });
    const seen = register(plain), [self, ...rest] = seen.execute(input, options);
    facts.members = [Object.keys(seen).sort(), { ...seen }.extra, seen.execute.length];
    facts.call = [self === plain, rest.length, rest[0] === input, rest[1] === options];
    facts.otherThis = [seen.execute.call(host)[0] === host, (0, seen.execute)()[0] === undefined];

    const promise = Promise.resolve(input), rejection = Promise.reject(error);
    for (const [name, value] of Object.entries({ input, promise, rejection })) {
        facts[name] = register({ name, execute: () => value }).execute() === value;
    }
    facts.throws = thrownBy(register({ name: "e", execute() { throw error } }).execute) === error;
    await rejection.catch(() => {});

    class Private { #name = "f"; get name() { return this.#name } execute() { return this.#name } }
    const instance = register(new Private());
    facts.privateFields = [instance.name, instance.execute()];

    const changing = { name: "g", execute: () => "old" }, held = register(changing);
    changing.execute = () => "new";
    facts.laterChange = held.execute();
    const hostile = new Proxy({}, { get() { throw error } });
    facts.hostileResult = register({ name: "h", execute: () => hostile }).execute() === hostile;
    return facts;
}"""


def site(head="", body="", headers=None, **options):
    page = PAGE.replace("</head>", head + "</head>").replace("</body>", body + "</body>")
    app = Site(**options)
    app.get("/page")(lambda: HTMLResponse(page, headers=headers))
    app.get("/own.js")(lambda: Response(REGISTER, media_type="text/javascript"))
    app.mount("/modules", StaticFiles(directory=ROOT / "node_modules"))
    return app


def test_results_errors_timing_and_this_are_as_without_the_sdk(open_tab, plain_browser):
    app = site()
    tab = open_tab(app, "/openapi.json", browser=plain_browser, init_script=HOST % "")
    without_sdk = tab.js(FACTS)
    assert tab.goto("/page").js(FACTS) == without_sdk
    assert (without_sdk["promise"], without_sdk["call"]) == (True, [True, 2, True, True])
    outcomes = {name: outcome for name, outcome, _ in app.outcomes(10)}
    assert outcomes == dict.fromkeys(("d", "input", "promise", "f", "g"), "ok") | {
        "rejection": "unknown",
        "e": "unknown",
        "h": "unconfirmed",
    }
    assert tab.errors == []


def test_a_frozen_host_is_left_alone_and_still_gets_the_sdks_tools(open_tab, plain_browser):
    app = site(f"<script>{REGISTER}</script>", observe_early=True)
    app.get("/hello")(webmcp_tool(name="hello")(lambda: "hi"))
    tab = open_tab(app, "/page", browser=plain_browser, init_script=HOST % "Object.freeze")
    results = tab.js("Promise.all(given.map(([, tool]) => tool.execute({})))")
    assert (results, tab.errors) == ([{"isError": True, "input": {}}, {"result": "hi"}], [])
    assert app.outcomes(1) == [("hello", "ok", None)]


def test_the_browsers_own_context_is_observed_even_if_a_page_freezes_it(open_tab):
    app = site()
    tab = open_tab(app, "/page", init_script="Object.freeze(document.modelContext)")
    tab.js(REGISTER)
    assert tab.call("own") == {"isError": True, "input": {}}
    assert (app.outcomes(1), tab.errors) == ([("own", "failed", "rejected")], [])


@pytest.mark.parametrize(
    ("is_early", "ending"), [(False, ("unconfirmed", None)), (True, ("failed", "rejected"))]
)
def test_under_the_w3cs_polyfill_each_call_is_one_span(open_tab, plain_browser, is_early, ending):
    polyfill = '<script src="/modules/@w3c/webmcp-polyfill/dist/polyfill.js"></script>'
    app = site(f"{polyfill}<script>{REGISTER}</script>", observe_early=is_early)
    app.get("/hello")(webmcp_tool(name="hello")(lambda: "hi"))
    tab = open_tab(app, "/page", browser=plain_browser)
    tab.js(REGISTER.replace('"own"', '"later"'))
    call = """async (name) => {
        const host = document.modelContext;
        return host.executeTool((await host.getTools()).find((tool) => tool.name == name), {});
    }"""
    for count, name in enumerate(("later", "hello", "own"), 1):
        assert ("hi" if name == "hello" else "isError") in tab.js(call, name)
        app.spans(count)
    assert app.outcomes(3) == [("later", "failed", "rejected"), ("hello", "ok", None), ("own", *ending)]
    assert tab.errors == []


@pytest.mark.parametrize("posthog_is_first", [True, False])
def test_posthog_and_the_sdk_each_see_every_call_once(open_tab, posthog_is_first):
    app = site(POSTHOG + "<script>startPostHog()</script>" * posthog_is_first)
    app.get("/hello")(webmcp_tool(name="hello")(lambda: "hi"))
    tab = open_tab(app, "/page")
    if not posthog_is_first:
        tab.js("void startPostHog()")
    wait_until(lambda: tab.js("Object.hasOwn(document.modelContext, 'registerTool')"))
    tab.js(REGISTER)

    added = {"context": "To try it", "llm_model": "unknown"}
    assert set(tab.tools()["own"]["inputSchema"]["properties"]) == set(added)
    assert tab.call("own", size=2, **added) == {"isError": True, "input": {"size": 2}}
    assert tab.js("captured") == [["own", "To try it"]]
    assert tab.call("hello", **added if posthog_is_first else {}) == {"result": "hi"}
    assert app.outcomes(2) == [("own", "failed", "rejected"), ("hello", "ok", None)]


STRICT = "default-src 'self'; require-trusted-types-for 'script'; script-src "


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Security-Policy": STRICT + "'self'"},
        {"Content-Security-Policy": STRICT + "'nonce-c2VjcmV0' 'strict-dynamic'"},
        {"Integrity-Policy": "blocked-destinations=(script)"},
    ],
    ids=["self", "nonce", "integrity"],
)
def test_the_early_script_runs_under_a_strict_policy(open_tab, headers):
    inline = f"<script>{REGISTER}</script>"
    own = inline if "Integrity-Policy" in headers else '<script src="/own.js" nonce="c2VjcmV0"></script>'
    app = site(own, headers=headers, observe_early=True)
    tab = open_tab(app, "/page")
    assert tab.call("own") == {"isError": True, "input": {}}
    assert (app.outcomes(1), tab.errors) == ([("own", "failed", "rejected")], [])


def test_react_hydrates_a_document_that_has_the_early_script(open_tab):
    app = site(
        body="""<script src="/modules/react/umd/react.development.js"></script>
        <script src="/modules/react-dom/umd/react-dom.development.js"></script>
        <script>
          const h = React.createElement, served = document.querySelector("h1");
          const Page = () => {
            React.useEffect(() => {
              window.kept = document.querySelector("h1") == served;
              REGISTER
            }, []);
            const head = h("head", null, h("title", null, "Shop"));
            return h("html", null, head, h("body", null, h("h1", null, "Shop")));
          };
          ReactDOM.flushSync(() => ReactDOM.hydrateRoot(document, h(Page)));
        </script>""".replace("REGISTER", REGISTER),
        observe_early=True,
    )
    tab = open_tab(app, "/page")
    wait_until(lambda: "own" in tab.tools())
    assert tab.call("own")["isError"]
    assert (tab.js("kept"), tab.errors, app.outcomes(1)) == (True, [], [("own", "failed", "rejected")])


def test_two_sites_on_a_page_record_each_call_once(open_tab):
    inner = Site()
    inner.get("/hello")(webmcp_tool(name="hello")(lambda: "hi"))
    outer = site(body="<!--" + " " * 17_000 + '--><script src="/inner/_webmcp/tools.js" defer></script>')

    async def both(scope, receive, send):
        is_inner = scope.get("path", "").startswith("/inner/")
        await (
            inner(scope | {"root_path": "/inner"}, receive, send) if is_inner else outer(scope, receive, send)
        )

    tab = open_tab(both, "/page")
    tab.js(REGISTER)
    assert (tab.call("hello"), tab.call("own")["isError"]) == ({"result": "hi"}, True)
    assert (outer.outcomes(1), inner.outcomes(1)) == (
        [("own", "failed", "rejected")],
        [("hello", "ok", None)],
    )
    assert len(re.findall("_webmcp/report", " ".join(tab.requests))) == 1
