"""A site whose pages keep a bearer token and nonces, with its tools as settings and options."""

import secrets
from collections import Counter

from flask import Flask, abort, jsonify, redirect, request

from webmcp_sdk.flask import WebMCP

PASSWORD = "plum-kettle-42"
CSRF, REGION, SHOP = "c5rf-0f-the-page", "reg10n-of-the-page", "sh0p-of-the-page"
SERVICES = '[{"name": "Cut };", "minutes": 30}]'
PAGE = f"""<!doctype html><title>Blog</title><meta name="region" content="{REGION}">
<script>// const vars = is set below
const vars = {{"sig": "{CSRF}", "services": {SERVICES}}}; var settings = {{shop: {{id: "{SHOP}"}}}};
</script><h1>Blog</h1>"""

SETTINGS = {
    "values": {
        "token": {"local_storage": "auth", "json": "current.t"},
        "csrf": {"script": "const vars =", "json": "sig"},
        "nonce": {"fetch": "/ajax?action=nonce"},
        "region": {"meta": "region"},
        "api_key": {"session_storage": "api_key"},
    },
    "headers": {"Authorization": "Bearer {token}", "X-Token": "{nonce}", "X-Region": "{region}"},
}


def takes(*required, **properties):
    schemas = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in properties.items()}
    return {"type": "object", "properties": schemas, "required": list(required)}


SAVE_TOKEN = {"local_storage": "auth", "value": "{current: result}"}
TOOLS = {
    "sign_in": {
        "route": "POST /api/login",
        "when": {"not": {"value": "token"}},
        "input": takes("user", "password", user="string", password="string"),
        "save": [SAVE_TOKEN, {"cookie": "user", "value": "result.name"}],
    },
    "sign_out": {
        "route": "POST /api/logout",
        "when": {"value": "token"},
        "save": {"local_storage": "auth", "value": None},
    },
    "whoami": {"route": "GET /api/me", "when": {"value": "nonce"}},
    "read_post": {"route": "GET /api/posts/{id}"},
    "edit_post": {
        "route": "POST /api/posts/{id}",
        "when": {"value": "token"},
        "input": takes(title="string", stars="integer", status={"type": "string", "default": "draft"}),
        "lookup": "read_post",
        "unchanged": ["modified"],
        "body": {
            "post": {
                "title": "{title}",
                "stars": "{stars}",
                "status": "{status}",
                "by": "{lookup.author.id}",
            },
            "kept": ["{lookup.text}", "{lookup.api_secret}"],
            "sig": "{csrf}",
        },
        "result": "{modified: modified}",
    },
    "book": {
        "route": "POST /book",
        "send": "form",
        "body": {"data": {"name": "{name}", "again": "Dear {name} {{x}}", "tags": [1, 2]}, "sig": "{csrf}"},
        "success": "redirect",
    },
    "order": {"route": "POST /api/orders", "save": SAVE_TOKEN, "result": "{order: order}"},
    "pay": {"route": "POST /api/pay", "body": {"sum": "{sum}", "k": "{api_key}"}},
    "routed": {"route": "GET /api/routed?to=/posts/{id}/raw", "result": "{to: to, id: {id}}"},
    "echo": {"route": "GET /api/echo"},
    "list_services": {
        "route": "GET /",
        "extract": {
            "services": {"script": "const vars =", "json": "services"},
            "all": {"script": "const vars ="},
        },
    },
    "search": {
        "route": "GET /index.json",
        "input": takes("words", words="string", since={"type": "integer", "default": 0}),
        "result": "{hits: [?has_words(@, {words}) && year >= {since}].title, literal: '{words}'}",
    },
}


class Blog:
    def __init__(self):
        self.tokens, self.nonces, self.received, self.counts = {}, set(), [], Counter()
        self.post = {"title": "Owls", "modified": 1, "status": "published", "author": {"id": 7}}
        self.post |= {"text": "Long. " * 4000, "api_secret": "sk-9f8e7d6c5b4a"}
        self.nonce_status = 200
        self.app = app = Flask(__name__)
        app.add_url_rule("/", "home", lambda: PAGE)
        app.add_url_rule("/plain", "plain", lambda: "<!doctype html><title>Plain</title>")
        app.add_url_rule("/thanks", "thanks", lambda: f"<!doctype html><p>Booked under {CSRF}</p>")
        app.add_url_rule("/api/routed", "routed", lambda: request.args.to_dict())
        app.add_url_rule("/index.json", "index", lambda: redirect("/moved.json"))
        for route, view in {
            "GET /ajax": self._nonce,
            "GET /moved.json": self._index,
            "POST /api/login": self._sign_in,
            "POST /api/logout": self._sign_out,
            "GET /api/me": self._me,
            "GET /api/posts/<id>": self._read,
            "POST /api/posts/<id>": self._edit,
            "POST /book": self._book,
            "POST /api/orders": self._order,
            "POST /api/pay": self._pay,
            "GET /api/echo": self._echo,
        }.items():
            method, path = route.split()
            app.add_url_rule(path, view.__name__, view, methods=[method])

    def with_tools(self, tools=TOOLS, **settings):
        self.webmcp = WebMCP(self.app, **SETTINGS | settings)
        for name, options in tools.items():
            options = dict(options)
            self.webmcp.expose(*options.pop("route").split(), name=name, **options)
        return self

    def _user(self):
        user = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        return user or abort(401)

    def _issue(self, user):
        token = secrets.token_hex(8)
        self.tokens[token] = user
        return {"t": token, "name": user}

    def _nonce(self):
        self._user()
        self.nonces.add(nonce := "n" + secrets.token_hex(5))  # another each time
        return nonce + "\n", self.nonce_status

    def _index(self):
        return [{"title": "Barn Owls", "year": 2019}, {"title": "Owls in a barn", "year": 2024}]

    def _sign_in(self):
        if request.json["password"] != PASSWORD:
            return {"success": False, "result": None}, 202
        return {"result": self._issue(request.json["user"])}

    def _sign_out(self):
        return "", 204

    def _me(self):
        return {"user": self._user()}

    def _read(self, id):
        self.counts["read"] += 1
        return self.post if id == "1" else abort(404)

    def _edit(self, id):
        self._user()
        if request.headers["X-Token"] not in self.nonces:
            abort(403)
        self.received.append(request.json)
        self.post["modified"] += 1
        return self.post

    def _book(self):
        self.received.append(list(request.form.items(multi=True)))
        return redirect("/thanks")

    def _order(self):
        self.counts["order"] += 1
        return {"order": self.counts["order"], "result": self._issue(self._user())}

    def _pay(self):
        self.received.append(request.json)
        return {"paid": len(self.received), "with": request.json["k"]}

    def _echo(self):
        sent = [request.headers.get(name) for name in ("Authorization", "X-Token", "X-Region")]
        return jsonify(sent=[text and text.split()[-1] for text in sent])
