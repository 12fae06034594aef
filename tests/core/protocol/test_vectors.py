"""The script and ToolClient send the same requests for the same arguments. The cases are in vectors.yaml."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from ruamel.yaml import YAML

from tests.browser import Tab
from tests.core.sdk.apps import INVALID, PAGE, Site, failed, temporary_store
from tests.servers import serving, wait_until
from webmcp_sdk.testing import ToolClient

VECTORS = YAML(typ="safe").load(Path(__file__).with_name("vectors.yaml").read_text(encoding="utf-8"))
CASES = VECTORS["arguments"] + VECTORS["requests"] + VECTORS["faults"]
REPORT = "POST /_webmcp/report"


@dataclass
class Seen:
    line: str
    headers: dict[str, str]
    body: bytes = b""

    def __str__(self):
        own = (name.removeprefix("webmcp-").title() for name in self.headers if name.startswith("webmcp-"))
        return f"{self.line}: {' '.join(sorted(own))}"


class Recorder:
    """Serves the vectors' tools, and keeps the requests of their calls."""

    def __init__(self):
        self.seen = []
        self.statuses = []  # with which a proxy answers the next requests of a call
        self._app = app = Site(store=temporary_store())
        app.get("/lists/{id}")(lambda id: HTMLResponse(PAGE))
        for name, tool in VECTORS["tools"].items():
            method, path = tool["route"].split()
            app.add_route(path, self._endpoint, [method])
            schema = {
                "type": "object",
                "properties": tool["properties"],
                "required": tool.get("required", []),
            }
            options = {"name": name, "description": name, "send": tool["send"], **tool.get("options", {})}
            app.webmcp.expose(method, path, input=schema, **options)

    @staticmethod
    async def _endpoint(request):
        await request.body()
        target = {"/move": "/lists/1", "/circle": "/circle"}.get(request.url.path)
        return RedirectResponse(target, 303) if target else JSONResponse({"a": 1})

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        target = scope["raw_path"] + (scope["query_string"] and b"?" + scope["query_string"])
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        seen = Seen(f"{scope['method']} {target.decode()}", headers)

        if self.statuses and "webmcp-tool" in headers:
            return await HTMLResponse("Back soon", self.statuses.pop(0))(scope, receive, send)

        async def keep_body():
            message = await receive()
            seen.body += message.get("body", b"")
            return message

        async def note_request(message):
            if message["type"] == "http.response.start" and (
                seen.line == REPORT or "webmcp" in str(list(headers))
            ):
                self.seen.append(seen)
            await send(message)

        return await self._app(scope, keep_body, note_request)


@pytest.fixture(scope="module")
def site():
    recorder = Recorder()
    with serving(recorder) as url:
        recorder.url = url
        yield recorder


@pytest.fixture(scope="module", params=["script", "ToolClient"])
def visit(request, site):
    """`visit(page)` returns the client, on that page."""
    if request.param == "ToolClient":
        with ToolClient(site.url) as client:
            yield lambda page: setattr(client, "page", page) or client
        return
    browser = request.getfixturevalue("native_browser")
    context = browser.do(browser.playwright.new_context())
    tab = Tab(browser, context, site.url)
    yield lambda page: tab if tab.page.url == tab.url + page else tab.goto(page)
    browser.do(context.close())


def refusal_report(seen):
    """The report of a refused call, which must be its only request."""
    wait_until(lambda: seen)
    assert [request.line for request in seen] == [REPORT]
    return json.loads(seen[0].body)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['tool']} {json.dumps(case['arguments'])}")
def test_vector(site, visit, case):
    client, seen = visit(case.get("page", "/")), site.seen
    seen.clear()
    site.statuses = list(case.get("proxy", ()))
    result = client.call(case["tool"], **case["arguments"])
    assert not site.statuses
    if "failure" in case:
        assert list(failed(result)) == case["failure"]
        wait_until(lambda: seen and seen[-1].line == REPORT)
        report = json.loads(seen[-1].body)
        assert [report["code"], report["outcome"], report["sent"]] == [*case["failure"], True]
        return
    if "error" in case:
        assert (failed(result), result["error"]) == (INVALID, case["error"])
        report = refusal_report(seen)
        assert (report["code"], report["outcome"]) == INVALID
        names = {kind: report[kind] for kind in ("invalid", "missing", "unknown") if report.get(kind)}
        assert names == case.get("report", names)
        return
    assert "isError" not in result, result
    found = {
        "sent": seen[-1].line,
        "type": seen[-1].headers.get("content-type"),
        "body": seen[-1].body.decode(),
        "requests": list(map(str, seen)),
    }
    expected = {key: case[key] for key in case.keys() - {"tool", "arguments", "page", "proxy"}}
    assert expected
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("tool", "length", "error"),
    [
        ("search", 9_000, "The arguments exceed 8000 characters in a URL."),
        ("save", 256_000, "The arguments exceed 256000 bytes."),
    ],
)
def test_long_arguments_are_refused_before_any_request(site, visit, tool, length, error):
    client, seen = visit("/"), site.seen
    seen.clear()
    assert client.call(tool, text="a" * length)["error"] == error
    assert refusal_report(seen)["code"] == "invalid_arguments"
