"""The adapter under the settings and the middleware that projects have."""

import asyncio
import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

import django
import httpx
import pytest
from django.conf import settings
from django.core import mail
from django.db import connections
from django.http import HttpResponse
from django.test import Client, RequestFactory

from tests.adapters.django.conftest import PASSWORD, application, books, schemas, verdict
from tests.adapters.django.library.settings import MIDDLEWARE, PACKAGE
from tests.servers import ledger_of, wait_until
from webmcp_sdk.django import WebMCPMiddleware, webmcp

TAG = re.compile(r'<script src="([\w/]*)/_webmcp/tools\.js\?v=\w+" defer')
OWN, *OTHERS = MIDDLEWARE
LOCALE = [OWN, *OTHERS[:2], "django.middleware.locale.LocaleMiddleware", *OTHERS[2:]]


def sync_only(get_response):
    return lambda request: get_response(request)


def signs_in_by_header(get_response):
    def middleware(request):
        request.member = request.headers.get("X-Member")
        return get_response(request)

    return middleware


def refuses_gifts(call):
    return "No gifts." if call.name == "give" and not call.request.user.is_staff else None


def call_headers(client, name):
    tools = client.http.get("/_webmcp/tools.json").json()["tools"]
    revision = next(tool["revision"] for tool in tools if tool["name"] == name)
    named = {"Tool": name, "Revision": revision, "Call": secrets.token_hex(16), "Journey": "0" * 16}
    named |= {"Index": "1", "Page": "/", "Age": "0", "Ledger": ledger_of(client.http)}
    return {f"WebMCP-{key}": value for key, value in named.items()}


@pytest.mark.parametrize(
    "changed",
    [
        {},
        {"CSRF_USE_SESSIONS": True},
        {"CSRF_COOKIE_HTTPONLY": True},
        {"CSRF_COOKIE_NAME": "xsrf", "CSRF_HEADER_NAME": "HTTP_X_XSRF_TOKEN"},
    ],
    ids=["cookie", "session", "HttpOnly", "renamed"],
)
def test_csrf_needs_no_setting_before_or_after_a_sign_in(serve, configure, open_tab, changed):
    configure(**changed)
    tab = open_tab(serve())  # a page without a form, and so without a token
    assert verdict(tab.call("give", title="Kim")) == "ok"
    tab.goto("/give/")  # whose token the sign-in ends
    assert verdict(tab.call("sign_in", username="bo", password=PASSWORD)) == "ok"
    assert verdict(tab.call("borrow", pk=1)) == "ok"
    assert tab.call("restock_book", pk=1) == {"copies": 9}
    assert (books(), tab.errors) == (["Emma", "Kim"], [])


def test_a_call_without_a_token_reaches_neither_the_policy_nor_the_view(visit, configure, interface):
    asked = []
    configure(WEBMCP={"policy": asked.append})
    client = visit(None, interface)
    answer = client.http.post("/give/", data={"title": "Kim"}, headers=call_headers(client, "give"))
    assert (answer.json()["code"], asked, books()) == ("forbidden", [], ["Emma"])


def test_the_admin_and_an_upload_in_the_browser(serve, open_tab, tmp_path, interface):
    tab = open_tab(serve(interface), "/admin/login/")
    tab.call("sign_in", username="ada", password=PASSWORD)
    assert verdict(tab.call("admin_change", object_id=1, is_rare=False)) == "ok"
    assert books(is_rare=False, copies=2) == ["Emma"]
    # Larger than what the SDK reads ahead, and than Django keeps in memory.
    (file := tmp_path / "scan.tiff").write_bytes(b"x" * 3_000_000)
    call = tab.begin("scan", title="Emma")
    tab.do(tab.page.set_input_files("dialog input[type=file]", file))
    tab.do(tab.page.click("dialog button[value=accept]"))
    assert call.result(60) == {"bytes": 3_000_000}


def test_hooks_see_the_request_after_all_middleware_and_may_use_the_database(visit, configure, interface):
    async def is_member(request):
        return request.member

    configure(
        MIDDLEWARE=[*settings.MIDDLEWARE, f"{__name__}.signs_in_by_header"],
        WEBMCP={"policy": f"{__name__}.refuses_gifts"},
    )
    webmcp.expose("GET", "/count/", name="members_count", when=is_member)
    client = visit("bo", interface)
    assert (client.call("give", title="Kim")["error"], books()) == ("No gifts.", ["Emma"])
    assert verdict(visit("ada", interface).call("give", title="Kim")) == "ok"
    assert "members_count" not in schemas(client)
    client.http.headers["X-Member"] = "yes"
    assert client.call("members_count")["books"] == 2


@pytest.mark.parametrize("how", ["on no shelf", "twice"])
def test_what_the_database_undoes_is_no_success(visit, monkeypatch, interface, how):
    monkeypatch.setitem(connections.settings["default"], "ATOMIC_REQUESTS", True)
    takes = {"type": "object", "properties": {"how": {"type": "string"}}}
    webmcp.expose("POST", "/acquire/", name="acquire_by_form", input=takes, send="form", success="redirect")
    client = visit(None, interface)
    expected = ("server_error", "unknown") if how == "on no shelf" else ("rejected", "failed")
    assert (verdict(client.call("acquire_by_form", how=how)), books()) == (expected, ["Emma"])
    assert (client.call("acquire"), books()) == ({"acquired": True}, ["Emma", "Persuasion"])


def test_the_admins_get_one_mail_for_a_crash_and_none_for_a_refusal(visit, configure):
    configure(
        ADMINS=[("Ada", "ada@example.com")], EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend"
    )
    mail.outbox = []
    client = visit()
    headers = call_headers(client, "give")
    assert client.call("acquire", how="on no shelf")["code"] == "server_error"
    assert "IntegrityError" in str(client.spans[0].attributes)
    configure(WEBMCP={"enabled": False})
    assert (client.http.post("/give/", headers=headers).status_code, len(mail.outbox)) == (503, 1)


@pytest.mark.parametrize("inner", [[], [f"{__name__}.sync_only"]], ids=["async", "mixed"])
def test_a_write_outlives_its_connection_under_asgi(serve, visit, configure, inner):
    configure(MIDDLEWARE=[OWN, *inner, *OTHERS])
    url = serve("asgi")
    cookies, token = {"csrftoken": "a" * 32}, {"X-CSRFToken": "a" * 32}
    request = {"data": {"how": "slowly"}, "headers": call_headers(visit(), "acquire") | token}
    with httpx.Client(base_url=url, cookies=cookies, trust_env=False, verify=False) as http:
        with pytest.raises(httpx.ReadTimeout):
            http.post("/acquire/", **request, timeout=httpx.Timeout(10, read=0.2))
        wait_until(lambda: len(books()) == 2)
        assert http.post("/acquire/", **request, timeout=30).json() == {"acquired": True}


def test_a_persons_request_changes_no_thread_under_asgi(monkeypatch):
    async def view(request):
        return HttpResponse("<html><head></head></html>")

    async def ask():
        monkeypatch.setattr(asyncio.get_running_loop(), "run_in_executor", None)
        return await WebMCPMiddleware(view)(RequestFactory().get("/"))

    webmcp._current()._serving()
    assert TAG.search(asyncio.run(ask()).content.decode())
    gate = application("asgi")._view_middleware[-1]
    assert gate.__name__ == "_process_view_async"  # itself, and no adapter around it


def test_first_requests_at_once_share_one_start(monkeypatch):
    start = threading.Barrier(6)

    def page(_):
        start.wait()
        return Client().get("/").content.decode(), webmcp._current()

    with ThreadPoolExecutor(6) as pool:
        pages = list(pool.map(page, range(6)))
    assert (len(set(pages)), bool(TAG.search(pages[0][0]))) == (1, True)


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
@pytest.mark.parametrize("path", ["/books/add/", "/stream/"])
def test_gzip_and_conditional_get(visit, configure, interface, path):
    added = ["django.middleware.gzip.GZipMiddleware", "django.middleware.http.ConditionalGetMiddleware"]
    configure(MIDDLEWARE=[OWN, *added, *OTHERS])
    client = visit(None, interface)
    page = client.http.get(path, headers={"Accept-Encoding": "gzip"})
    assert (page.headers["content-encoding"], len(TAG.findall(page.text))) == ("gzip", 1)
    assert page.text.endswith("</html>")
    assert "Emma" in client.call("list_books")["text"]
    kept = {"If-None-Match": client.http.get("/").headers["etag"]}
    assert client.http.get("/", headers=kept).status_code == 304


def test_the_cache_middleware_mixes_up_no_pages_calls_or_visitors(visit, configure, interface):
    cache = "django.middleware.cache."
    configure(MIDDLEWARE=[OWN, f"{cache}UpdateCacheMiddleware", *OTHERS, f"{cache}FetchFromCacheMiddleware"])
    member, stranger = visit("bo", interface), visit(None, interface)
    assert [len(TAG.findall(stranger.http.get("/books/").text)) for _ in range(2)] == [1, 1]
    assert stranger.http.get("/hours/").json()["open"] == "9 to 5"
    assert ("opening_hours" in schemas(member), "opening_hours" in schemas(stranger)) == (True, False)
    assert member.call("opening_hours")["open"] == "9 to 5"
    refused = stranger.http.get("/hours/", headers=call_headers(member, "opening_hours")).json()
    assert verdict(refused) == ("unavailable", "not_dispatched")
    assert "Emma" in member.call("list_books")["text"]
    assert member.http.get("/books/").text.startswith("<!doctype")


@pytest.mark.parametrize(
    ("sources", "path"), [(["'self'"], "/"), (["'strict-dynamic'"], "/"), (["'strict-dynamic'"], "/by-hand/")]
)
def test_django_csp(serve, configure, open_tab, sources, path):
    from csp.constants import NONCE

    policy = {"DIRECTIVES": {"default-src": ["'self'"], "script-src": [*sources, NONCE]}}
    configure(
        MIDDLEWARE=[OWN, "csp.middleware.CSPMiddleware", *OTHERS],
        CONTENT_SECURITY_POLICY=policy,
        WEBMCP={"inject": path == "/"},
    )
    tab = open_tab(serve(), path)
    assert (verdict(tab.call("give", title="Kim")), tab.errors) == ("ok", [])
    assert tab.js("document.scripts.length") == 1


@pytest.mark.parametrize("middleware", ["django-csp", "Django's"])
@pytest.mark.parametrize(
    ("scripts", "styles", "has_tag", "has_nonce"),
    [
        ("'strict-dynamic'", "'self'", True, True),
        ("'self'", "'self'", True, False),
        ("'strict-dynamic'", "'unsafe-inline'", False, False),
    ],
)
def test_a_nonce_is_made_only_where_the_tag_needs_it_and_it_blocks_nothing(
    visit, configure, caplog, interface, middleware, scripts, styles, has_tag, has_nonce
):
    if middleware == "django-csp":
        from csp.constants import NONCE

        policy = {"DIRECTIVES": {"script-src": [NONCE, scripts], "style-src": [NONCE, styles]}}
        configure(MIDDLEWARE=[OWN, "csp.middleware.CSPMiddleware", *OTHERS], CONTENT_SECURITY_POLICY=policy)
    else:
        nonce = pytest.importorskip("django.utils.csp", reason="Django 6 added it").CSP.NONCE
        configure(
            MIDDLEWARE=[OWN, "django.middleware.csp.ContentSecurityPolicyMiddleware", *OTHERS],
            SECURE_CSP={"script-src": [nonce, scripts], "style-src": [nonce, styles]},
        )
    page = visit(None, interface).http.get("/")
    nonces = re.findall("'nonce-([^']+)'", page.headers["content-security-policy"])
    assert (bool(TAG.search(page.text)), bool(nonces)) == (has_tag, has_nonce)
    assert all(f'nonce="{nonce}"' in page.text for nonce in nonces)
    assert ("'unsafe-inline' in style-src" in caplog.text) != has_tag
    assert ("neither from 'self' nor by a nonce" in caplog.text) != has_tag


if django.VERSION >= (5, 1):

    def test_login_required_middleware(visit, configure):
        configure(MIDDLEWARE=[*MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"])
        assert (verdict(visit().call("give", title="Kim")), books()) == (
            ("unauthenticated", "not_dispatched"),
            ["Emma"],
        )
        assert verdict(visit("bo").call("give", title="Kim")) == "ok"


@pytest.mark.parametrize(("urls", "english"), [("translated_urls", "/en"), ("prefixless_urls", "")])
def test_a_page_gets_the_addresses_of_its_own_language(serve, configure, open_tab, urls, english):
    configure(ROOT_URLCONF=f"{PACKAGE}.{urls}", MIDDLEWARE=LOCALE, LANGUAGE_CODE="en")
    webmcp.expose("GET", "/books/", name="show_books", pages="/give/", navigate="/books/")
    tab = open_tab(serve(), "/de/give/")
    assert verdict(tab.call("borrow", pk=1)) == ("unauthenticated", "failed")
    assert "gültige E-Mail" in tab.call("give", title="Kim", giver="nobody")["error"]
    tab.call("sign_in", username="bo", password=PASSWORD)
    assert tab.call("opening_hours")["language"] == "de"
    assert verdict(tab.call("edit_book", pk=1, copies=4)) == "ok"
    assert (tab.call("count")["books"], books(copies=4)) == (1, ["Emma"])
    tab.call("show_books")
    tab.do(tab.page.wait_for_url("**/de/books/"))
    assert tab.goto(f"{english}/").call("opening_hours")["language"] == "en"


def test_a_script_prefix(serve, open_tab, interface):
    app = application(interface)

    def wsgi(environ, start_response):
        environ.update(SCRIPT_NAME="/town", PATH_INFO=environ["PATH_INFO"].removeprefix("/town"))
        return app(environ, start_response)

    async def asgi(scope, receive, send):
        await app({**scope, "root_path": "/town"}, receive, send)

    tab = open_tab(serve(interface, wsgi if interface == "wsgi" else asgi), "/town/by-hand/")
    assert verdict(tab.call("borrow", pk=1)) == ("unauthenticated", "failed")
    assert tab.call("give", title="Kim")["page"] == "/town/"
    assert verdict(tab.call("edit_book", pk=1, copies=4)) == "ok"
    assert [path for path in tab.requests if not path.startswith("/town/")] == []


def test_the_usage_page(visit, configure, interface):
    configure(WEBMCP={"usage": True})
    webmcp.mount_usage("/usage/", access=lambda request: request.user.is_staff)
    assert visit("bo", interface).http.get("/usage/").status_code == 403
    client = visit("ada", interface)
    wait_until(lambda: "sign_in" in client.http.get("/usage/").text)


def test_jinja2_templates_get_the_tag_as_a_function(configure):
    from django.template import engines

    configure(TEMPLATES=[*settings.TEMPLATES, {"BACKEND": "django.template.backends.jinja2.Jinja2"}])
    Client().get("/")
    request = RequestFactory().get("/", SCRIPT_NAME="/town")
    assert TAG.findall(engines["jinja2"].from_string("{{ webmcp_script() }}").render({}, request)) == [
        "/town"
    ]
