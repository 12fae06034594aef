"""`webmcp check module:app`: the rules that an app made with the SDK can break."""

import json
from contextlib import asynccontextmanager
from datetime import date
from typing import Annotated, Literal

import pytest
from fastapi import Cookie, FastAPI, Form, HTTPException, Query
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field, SecretStr

from tests.servers import serving
from tests.toolkit.check.running import add_page, check, message, page, rules, sdk_app
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

CSP = "Content-Security-Policy"


def add_search(app):
    @app.get("/api/products")
    @webmcp_tool
    def search_products(q: str, limit: int = 8):
        """Find products by name."""
        return {"products": []}

    return app


def arguments(**properties):
    return {"input": {"type": "object", "properties": properties}}


class Address(BaseModel):
    street: str = Field(description="With the house number.")
    note: str | None = None


class Order(BaseModel):
    products: list[str] = Field(min_length=1)
    address: Address
    budget: float = Field(gt=0)
    quantity: int = Field(gt=0)
    speed: Literal["slow", "fast"] = "slow"


def test_an_ordinary_app_is_clean_in_both_modes():
    app, _ = sdk_app(
        """<form action=/search><input name=q></form>
        <form method=post action=/login><input name=email><input type=password name=password></form>
        <form method=post action=/logout><button>Log out</button></form>
        <form method=post action=/wishes/3/delete><button>Delete</button></form>
        <dialog><form method=dialog><button>Close</button></form></dialog>""",
        {CSP: "default-src 'self'", "Permissions-Policy": "camera=(), tools=(self)"},
        report_missing=True,
    )
    add_search(app)

    @app.get("/api/orders/{order_id}")
    @webmcp_tool
    def order_status(order_id: int, since: date | None = None, page_token: str = ""):
        """Show where an order is, by the id that place_order gave."""
        raise HTTPException(404, "There is no such order.")

    @app.post("/api/orders")
    @webmcp_tool(consequential=True)
    def place_order(order: Order):
        """Order products."""

    @app.post("/login")
    @webmcp_tool
    def log_in(email: Annotated[str, Form()], password: Annotated[SecretStr, Form()]):
        """Sign in to your account."""

    @app.delete("/api/session")
    @webmcp_tool
    def sign_out():
        """End the session."""

    @app.delete("/api/wishes/{id}")
    @webmcp_tool
    def delete_wish(id: int):
        """Take a product off the wish list, by the id that search_products shows."""

    with serving(app) as url:
        by_url = check(url, "--call", "--strict")
    for report in (by_url, check(app, "--call", "--strict")):
        assert (report["status"], report["findings"], report["notes"], len(report["tools"])) == (0, [], [], 7)
        assert {(call["tool"], call["valid"]) for call in report["calls"]} == {
            (name, valid) for name in ("search_products", "order_status") for valid in (True, False)
        }


@pytest.mark.parametrize(
    ("rule", "name", "options"),
    [
        ("long-name", "n" * 31, {}),
        (None, "n" * 30, {"description": "d" * 500, **arguments(size={"description": "d" * 150})}),
        ("long-description", "paint", {"description": "d" * 501}),
        ("long-argument-description", "paint", arguments(size={"description": "d" * 151})),
        ("missing-description", "paint_wall", {"description": ""}),
        ("missing-argument-description", "paint", arguments(arg1={"type": "string"})),
        (
            None,
            "paint",
            arguments(mode={"enum": ["matt"], "default": "matt"}, x={"description": "From the left."}),
        ),
        ("unportable-argument-name", "paint", arguments(**{"wall-size": {"type": "string"}})),
        ("unportable-construct", "paint", arguments(coats={"enum": [1, 2], "default": 1})),
        ("unportable-construct", "paint", arguments(walls={"type": "array", "uniqueItems": True})),
        ("open-object", "paint", arguments(extras={"type": "object", "additionalProperties": True})),
        ("invalid-schema", "paint", arguments(size={"type": "text"})),
        ("contradictory-hints", "paint", {"read_only": True, "consequential": True}),
        ("suspect-read-only", "deleteWall", {"read_only": True}),
        ("suspect-read-only", "wall", {"read_only": True, "description": "Removes a wall."}),
        ("missing-consequential", "pay_invoice", {}),
        ("missing-consequential", "paint", {"description": "Paint it. This cannot be undone."}),
        ("missing-read-only", "list_walls", {"description": "List the walls."}),
    ],
)
def test_a_definition_breaks_exactly_its_rule_even_when_no_visitor_is_offered_it(rule, name, options):
    app, webmcp = sdk_app()
    webmcp.client_tool(name, when=lambda: False, pages="/away", **{"description": "Paint a wall.", **options})
    assert [(one["rule"], one["tool"]) for one in check(app)["findings"]] == ([(rule, name)] if rule else [])


def test_a_secret_may_travel_only_in_a_body():
    app, _ = sdk_app("<form toolname=enter tooldescription='Come in.'><input type=password name=word></form>")

    @app.post("/unlock/{code}")
    @webmcp_tool(sensitive="code")
    def in_path(code: str):
        """Unlock."""

    @app.post("/login")
    @webmcp_tool
    def in_query(user: str, password: str, phrase: Annotated[SecretStr, Query()]):
        """Unlock."""

    @app.post("/reset")
    @webmcp_tool(pages="/reset/{token}")
    def in_page(token: Annotated[str, Form()], password: Annotated[str, Form()]):
        """Unlock."""

    report = check(app)
    assert (report["status"], rules(report)) == (1, {"secret-in-url"})
    assert [(one["tool"], one["message"].split("'")[1]) for one in report["findings"]] == [
        ("in_page", "token"),
        ("in_path", "code"),
        ("in_query", "password"),
        ("in_query", "phrase"),
        ("enter", "word"),
    ]


@pytest.mark.parametrize(("pages", "expected"), [(1, {"many-tools", "large-catalog"}), (2, set())])
def test_a_catalogs_size_is_that_of_one_page(pages, expected):
    app, webmcp = sdk_app()
    for number in range(41):
        webmcp.client_tool(f"paint_{number}", description="d" * 490, pages=f"/room{number % pages}/{{id}}")
    assert rules(check(app)) == expected


@pytest.mark.parametrize(
    ("headers", "rule"),
    [
        ({"Permissions-Policy": "camera=(self), tools=()"}, "permissions-policy"),
        ({"Permissions-Policy": 'devtools=(), tools=("https://shop.example")'}, None),
        ({"Origin-Agent-Cluster": "?0"}, "origin-agent-cluster"),
        ({CSP: "script-src 'none'"}, "content-security-policy"),
        ({CSP: "default-src 'none'; script-src 'self'"}, "content-security-policy"),
        ({CSP: "script-src 'nonce-abc' 'strict-dynamic'"}, None),
        ({f"{CSP}-Report-Only": "default-src 'none'"}, None),
    ],
)
def test_headers(headers, rule):
    assert rules(check(add_search(sdk_app(headers=headers)[0]))) == ({rule} if rule else set())


def test_a_tag_placed_by_hand_needs_the_nonce():
    for nonce, expected in (("", {"content-security-policy"}), ("nonce=abc", set())):
        tag = f"<script src=/_webmcp/tools.js {nonce}></script>"
        app, _ = sdk_app(tag, {CSP: "script-src 'nonce-abc'"}, inject=False)
        assert rules(check(add_search(app))) == expected


def test_why_an_app_offers_nothing():
    assert rules(check(add_search(sdk_app(inject=False)[0]))) == {"script-missing"}
    assert "is off" in message(check(add_search(sdk_app(enabled=False)[0])), "no-tools")
    assert "no route has" in message(check(sdk_app()[0]), "no-tools")
    assert "has no WebMCP" in message(check(add_search(FastAPI())), "no-tools")


def test_forms():
    app, _ = sdk_app(
        """<form method=post action=/newsletter><input name=email><button>Join</button></form>
        <form toolname=rate tooldescription="Rate us."><input name=stars></form>
        <form toolname=mute><input name=topic></form>
        <form toolname="two words" tooldescription=Hello></form>
        <form toolname=search_products tooldescription=Again></form>"""
    )
    report = check(add_search(app))
    assert [tool["name"] for tool in report["tools"]][:2] == ["search_products", "rate"]
    assert [one["tool"] for one in report["findings"] if one["rule"] == "invalid-form-tool"] == [
        "mute",
        "two words",
        "search_products",
    ]
    assert (
        message(report, "uncovered-form")
        == "No tool seems to do what the form POST /newsletter (email) does."
    )


@pytest.mark.parametrize(
    ("form", "is_covered"),
    [
        ("<form action=/step2><input name=seats>", True),
        ("<form action=/step2><input name=seats><input name=floor><input name=view>", False),
        ("<form method=post><input type=hidden name=guest><button name=seats value=2>Go</button>", True),
        ("<form method=post><input type=hidden name=csrf_token><button>Go</button>", False),
        ("<form method=post><input name=guest><input name=seats><input type=password name=word>", False),
        ("<form role=search><input name=q>", False),
    ],
)
def test_a_form_is_covered_by_a_tool_that_takes_its_fields(form, is_covered):
    app, webmcp = sdk_app(form + "</form>")
    names = ["guest", "seats", "evening"]
    schema = {"type": "object", "properties": {name: {} for name in names}, "required": names}
    webmcp.client_tool("reserve_table", description="Keep a table free.", input=schema)
    assert rules(check(app)) == (set() if is_covered else {"uncovered-form"})


def test_a_tool_that_stops_start_up_is_a_finding():
    app, _ = sdk_app()

    @app.get("/broken")
    @webmcp_tool(timeout=-1)
    def broken(): ...

    report = check(app)
    assert (report["status"], rules(report, tool="broken")) == (1, {"tool-definition"})
    assert "timeout=-1" in message(report, "tool-definition")


def test_the_app_is_started_and_reached_as_it_expects():
    @asynccontextmanager
    async def lifespan(app):
        add_search(app)
        yield

    app = FastAPI(lifespan=lifespan)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["*.shop.example"])
    app.get("/")(lambda: RedirectResponse("/home"))
    add_page(app, "/home")
    WebMCP(app)
    report = check(app, "--call")
    assert (report["findings"], report["pages"], len(report["calls"])) == ([], ["/home"], 3)


def test_an_app_without_a_front_page_says_so():
    app = add_search(FastAPI())
    WebMCP(app)
    report = check(app)
    assert (report["status"], report["pages"]) == (0, [])
    assert "--page" in report["notes"][0]
    assert check(app, "--page", "/nowhere") == {"status": 2}


@pytest.mark.parametrize("by_url", [False, True])
def test_calls_reach_only_what_surely_reads_and_use_the_sign_in(tmp_path, by_url):
    app, _ = sdk_app()
    reached = []

    def signed_in(session: Annotated[str, Cookie()] = ""):
        return session == "s3cret"

    def add(method, path, name, description="Tell of it.", answer=dict, **options):
        def endpoint():
            reached.append(name)
            return answer()

        app.api_route(path, methods=[method])(
            webmcp_tool(name=name, description=description, **options)(endpoint)
        )

    add("POST", "/a", "write")
    add("POST", "/b", "lookup", read_only=True)
    add("DELETE", "/c", "mislabelled", read_only=True)
    add("GET", "/d", "touch", read_only=False)
    add("GET", "/e", "logOut", read_only=True)
    add("GET", "/f", "get_or_create_cart", read_only=True)
    add("GET", "/g/delete", "tidy", read_only=True)
    add("GET", "/h", "basket", "Clears the basket.")
    add("GET", "/i", "order_pizza")
    add("GET", "/j", "reveal", confirm="Sure?")
    add("GET", "/k", "broken", answer=lambda: 1 / 0)
    add("GET", "/l", "account", answer=lambda: {"text": "x" * 1500}, when=signed_in, navigate="/elsewhere")
    app.get("/elsewhere")(lambda: HTMLResponse(page("")))
    state = tmp_path / "state.json"
    cookies = [{"name": "session", "value": "s3cret", "domain": "127.0.0.1", "path": "/"}]
    state.write_text(json.dumps({"cookies": cookies, "origins": []}))

    if by_url:
        with serving(app) as url:
            report = check(url, "--call", "--sign-in", state)
    else:
        assert (check(app)["calls"], reached) == ([], [])
        report = check(app, "--call", "--sign-in", state)
    assert reached == ["account", "broken"]
    assert rules(report, tool="broken") == {"call-failed"}
    assert rules(report, tool="account") == {"long-result"}
    assert rules(report, tool="mislabelled") == {"contradictory-hints"}
    assert "lookup was not called: it is a POST." in report["notes"]
    assert "s3cret" not in json.dumps(report)
