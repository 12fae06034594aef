"""The unedited drafts of Gitea and DokuWiki, in Chromium."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.examples.running import example
from tests.toolkit.suggest.running import Drafted, pages_named

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

PASSWORD = "quince-ladder-58"


@contextmanager
def bare(name, data, file, pattern):
    """The example's own server, behind the example's proxy. Its port is in `file`."""
    with example(name, data):
        yield f"http://127.0.0.1:{re.search(pattern, (data / file).read_text())[1]}"


def sign_in(tab, folder, user_field, password_field):
    """As a person would. Returns the saved sign-in."""
    tab.do(tab.page.fill(f"[name={user_field}]", "mira"))
    tab.do(tab.page.fill(f"[name={password_field}]", PASSWORD))
    tab.do(tab.page.press(f"[name={password_field}]", "Enter"))
    tab.do(tab.page.wait_for_url(lambda url: "login" not in url))
    file = folder / "sign-in.json"
    file.write_text(json.dumps(tab.do(tab.context.storage_state())))
    return file


def test_gitea(tmp_path, open_tab):
    def stored():
        with closing(sqlite3.connect(tmp_path / "live.db")) as database:
            queries = ("name, content, is_closed FROM issue", "content FROM comment", "* FROM star")
            return [database.execute(f"SELECT {query}").fetchall() for query in queries]

    with bare("gitea", tmp_path, "app.ini", r"HTTP_PORT = (\d+)") as site:
        tab = open_tab(site, "/user/login")
        saved, (issues, comments, stars) = sign_in(tab, tmp_path, "user_name", "password"), stored()
        named = [f"/mira/workshop/issues{rest}" for rest in ("", "/new", "/1")]
        draft = Drafted(tmp_path, site, "--sign-in", saved, *pages_named(named))
        assert stored() == [issues, comments, stars]
        with draft.proxy() as tab.url:  # cookies take no notice of the port
            found = tab.goto("/").call("search_issues", q="gauge")["text"]
            assert "The pump's gauge reads low" in found
            assert "Order brake pads" not in found


def test_dokuwiki(tmp_path, open_tab):
    def stored():
        return {page.stem: page.read_text() for page in tmp_path.glob("live/pages/*.txt")}

    with bare("dokuwiki", tmp_path, "printed.log", r"Development Server \(http://127.0.0.1:(\d+)") as site:
        tab = open_tab(site, "/doku.php?do=login")
        saved, pages = sign_in(tab, tmp_path, "u", "p"), stored()
        named = ["/doku.php?id=start", "/doku.php?id=start&do=edit"]
        draft = Drafted(tmp_path, site + named[0], "--sign-in", saved, *pages_named(named[1:]))
        assert stored() == pages
        with draft.proxy() as tab.url:
            assert "4 bar" in tab.goto("/").call("search", q="cargo", id="start")["text"]
            assert "Tuesday" in tab.call("get_page", id="hours")["text"]
