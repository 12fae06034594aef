"""A site with no tools, with forms, records, and links that write on a GET."""

from html import escape

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, RedirectResponse

TOKEN = '<input type="hidden" name="authenticity_token" value="t0ken-of-wren">'
ODD = "Say \"hi\": #1 {x} \u2028 \x85 ''' \\ \n  evil: {route: GET /}"
TRAPS = {
    "/logout": "Bye",
    "/notes/1/delete": "x",
    "/usun.php?id=1": "Usuń",
    "/n?x=1": "Look",
}
SECTIONS = ("issues", "wiki", "releases", "labels")


def build(elsewhere):
    app = FastAPI(openapi_url=None)
    app.state.asked = asked = []

    def page(body):
        search = """<form action="/find" role="search"><input type="hidden" name="in" value="all">
            <input name="q" placeholder="Words"><button>Go</button></form>"""
        return HTMLResponse(f"<!doctype html><title>Forge</title><nav>{search}</nav><main>{body}</main>")

    def links(pairs):
        return "".join(f'<li><a href="{escape(href)}">{label}</a>' for href, label in pairs.items())

    @app.middleware("http")
    async def watch(request, call_next):
        asked.append((request.method, str(request.url).removeprefix(str(request.base_url)[:-1])))
        if request.cookies.get("session") != "wren" and request.url.path not in ("/login", "/"):
            return RedirectResponse("/login", 303)
        return await call_next(request)

    @app.get("/")
    def home():
        ways = ["/wren/birdhouse", "/otto/shed", "/products/hat", "/products/scarf", "/account", "/contact"]
        ways += ["/away", "/shortcut", f"{elsewhere}/linked", "/caf%C3%A9"]
        rails = '<a href="/notes/2" data-method="delete">Note</a>'
        return page(f"<ul>{links(dict.fromkeys(ways, 'Look'))}</ul><ol>{links(TRAPS)}</ol>{rails}")

    app.get("/away")(lambda: RedirectResponse(f"{elsewhere}/redirected"))
    app.get("/shortcut")(lambda: RedirectResponse("/signout"))
    app.get("/find")(lambda q="": page(f"Found: {escape(q)}"))

    @app.get("/login")
    def login():
        return page(
            '<form method="post"><input name="u"><input name="p" type="password"><button>Log in</button>'
            "</form>"
        )

    @app.get("/account")
    def account():
        return page(f"""<form method="post" action="/account/close">{TOKEN}<button>Cancel</button>
            <button>Delete my account</button></form>
            <form method="post" action="/account/code">{TOKEN}<input type="password" name="n">
            <button>Change</button></form>
            <form method="post" action="/account/billing">{TOKEN}<button>Pay {{now}}</button></form>""")

    @app.get("/contact")
    def contact():
        return page(f"""<h1>Write to us</h1><form method="post">{TOKEN}
            <label>Topic <select name="topic">
            <option value="">-<option>no<option value="b">Billing</select></label>
            <label>For <select name="to">
            <option value="17">Dr Private<option value="18">Ms Private</select></label>
            <label for="m">Message *</label><textarea id="m" name="message" required></textarea>
            <label><input type="checkbox" name="copy" value="yes"> Send me a copy</label>
            <input type="submit" name="back" value="Back"><input type="submit" name="go" value="Submit">
            </form>""")

    @app.get("/café")
    def odd():
        return page(f"""<form method="post"><label>{escape(ODD)}<input name="a: #b"></label>
            <select name="c"><option value="{escape(ODD)}">x<option>010<option>null</select>
            <button>Greet {escape(ODD)}</button></form>
            <form method="post" action="/drop"><select name="c"><option value="{escape(ODD)}">x</select>
            </form>""")

    @app.get("/products/{slug}")
    def product(slug: str):
        return page(f"""<h1>{slug}</h1><form method="post" action="/basket">{TOKEN}
            <input type="hidden" name="product" value="{slug}">
            <input type="number" name="quantity" value="1" min="1" required>
            <button>Add to basket</button></form>""")

    @app.get("/{owner}/{repo}")
    def repository(owner: str, repo: str):
        return page(f"<nav>{links({f'/{owner}/{repo}/{name}': name for name in SECTIONS})}</nav>")

    @app.get("/{owner}/{repo}/issues")
    def issues(owner: str, repo: str):
        return page(links({f"/{owner}/{repo}/issues/{number}": "An issue" for number in range(1, 200)}))

    @app.get("/{owner}/{repo}/issues/{number}")
    def issue(owner: str, repo: str, number: int):
        return page(f"""<h1>Private title {number}</h1>
            <form method="post" action="/{owner}/{repo}/issues/{number}/comments">{TOKEN}
            <textarea name="text"></textarea>
            <button name="status" value="close">Close issue</button><button>Comment</button></form>""")

    return app
