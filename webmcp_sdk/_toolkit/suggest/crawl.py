"""A bounded walk through one origin's pages, by GET alone."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

import httpx

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.results.document import names
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import Link, Page, resolved

MOST_SECONDS = 60
MOST_BYTES = 30_000_000
MOST_PAGE_BYTES = 2_000_000

_PAGE_SECONDS = 15
_MOST_REDIRECTS = 5
_MOST_WAITING = 3000
_OF_ONE_SHAPE = 2
_PROMISING = names("new create add edit search signin contact submit")
_UNPROMISING = names("settings admin preferences help about api commit commits src blame raw")
_PAGE_SUFFIXES = names("html htm php asp aspx jsp cgi pl cfm do")
_HEADERS = {"User-Agent": "webmcp-suggest", "Accept": "text/html,*/*;q=0.5", "Accept-Encoding": "identity"}


class NotAPage(CannotRun):
    """The starting address holds something else, which may be an OpenAPI file."""

    def __init__(self, body: bytes) -> None:
        super().__init__("that address gives neither an HTML page nor an OpenAPI file: name one that does.")
        self.body = body


class _Unread(Exception):
    """Says why, as the end of a sentence about the address."""


@dataclass(frozen=True)
class _Waiting:
    url: httpx.URL
    shape: str
    listing: str
    cost: float
    depth: int


class Crawl:
    def __init__(self, most_pages: int, sign_in: Json | None, seconds: float = MOST_SECONDS) -> None:
        self.pages: list[Page] = []
        self.redirected_to: set[httpx.URL] = set()
        self.avoided: set[httpx.URL] = set()
        self.limit = ""  # the one that ended the crawl
        self._most_pages, self._seconds = most_pages, seconds
        self._cookies = httpx.Cookies()
        self._sign_in = sign_in
        self._waiting: dict[httpx.URL, _Waiting] = {}
        self._asked: set[httpx.URL] = set()
        self._seen: Counter[str] = Counter()
        self._bytes = 0

    def run(self, starts: list[httpx.URL]) -> "Crawl":
        """Raises CannotRun if the first address gives no page."""
        host = starts[0].host
        for cookie in self._sign_in["cookies"] if self._sign_in else ():
            if f".{host}".endswith("." + cookie["domain"].lstrip(".")):
                self._cookies.set(cookie["name"], cookie["value"], path=cookie["path"])
        asyncio.run(self._walk(starts))
        return self

    async def _walk(self, starts: list[httpx.URL]) -> None:
        self._deadline = time.monotonic() + self._seconds
        async with httpx.AsyncClient(cookies=self._cookies, headers=_HEADERS, timeout=None) as self._client:
            try:
                await self._visit(starts[0], 0)
            except _Unread as reason:
                raise CannotRun(f"{starts[0].copy_with(query=None, userinfo=b'')} {reason}.") from None
            self._waiting |= {url: _Waiting(url, str(url), "", -100, 0) for url in starts[1:]}
            while chosen := self._next():
                self._seen.update([chosen.shape, chosen.listing])
                try:
                    await self._visit(chosen.url, chosen.depth)
                except (_Unread, NotAPage):
                    continue

    def _next(self) -> _Waiting | None:
        """The link most likely to show something new."""
        self._waiting = {
            url: each
            for url, each in self._waiting.items()
            if self._seen[each.shape] < _OF_ONE_SHAPE and url not in self._asked and url not in self.avoided
        }
        if not self._waiting:
            return None
        limits = {
            f"{self._most_pages} pages": len(self._asked) >= self._most_pages,
            f"{self._seconds} seconds": time.monotonic() >= self._deadline,
            f"{MOST_BYTES // 1_000_000} MB": self._bytes >= MOST_BYTES,
        }
        self.limit = next((name for name, is_reached in limits.items() if is_reached), "")
        if self.limit:
            return None
        return min(
            self._waiting.values(),
            key=lambda each: (
                each.cost + 2 * self._seen[each.shape] + bool(each.listing) * self._seen[each.listing]
            ),
        )

    async def _visit(self, url: httpx.URL, depth: int) -> None:
        try:
            async with asyncio.timeout(min(_PAGE_SECONDS, self._deadline - time.monotonic())):
                page = await self._fetch(url)
        except TimeoutError:
            raise _Unread("did not answer in time: check that the site is running") from None
        except httpx.HTTPError as error:
            raise _Unread(
                f"cannot be read ({error or type(error).__name__}): check that it is running"
            ) from None
        self.pages.append(page)
        for link in page.links:
            if link.is_scripted or risks.may_act(str(link.url), link.label):
                self.avoided.add(link.url)
            elif len(self._waiting) < _MOST_WAITING and _may_be_page(link.url):
                self._waiting.setdefault(link.url, _waiting(link, depth + 1))

    async def _fetch(self, url: httpx.URL) -> Page:
        for _ in range(_MOST_REDIRECTS + 1):
            self._asked.add(url)
            async with self._client.stream("GET", url) as response:
                if not response.has_redirect_location:
                    return await self._read(url, response)
                location = response.headers["location"]
            target = resolved(url, location)
            if target is None:
                raise _Unread(f"leads to another origin, {location.partition('?')[0]!r}: name that one")
            # A sign-in page's query names the page to return to, whatever that does.
            is_sign_in = "signin" in words(target.path)
            if target in self.avoided or risks.may_act(
                str(target.copy_with(query=None) if is_sign_in else target)
            ):
                raise _Unread(f"leads to {target.path!r}, which may act: name a page to start from")
            self.redirected_to.add(url := target)
        raise _Unread("redirects without end: name a page to start from")

    async def _read(self, url: httpx.URL, response: httpx.Response) -> Page:
        if not response.is_success:
            fix = (
                "pass a fresh --sign-in" if response.status_code in (401, 403) else "name a page of the site"
            )
            raise _Unread(f"answered with status {response.status_code}: {fix}")
        is_html = "html" in response.headers.get("content-type", "")
        most = MOST_PAGE_BYTES if is_html else 0 if self.pages else MOST_BYTES
        body = bytearray()
        if most:
            async for chunk in response.aiter_bytes():
                body += chunk
                self._bytes += len(chunk)
                if len(body) >= most:
                    break
        if not is_html:
            raise NotAPage(bytes(body))
        return Page(url, body[:most].decode(response.encoding or "utf-8", "replace"))


def _may_be_page(url: httpx.URL) -> bool:
    stem, _, suffix = url.path.rpartition("/")[2].rpartition(".")
    return not (stem and suffix.isalpha() and len(suffix) <= 4) or suffix.lower() in _PAGE_SUFFIXES


def _waiting(link: Link, depth: int) -> _Waiting:
    url = link.url
    path = "/".join("*" if risks.is_id(segment) else segment for segment in url.path.split("/"))
    actions = sorted(f"{key}={value}" for key, value in url.params.items() if key in risks.ACTION_KEYS)
    others = sorted(set(url.params) - risks.ACTION_KEYS)
    said = words(f"{url.path} {actions}")
    cost = depth - 2 * (not _PROMISING.isdisjoint(said)) + 3 * (not _UNPROMISING.isdisjoint(said))
    cost += 0 if actions else 2 * len(others)  # mostly the same list in another order
    listing = link.listing and f"{path.rstrip('/').rpartition('/')[0]} {link.listing}"
    return _Waiting(url, f"{path} {actions} {others}", listing, cost, depth)
