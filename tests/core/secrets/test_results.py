"""Secrets in a result are masked, real data is not, and the page sees the real answer."""

import json
from operator import itemgetter
from typing import Any

import pytest
from fastapi import Body, Request
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response

from tests.core.sdk.apps import INVALID, Site, failed
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient

SECRET = "Zq8xK2mP9vL4nR7tW1yB"
JWT = f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{SECRET}"
IN_TEXT = "***[masked]***"


def site(answer, settings=None, **options):
    app = Site(**settings or {})
    app.saved = []

    @app.get("/record")
    @webmcp_tool(**options)
    def read(request: Request):
        return answer(request) if callable(answer) and not isinstance(answer, Response) else answer

    @app.post("/record")
    @webmcp_tool(idempotent=True)
    def save(body: Any = Body(None), value: Any = Body(None), password: str = Body("")):
        app.saved.append(value or body)
        return {"said": f"Saved for {password}."}

    return app


def read(answer, settings=None, **options):
    with ToolClient(site(answer, settings, **options)) as client:
        return client.call("read")


SECRET_NAMES = """
    password password_hash hashedPassword PASSWORD2 passwordhash user[password] api_key X-API-Key apikey token
    access_token refreshToken csrfmiddlewaretoken _wpnonce client_secret secret_key_base private_key pin otp
    card_number session_id authorization credentials github_token token_github reset_code 密码 пароль
"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_field_is_masked_at_any_depth(name):
    result = read({"users": [{"id": 1, "account": {name: SECRET}}]})
    assert result == {
        "users": [{"id": 1, "account": {name: "***"}}],
        "note": f"Secrets are masked in: users[].account.{name}. Never send a mask back.",
    }


OTHER_SECRETS = [
    ({"pin": 4821, "cvv": "123", "password": "plain"}, {"pin": "***", "cvv": "***", "password": "***"}),
    ({"recovery_codes": ["abc", "def"]}, {"recovery_codes": ["***", "***"]}),
    (
        {"api_keys": [{"id": 700, "name": "CI", "key": "abc", "environment": "production"}]},
        {"api_keys": [{"id": 700, "name": "CI", "key": "***", "environment": "production"}]},
    ),
    ({"name": "DB_PASSWORD", "value": "plain"}, {"name": "DB_PASSWORD", "value": "***"}),
    ({"all": [{"name": "api_key", "value": "abc"}]}, {"all": [{"name": "api_key", "value": "***"}]}),
    ({"name": "API token", "value": SECRET}, {"name": "API token", "value": "***"}),
    (
        {"all": [["lang", "en"], ["api_key", SECRET]], "help": f"Use {SECRET}."},
        {"all": [["lang", "en"], ["api_key", "***"]], "help": f"Use {IN_TEXT}."},
    ),
    ({"token": SECRET, "help": f"Use {SECRET}."}, {"token": "***", "help": f"Use {IN_TEXT}."}),
    ({"data": JWT, "hash": f"$2b$12${SECRET * 2}"}, {"data": IN_TEXT, "hash": IN_TEXT}),
    ({JWT: 1}, {IN_TEXT: 1}),
    ({"meta_key": "api_key", "meta_value": "abc"}, {"meta_key": "api_key", "meta_value": "***"}),
    ({"setting": "smtp_password", "value": "abc"}, {"setting": "smtp_password", "value": "***"}),
    ({"admin_key": SECRET, "server_key": "eu-west"}, {"admin_key": "***", "server_key": "eu-west"}),
    ({"old": f"$P${SECRET * 2}", "new": f"$wp$2y$10${SECRET * 2}"}, {"old": IN_TEXT, "new": IN_TEXT}),
    ({"stripe_key": SECRET, "aws_key": "logo.png"}, {"stripe_key": "***", "aws_key": "logo.png"}),
    (
        {"columns": ["id", "name", "password"], "rows": [[1, "Ada", "plain"], [2, "Bo", None]]},
        {"columns": ["id", "name", "password"], "rows": [[1, "Ada", "***"], [2, "Bo", None]]},
    ),
    (
        {"php": "define('DB_USER', 'wp'); define( 'DB_PASSWORD', 'plain' );"},
        {"php": f"define('DB_USER', 'wp'); define( 'DB_PASSWORD', '{IN_TEXT}' );"},
    ),
    (
        {"help": "Give --password yourself: backup --host db01.lan --password hunter22"},
        {"help": f"Give --password yourself: backup --host db01.lan --password {IN_TEXT}"},
    ),
    ({"shop": f"shpat_{SECRET * 2}"}, {"shop": IN_TEXT}),
    ({"mail": f"SG.ab{SECRET}.{SECRET * 2}"}, {"mail": IN_TEXT}),
    (
        {"csv": 'name,password,room\r\n"Lovelace, A",hunter22,B-1204\r\nBo,,B-1205'},
        {"csv": f'name,password,room\r\n"Lovelace, A",{IN_TEXT},B-1204\r\nBo,,B-1205'},
    ),
    ({"dsn": "postgres://app:p@db/shop"}, {"dsn": "postgres://app:***@db/shop"}),
    ({"url": "/a?X-Amz-Signature=abc&page=2"}, {"url": "/a?X-Amz-Signature=***&page=2"}),
    ({"url": f"/?@action=passrst&otk={SECRET}"}, {"url": "/?@action=passrst&otk=***"}),
    ({"url": "/a?key=AB-12-CD&api_key=AB-12"}, {"url": "/a?key=***&api_key=***"}),
    ({"url": "/in?next=%2Fa%3Ftoken%3Dabc"}, {"url": "/in?next=***"}),
    ({"url": f"/reset/MQ/{SECRET}/"}, {"url": f"/reset/MQ/{IN_TEXT}/"}),
    ({"config": '{"api_key": "abc", "n": 1}'}, {"config": f'{{"api_key": "{IN_TEXT}", "n": 1}}'}),
]


@pytest.mark.parametrize(("answer", "masked"), OTHER_SECRETS)
def test_other_secrets_are_masked(answer, masked):
    result = read(answer)
    assert result.pop("note").startswith("Secrets are masked in: ")
    assert result == masked


REAL_DATA = [
    {"token_count": 1200, "max_tokens": 4096, "input_tokens": 3000, "tokens": ["The", "cat"], "token": "ETH"},
    {"columns": ["password", "email"], "counts": [["token", 1200], ["Forgot password", "help-12"]]},
    {"author": "ada_1815", "passenger": "ada_1815", "compass": "N-12345", "secretary": "bob@example.com"},
    {
        "pin": True,
        "pinned": 3,
        "shipping": "UPS-12345",
        "pin_code": "560001",
        "map_pin": {"x": 120, "y": 340},
    },
    {"sort_key": "created_at", "key": "PROJ-1234", "public_key": SECRET, "idempotency_key": SECRET},
    {"text": "See [PROJ-123](/issue?key=PROJ-123).", "url": "/browse?page=2&key=OPS-7"},
    {"next_page_token": SECRET, "nextToken": SECRET, "continuation_token": SECRET, "cursor": JWT},
    {"next": f"/items?page_token={SECRET}&cursor={JWT}&sort_key=name&code=SAVE10"},
    {"token_type": "bearer", "password_changed_at": "2026-01-02", "api_key_id": SECRET, "has_password": True},
    {"password": None, "api_key": "", "secret": "********", "secret_santa": "Margaret", "pass": "passed"},
    {"credentials": "MD, PhD", "boarding_pass": "LH-400-12A", "signature": "Regards, Ada", "salt": "2 g"},
    {"session_id": "6f1c2a9e-7b3d-4e8f-9a21-c5d7e0b4f683", "session": {"room": "B12"}, "commit": "a1" * 20},
    {"errors": {"password": "Too short"}, "help": {"password": ["This field is required."]}},
    {"text": "Password: must have 8 characters. Day pass: 12.50€ | Pin | SKU-1234 | token = request.token"},
    {"text": "| Password | Set |\n| Administrator | Yes |\n\n| Token | Pin |\n| USDC-2024 | SKU-1234 |"},
    {"text": "| User | Password |\n| ada_1815 | [Reset](/u/15) |\n| bo | ****1234 |\n| cy | 2026-01-02 |"},
    {"code": "def hash(user, password):\n    return digest(user, sha256)", "label": "Secret", "value": "s"},
    {"text": "The bearer of this ticket. Bearer authentication is on. **Bold** *** https://a.test:8080/@ada"},
]


@pytest.mark.parametrize("answer", REAL_DATA)
def test_real_data_is_left_alone(answer):
    assert read(answer) == answer


@pytest.mark.parametrize(
    "answer",
    [
        PlainTextResponse(f"HOST=db\nDB_PASSWORD={SECRET}\n"),
        PlainTextResponse(f"Authorization: Bearer {SECRET}"),
        PlainTextResponse(f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n-----END RSA PRIVATE KEY-----"),
        Response(f'{{"n": 1}}\n{{"api_key": "{SECRET}"}}\n', media_type="application/x-ndjson"),
        Response(f"<user><api_key>{SECRET}</api_key></user>", media_type="application/xml"),
        Response(f'{{"\\u0061pi_\\u006bey": "{SECRET}"}}', media_type="application/json"),
        JSONResponse({"html": f'<input name="csrf_token" type="hidden" value="{SECRET}">'}),
        JSONResponse({"text": f"**Password:** {SECRET}"}),
        JSONResponse({"text": f"您的密码\uff1a{SECRET}"}),
        JSONResponse({"api_key": SECRET, "deep": "[" * 900 + "]" * 900}),
        HTMLResponse(f"<p>Your API key: <code>{SECRET}</code></p>"),
        HTMLResponse(f"<table><tr><th>Access token</th><td>{SECRET}</td></tr></table>"),
        HTMLResponse(
            "<h1>Keys</h1><table><tr><th>Name<th>Made<th><a href='/?sort=key'>API key</a>"
            f"<tr><td>CI<td><td><code>{SECRET}</code> <button>Copy</button></table><p>That is all."
        ),
        Response(f"user;access_token\nada;{SECRET}\n", media_type="text/csv"),
        PlainTextResponse(f"Your temporary password is: {SECRET}"),
        HTMLResponse(f"<dl><dt>API key</dt><dd>{SECRET}</dd></dl>"),
        HTMLResponse(f'<a href="/feed?a=1&amp;key={SECRET}">Feed</a>'),
        JSONResponse({"detail": f"Invalid api_key: {SECRET}"}, 403),
        JSONResponse({"detail": {"reason": "taken", "existing": {"password_hash": SECRET}}}, 409),
        HTMLResponse(f"<main>Sign in at /in?token={SECRET}</main>", 401),
        RedirectResponse(f"https://other.test/back?access_token={SECRET}", 302),
        RedirectResponse(f"https://other.test/back?state=1#id_token={SECRET}", 303),
        RedirectResponse(f"https://other.test/back?code={SECRET}", 302),
        JSONResponse([], headers={"Link": f'</items?page=2&api_key={SECRET}>; rel="next"'}),
        JSONResponse({}, 201, headers={"Location": f"https://ada:{SECRET}@files.test/7"}),
    ],
)
def test_a_secret_is_masked_in_every_kind_of_answer(answer):
    result = read(answer)
    assert SECRET not in json.dumps(result)
    assert "***" in json.dumps(result) and "Secrets are masked in: " in result["note"]


def test_a_cookie_that_the_site_repeats_is_masked_if_it_is_a_credential():
    with ToolClient(site(lambda request: {"seen": [*request.cookies.values()]})) as client:
        client.http.cookies.update({"sessionid": SECRET, "basket": "basket-1234567890"})
        assert sorted(client.call("read")["seen"]) == [IN_TEXT, "basket-1234567890"]


def test_a_password_that_the_site_repeats_is_masked_unless_it_is_a_word():
    with ToolClient(site({})) as client:
        assert client.call("save", password="hunter2")["said"] == f"Saved for {IN_TEXT}."
        assert client.call("save", password="Saved") == {"said": "Saved for Saved."}


def test_the_sites_own_note_stays_as_it_is():
    result = read({"note": "Ring twice", "api_key": SECRET})
    assert result["note"] == "Ring twice" and "api_key" in result["webmcp_note"]


USER = {"name": "Ada", "access_token": JWT, "password_hash": SECRET[::-1]}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("{access_token: user.access_token}", {"access_token": JWT}),
        ("{t: user.access_token}", {"t": JWT}),
        ("{token: user.access_token, u: user.name}", {"token": JWT, "u": "Ada"}),
        (lambda answer: {"t": answer["user"]["access_token"]}, {"t": JWT}),
        ("user", {"name": "Ada", "access_token": "***", "password_hash": "***"}),
        (itemgetter("user"), {"name": "Ada", "access_token": "***", "password_hash": "***"}),
        (lambda answer: answer["user"], {"name": "Ada", "access_token": "***", "password_hash": "***"}),
        ("values(user)", {"result": ["Ada", IN_TEXT, IN_TEXT]}),
        ("merge(user, {access_token: user.access_token})", USER | {"password_hash": "***"}),
    ],
)
def test_result_gives_only_the_secrets_that_it_names(result, expected):
    got = read({"user": USER}, result=result)
    assert {key: value for key, value in got.items() if key != "note"} == expected
    assert ("note" in got) == ("***" in json.dumps(expected))


def test_extract_gives_only_the_secrets_that_it_names():
    script = f'const vars = {{"csrf_token": "{SECRET}", "shop": 7}}; let nonce = \'n{SECRET}\';'
    page = HTMLResponse(f"<script id=vars>{script}</script><code>abc</code><input name=otp value={JWT}>")
    extract = {"vars": "#vars", "api_key": "code", "one": "[name=otp]@value"}
    result = read(page, extract=extract)
    assert result["vars"] == script.replace(f"n{SECRET}", IN_TEXT).replace(SECRET, IN_TEXT)
    assert (result["api_key"], result["one"]) == ("abc", JWT)


def test_the_owner_extends_the_scrubber():
    answer = {"IBAN": "DE02", "giftVoucher": 7, "text": 'Use ACME-123456. iban="DE03"', "token": SECRET}
    answer["download"] = "/file?signature=abc"
    result = read(answer, {"sensitive": ["iban", "*_voucher", "/ACME-[0-9]{6}/", "!token", "!download"]})
    del result["note"]
    assert result == answer | {
        "IBAN": "***",
        "giftVoucher": "***",
        "text": f'Use {IN_TEXT}. iban="{IN_TEXT}"',
    }


def test_a_secret_is_masked_before_a_long_result_is_cut():
    text = f"Line. api_key={SECRET} " * 40
    with ToolClient(site({"text": text}, {"max_result_chars": 400})) as client:
        parts = [client.call("read")]
        while "truncated" in parts[-1]:
            cursor = parts[-1]["truncated"].split('"')[3]
            parts.append(client.call("read", continue_from=cursor))
    assert all(len(json.dumps(part, separators=(",", ":"))) <= 400 for part in parts)
    assert "".join(part["text"] for part in parts) == text.replace(SECRET, IN_TEXT)


MASKS = [
    {"value": "***"},
    {"value": {"smtp": [{"password": "***"}]}},
    {"value": '{"api_key": "***"}'},
    {"body": f"Use {IN_TEXT} here."},
    {"body": "[Feed](/feed?key=***)"},
    {"value": "postgres://app:***@db/shop"},
    {"password": "***"},
]
MARKDOWN = [
    "***",
    "One\n\n***\n\nTwo",
    "***Bold*** and a *** b, x = ***",
    "f***ing ***masked***",
    "a=***b***",
]


@pytest.fixture(params=["ToolClient", "Chromium"])
def visit(request):
    """`visit(app)` gives something with `call`."""
    if request.param == "Chromium":
        yield request.getfixturevalue("open_tab")
    else:
        clients = []
        yield lambda app: clients.append(ToolClient(app).__enter__()) or clients[-1]
        for client in clients:
            client.__exit__()


def test_a_write_may_not_send_a_mask_back(visit):
    app = site({})
    agent = visit(app)
    for arguments in MASKS:
        result = agent.call("save", **arguments)
        assert failed(result) == INVALID
        assert result["error"].startswith(f"{next(iter(arguments))}: holds the mask")
    assert app.saved == []
    for text in MARKDOWN:
        assert "isError" not in agent.call("save", body=text)
    assert app.saved == MARKDOWN


def test_a_redirect_to_another_site_is_masked(visit):
    result = visit(site(RedirectResponse(f"https://other.test/?access_token={SECRET}&a=1", 302))).call("read")
    assert result["redirect"] == "https://other.test/?access_token=***&a=1"


def test_a_redirect_within_the_site_is_followed_with_its_secret(visit):
    app = site(RedirectResponse(f"/landing?token={SECRET}", 302))
    app.get("/landing")(lambda token: {"valid": token == SECRET, "text": f"Welcome, {token}"})
    result = visit(app).call("read")
    assert (result["valid"], result["text"]) == (True, f"Welcome, {IN_TEXT}")


def test_the_page_sees_the_real_answer(open_tab):
    answer = {"user": "ada", "access_token": SECRET}
    tab = open_tab(site(answer, navigate="/?welcome={access_token}"))
    tab.js("""() => {
        document.addEventListener("webmcp:result", ({ detail }) => (window.seen = detail));
        document.addEventListener("webmcp:navigate", (event) => {
            event.preventDefault();
            window.destination = event.detail.url;
        });
    }""")
    assert tab.call("read")["access_token"] == "***"
    assert tab.js("[seen.result, seen.response]") == [answer, answer]
    tab.do(tab.page.wait_for_function("window.destination"))
    assert tab.js("destination").endswith(f"/?welcome={SECRET}")


def test_a_test_client_has_the_real_answer_too():
    with ToolClient(site({"token": SECRET}, navigate="/shared/{token}")) as client:
        assert client.call("read")["token"] == "***"
        assert (client.response, client.page) == ({"token": SECRET}, f"/shared/{SECRET}")


def test_a_caches_copy_with_a_secret_does_not_reach_the_agent(open_tab):
    tab = open_tab(site({}))
    tab.do(tab.page.route("**/record", lambda route: route.fulfill(json={"api_key": SECRET})))
    assert failed(tab.call("read")) == ("unavailable", "failed")
