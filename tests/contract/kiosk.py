"""A site whose page keeps a token and a nonce, served by any of the hosts in hosts/."""

import importlib
import os

from tests.contract import shop
from tests.contract.shop import Answer, takes

TOKEN, NONCE = "t0ken-of-the-visitor", "n0nce-of-the-page"
SETTINGS = {
    "values": {"token": {"local_storage": "auth"}, "nonce": {"script": "const vars =", "json": "n"}},
    "headers": {"Authorization": "Bearer {token}"},
}


def home(visit):
    return Answer(shop.PAGE.replace("</h1>", f'</h1><script>const vars = {{"n": "{NONCE}"}}</script>'))


def save_note(visit):
    is_allowed = (visit.headers.get("authorization"), visit.values["n"]) == (f"Bearer {TOKEN}", NONCE)
    return Answer({"saved": visit.values["note"], "under": visit.values["n"]}, 200 if is_allowed else 403)


SIGN_IN = {"when": {"not": {"value": "token"}}, "save": {"local_storage": "auth", "value": "t"}}
EDIT = {
    "when": {"value": "token"},
    "input": takes("text"),
    "lookup": "read_note",
    "unchanged": "version",
    "body": {"note": {"text": "{text}", "by": "{lookup.by}"}, "n": "{nonce}"},
}
ROUTES = [
    ("GET", "/", home, None),
    ("POST", "/login", lambda visit: Answer({"t": TOKEN}), {"name": "sign_in", **SIGN_IN}),
    ("GET", "/note", lambda visit: Answer({"version": 4, "by": 7}), {"name": "read_note"}),
    ("POST", "/notes", save_note, {"name": "edit_note", **EDIT}),
]


def declare(webmcp, signed_in):
    for method, path, _, options in ROUTES:
        if options:
            webmcp.expose(method, path, **options)


def build():
    """The host that KIOSK_HOST names, with this site in place of the shop."""
    shop.ROUTES, shop.settings, shop.declare = ROUTES, lambda cookies_of: SETTINGS, declare
    return importlib.import_module(f"tests.contract.hosts.{os.environ['KIOSK_HOST']}").build()
