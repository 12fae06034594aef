"""Generates pages with plain HTML forms, and a site that records the bytes of each submission."""

from dataclasses import dataclass
from html import escape
from random import Random

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.form_oracle import html_controls
from tests.form_oracle.cases import Case
from webmcp_sdk.starlette import WebMCP

# As a page names it, and as Python does.
CHARSETS = {
    "utf-8": "utf-8",
    "UTF-8": "utf-8",
    "utf8": "utf-8",
    "iso-8859-1": "cp1252",
    "windows-1252": "cp1252",
    "iso-8859-2": "iso8859-2",
    "iso-8859-15": "iso8859-15",
    "windows-1251": "cp1251",
    "koi8-r": "koi8-r",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "gbk": "gbk",
}
_NAMES = [
    "title",
    "body",
    "first-name",
    "a.b",
    "straße",
    "with space",
    'q"uote',
    "tags",
    "size",
    "x1",
    "constructor",
]
_QUERIES = ["", "", "?next=%2Fhome", "?edit", "?a=1&amp;a=2", "?q=Müller+x", "?raw=%FC", "?b=&amp;c=x y#top"]
_ENCTYPES = [
    "",
    "",
    "multipart/form-data",
    "MULTIPART/form-data",
    "text/plain",
    "application/x-www-form-urlencoded",
]
_SCRIPTS = [
    "document.getElementById('late').value = 'From a script'",
    "const area = document.querySelector('[name=late]'); area.textContent = 'From a script'",
    "const data = {late: 'From a script'}; for (const id in data) window[id].value = data[id]",
]


@dataclass
class HtmlCase(Case):
    html: str = ""
    method: str = "POST"
    route: str = ""
    options: dict | None = None


def generate(seed, count):
    """The forms of one site, which has one charset."""
    random = Random(seed)
    charset = random.choice(list(CHARSETS))
    makers = random.choices([_with_page, _without_page], [6, 1], k=count)
    return charset, [make(random, number) for number, make in enumerate(makers)]


def _enter(case, fields, changed):
    """Describes the fields to the tool, and makes the changes."""
    properties, renames = {}, {}
    for position, (name, field) in enumerate(fields.items()):
        properties[name] = field.schema
        argument = name if name.isidentifier() and name.isascii() else f"field_{position}"
        if argument != name:
            renames[argument] = name
        if name in changed:
            case.arguments[argument] = field.value
            case.steps += field.steps
    return {"input": {"type": "object", "properties": properties}, "rename": renames}


def _without_page(random, number):
    case = HtmlCase(f"form_{number}", f"/pages/{number}", route=f"/save/{number}")
    case.method, enctype, send = random.choice(
        [("GET", "", "query"), ("POST", "", "form"), ("POST", "multipart/form-data", "multipart")]
    )
    make = html_controls.blank_line if send == "query" else html_controls.blank
    fields = {name: make(random, name, f"c{at}") for at, name in enumerate(random.sample(_NAMES, 3))}
    case.options = _enter(case, fields, fields) | {"send": send}
    inner = "".join(field.html for field in fields.values())
    case.html = (
        f'<form id="form" method="{case.method}" enctype="{enctype}" action="{case.route}">{inner}</form>'
    )
    return case


def _with_page(random, number):
    case = HtmlCase(f"form_{number}", f"/pages/{number}", route=f"/save/{number}")
    case.method = "GET" if random.random() < 0.15 else "POST"
    names = random.sample(_NAMES, random.randint(1, 6))
    fields = {
        name: random.choice(html_controls.FILLED)(random, name, f"c{at}") for at, name in enumerate(names)
    }
    known = dict(list(fields.items())[: random.randint(1, len(fields))])
    case.options = _enter(case, known, [name for name in known if random.random() < 0.6])
    case.options["form_page"] = case.page

    parts = [field.html for field in fields.values()]
    parts += [
        html_controls.untouchable(random, f"other{at}", f"u{at}").html for at in range(random.randint(0, 4))
    ]
    if random.random() < 0.1:
        parts.append('<input type="hidden" name="form_time" value="1900000000">')
    head, action = _address(random, case)
    settings = {"method": random.choice([case.method, case.method.lower()]), "action": action}
    settings["enctype"] = random.choice(_ENCTYPES)
    if case.method == "GET" and settings["enctype"] == "text/plain":
        settings["enctype"] = ""  # against the standard, Chromium can make a query of it that no site reads
    parts += _buttons(random, case, settings)
    after = _hazard(random, case, parts)
    random.shuffle(parts)

    if random.random() < 0.15:
        settings["accept-charset"] = random.choice(["UTF-8", "iso-8859-1", "bogus windows-1251"])
    start = (
        '<form id="form" novalidate' + "".join(f' {name}="{value}"' for name, value in settings.items()) + ">"
    )
    inner = "".join(parts)
    is_in_table = random.random() < 0.05 and "template" not in inner
    form = (
        f"<table>{start}<tr><td>{inner}</td></tr></form></table>" if is_in_table else f"{start}{inner}</form>"
    )
    outside = random.choice(
        ["", '<input form="form" name="outside" value="out">', '<input name="loose" value="1">']
    )
    pieces = [form, outside, *_other_forms(random, case, names[0])]
    random.shuffle(pieces)
    case.html = head + "".join(pieces) + after
    return case


def _address(random, case):
    """Chooses how the form's action is written, and how much of it the tool's route has."""
    number, query = case.route.rpartition("/")[2], random.choice(_QUERIES)
    kind = random.choice(["absolute", "absolute", "relative", "base", "own page", "wiki"])
    if kind == "own page":
        case.page = case.options["form_page"] = f"{case.route}?view=edit"
        return "", "" if case.method == "POST" else case.route
    if kind == "wiki" and case.method == "POST":
        case.options["input"]["properties"]["article"] = html_controls.TEXT
        case.options["form_page"] += "?article={article}"
        case.arguments["article"] = "Barn owl"
        case.route += "?do=submit"
        return "", f"/save/{number}?article=Barn+owl&amp;do=submit"
    if kind == "base":
        return '<base href="/save/">', number + query
    return "", (".." if kind == "relative" else "") + case.route + query


def _buttons(random, case, settings):
    """Some buttons. The one that is pressed may have settings of its own, in place of the form's."""
    others = ['<button name="do" value="preview">Preview</button>', "<button>Unnamed</button>"]
    if random.random() < 0.5:
        return others
    value = random.choice(["save", "Save changes", "Ändern"])
    own = ""
    for name, other in (("action", "/elsewhere"), ("enctype", ""), ("method", "dialog")):
        if random.random() < 0.2 and settings[name]:
            own += f' form{name}="{settings[name]}"'
            settings[name] = other
    tag = random.choice(["<button {}>Save</button>", '<input type="submit" {}>'])
    case.button, case.options["fixed"] = "#go", {"do": value}
    return [*others, tag.format(f'id="go" name="do" value="{value}"{own}')]


def _other_forms(random, case, name):
    """Forms that resemble the tool's."""
    path, field = case.route.partition("?")[0], f'<input name="{escape(name)}" value="decoy">'
    opposite = "get" if case.method == "POST" else "post"
    forms = [
        f'<form method="{opposite}" action="{path}">{field}</form>',
        f'<form method="{case.method}" action="/elsewhere">{field}</form>',
        f'<form method="{case.method}" action="{path}"><input name="language" value="en"></form>',
        '<form method="post" action="/login"><input name="user"><input type="password" name="pass"></form>',
    ]
    return random.sample(forms, random.randint(0, 3))


def _hazard(random, case, parts):
    """Sometimes adds what the SDK cannot submit safely. Returns markup for the end of the page."""
    chance = random.random()
    if case.method == "POST" and chance < 0.02:
        case.hazard = "a version that the agent did not read"
        parts.append(
            f'<input type="hidden" name="{random.choice(["version", "post[lock_version]"])}" value="3">'
        )
    elif case.method == "POST" and chance < 0.04:
        case.hazard = "a field that a script fills"
        parts.append('<textarea id="late" name="late"></textarea>')
        return f"<script>{random.choice(_SCRIPTS)}</script>"
    return ""


def build(seed, count):
    """The ASGI app, and its cases."""
    charset, cases = generate(seed, count)
    received = {}

    def page(body, in_header):
        meta = "" if in_header else f'<meta charset="{charset}">'
        content = f"<!doctype html>{meta}<title>Form</title>{body}".encode(
            CHARSETS[charset], "xmlcharrefreplace"
        )
        return Response(content, headers={"Content-Type": "text/html" + f"; charset={charset}" * in_header})

    async def show(request):
        number = request.path_params["number"]
        return page(cases[number].html, in_header=number % 2)

    async def save(request):
        if request.method == "GET" and request.url.query == "view=edit":
            return await show(request)
        media_type, _, boundary = request.headers.get("content-type", "").partition("; boundary=")
        body = (await request.body()).decode("latin-1")
        received[f"form_{request.path_params['number']}"] = {
            "method": request.method,
            "query": request.scope["query_string"].decode("latin-1"),
            "type": media_type,
            "body": body.replace(boundary, "BOUNDARY") if boundary else body,
        }
        return JSONResponse({}) if "webmcp-call" in request.headers else Response(status_code=204)

    async def home(request):
        return page('<script src="/_webmcp/tools.js" defer></script>', in_header=True)

    routes = [
        Route("/", home),
        Route("/pages/{number:int}", show),
        Route("/save/{number:int}", save, methods=["GET", "POST"]),
    ]
    app = Starlette(routes=routes)
    webmcp = WebMCP(app, inject=False)
    for case in cases:
        # The ledger plays no part in how a request is built, and would double the time.
        hint = "read_only" if case.method == "GET" else "idempotent"
        webmcp.expose(
            case.method, case.route, name=case.name, description="A form.", **case.options, **{hint: True}
        )
    return app, cases, received
