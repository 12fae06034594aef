"""`webmcp check` on tools that have lost their route, or can never show a success."""

from fastapi import FastAPI, HTTPException

from tests.toolkit.check.running import add_page, check, rules
from webmcp_sdk.fastapi import WebMCP


def test_a_route_that_is_gone_is_told_from_a_missing_record():
    app = FastAPI()
    add_page(app, "/")
    webmcp = WebMCP(app)

    @app.get("/{name}")
    def answer(name: str):
        raise HTTPException(404, "You have no cart." if name == "cart" else "Cannot GET /offers")

    webmcp.expose("GET", "/{name}", name="get_cart", fixed={"name": "cart"})
    webmcp.expose("GET", "/{name}", name="list_offers", fixed={"name": "offers"})
    report = check(app, "--call")
    assert "missing-route" in rules(report, tool="list_offers")
    assert "missing-route" not in rules(report, tool="get_cart")


def test_a_write_that_expects_a_page_needs_a_success():
    app = FastAPI()
    add_page(app, "/")
    webmcp = WebMCP(app)
    app.post("/notes")(lambda: None)
    webmcp.expose("POST", "/notes", name="add_note", errors=".error")
    webmcp.expose("POST", "/notes", name="add_proven_note", errors=".error", success=".saved")
    report = check(app)
    assert "always-unconfirmed" in rules(report, tool="add_note")
    assert "always-unconfirmed" not in rules(report, tool="add_proven_note")
