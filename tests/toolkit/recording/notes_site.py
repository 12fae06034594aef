"""A small site with a sign-in, forms and a script's request, and an owner who does its jobs."""

import secrets
from html import escape

from fastapi import FastAPI, Form, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import BaseModel

PASSWORD = "plum-ladder-77"
TITLE = "Roof leaks {{ badly }}"
_LABELS = """
<h1>Labels</h1><label>Label <input id="label"></label><button>Add label</button><p role="alert"></p>
<script>
document.querySelector("button").onclick = async () => {
  if (!confirm("Add it?")) return;
  const body = JSON.stringify({name: document.getElementById("label").value});
  const headers = {"Content-Type": "application/json"};
  const answer = await fetch("/api/labels", {method: "POST", body, headers});
  // It leaves without reading a good answer.
  if (answer.ok) location = "/";
  else document.querySelector("p").textContent = (await answer.json()).message;
};
</script>"""


class Label(BaseModel):
    name: str


def make_app():
    app = FastAPI()
    notes, labels, sessions = [], [], set()
    app.state.notes, app.state.labels, app.state.sessions = notes, labels, sessions

    def page(request, body):
        if request.cookies.get("session") in sessions:
            menu = '<a href="/notes/new">New note</a> <a href="/labels" target="_blank">Labels</a> '
            menu += '<a class="sign-out" href="/logout">Sign out</a>'
        else:
            menu = '<a href="/login">Sign in</a>'
        return HTMLResponse(f"<!doctype html><title>Notes</title><nav>{menu}</nav><main>{body}</main>")

    def form(action, fields, button, error):
        alert = f'<p class="error">{error}</p>' if error else ""
        return f'{alert}<form method="post" action="{action}">{fields}<button>{button}</button></form>'

    @app.get("/")
    def home(request: Request):
        return page(request, "<h1>Welcome</h1>")

    @app.get("/login")
    def sign_in_form(request: Request, error: str = ""):
        fields = '<label>User <input name="user"></label>'
        fields += '<label>Password <input name="password" type="password"></label>'
        return page(request, form("/login", fields, "Sign in", error))

    @app.post("/login")
    def sign_in(request: Request, user: str = Form(""), password: str = Form("")):
        if password != PASSWORD:
            return sign_in_form(request, "The user or the password is wrong.")
        answer = RedirectResponse("/", 303)
        sessions.add(session := secrets.token_hex(16))
        answer.set_cookie("session", session, httponly=True)
        return answer

    @app.get("/notes/new")
    def note_form(request: Request, error: str = ""):
        return page(
            request, form("/notes", '<label>Title <input name="title"></label>', "Create note", error)
        )

    @app.post("/notes")
    def create_note(request: Request, title: str = Form("")):
        if request.cookies.get("session") not in sessions:
            return RedirectResponse("/login", 303)
        if not title:
            return note_form(request, "A note needs a title.")
        notes.append(title)
        return RedirectResponse(f"/notes/{len(notes)}", 303)

    @app.get("/notes/{number}")
    def read_note(request: Request, number: int):
        return page(request, f"<h1>{escape(notes[number - 1])}</h1>")

    @app.get("/labels")
    def label_page(request: Request):
        return page(request, _LABELS)

    @app.post("/api/labels")
    def add_label(label: Label):
        if not label.name:
            return JSONResponse({"message": "A label needs a name."}, 422)
        labels.append(label.name)
        return {"id": len(labels), "name": label.name}

    return app


async def sign_in(page):
    await page.get_by_role("link", name="Sign in").click()
    for password in (PASSWORD[:-1], PASSWORD):
        await page.get_by_label("User").fill("marguerite")
        await page.get_by_label("Password").fill(password)
        async with page.expect_navigation():
            await page.get_by_role("button", name="Sign in").click()


async def create_note(page):
    await page.get_by_role("link", name="New note").click()
    for title in ("", TITLE):
        await page.get_by_label("Title").fill(title)
        async with page.expect_navigation():
            await page.get_by_role("button", name="Create note").click()


async def add_label_in_new_tab(page):
    async with page.expect_popup() as opened:
        await page.get_by_role("link", name="Labels").click()
    tab = await opened.value
    tab.on("dialog", lambda dialog: dialog.accept())
    await tab.get_by_role("button", name="Add label").click()
    await tab.get_by_text("A label needs a name.").wait_for()
    await tab.get_by_label("Label").fill("Needs a plumber")
    async with tab.expect_navigation():
        await tab.get_by_role("button", name="Add label").click()
