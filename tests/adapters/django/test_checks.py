"""Mistakes, and the commands that show tools."""

import io
import os
import subprocess
import sys

import pytest
from django.contrib.auth.forms import PasswordChangeForm
from django.core.checks import run_checks
from django.core.management import call_command
from django.test import Client

from tests.adapters.django.conftest import books
from tests.adapters.django.library.settings import MIDDLEWARE, PACKAGE
from tests.adapters.django.test_settings import call_headers
from webmcp_sdk.django import webmcp


def problems():
    return [(message.id, message.msg) for message in run_checks(tags=["webmcp"])]


def test_the_library_has_no_mistake():
    assert problems() == []


@pytest.mark.parametrize(
    ("method", "target", "options", "advice"),
    [
        ("POST", "borow", {}, "The nearest are borrow"),
        ("POST", "library_book_add", {}, "admin:library_book_add"),
        ("POST", "/gift/", {}, "The nearest are /give/"),
        ("GET", "borrow", {}, "its view takes only POST"),
        ("POST", "/give/", {"input": PasswordChangeForm}, "Pass input= a function of the request"),
        ("POST", "/give/", {"hide": "gifer"}, "Did you mean 'giver'?"),
        ("POST", "/give/", {"name": "search"}, "both named 'search'"),
        ("POST", "/give/", {"confrim": "Sure?"}, "Use confirm"),
    ],
)
def test_a_mistaken_tool_is_an_error_that_says_what_to_do(method, target, options, advice):
    webmcp.expose(method, target, **{"name": "mistaken", **options})
    ((code, message),) = problems()
    assert (code[:8], advice in message) == ("webmcp.E", True), message


def test_every_mistaken_tool_is_reported_at_once():
    webmcp.expose("POST", "one")
    webmcp.expose("POST", "two")
    assert [message[:8] for _, message in problems()] == ["POST one", "POST two"]


@pytest.mark.parametrize(
    ("changed", "code", "advice"),
    [
        ({"WEBMCP": {"USAGE": True}}, "webmcp.E002", "Did you mean 'usage'?"),
        ({"WEBMCP": {"policy": "no.such"}}, "webmcp.E002", "no dotted path"),
        ({"WEBMCP": {"login_path": "login"}}, "webmcp.E002", 'such as "/login"'),
        ({"MIDDLEWARE": MIDDLEWARE[1:]}, "webmcp.E001", "missing"),
        ({"MIDDLEWARE": ["django.middleware.gzip.GZipMiddleware", *MIDDLEWARE]}, "webmcp.W001", "GZip"),
    ],
)
def test_a_mistaken_setting(configure, changed, code, advice):
    configure(**changed)
    ((found, message),) = problems()
    assert (found, advice in message) == (code, True), message


@pytest.mark.parametrize("mistake", ["tool", "setting", "not installed"])
def test_with_a_mistake_people_are_served_and_writes_are_refused(
    visit, configure, monkeypatch, caplog, mistake
):
    headers = call_headers(visit(), "give")
    if mistake == "tool":
        webmcp.expose("POST", "nowhere")
    elif mistake == "setting":
        configure(WEBMCP={"nothing": 1})
    else:
        monkeypatch.setattr("django.conf.settings.MIDDLEWARE", MIDDLEWARE)
        webmcp._forget()
    page = Client().get("/")
    assert (page.status_code, b"<script" in page.content) == (200, False)
    assert Client().post("/give/", {"title": "Kim"}, headers=headers).json()["outcome"] == "not_dispatched"
    assert (books(), "tools are off" in caplog.text) == (["Emma"], True)


def test_the_command_lists_the_tools():
    call_command("webmcp", stdout=(output := io.StringIO()))
    assert (
        "add_book(title, shelf, binding?, copies?, notes?, is_rare?)\n    POST /books/add/  [write]\n"
        in output.getvalue()
    )
    assert "opening_hours()\n    GET /hours/  [read, for some visitors]\n" in output.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "django webmcp",
        f"webmcp_sdk check {PACKAGE}.apps_for_servers:wsgi",
        f"webmcp_sdk check {PACKAGE}.apps_for_servers:asgi",
    ],
)
def test_commands_read_a_project_that_has_no_database_yet(command):
    variables = os.environ | {"DJANGO_SETTINGS_MODULE": f"{PACKAGE}.settings"}
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], env=variables, capture_output=True, text=True
    )
    assert (done.returncode, "acquire" in done.stdout) == (0, True), done.stderr
    assert "27 tools, 1 page" in done.stdout or "ninja_list" in done.stdout
