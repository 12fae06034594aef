import logging
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.browser import Browser, Tab
from tests.servers import serving
from webmcp_sdk._core import faults

# Otherwise an assertion that fails in a helper module shows no values.
pytest.register_assert_rewrite(
    *(f"tests.{init.parent.name}" for init in Path(__file__).parent.glob("*/__init__.py"))
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# No test may export to the developer's own collector.
for name in [name for name in os.environ if name.startswith("OTEL_")]:
    del os.environ[name]

# A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The files that allow their tests the most time go first, so that none is left alone at the end."""
    longest = {}
    for item in items:
        limit = item.get_closest_marker("timeout")
        longest[item.path] = max(longest.get(item.path, 0), limit.args[0] if limit else 0)
    items.sort(key=lambda item: -longest[item.path])


@pytest.fixture(autouse=True)
def state_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMCP_STATE_DIR", str(tmp_path / "webmcp-state"))
    return tmp_path / "webmcp-state"


@pytest.fixture(autouse=True)
def own_faults():
    """Fails the test in which the SDK's guard caught a bug of its own. A test of the guard clears it."""
    caught = []
    handler = logging.Handler()
    handler.emit = lambda record: getattr(record, "webmcp_own_fault", False) and caught.append(record)
    faults._last_logged.clear()  # what an earlier test logged must not silence this one
    faults.logger.addHandler(handler)
    yield caught
    faults.logger.removeHandler(handler)
    assert not caught, "\n".join(map(logging.Formatter().format, caught))


@pytest.fixture(scope="session")
def native_browser():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def plain_browser():
    """A browser without WebMCP."""
    browser = Browser(native=False)
    yield browser
    browser.close()


@pytest.fixture
def open_tab(native_browser):
    """`open_tab(app_or_url, path)` serves the app, and opens the page as a new visitor."""
    with ExitStack() as cleanup:

        def opened(site, path="/", *, init_script=None, browser=native_browser, **server_options):
            url = site if isinstance(site, str) else cleanup.enter_context(serving(site, **server_options))
            context = browser.do(browser.playwright.new_context())
            cleanup.callback(lambda: browser.do(context.close()))
            if init_script:
                browser.do(context.add_init_script(init_script))
            return Tab(browser, context, url).goto(path)

        yield opened
