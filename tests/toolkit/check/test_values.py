"""`webmcp check` on a site that reads `values` in the page."""

import json

from fastapi import FastAPI, Header

from tests.servers import serving
from tests.toolkit.check.running import add_page, check, message, rules
from webmcp_sdk.fastapi import WebMCP

PAGE = '<meta name="csrf-token" content="9f8e7d6c"><script>const vars = {"shop": 7}</script>'


def site(values, **settings):
    app = FastAPI()
    add_page(app, "/", PAGE)
    webmcp = WebMCP(app, values=values, **settings)
    app.post("/notes")(lambda: {"id": 1})
    webmcp.expose("POST", "/notes", name="add_note", body={"text": "{text}", "shop": "{shop}"})
    return app, webmcp


def test_a_value_that_no_page_has_is_reported_with_what_needs_it():
    values = {"csrf": {"meta": "csrf"}, "shop": {"script": "const vars =", "json": "shop_id"}}
    app, _ = site(values, headers={"X-CSRF": "{csrf}"})
    with serving(app) as url:
        by_url = check(url)
    for report in (check(app), by_url):
        assert "value-not-found" in rules(report, tool="add_note")
        assert "'csrf' (meta 'csrf'), so its header is left out" in message(report, "value-not-found")


def test_a_csrf_token_that_a_value_reads_is_sent():
    values = {"sig": {"meta": "csrf-token"}, "shop": {"script": "const vars =", "json": "shop"}}
    assert "missing-csrf-token" in rules(check(site(values)[0]))
    report = check(site(values, headers={"X-CSRF": "{sig}"})[0])
    assert not rules(report) & {"missing-csrf-token", "value-not-found"}


def test_calls_have_the_saved_sign_ins_storage_and_say_what_needs_a_browser(tmp_path):
    seen = []
    values = {"token": {"local_storage": "auth"}, "shop": {"global": "vars.shop"}}
    app, webmcp = site(values, headers={"Authorization": "Bearer {token}"})

    @app.get("/me")
    def get_me(authorization: str = Header()):
        seen.append(authorization)
        return {"name": "Ada"}

    webmcp.expose("GET", "/me", when={"value": "token"})
    stored = {"origin": "http://localhost:8000", "localStorage": [{"name": "auth", "value": "t0ken-of-ada"}]}
    (tmp_path / "ada.json").write_text(json.dumps({"cookies": [], "origins": [stored]}))
    check(app, "--call", "--sign-in", tmp_path / "ada.json")
    assert set(seen) == {"Bearer t0ken-of-ada"}

    report = check(site(values, headers={"X-Shop": "{shop}"})[0], "--call")
    assert "The value 'shop' needs a browser" in " ".join(report["notes"])
