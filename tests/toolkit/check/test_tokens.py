"""The rules about secrets in results, CSRF tokens and origin-trial tokens."""

import base64
import json
import time
from typing import Annotated

import pytest
from fastapi import Form, Request, Response

from tests.servers import serving
from tests.toolkit.check.running import add_page, check, message, rules, sdk_app
from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk._toolkit.browser.launch import find_chromium

DAY = 86400
FIELD = "<input type=hidden name=csrf_token value=abc>"


def shop(body="", headers=None, **options):
    app, webmcp = sdk_app(body, headers, **options)

    @app.post("/notes")
    @webmcp_tool
    def add_note(title: Annotated[str, Form()]):
        """Add a note."""

    return app, webmcp


def trial(origin="https://shop.test:443", days=90, feature="WebMCP", **more):
    fields = {"origin": origin, "feature": feature, "expiry": int(time.time() + days * DAY), **more}
    payload = json.dumps(fields).encode()
    return base64.b64encode(b"\3" + bytes(64) + len(payload).to_bytes(4, "big") + payload).decode()


def test_a_secret_in_a_result_is_named_and_never_shown(capsys):
    app, _ = sdk_app()

    @app.get("/me")
    @webmcp_tool(result="merge(@, {access_token: access_token, keys: keys[].{api_key: api_key}})")
    def get_profile():
        """Show the profile."""
        harmless = {"token_type": "bearer", "next_page_token": "c9", "pin": True, "password": "********"}
        return {"access_token": "hunter2", "keys": [{"api_key": "hunter3"}], **harmless}

    report = check(app, "--call")
    assert message(report, "secret-in-result") == (
        "Its result holds a secret in 'access_token'. Its result holds a secret in 'keys[].api_key'."
    )
    assert report["status"] == 1
    assert "hunter" not in json.dumps(report) + capsys.readouterr().out


def test_a_secret_that_the_sdk_masks_is_no_finding():
    app, _ = sdk_app()

    @app.get("/me")
    @webmcp_tool
    def get_profile():
        """Show the profile."""
        return {"access_token": "hunter2", "link": "/feed?token=hunter3", "text": "It is hunter22."}

    assert message(check(app, "--call"), "secret-in-result") == ""


@pytest.mark.parametrize(
    ("body", "cookie", "csrf", "missing"),
    [
        ("", None, None, None),
        (FIELD, None, None, "hidden 'csrf_token'"),
        ("", "XSRF-TOKEN=a", None, "cookie 'XSRF-TOKEN'"),
        (FIELD, None, Csrf(field="csrf_token"), None),
        (FIELD, None, Csrf(field="csrf"), "Csrf(hidden='csrf') finds no token"),
        ("", None, Csrf(field="csrf_token", page="/form"), None),
        ("", "t=a", Csrf(cookie="t", header="X-T"), None),
        ("", "t=a; HttpOnly", Csrf(cookie="t", header="X-T"), "HttpOnly"),
    ],
)
def test_a_missing_csrf_token(body, cookie, csrf, missing):
    app, _ = shop(body, cookie and {"set-cookie": cookie}, csrf=csrf)
    add_page(app, "/form", FIELD)
    said = message(check(app), "missing-csrf-token")
    assert missing in said if missing else not said


@pytest.mark.parametrize(
    ("tokens", "found"),
    [
        ([trial()], set()),
        ([trial(), trial(days=-1)], {"origin-trial-expired"}),
        ([trial(days=3)], {"origin-trial-expiring"}),
        ([trial(days=-1, feature="Another")], set()),
        ([trial()[:-20]], {"origin-trial-unreadable"}),
    ],
)
def test_origin_trial_tokens(tokens, found):
    assert rules(check(shop(origin_trial=", ".join(tokens))[0])) == found


def test_a_cookie_reaches_the_app_as_a_browser_sends_it(tmp_path):
    (app, _), seen = shop(), []

    @app.get("/me")
    @webmcp_tool
    def get_city(request: Request):
        """Show the city."""
        seen.append(dict(request.scope["headers"])[b"cookie"])

    state = tmp_path / "state.json"
    state.write_text(json.dumps({"cookies": [{"name": "city", "value": "Łódź", "domain": "x"}]}))
    assert check(app, "--sign-in", state, "--call")["status"] == 0
    assert seen == ["city=Łódź".encode()]


def test_by_url_tokens_are_held_against_the_origin_and_the_sdks_requests_are_no_writes(tmp_path, monkeypatch):
    app, webmcp = shop("<script src=/paint.js defer></script>", csrf=Csrf(field="csrf_token", page="/form"))
    webmcp.client_tool("get_colour", description="Show the colour.", read_only=True)
    add_page(app, "/form", FIELD)
    script = "window.webmcpHandlers = {get_colour: () => ({colour: 1})}"
    app.get("/paint.js")(lambda: Response(script, media_type="text/javascript"))
    with serving(app) as local:
        url = local.replace("127.0.0.1", "www.shop.test")
        parent = url.replace("www.", "")
        add_page(app, "/other", headers={"origin-trial": f"{trial()}, {trial(parent)}"})
        add_page(
            app, "/own", headers={"origin-trial": f"{trial(days=-1)}, {trial(parent, isSubdomain=True)}"}
        )
        browser = tmp_path / "chromium"
        flags = "--no-proxy-server '--host-resolver-rules=MAP *.shop.test 127.0.0.1'"
        flags += f" --unsafely-treat-insecure-origin-as-secure={url}"
        browser.write_text(f'#!/bin/sh\nexec {find_chromium()} {flags} "$@"\n')
        browser.chmod(0o755)
        monkeypatch.setenv("WEBMCP_CHROMIUM", str(browser))
        report = check(url, "--page=/other", "--page=/own", "--call")
    assert [call["tool"] for call in report["calls"]] == ["get_colour"]
    assert [(one["rule"], one["page"]) for one in report["findings"]] == [
        ("origin-trial-wrong-origin", "/other")
    ]


def test_the_form_of_a_form_page_is_covered_and_a_renamed_secret_is_known():
    forms = "<form method=post action=/x id=edit><input name=a></form>"
    forms += "<form method=post action=/y><input name=b></form>"
    app, _ = sdk_app(forms)

    @app.post("/store")
    @webmcp_tool(form_page="/", form_selector="#edit")
    def keep(colour: Annotated[str, Form()]):
        """Keep a colour."""

    @app.get("/open")
    @webmcp_tool(rename={"word": "password"})
    def get_door(password: str):
        """Show the door."""

    report = check(app)
    assert message(report, "uncovered-form") == "No tool seems to do what the form POST /y (b) does."
    assert "'word'" in message(report, "secret-in-url")
