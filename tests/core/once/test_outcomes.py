"""No success before a commit that can still fail, and no failure for a write that happened."""

import asyncio
import time

import pytest
from fastapi import BackgroundTasks, Cookie, Depends, FastAPI, HTTPException, Query
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse

from tests.core.once.agent import outcome
from tests.core.once.members_shop import PAGE
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def site(**settings):
    app = FastAPI()

    @app.get("/", response_class=HTMLResponse)
    @app.get("/login", response_class=HTMLResponse)
    async def page():
        return PAGE

    return app, lambda: WebMCP(app, **settings)


def booking_site(committer, booked):
    app, add_webmcp = site()

    def commit(item):
        if item == "taken":
            raise RuntimeError("could not commit")
        booked.append(item)

    def database(item: str):
        yield
        if committer == "a dependency":
            commit(item)

    def mail_later(tasks: BackgroundTasks):
        tasks.add_task(time.sleep, 0.1)

    def commit_afterwards(app):
        async def middleware(scope, receive, send):
            await app(scope, receive, send)
            if scope.get("path", "").startswith("/book"):
                await asyncio.sleep(0.05)
                commit(scope["query_string"].decode().removeprefix("item="))

        return middleware

    @app.post("/book")
    @webmcp_tool(description="Book.")
    def book(item: str, db=Depends(database)):
        return {"booked": item}

    @app.post("/book_and_mail")
    @webmcp_tool(description="Book, and send a mail.")
    def book_and_mail(item: str, tasks: BackgroundTasks, db=Depends(database)):
        mail_later(tasks)
        return {"booked": item}

    @app.post("/book_and_audit", dependencies=[Depends(mail_later), Depends(database)])
    @webmcp_tool(description="Book, with a task that a dependency adds.")
    def book_and_audit(item: str):
        return {"booked": item}

    if committer == "middleware added first":
        app.add_middleware(commit_afterwards)
    add_webmcp()
    if committer == "middleware added last":
        app.add_middleware(commit_afterwards)
    return app


@pytest.mark.parametrize("committer", ["a dependency", "middleware added first", "middleware added last"])
def test_a_success_means_that_the_commit_went_through(open_tab, committer):
    booked = []
    tab = open_tab(booking_site(committer, booked))
    for tool in ("book", "book_and_mail", "book_and_audit"):
        assert tab.call(tool, item=tool) == {"booked": tool}
        assert booked.pop() == tool
        result = tab.call(tool, item="taken")
        assert (result.get("code"), result.get("outcome")) == ("server_error", "unknown")
    assert booked == []


@pytest.mark.parametrize("place", ["query", "header"])
@pytest.mark.parametrize("how", ["raises", "answers", "raises in a dependency"])
def test_only_fastapis_own_validation_shows_that_the_endpoint_did_not_run(how, place):
    app, add_webmcp = site()
    report, booked = [{"loc": [place, "seats"], "msg": "Too many", "type": "too_many"}], []

    def check_afterwards():
        yield
        if how == "raises in a dependency":
            raise RequestValidationError(report)

    @app.post("/book", dependencies=[Depends(check_afterwards)])
    @webmcp_tool(description="Book.")
    def book(seats: int = Query(gt=0)):
        booked.append(seats)
        if how == "raises":
            raise RequestValidationError(report)
        if how == "answers":
            raise HTTPException(422, report)

    add_webmcp()
    with ToolClient(app) as client:
        assert (outcome(client.call("book", seats=0)), booked) == ("not_dispatched", [])
        assert outcome(client.call("book", seats=9)) in ("failed", "unknown")
        assert booked == [9]


def test_a_refusal_names_its_line_although_the_answer_waits_for_a_commit():
    app, add_webmcp = site()

    def database():
        yield

    @app.post("/book", dependencies=[Depends(database)])
    @webmcp_tool(description="Book.")
    def book():
        raise HTTPException(409)

    add_webmcp()
    with ToolClient(app) as client:
        assert outcome(client.call("book")) == "failed"
        assert client.spans[-1].attributes["code.file.path"].endswith("test_outcomes.py")


@pytest.mark.parametrize("signs_out", ["by deleting the cookie", "on the server"])
def test_a_write_that_ends_on_the_sign_in_page_is_not_denied(open_tab, signs_out):
    app, add_webmcp = site(login_path="/login")
    sessions, changes = {"alice"}, []

    @app.post("/password")
    @webmcp_tool(description="Change the password, and sign out.")
    def change_password(session: str = Cookie("")):
        response = RedirectResponse("/login", 303)
        if session in sessions:
            changes.append(session)
            sessions.remove(session)
            if signs_out == "by deleting the cookie":
                response.delete_cookie("session")
        return response

    add_webmcp()
    tab = open_tab(app)
    stranger = tab.call("change_password")
    assert (stranger["code"], stranger["outcome"]) == ("unauthenticated", "unknown")

    tab.js("document.cookie = 'session=alice'")
    assert outcome(tab.call("change_password")) in ("ok", "unknown")
    assert changes == ["alice"]
