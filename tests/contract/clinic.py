"""A site that is careless with secrets and personal data, served by any of the hosts in hosts/.

Each value is a canary: it is made from a seed, and appears nowhere by chance.
"""

import importlib
import json
import logging
import os
import random
import string
from urllib.parse import quote
from wsgiref.simple_server import WSGIRequestHandler

from tests.contract import shop
from tests.contract.shop import Answer, takes

SEED = 21
SCRIPTS = [
    string.ascii_letters,
    "абвгдежзиклмнопрстуфхцчшэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "ابتثجحخدذرزسشصضطظعغفقكلمن",
    "山川田中村上木本林森石井原松竹梅",
]


def canaries(kind, names, ascii_only=()):
    """A value for each name, in one script after another. Secrets have digits, and people's data has none."""
    chance, found = random.Random(f"{SEED} {kind}"), {}
    for index, name in enumerate(names.split()):
        letters = SCRIPTS[0 if name in ascii_only else index % len(SCRIPTS)]
        parts = ["".join(chance.choices(letters, k=5)) for _ in range(4)]
        found[name] = (str(chance.randrange(10)) if kind == "secret" else "").join(parts)
    return found


SECRET = canaries(
    "secret",
    "argument nested declared in_url result deep text error crash form link redirect header script cookie"
    " issued_cookie page landing",
    ascii_only=("cookie", "issued_cookie"),
)
PERSONAL = canaries(
    "personal",
    "argument in_url result error crash form choice other_choice page cookie",
    ascii_only=("cookie",),
)
CHOICES = [PERSONAL["choice"], PERSONAL["other_choice"]]


def page(body):
    return Answer(shop.PAGE.replace("</h1>", "</h1>" + body))


def home(visit):
    return page("")


def patient(visit):
    record = {
        "name": PERSONAL["result"],
        "asked": visit.values,
        "password_hash": SECRET["result"],
        "accounts": [{"settings": json.dumps({"apiKey": SECRET["deep"]}, ensure_ascii=False)}],
        "seen": list(visit.cookies.values()),
    }
    return Answer(record, headers={"Link": f'</more?access_token={quote(SECRET["header"])}>; rel="next"'})


def register(visit):
    cookie = f"sessionid={SECRET['issued_cookie']}; Path=/"
    sentence = f"{visit.values['name']} has {visit.values['password']} in {SECRET['issued_cookie']}"
    return Answer({"got": visit.values, "text": sentence}, headers={"Set-Cookie": cookie})


def book(visit):
    detail = f"{PERSONAL['error']} already has an appointment. See /visits?token={SECRET['error']}"
    return Answer({"detail": detail}, 409)


def crash(visit):
    raise ValueError(f"No bed for {PERSONAL['crash']}")


def debug_page(visit):
    return Answer(f"<pre>SECRET_KEY = {SECRET['crash']}</pre>", 500)


def portal(visit):
    location = f"https://portal.test/?access_token={quote(SECRET['redirect'])}"
    return Answer(status=302, headers={"Location": location})


def referral_form(visit):
    options = "".join(f"<option>{choice}</option>" for choice in CHOICES)
    return page(
        f"<form method=post action=/refer><select name=patient>{options}</select>"
        f"<input name=reason value={PERSONAL['form']}>"
        f"<input type=hidden name=nonce value={SECRET['form']}></form>"
        f"<a href='/export?key={SECRET['link']}'>Export</a><p>API key: {SECRET['text']}</p>"
        f"<script id=vars>var vars = {{csrf_token: '{SECRET['script']}'}}</script>"
    )


def refer(visit):
    location = f"/referred?token={quote(SECRET['landing'])}"
    return Answer(status=303, headers={"Location": location})


def referred(visit):
    return page(f"<p class=done>Referred {PERSONAL['choice']} under {visit.values['token']}.</p>")


def referral_input(host):
    """Where the framework has forms, one whose choices come from the site's records."""
    if host == "flask":
        import wtforms

        class Referral(wtforms.Form):
            patient = wtforms.SelectField()
            reason = wtforms.StringField()

            def __init__(self, *arguments, **options):
                super().__init__(*arguments, **options)
                self.patient.choices = CHOICES

        return Referral
    if host.startswith("django"):
        from django import forms

        class DjangoReferral(forms.Form):
            patient = forms.ChoiceField(choices=lambda: [(choice, choice) for choice in CHOICES])
            reason = forms.CharField()

        return DjangoReferral
    return takes("patient", reason="string")


def routes(host):
    registration = takes("name", "password", "pet", details="object")
    referral = {"input": referral_input(host), "form_page": "/referral", "success": ".done"}
    return [
        ("GET", "/", home, None),
        ("GET", "/patients/{id}", patient, {"name": "get_patient", "input": takes("password")}),
        ("GET", "/portal", portal, {"name": "get_portal"}),
        ("GET", "/referral", referral_form, {"name": "get_referral"}),
        ("GET", "/vars", referral_form, {"name": "get_vars", "extract": {"vars": "#vars"}}),
        ("GET", "/referred", referred, None),
        ("GET", "/status", debug_page, {"name": "get_status"}),
        ("POST", "/register", register, {"name": "register", "input": registration, "sensitive": ["pet"]}),
        ("POST", "/book", book, {"name": "book", "input": takes("name")}),
        ("POST", "/admit", crash, {"name": "admit", "input": takes("name")}),
        ("POST", "/refer", refer, {"name": "refer", **referral}),
    ]


def build():
    """The host that CLINIC_HOST names, with this site in place of the shop. It exports as OTEL_* says."""
    host = os.environ["CLINIC_HOST"]
    settings = {"usage": True, **json.loads(os.environ["CLINIC_SETTINGS"])}
    shop.ROUTES, shop.settings = routes(host), lambda cookies_of: settings
    logger = logging.getLogger("webmcp_sdk")
    logger.addHandler(logging.FileHandler(shop.directory() / "sdk.log", encoding="utf-8"))
    logger.setLevel(logging.DEBUG)
    WSGIRequestHandler.log_request = lambda *_: None  # the log of the site behind the proxy is its own
    return importlib.import_module(f"tests.contract.hosts.{host}").build()
