"""`webmcp conformance --url`, through the command line, on the example in docs/task-files.md."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from subprocess import CompletedProcess
from typing import Annotated
from xml.etree import ElementTree

import pytest
from fastapi import Body, Cookie, FastAPI, Form, UploadFile
from fastapi.responses import HTMLResponse
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from selectolax.lexbor import LexborHTMLParser

from tests.servers import free_port, serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk._toolkit.cli import main
from webmcp_sdk.fastapi import WebMCP

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[3] / "docs" / "task-files.md"
EXAMPLE = re.findall(r"```yaml\n(.*?)```", DOCS.read_text(), re.DOTALL)[0]
MARKUP = "<script>alert(1)</script>[/bold]\x1b[2J"
SESSION = "session-0123456789"
FAILING = """
  - id: sign-in
    inputs: {password: "{{ 'hunter' ~ 2 }}"}
    prompt: Sign in with {{ password }}.
    script: [{call: sign_in, with: {password: "{{ password }}"}}, {answer: "{{ result.greeting }}"}]
    expect: {did: [call: sign_in], answer: {says: Welcome}}
  - id: bad-call
    prompt: Add a few.
    script: [{call: add_to_cart, with: {product: Mug, quantity: few}}]
    expect: {saw: total}
"""


def make_shop(directory, provider=None):
    app, cart = FastAPI(), []

    @app.get("/", response_class=HTMLResponse)
    def home():
        return "<!doctype html><html><head></head><body><a href=/mug>Blue Mug</a></body></html>"

    @app.get("/mug", response_class=HTMLResponse)
    def mug():
        return "<form method=post><label>Quantity <input name=quantity></label><button>Add to cart"

    @app.post("/mug", response_class=HTMLResponse)
    def add_by_form(quantity: Annotated[int, Form()]):
        return f"<table><tr><th>Total<td>{add_to_cart('Blue Mug', quantity)['total']}</table>"

    @app.post("/api/cart")
    @webmcp_tool(confirm="Add {product}?")
    def add_to_cart(product: Annotated[str, Body()], quantity: Annotated[int, Body()]):
        """Add a product to the cart."""
        cart.append({"product": product, "quantity": quantity})
        return {"total": 12 * sum(line["quantity"] for line in cart)}

    @app.post("/api/session")
    @webmcp_tool
    def sign_in(password: Annotated[str, Body(embed=True)]):
        """Sign in."""
        return {"greeting": MARKUP}

    @app.get("/api/me")
    @webmcp_tool
    def who_am_i(session: Annotated[str, Cookie()] = ""):
        """Say who is signed in."""
        user = {"name": "Ann" if session == SESSION else "nobody", "password": "stored-password"}
        return {"user": user, "access_token": "tok/en+123", "note": f"東京 {session} ?t=tok%2Fen%2B123"}

    @app.post("/api/recovery")
    @webmcp_tool(sensitive=["pet"])
    def recover(pet: Annotated[str, Body(embed=True)]):
        """Answer the recovery question."""
        return {"said": f"It is not {pet}"}

    @app.post("/api/photo")
    @webmcp_tool
    def add_photo(photo: UploadFile):
        """Add a photo."""

    @app.post("/api/wish", response_class=HTMLResponse)
    @webmcp_tool
    def wish():
        """Make a wish."""
        return "<p>Noted."

    app.post("/test/reset")(lambda: cart.clear())
    app.get("/test/state")(lambda: {"cart": cart})
    WebMCP(app, store=f"sqlite:///{directory}/calls.db", tracer_provider=provider)
    return app


@pytest.fixture
def shop(tmp_path):
    with serving(make_shop(tmp_path)) as url:
        yield url


@pytest.fixture
def conformance(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def conformance(*arguments, tasks=EXAMPLE):
        (tmp_path / "tasks.yaml").write_text(tasks)
        monkeypatch.setattr(sys, "argv", ["webmcp", "conformance", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return CompletedProcess(sys.argv, ended.value.code, *capsys.readouterr())

    return conformance


def test_failures_and_the_three_reports(conformance, shop, tmp_path):
    reports = ["--json", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html"]
    done = conformance("--url", shop, "--tasks", "tasks.yaml", *reports, tasks=EXAMPLE + FAILING)
    assert done.returncode == 1, done.stderr
    assert 'expected: an answer that says "Welcome"' in done.stdout
    assert "does not fit the schema of add_to_cart: quantity: 'few'" in done.stdout
    assert "Spans were not checked" in done.stdout
    assert "1 of 3 tasks passed" in done.stdout
    assert "\x1b" not in done.stdout

    texts = {path.suffix: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert not any("hunter2" in text for text in [done.stdout, *texts.values()])
    added, signed_in, bad_call = json.loads(texts[".json"])["tasks"]
    assert (added["passed"], added["calls"], added["result_chars"]) == (True, 1, len('{"total":24}'))
    assert added["catalog_chars"] > 200
    assert added["transcript"][1]["confirmations"][0]["accepted"]
    assert signed_in["transcript"][1]["arguments"] == {"password": "[masked]"}
    assert bad_call["calls"] == 0
    cases = ElementTree.fromstring(texts[".xml"]).iter("testcase")
    assert {case.get("name"): case.find("failure") is None for case in cases} == {
        "add-mug": True,
        "sign-in": False,
        "bad-call": False,
    }
    page = LexborHTMLParser(texts[".html"])
    assert page.css("script") == []
    assert "<script>alert(1)</script>" in page.css_first("#sign-in[open]").text()

    again = conformance(*shlex.split(signed_in["rerun"])[2:], tasks=EXAMPLE + FAILING)
    assert "0 of 1 tasks passed" in again.stdout


def test_an_unconfirmed_write_lets_its_task_go_on_and_is_named(conformance, shop):
    wish = "  - {id: wish, prompt: Wish., script: [call: wish], expect: {did: [call: wish]}}\n"
    done = conformance("--url", shop, "--tasks", "tasks.yaml", "--task", "wish", tasks=EXAMPLE + wish)
    assert done.returncode == 0, done.stdout
    assert "Some writes were unconfirmed. Give these tools a success option: wish." in done.stdout


def test_a_missing_tool_is_reported_once(conformance, shop, tmp_path):
    tasks = EXAMPLE.replace("call: add_to_cart", "call: add_to_basket", 1)
    assert (
        conformance("--url", shop, "--tasks", "tasks.yaml", "--json", "r.json", tasks=tasks).returncode == 1
    )
    (failure,) = json.loads((tmp_path / "r.json").read_text())["tasks"][0]["failures"]
    assert "does not offer add_to_basket" in failure["happened"]


def test_a_walk_with_commands_for_hooks(conformance, shop, tmp_path):
    (tmp_path / "probe.py").write_text(
        f"from urllib.request import urlopen; print(urlopen('{shop}/test/state').read().decode())"
    )
    tasks = EXAMPLE.replace("{url: /test/state}", json.dumps({"run": [sys.executable, "probe.py"]}))
    done = conformance("--url", shop, "--tasks", "tasks.yaml", "--no-webmcp", "--json", "r.json", tasks=tasks)
    assert done.returncode == 0, done.stdout + done.stderr
    [task] = json.loads((tmp_path / "r.json").read_text())["tasks"]
    assert (task["steps"], task["calls"], task["answer"]) == (3, 0, "The total is 24.")
    assert task["tree_chars"] > 100


@pytest.mark.parametrize("copies", [1, 2])
def test_each_call_must_export_exactly_one_span(conformance, tmp_path, copies):
    class Repeating(BatchSpanProcessor):
        def on_end(self, span):
            for _ in range(copies):
                super().on_end(span)

    port, provider = free_port(), TracerProvider()
    exporter = OTLPSpanExporter(f"http://127.0.0.1:{port}/v1/traces", timeout=1)
    provider.add_span_processor(Repeating(exporter, schedule_delay_millis=200))
    with serving(make_shop(tmp_path, provider)) as url:
        done = conformance("--url", url, "--tasks", "tasks.yaml", "--otlp-port", port)
    provider.shutdown()
    assert done.returncode == copies - 1, done.stdout + done.stderr
    assert ("there were 2" in done.stdout) == (copies == 2)
    assert "not checked" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "edit", "message"),
    [
        ("stor", None, "did you mean 'store'?"),
        ("store --task md-55", None, "did you mean 'md-5'?"),
        ("store --sign-in state.json", None, "--sign-in goes with --url"),
        ("--url URL --tasks tasks.yaml --sign-in tasks.yaml", None, "is not JSON"),
        ("--url URL", None, "--url needs --tasks"),
        ("--url localhost:8000 --tasks tasks.yaml", None, "not a web address"),
        ("--url URL --tasks tasks.yaml --json tasks.yaml", None, "choose another file"),
        ("--url URL --tasks tasks.yaml", ("prompt", "promt"), "tasks.yaml:10: unknown key"),
        ("--url URL --tasks tasks.yaml", ("state: {url: /test/state}", ""), "needs a 'state' probe"),
        ("--url URL --tasks tasks.yaml", ("/test/reset", "/nowhere"), "tasks.yaml:2: 'reset' failed"),
        ("--url URL --tasks tasks.yaml", ("/test/state", "/"), "must give a JSON object"),
    ],
)
def test_what_cannot_run_says_why_in_one_line(conformance, shop, arguments, edit, message):
    done = conformance(*arguments.replace("URL", shop).split(), tasks=EXAMPLE.replace(*edit or ("", "")))
    assert done.returncode == 2
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_null_agent_on_a_golden_site(conformance):
    done = conformance("store", "--agent", "null", "--seed", "3", "--task", "md-5")
    assert done.returncode == 1
    assert "happened: nothing added in carts" in done.stdout
    assert "rerun:    webmcp conformance store --agent null --seed 3 --task md-5" in done.stdout


def test_a_saved_sign_in_and_values_as_they_were_typed(conformance, shop, tmp_path):
    cookie = {"name": "session", "value": SESSION, "domain": "127.0.0.1"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    tasks = """\
version: 1
state: {url: /test/state}
tasks:
  - id: typed
    inputs: {v: 3.10}
    prompt: Add {{ v }} to order #9
    script:
      - call: who_am_i
      - {call: add_to_cart, with: {product: "{{ v }}", quantity: 2}}
      - {call: add_photo, fails: true}
    expect:
      saw: [Ann, declined]
      changes: {cart: {added: [{product: "{{ v }}"}]}}
      assert: after.cart[0].product == '3.10'
"""
    options = ["--tasks", "tasks.yaml", "--sign-in", "state.json"]
    done = conformance("--url", shop, *options, tasks=tasks)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warning: tasks.yaml:6: YAML takes '#9'" in done.stderr
    elsewhere = conformance("--url", shop.replace("127.0.0.1", "localhost"), *options)
    assert (elsewhere.returncode, "holds nothing for localhost" in elsewhere.stderr) == (2, True)


def test_no_secret_is_written_and_no_terminal_is_too_narrow_in_its_encoding(shop, tmp_path):
    cookie = {"name": "session", "value": SESSION, "domain": "127.0.0.1"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    (tmp_path / "tasks.yaml").write_text(
        """\
version: 1
state: {url: /test/state}
tasks:
  - id: leak
    prompt: Who am I?
    script:
      - {call: add_to_cart, with: {product: Mug, quantity: 3}}
      - {call: recover, with: {pet: Rexford}}
      - call: who_am_i
      - answer: "{{ result }}"
    expect: {answer: {says: Osaka}, changes: {cart: {added: [{product: Mug, quantity: 2}]}}}
"""
    )
    options = [
        "--tasks",
        "tasks.yaml",
        "--sign-in",
        "state.json",
        "--json",
        "r.json",
        "--junit",
        "r.xml",
        "--html",
        "r.html",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "webmcp_sdk", "conformance", "--url", f"{shop}/?token=in-url", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert "\\u6771\\u4eac" in done.stdout
    assert "differs:  added cart.quantity: expected 2, found 3" in done.stdout
    for text in [done.stdout, *(path.read_text() for path in tmp_path.glob("r.*"))]:
        assert "Ann" in text
        assert re.findall(f"{SESSION}|stored-password|tok/en|tok%2F|Rexford|in-url", text) == []
    cells = LexborHTMLParser((tmp_path / "r.html").read_text()).css(".contrast tbody :is(th, td)")
    assert [cell.text() for cell in cells] == ["added cart.quantity", "2", "3"]
