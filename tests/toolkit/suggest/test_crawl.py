"""Which requests `webmcp suggest` sends to a site."""

import asyncio
from types import SimpleNamespace

import pytest
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse

from tests.toolkit.suggest.running import Drafted, saved_sign_in, status_of
from webmcp_sdk._toolkit.suggest import crawl, fetcher


def links(*addresses):
    return "".join(f'<a href="{address}">Look</a>' for address in addresses)


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the crawl waits before each request, on a clock that only those waits move."""
    waits = []

    async def sleep(seconds):
        waits.append(round(seconds, 3))

    monkeypatch.setattr(fetcher, "PAUSE_SECONDS", 0.25)
    monkeypatch.setattr(fetcher, "time", SimpleNamespace(monotonic=lambda: sum(waits), time=lambda: 0))
    monkeypatch.setattr(fetcher, "asyncio", SimpleNamespace(sleep=sleep, timeout=asyncio.timeout))
    return waits


def test_a_stranger_follows_only_what_a_search_engine_would(pages, tmp_path):
    robots = "User-agent: *\nDisallow: /\n\nUser-agent: webmcp-suggest\nDisallow: /*?id=\nDisallow: /shut\n"
    home = links("/usun.php?id=1", "/shut/a", "/shut/open", "/hop", "/meta", "/header", "/go?_wpnonce=abc")
    home += '<a href="/a" rel="ugc NoFollow">a</a><a href="/b" data-method="delete">b</a>'
    home += '<a href="/c" onclick="return confirm()">c</a><form method="post" action="/d"></form>'
    pages.show(
        {
            "/robots.txt": PlainTextResponse(f"\ufeff{robots}Allow: /shut/open"),
            "/": HTMLResponse(home + links("/a"), headers={"Set-Cookie": "session=wren"}),
            "/hop": RedirectResponse("/shut/b"),
            "/meta": '<meta name="ROBOTS" content="noindex, nofollow">' + links("/e"),
            "/header": HTMLResponse(links("/f"), headers={"X-Robots-Tag": "nofollow"}),
        }
    )
    Drafted(tmp_path, pages.url)
    assert pages.asked[0] == "/robots.txt"
    assert sorted(pages.asked[1:]) == ["/", "/header", "/hop", "/meta", "/shut/open"]
    sent = {(each.method, each.headers["user-agent"], each.headers.get("cookie")) for each in pages.requests}
    assert sent == {("GET", "webmcp-suggest", None)}
    assert pages.most_at_once == 1


def test_no_link_is_followed_while_robots_txt_fails(pages, tmp_path, capsys):
    pages.show({"/robots.txt": Response(status_code=500), "/": links("/a")})
    Drafted(tmp_path, pages.url)
    assert pages.asked == ["/robots.txt", "/"]
    assert "no link was followed" in capsys.readouterr().err


@pytest.mark.parametrize(("robots", "pause"), [("", 0.25), ("User-agent: *\nCrawl-delay: 4", 4)])
def test_it_pauses_between_requests(pages, tmp_path, waits, robots, pause):
    pages.show({"/robots.txt": PlainTextResponse(robots), "*": links("/a", "/b")})
    Drafted(tmp_path, pages.url)
    assert waits == [0, pause, pause, pause]


@pytest.mark.parametrize("retry_after", ["7", "Thu, 01 Jan 1970 00:00:07 GMT"])
def test_it_waits_as_long_as_a_busy_site_asks_and_then_goes_slower(pages, tmp_path, waits, retry_after):
    answers = iter([Response(status_code=429, headers={"Retry-After": retry_after}), "Here"])
    pages.show({"/": links("/a", "/b"), "/a": lambda _: next(answers)})
    Drafted(tmp_path, pages.url)
    assert pages.asked == ["/robots.txt", "/", "/a", "/a", "/b"]
    assert waits == [0, 0.25, 0.25, 7, 0.5]


@pytest.mark.parametrize(("headers", "tries"), [({}, 3), ({"Retry-After": "3600"}, 1)])
def test_it_stops_if_the_site_stays_busy(pages, tmp_path, waits, headers, tries):
    pages.show({"/": links("/a", "/b"), "/a": Response(status_code=429, headers=headers)})
    draft = Drafted(tmp_path, pages.url)
    assert pages.asked[2:] == ["/a"] * tries
    assert "said that it is busy" in draft.text


def test_a_password_in_the_url_is_a_sign_in(pages, tmp_path):
    pages.show({"/": links("/usun.php?id=1")})
    draft = Drafted(tmp_path, pages.url.replace("//", "//wren:hunter2@"))
    assert set(pages.asked) == {"/"}
    assert "hunter2" not in draft.text


def test_signed_in_a_redirect_is_followed_only_to_a_named_page(pages, tmp_path, capsys):
    site = {
        "/": RedirectResponse("/usun.php?id=1"),
        "/notes": RedirectResponse("/notes/"),
        "/notes/": "Notes",
    }
    pages.show(site, private=True)
    assert status_of(pages.url, "--sign-in", saved_sign_in(tmp_path)) == 2
    assert "'/usun.php', which you did not name" in capsys.readouterr().err
    draft = Drafted(tmp_path, pages.url, "--sign-in", saved_sign_in(tmp_path), "--page", "/notes")
    assert set(pages.asked) == {"/", "/notes", "/notes/"}
    assert "usun" not in draft.text


def test_a_site_without_end_is_cut_short(pages, tmp_path, monkeypatch):
    def endless(chunk, pause, media_type="text/html"):
        async def chunks():
            while True:
                yield chunk
                await asyncio.sleep(pause)

        return lambda _: StreamingResponse(chunks(), media_type=media_type)

    def maze(path):
        forms = "".join(
            f'<form action="{path}{letter}/x"><input name="a"><button>Find</button></form>'
            for letter in "ghijklmnop"
        )
        return links("/flood", "/events", f"{path}z") + forms

    site = {"/flood": endless("word " * 50_000, 0.001), "/events": endless(" ", 0.05, "text/event-stream")}
    pages.show({**site, "/drip": endless(" ", 0.05), "*": maze})
    draft = Drafted(tmp_path, pages.url, "--max-pages", 6)
    assert pages.asked == ["/robots.txt", "/", "/flood", "/events", "/z", "/zz", "/zzz"]
    assert "its limit of 6 pages" in draft.text
    assert len(draft.tools) == 30
    assert draft.text.count("not among the 30 most useful") == 10

    draft.file.unlink()
    monkeypatch.setattr(crawl, "MOST_SECONDS", 2)
    assert "its limit of 2 seconds" in Drafted(tmp_path, pages.url, "--page", "/drip").text
