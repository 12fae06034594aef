"""A help desk with old-fashioned forms, on plain Starlette and on Flask. It keeps its files in its folder."""

import hashlib
import json
import secrets
from pathlib import Path

import flask
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

import webmcp_sdk.flask
import webmcp_sdk.starlette

KEY = "k3y-to-the-ticket"
SUBJECT = {"subject": {"type": "string"}}


def form_page(values):
    """Its token works once."""
    Path(token := secrets.token_hex(8)).touch()
    return f"""<!doctype html><title>Desk</title><form method=post action=/tickets>
        <input type=hidden name=token value={token}><input name=subject></form>"""


def save(values):
    Path(values["token"]).unlink()
    is_spam = values["subject"].startswith("Spam")
    if not is_spam:
        with Path("writes").open("a") as writes:
            kept = {"subject": values["subject"], "scan": hashlib.sha256(values.get("scan", b"")).hexdigest()}
            print(json.dumps(kept), file=writes)
    if values["subject"] != "Quiet":
        Path("flash").write_text("<p class=error>No spam.</p>" if is_spam else "<p class=done>Filed.</p>")
    return "", 303, {"Location": f"/ticket?key={KEY}"}


def ticket(values):
    """Only this page tells the outcome, and only once."""
    flash = Path("flash")
    told = flash.read_text() if flash.exists() else ""
    flash.unlink(missing_ok=True)
    key = values["key"]
    return f"<!doctype html>{told}<p>Your key is {key}. <a href='/ticket?key={key}'>Bookmark</a>"


def fee(values):
    return f"<!doctype html><b>{len(values['subject'])} EUR</b>"


ROUTES = [
    ("GET", "/", form_page),
    ("POST", "/tickets", save),
    ("GET", "/ticket", ticket),
    ("GET", "/fee", fee),
]


def declare(webmcp):
    def takes(**more):
        return {"type": "object", "properties": SUBJECT | more, "required": [*SUBJECT, *more]}

    with_password = takes(password={"type": "string"}) | {"required": ["subject"]}
    form = {"description": "Open a ticket.", "form_page": "/", "success": ".done", "errors": ".error"}
    webmcp.expose("POST", "/tickets", name="open_ticket", input=with_password, **form)
    scan = {"type": "string", "format": "binary", "description": "Scan"}
    webmcp.expose("POST", "/tickets", name="send_scan", input=takes(scan=scan), **form)
    webmcp.expose("GET", "/fee", name="get_fee", description="The fee.", input=takes(), extract={"fee": "b"})
    webmcp.expose(
        "POST", "/tickets", name="hurry", input=takes(), confirm="Pay {fee}?", preview="get_fee", **form
    )


def on_starlette():
    def endpoint(view):
        async def handle(request):
            async with request.form() as form:
                files = {"scan": await form["scan"].read()} if "scan" in form else {}
            answer = view({**request.query_params, **form, **files})
            return HTMLResponse(answer) if isinstance(answer, str) else HTMLResponse(*answer)

        return handle

    app = Starlette(routes=[Route(path, endpoint(view), methods=[method]) for method, path, view in ROUTES])
    declare(webmcp_sdk.starlette.WebMCP(app))
    return app


def on_flask():
    def endpoint(view):
        files = lambda: {name: file.read() for name, file in flask.request.files.items()}  # noqa: E731
        return lambda: view(flask.request.values.to_dict() | files())

    app = flask.Flask(__name__)
    for method, path, view in ROUTES:
        app.add_url_rule(path, path, endpoint(view), methods=[method])
    declare(webmcp_sdk.flask.WebMCP(app))
    return app
