"""Two people at one computer. A stored answer reaches only the visitor whose call it was."""

import asyncio
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Annotated

import pytest
from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.sessions import SessionMiddleware

from tests.core.once.agent import Agent, outcome
from tests.core.once.members_shop import PAGE, session_for, visitor_of
from tests.servers import serving, wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

SCHEMES = ["cookie", "bearer token", "signed session"]
SEND_THE_TOKEN = """document.addEventListener("webmcp:request", ({ detail }) => {
  if (sessionStorage.token) detail.headers.set("Authorization", "Bearer " + sessionStorage.token);
})"""


def build(scheme, shop):
    app = FastAPI()
    WebMCP(app)
    app.add_middleware(SessionMiddleware, secret_key="for this test", session_cookie="signed")

    def who(request):
        if scheme == "signed session":
            return request.session.get("visitor", "")
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        return visitor_of(token if scheme == "bearer token" else request.cookies.get("session"))

    def admit(visitor, request, response):
        if scheme == "signed session":
            request.session.update(visitor=visitor)
        elif scheme == "cookie":
            response.set_cookie("session", session_for(visitor), httponly=True)
        return {"token": session_for(visitor) if scheme == "bearer token" else ""}

    async def write(visitor, item):
        shop.orders.append((visitor, item))
        while shop.holding:
            await asyncio.sleep(0.01)

    @app.get("/", response_class=HTMLResponse)
    async def home():
        return PAGE

    @app.post("/session")
    async def sign_in_or_out(request: Request, response: Response, visitor: str = ""):
        if visitor:
            return admit(visitor, request, response)
        request.session.clear()
        response.delete_cookie("session")
        return {"token": ""}

    @app.get("/me")
    async def me(request: Request):
        return {"visitor": who(request)}

    @app.post("/buy")
    @webmcp_tool(description="Buy an item.")
    async def buy(item: str, request: Request, response: Response):
        if not (visitor := who(request)):
            raise HTTPException(401)
        await write(visitor, item)
        admit(visitor, request, response)
        return {"address": f"{visitor} street"}

    @app.get("/purchases")
    @webmcp_tool(description="List what the visitor has bought.")
    async def purchases(request: Request):
        return {"items": [item for visitor, item in shop.orders if visitor == who(request)]}

    @app.post("/sign_in")
    @webmcp_tool(description="Sign in.")
    async def sign_in(
        item: str, password: Annotated[str, Body(embed=True)], request: Request, response: Response
    ):
        await write(item, "a sign-in")
        if password != f"{item}'s own":
            raise HTTPException(401, "Wrong password.")
        admit(item, request, response)
        return {"visitor": item}

    return app


class Computer:
    def __init__(self, tab, shop):
        self.tab, self.shop, self._agent = tab, shop, Agent(tab.page, tab.url)

    def become(self, visitor):
        """Signs out, and then in if there is a name."""
        for name in ("", visitor):
            token = self.tab.do(self._agent.fetch(f"/session?visitor={name}", "POST"))["token"]
            self.tab.js("(token) => sessionStorage.token = token", token)

    def visitor(self):
        token = "{ Authorization: 'Bearer ' + sessionStorage.token }"
        return self.tab.js(f"fetch('/me', {{ headers: {token} }}).then((answer) => answer.json())")["visitor"]

    def call(self, tool, item=None, **arguments):
        return self.tab.do(self._agent.call(tool, item, **arguments))

    @contextmanager
    def losing(self, tool, item, **arguments):
        """The call's write has happened, the page has given up on it, and it ends after the block."""
        self.shop.holding, before = True, len(self.shop.orders)
        call = self.tab.start(self._agent.call(tool, item, **arguments))
        try:
            wait_until(lambda: len(self.shop.orders) > before)
            self.tab.do(self._agent.cancel())
            assert outcome(call.result(60)) in ("lost", "unknown")
            self.visitor()  # by now the browser has dropped the request, and will not take its cookies
            yield
        finally:
            self.shop.holding = False

    def lose(self, tool, item, **arguments):
        with self.losing(tool, item, **arguments):
            pass

    def buy_with_care(self, item):
        """As an agent that follows the advice. Returns all the results."""
        results = [self.call("buy", item)]
        while outcome(results[-1]) == "unknown" and len(results) < 5:
            if item in self.call("purchases")["items"]:
                break
            results.append(self.call("buy", item))
        return results


@pytest.fixture(scope="module", params=SCHEMES)
def shop(request, tmp_path_factory):
    shop = SimpleNamespace(scheme=request.param, orders=[], holding=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEBMCP_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        app = build(request.param, shop)
    with serving(app) as shop.url:
        yield shop


@pytest.fixture
def computer(shop, open_tab):
    shop.orders.clear()
    return Computer(open_tab(shop.url, init_script=SEND_THE_TOKEN), shop)


@pytest.mark.parametrize("still_running", [False, True])
def test_the_next_visitors_equal_call_gets_nothing_of_the_last_ones(computer, shop, still_running):
    computer.become("alice")
    with computer.losing("buy", "hat"):
        shop.holding = still_running
        computer.become("bob")
        if still_running:
            computer.tab.do(_release_soon(shop))
        results = computer.buy_with_care("hat")
    assert "alice" not in str(results)
    assert results[-1] == {"address": "bob street"}
    assert computer.visitor() == "bob"
    assert shop.orders == [("alice", "hat"), ("bob", "hat")]


async def _release_soon(shop):
    asyncio.get_running_loop().call_later(0.3, setattr, shop, "holding", False)


def test_after_a_sign_out_a_repeat_neither_tells_nor_signs_in(computer, shop):
    computer.become("alice")
    computer.lose("buy", "hat")
    computer.become("")
    results = computer.buy_with_care("hat")
    assert "alice" not in str(results)
    assert results[-1]["code"] == "unauthenticated"
    assert computer.visitor() == ""
    assert shop.orders == [("alice", "hat")]


def test_signing_in_again_does_not_make_a_repeat_a_second_order(computer, shop):
    computer.become("alice")
    computer.lose("buy", "hat")
    computer.become("alice")
    assert outcome(computer.buy_with_care("hat")[-1]) in ("ok", "unknown")
    assert shop.orders == [("alice", "hat")]


def test_the_visitors_own_repeat_is_replayed_though_trackers_cookies_have_changed(computer, shop):
    computer.become("alice")
    computer.tab.js("document.cookie = '_ga=GA1.1.1'; document.cookie = '__cf_bm=one'")
    computer.lose("buy", "hat")
    computer.tab.js("document.cookie = '_ga=GA1.1.2'; document.cookie = '_fbp=new'")
    computer.tab.js("document.cookie = '__cf_bm=; max-age=0'")
    assert computer.call("buy", "hat") == {"address": "alice street", "replayed": True}
    assert (computer.visitor(), shop.orders) == ("alice", [("alice", "hat")])


@pytest.mark.parametrize("shop", ["signed session"], indirect=True)
def test_the_visitors_own_repeat_is_replayed_though_the_session_was_signed_anew(computer, shop):
    def cookie():
        return computer.tab.do(Agent(computer.tab.page, shop.url).cookies())["signed"]

    def renewed():
        computer.tab.js("fetch('/session?visitor=alice', { method: 'POST' })")
        return cookie() != first

    computer.become("alice")
    first = cookie()
    computer.lose("buy", "hat")
    wait_until(renewed)  # its signature holds the time
    assert computer.call("buy", "hat") == {"address": "alice street", "replayed": True}
    assert (computer.visitor(), shop.orders) == ("alice", [("alice", "hat")])


@pytest.mark.parametrize("shop", ["cookie", "signed session"], indirect=True)
def test_a_lost_sign_in_is_recovered_only_with_its_password(computer, shop):
    computer.lose("sign_in", "alice", password="alice's own")
    assert computer.visitor() == ""
    assert computer.call("sign_in", "alice", password="alice's own") == {"visitor": "alice", "replayed": True}
    assert (computer.visitor(), len(shop.orders)) == ("alice", 1)

    computer.become("")
    computer.lose("sign_in", "alice", password="alice's own")
    assert computer.call("sign_in", "alice", password="a guess")["code"] == "unauthenticated"
    assert computer.visitor() == ""


@pytest.mark.parametrize("shop", ["cookie", "signed session"], indirect=True)
def test_a_lost_sign_in_can_be_repeated_after_another_has_used_the_computer(computer):
    computer.lose("sign_in", "alice", password="alice's own")
    computer.become("bob")
    assert '"repeat": 2' in computer.call("sign_in", "alice", password="alice's own")["error"]
    assert computer.visitor() == "bob"
    assert computer.call("sign_in", "alice", password="alice's own", repeat=2)["visitor"] == "alice"
    assert computer.visitor() == "alice"
