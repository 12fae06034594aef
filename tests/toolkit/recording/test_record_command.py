"""`webmcp record`, driven through its debugging port as a script of the owner's would."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.servers import free_port, serving
from tests.toolkit.recording import notes_site
from webmcp_sdk.proxy._toolfile import load
from webmcp_sdk.proxy._webmcp import WebMCP

WEBMCP = [sys.executable, "-m", "webmcp_sdk"]


@contextmanager
def recording(browser, folder, url, *flags):
    """Yields the process, and the first tab. Its temporary files go in the folder too."""
    command = [*WEBMCP, "record", url, "--headless", "--debugging-port", "0", *flags]
    environment = os.environ | {"TMPDIR": str(folder)}
    options = {"cwd": folder, "env": environment, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            address = line_with("Debugging at", process).split()[-1]
            driven = browser.do(browser.playwright.browser_type.connect_over_cdp(address))
            yield process, driven.contexts[0].pages[0]
            browser.do(driven.close())
        finally:
            process.kill()


def line_with(words, process):
    lines = []
    for line in process.stderr:
        if words in line:
            return line
        lines.append(line)
    pytest.fail(f"It did not print {words!r}: {lines}")


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("r")  # short, since Chromium puts a socket in it


@pytest.mark.slow
def test_jobs_in_two_tabs_become_tools_that_replay(native_browser, folder):
    app, do = notes_site.make_app(), native_browser.do
    with serving(app) as url:
        with recording(native_browser, folder, url, "--tasks", "tasks.yaml") as (process, page):
            do(notes_site.sign_in(page))
            do(notes_site.create_note(page))
            line_with("POST /notes", process)  # while it is still recording
            do(notes_site.add_label_in_new_tab(page))
            for tab in page.context.pages:
                do(tab.close())
            assert "set WEBMCP_PASSWORD" in process.stderr.read()
            assert process.wait() == 0
        assert sorted(path.name for path in folder.iterdir()) == ["tasks.yaml", "tools.yaml"]
        tools, tasks = ((folder / name).read_text() for name in ("tools.yaml", "tasks.yaml"))
        assert not [secret for secret in ("ladder", *app.state.sessions) if secret in tools + tasks]
        assert not [typed for typed in ("marguerite", "Roof", "plumber") if typed in tools]

        data = load(folder / "tools.yaml").data
        with serving(WebMCP(data | {"store": f"sqlite:///{folder}/ledger.db"})) as proxy:
            command = [*WEBMCP, "conformance", "--url", proxy, "--tasks", folder / "tasks.yaml"]
            environment = os.environ | {"WEBMCP_PASSWORD": notes_site.PASSWORD}
            replay = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert (app.state.notes, app.state.labels) == ([notes_site.TITLE] * 2, ["Needs a plumber"] * 2)


@pytest.mark.slow
def test_ctrl_c_writes_the_tools_even_if_the_file_broke_meanwhile(native_browser, folder):
    with serving(notes_site.make_app()) as url, recording(native_browser, folder, url) as (process, page):
        native_browser.do(notes_site.sign_in(page))
        (folder / "tools.yaml").write_text("tools: [")
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert "tools_2.yaml" in process.stderr.read()
        assert process.wait() == 0
    assert (folder / "tools.yaml").read_text() == "tools: ["
    assert "POST /login" in [tool["route"] for tool in load(folder / "tools_2.yaml").data["tools"].values()]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        pytest.param([], "no display", marks=pytest.mark.skipif(sys.platform != "linux", reason="has one")),
        (["--headless"], "add --debugging-port 0"),
        pytest.param(["--headless", "--debugging-port=0"], "the site is running", marks=pytest.mark.slow),
    ],
)
def test_it_says_why_it_cannot_start(tmp_path, flags, cause):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [*WEBMCP, "record", f"http://127.0.0.1:{free_port()}", *flags]
    stopped = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (stopped.returncode, list(tmp_path.iterdir())) == (2, [])
    assert cause in stopped.stderr
