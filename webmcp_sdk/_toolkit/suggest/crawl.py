"""Chooses which pages of a site to open.

Some sites write on a GET, and nothing in a link tells which. So a signed-in visitor opens only the pages that
the owner names. A stranger follows links, as far as a search engine would.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import httpx
from protego import Protego

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.fetcher import MOST_BYTES, USER_AGENT, Answer, Fetcher, Unread
from webmcp_sdk._toolkit.suggest.page import Link, Page, resolved
from webmcp_sdk._toolkit.suggest.risks import is_token

MOST_SECONDS = 90

_MOST_REDIRECTS = 5
_MOST_ROBOTS_BYTES = 512_000
_MOST_WAITING = 3000
_OF_ONE_SHAPE = 2
_PAGE_SUFFIXES = word_set("html htm php asp aspx jsp cgi pl cfm do")
_NOTHING_ALLOWED = "User-agent: *\nDisallow: /"


class NotAPage(CannotRun):
    """The starting address holds something else, which may be an OpenAPI file."""

    def __init__(self, body: bytes) -> None:
        super().__init__("that address gives neither an HTML page nor an OpenAPI file: name one that does.")
        self.body = body


@dataclass
class Visit:
    """What one visitor saw of a site."""

    pages: list[Page] = field(default_factory=list)
    redirects: dict[httpx.URL, httpx.URL] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # a sentence for each named page that was not read
    closed_links: set[httpx.URL] = field(default_factory=set)
    limit: str = ""  # the one that ended the visit


def open_named_pages(urls: list[httpx.URL], sign_in: Json | None) -> Visit:
    """Opens these pages and no other."""
    visitor = _Visitor(urls, sign_in)
    return visitor.run(visitor.open_named)


def crawl(starts: list[httpx.URL], most_pages: int) -> Visit:
    """Opens these pages as a stranger, and follows their links."""
    crawler = _Crawler(starts, most_pages)
    return crawler.run(crawler.crawl)


class _Visitor:
    def __init__(self, named: list[httpx.URL], sign_in: Json | None) -> None:
        self._named = named
        self._fetcher = Fetcher(named[0].host, sign_in, MOST_SECONDS)
        self._visit = Visit()
        self._asked: set[httpx.URL] = set()

    def run(self, walk: Callable[[], Awaitable[None]]) -> Visit:
        async def walk_and_close() -> None:
            try:
                await walk()
            finally:
                await self._fetcher.close()

        asyncio.run(walk_and_close())
        return self._visit

    async def open_named(self) -> None:
        for url in self._named:
            try:
                if url not in self._asked:
                    await self._open(url)
            except Unread as reason:
                self._visit.problems.append(f"{url.copy_with(query=None, userinfo=b'')} {reason}.")

    async def _open(self, url: httpx.URL) -> Page:
        is_first = not self._asked
        for _ in range(_MOST_REDIRECTS + 1):
            self._asked.add(url)
            answer = await self._fetcher.get(url, MOST_BYTES if is_first else 0)
            if not answer.response.has_redirect_location:
                self._visit.pages.append(page := _page_of(url, answer, is_first))
                return page
            location = answer.response.headers["location"]
            target = resolved(url, location)
            if target is None:
                raise Unread(f"leads to another origin, {location.partition('?')[0]!r}: name that one")
            self._visit.redirects[url] = target
            self._check_redirect(target)
            url = target
        raise Unread("redirects without end: name a page to start from")

    def _check_redirect(self, target: httpx.URL) -> None:
        if _without_last_slash(target) not in map(_without_last_slash, self._named):
            raise Unread(
                f"leads to {target.path!r}, which you did not name, so it was not opened. "
                "If that is the sign-in page, save a fresh one. Otherwise name it with --page"
            )


@dataclass(frozen=True)
class _Waiting:
    url: httpx.URL
    shape: str  # the address without its ids
    family: str  # the same without any of the query's values
    listing: str
    depth: int


class _Crawler(_Visitor):
    def __init__(self, starts: list[httpx.URL], most_pages: int) -> None:
        super().__init__(starts, None)
        self._most_pages = most_pages
        self._robots = Protego.parse("")
        self._waiting: dict[httpx.URL, _Waiting] = {}
        self._seen: Counter[str] = Counter()

    async def crawl(self) -> None:
        self._robots = Protego.parse(await self._read_robots())
        self._fetcher.pause = max(self._fetcher.pause, self._robots.crawl_delay(USER_AGENT) or 0)
        await self.open_named()
        for page in self._visit.pages:
            self._queue_links(page, 1)
        while chosen := self._next():
            self._seen.update({chosen.shape, chosen.family, chosen.listing})
            try:
                page = await self._open(chosen.url)
            except Unread:
                continue
            self._queue_links(page, chosen.depth + 1)

    async def _read_robots(self) -> str:
        """Follows RFC 9309: a missing file allows everything, and one that cannot be read allows nothing."""
        url: httpx.URL | None = self._named[0].join("/robots.txt")
        for _ in range(_MOST_REDIRECTS + 1):
            if url is None:
                break
            try:
                answer = await self._fetcher.get(url, _MOST_ROBOTS_BYTES)
            except Unread:
                break
            if answer.response.is_server_error:
                break
            if not answer.response.has_redirect_location:
                return answer.body.decode("utf-8-sig", "replace")
            url = resolved(url, answer.response.headers["location"])
        self._visit.problems.append("/robots.txt could not be read, so no link was followed.")
        return _NOTHING_ALLOWED

    def _check_redirect(self, target: httpx.URL) -> None:
        if target not in self._named and not self._is_open(target):
            raise Unread(f"leads to {target.path!r}, which the site closes to crawlers: name a page instead")

    def _is_open(self, url: httpx.URL) -> bool:
        has_token = any(value and is_token(key) for key, value in url.params.multi_items())
        if has_token or url.userinfo or url in self._visit.closed_links:
            return False
        return self._robots.can_fetch(str(url), USER_AGENT)

    def _queue_links(self, page: Page, depth: int) -> None:
        for link in page.links:
            if not (link.may_be_followed and self._is_open(link.url)):
                self._visit.closed_links.add(link.url)
            elif page.allows_following and len(self._waiting) < _MOST_WAITING and _may_be_page(link.url):
                self._waiting.setdefault(link.url, _waiting(link, depth))

    def _next(self) -> _Waiting | None:
        """Returns the link that is nearest to the start and least like those that were opened."""
        self._waiting = {
            url: each
            for url, each in self._waiting.items()
            if self._seen[each.shape] < _OF_ONE_SHAPE
            and url not in self._asked
            and url not in self._visit.closed_links
        }
        if not self._waiting:
            return None
        limits = {
            "the site said that it is busy": self._fetcher.is_turned_away,
            f"it reached its limit of {self._most_pages} pages": len(self._asked) >= self._most_pages,
            f"it reached its limit of {MOST_SECONDS} seconds": self._fetcher.is_out_of_time,
            f"it reached its limit of {MOST_BYTES // 1_000_000} MB": self._fetcher.bytes_read >= MOST_BYTES,
        }
        self._visit.limit = next((name for name, is_reached in limits.items() if is_reached), "")
        return None if self._visit.limit else min(self._waiting.values(), key=self._cost)

    def _cost(self, link: _Waiting) -> int:
        in_same_list = self._seen[link.listing] if link.listing else 0
        return link.depth + len(link.url.params) + self._seen[link.family] + in_same_list


def _page_of(url: httpx.URL, answer: Answer, is_first: bool) -> Page:
    response = answer.response
    if not response.is_success:
        fix = "pass a fresh --sign-in" if response.status_code in (401, 403) else "name a page of the site"
        raise Unread(f"answered with status {response.status_code}: {fix}")
    if not answer.is_html:
        raise NotAPage(answer.body) if is_first else Unread("is no HTML page")
    html = answer.body.decode(response.encoding or "utf-8", "replace")
    return Page(url, html, response.headers.get("x-robots-tag", ""))


def _without_last_slash(url: httpx.URL) -> tuple[str, bytes]:
    return url.path.rstrip("/"), url.query


def _may_be_page(url: httpx.URL) -> bool:
    stem, _, suffix = url.path.rpartition("/")[2].rpartition(".")
    return not (stem and suffix.isalpha() and len(suffix) <= 4) or suffix.lower() in _PAGE_SUFFIXES


def _waiting(link: Link, depth: int) -> _Waiting:
    url = link.url
    path = "/".join("*" if is_id(segment) else segment for segment in url.path.split("/"))
    query = sorted((key, "*" if is_id(value) else value) for key, value in url.params.items())
    listing = link.listing and f"{path.rstrip('/').rpartition('/')[0]} {link.listing}"
    return _Waiting(url, f"{path} {query}", f"{path} {sorted(url.params)}", listing, depth)
