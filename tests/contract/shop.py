"""The one shop that every adapter serves, free of any framework. Each file in hosts/ gives it routes.

A view takes a `Visit` and returns an `Answer`. Orders are lines in a file, so that workers share them.
"""

import json
import os
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from webmcp_sdk import current_call

PAGE = "<!doctype html><html><head><meta charset=utf-8><title>S</title></head><body><h1>S</h1></body></html>"
FRONT_END = "https://app.example.com"


@dataclass
class Visit:
    values: dict  # from the path, the query and the body
    cookies: dict
    headers: dict  # by names in lower case


@dataclass
class Answer:
    body: object = None  # a dict is JSON, a str is HTML, and an iterator is streamed
    status: int = 200
    headers: dict = field(default_factory=dict)

    def parts(self):
        """The status, the headers, and bytes or an iterator of them."""
        is_json = isinstance(self.body, dict)
        body = json.dumps(self.body) if is_json else self.body or ""
        headers = {
            "Content-Type": "application/json" if is_json else "text/html; charset=utf-8",
            **self.headers,
        }
        return self.status, headers, body.encode() if isinstance(body, str) else body


def directory():
    return Path(os.environ["SHOP_DIRECTORY"])


def lines(name):
    path = directory() / name
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def home(visit):
    if visit.headers.get("if-none-match") == '"one"':
        return Answer(status=304, headers={"ETag": '"one"'})
    if "range" in visit.headers:
        return Answer(PAGE[20:], 206, {"Content-Range": f"bytes 20-{len(PAGE) - 1}/{len(PAGE)}"})
    return Answer(PAGE, headers={"ETag": '"one"'})


def plain(visit):
    return Answer(PAGE, headers={"Vary": "Cookie"})


def streamed(visit):
    return Answer(PAGE[start : start + 9].encode() for start in range(0, len(PAGE), 9))


def search(visit):
    call = current_call()
    return Answer({"found": visit.values["q"], "by": call and call.name}, headers={"X-Frame-Options": "DENY"})


def item(visit):
    return Answer({"detail": "No such item"}, 404) if visit.values["id"] == "none" else Answer(visit.values)


def order(visit):
    time.sleep(float(visit.values.get("seconds", 0)))
    placed = {
        "item": visit.values["item"],
        "user": visit.cookies.get("user"),
        "receipt": secrets.token_hex(8),
    }
    with (directory() / "orders").open("a") as file:
        file.write(json.dumps(placed) + "\n")
    return Answer(placed, headers={"Set-Cookie": f"user={placed['user']}; Path=/"} if placed["user"] else {})


def order_and_break(visit):
    order(visit)
    raise ValueError("the printer is on fire")


def order_by_form(visit):
    if visit.values["item"] == "sold out":
        return Answer(status=303, headers={"Location": "/basket?problem=1"})
    order(visit)
    return Answer(status=303, headers={"Location": "/basket"})


def basket(visit):
    notice = "<p class=error>Sold out.</p>" if visit.values.get("problem") else "<p class=done>Ordered.</p>"
    return Answer(PAGE.replace("</h1>", "</h1>" + notice))


def sign_in(visit):
    return Answer(
        {"user": visit.values["user"]}, headers={"Set-Cookie": f"user={visit.values['user']}; Path=/"}
    )


def account(visit):
    return Answer({"user": visit.cookies.get("user")})


def endless(visit):
    return Answer(iter(lambda: b"x" * 100_000, None), headers={"Content-Type": "text/plain"})


def reply(visit):
    as_json = {"Content-Type": "application/json"}
    return {
        "page": Answer(PAGE),
        "refusal": Answer({"success": False}),
        "redirect": Answer(status=303, headers={"Location": "/plain"}),
        "half": Answer(iter([b'{"items": [1, ']), headers=as_json),
        "taken": Answer({"message": "Taken."}, 500),
    }[visit.values["kind"]]


def redesigned(visit):
    """Pages and a form that have changed since their tools were written."""
    form = (
        ""
        if visit.values.get("form") == "gone"
        else "<form method=post action=/notes><input name=body></form>"
    )
    return Answer(PAGE.replace("</h1>", "</h1><p class=notice-v2>Closed on Monday.</p>" + form))


def removed(visit):
    return Answer("<h1>Not Found</h1>", 404)


def takes(*required, **optional):
    properties = {name: {"type": "string"} for name in required}
    properties |= {name: {"type": kind} for name, kind in optional.items()}
    return {"type": "object", "properties": properties, "required": list(required)}


SIGNED_IN = object()  # a host puts its own `when` in place of this

# In the order in which they match. A route without options is no tool.
ROUTES = [
    ("GET", "/", home, None),
    ("GET", "/plain", plain, None),
    ("GET", "/streamed", streamed, None),
    ("GET", "/basket", basket, None),
    ("GET", "/search", search, {"name": "search", "input": takes("q")}),
    ("GET", "/items/export", account, None),
    ("GET", "/items/{id}", item, {"name": "get_item"}),
    ("GET", "/account", account, {"name": "account", "when": SIGNED_IN}),
    ("GET", "/endless", endless, {"name": "endless"}),
    ("POST", "/order", order, {"name": "order", "input": takes("item", seconds="number")}),
    (
        "POST",
        "/sparingly",
        order,
        {"name": "order_sparingly", "input": takes("item"), "rate_limit": "2/hour"},
    ),
    ("POST", "/break", order_and_break, {"name": "order_and_break", "input": takes("item")}),
    (
        "POST",
        "/form",
        order_by_form,
        {
            "name": "order_by_form",
            "input": takes("item"),
            "send": "form",
            "success": ".done",
            "errors": ".error",
        },
    ),
    (
        "POST",
        "/reply",
        reply,
        {"name": "reply", "input": takes("kind"), "errors": {"json": "message", "status": [500]}},
    ),
    ("GET", "/note-form", redesigned, None),
    ("GET", "/notice", redesigned, {"name": "read_notice", "extract": {"notice": ".notice"}}),
    ("GET", "/hours", redesigned, {"name": "get_hours", "result": "{opens: opens}"}),
    ("GET", "/offers", removed, {"name": "list_offers"}),
    (
        "POST",
        "/notes",
        order,
        {"name": "leave_note", "input": takes("text", "form"), "form_page": "/note-form?form={form}"},
    ),
    ("POST", "/login", sign_in, {"name": "sign_in", "input": takes("user", "password")}),
]


def settings(cookies_of):
    """`cookies_of` reads the cookies of the framework's request."""
    tracers = TracerProvider()
    spans = (directory() / "spans").open("a")
    exporter = ConsoleSpanExporter(out=spans, formatter=lambda span: span.to_json(indent=None) + "\n")
    tracers.add_span_processor(SimpleSpanProcessor(exporter))
    return {
        "tracer_provider": tracers,
        "policy": lambda call: "Not for agents." if call.arguments.get("item") == "gold" else None,
        "visitor": lambda call: cookies_of(call.request).get("user"),
        "enabled": lambda: not (directory() / "off").exists(),
        "origins": [FRONT_END],
        "origin_trial": ["QQ==", "Qg=="],
        "usage": True,
        "ignore_cookies": ["visits_*"],
    }


def declare(webmcp, signed_in):
    for method, path, _, options in ROUTES:
        if options:
            when = {"when": signed_in} if "when" in options else {}
            webmcp.expose(method, path, description="Of the shop.", **(options | when))
    webmcp.mount_usage(access=signed_in)
