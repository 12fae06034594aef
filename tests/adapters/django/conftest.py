"""One Django project, the library, in this process, under WSGI and ASGI."""

import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import django
import pytest
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.test import override_settings
from django.urls import path
from django.utils import translation

from tests.adapters.django.library import settings as library
from tests.servers import serving
from webmcp_sdk.django import webmcp
from webmcp_sdk.testing import ToolClient

PASSWORD = "plum-kettle-42"

_directory = tempfile.TemporaryDirectory()
library.DATABASES["default"]["NAME"] = Path(_directory.name) / "library.db"
settings.configure(**{name: value for name, value in vars(library).items() if name.isupper()})
django.setup()


@pytest.fixture(scope="session")
def tables():
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    import tests.adapters.django.library.urls
    import tests.adapters.django.library.webmcp_tools  # noqa: F401


@pytest.fixture(autouse=True)
def rows(tables, monkeypatch):
    from django.contrib.auth.models import User
    from django.core.cache import cache

    from tests.adapters.django.library.models import Book, Shelf

    for model in (Book, Shelf, User):
        model.objects.all().delete()
    cache.clear()
    translation.deactivate()  # LocaleMiddleware leaves its language active in the thread
    User.objects.create_superuser("ada", password=PASSWORD)
    User.objects.create_user("bo", password=PASSWORD)
    shelf = Shelf.objects.create(pk=1, name="Secret shelf")
    Book.objects.create(pk=1, title="Emma", shelf=shelf, copies=2, notes="Signed", is_rare=True)
    # What a test declares ends with it, and each test has a ledger of its own.
    monkeypatch.setattr(webmcp, "_declarations", list(webmcp._declarations))
    monkeypatch.setattr(webmcp, "_made", None)


@pytest.fixture
def configure():
    with ExitStack() as stack:
        yield lambda **changed: stack.enter_context(override_settings(**changed))


@pytest.fixture
def route(configure):
    """`route(view)` adds a view to the library for one test, at /tool/ unless a pattern is given."""
    from tests.adapters.django.library.urls import urlpatterns

    added = []

    def add(view, pattern="tool/", make=path, **options):
        added.append(make(pattern, view, **options))
        configure(ROOT_URLCONF=type("Urls", (), {"urlpatterns": [*urlpatterns, *added]}))

    return add


@pytest.fixture(params=["wsgi", "asgi"])
def interface(request):
    return request.param


def application(interface):
    return get_wsgi_application() if interface == "wsgi" else get_asgi_application()


@pytest.fixture
def visit():
    """`visit(user)` is a new visitor, with the settings as they are now."""
    with ExitStack() as stack:

        def visitor(user=None, interface="wsgi", **options):
            client = stack.enter_context(ToolClient(application(interface), **options))
            if user:
                assert not client.call("sign_in", username=user, password=PASSWORD).get("isError")
            return client

        yield visitor


@pytest.fixture
def serve():
    """`serve(interface)` gives the URL of a real server: `runserver`'s, or uvicorn."""
    with ExitStack() as stack:

        def served(interface="wsgi", app=None, **options):
            if interface == "asgi":
                return stack.enter_context(serving(app or application(interface), lifespan="off", **options))
            server = stack.enter_context(ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler))
            server.set_app(app or application(interface))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield served


def verdict(result):
    return (result["code"], result["outcome"]) if result.get("isError") else "ok"


def schemas(client):
    return {tool["name"]: tool["inputSchema"] for tool in client.tools()}


def books(**filters):
    from tests.adapters.django.library.models import Book

    return list(Book.objects.filter(**filters).order_by("pk").values_list("title", flat=True))
