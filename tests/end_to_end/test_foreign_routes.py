"""Shapes of routes found in other people's apps, which once came out wrong."""

from datetime import date

from fastapi import Body, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from tests.servers import wait_until
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def test_an_exception_under_http_middleware_reaches_the_log_as_it_is(open_tab, caplog):
    """Starlette raises it again while handling a group that holds it, which makes its context a circle."""
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>Notes</title>"))

    @app.middleware("http")
    async def passing(request, call_next):
        return await call_next(request)

    @app.post("/notes")
    def save():
        try:
            raise ExceptionGroup("tasks", [KeyError("locked")])
        except ExceptionGroup as group:
            raise group.exceptions[0]  # noqa: B904

    WebMCP(app).expose("POST", "/notes")
    assert open_tab(app).call("save")["code"] == "server_error"
    logged = wait_until(lambda: [record.exc_info[0] for record in caplog.records if record.exc_info])
    assert logged == [KeyError]


def test_a_validation_report_under_another_key_is_read_and_not_echoed():
    app = FastAPI()

    @app.exception_handler(RequestValidationError)
    def as_prefect_does(request, error):
        return JSONResponse({"exception_detail": error.errors(), "request_body": error.body}, 422)

    @app.post("/users")
    def register(born: date = Body(), password: str = Body()): ...

    WebMCP(app).expose("POST", "/users")
    with ToolClient(app) as client:
        result = client.call("register", born="long ago", password="hunter2")
        assert client.spans[0].attributes["webmcp.arguments.invalid"] == ("born",)
    assert result["error"].startswith("born: Input should be a valid date")
    assert "hunter2" not in result["error"]


def test_a_switch_with_a_secret_like_name_is_no_secret():
    app = FastAPI()

    @app.post("/notes")
    def save(token: str = "guest", include_secrets: bool = True, pin: bool | None = None): ...

    WebMCP(app).expose("POST", "/notes", confirm="Save it (pinned: {pin})?")
    with ToolClient(app) as client:
        (tool,) = client.http.get("/_webmcp/tools.json").json()["tools"]
    assert tool["sensitive"] == ["token"]
    assert tool["inputSchema"]["properties"]["include_secrets"]["default"] is True
