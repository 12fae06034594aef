"""Sends the requests of a crawl: GET only, one at a time, with a pause between them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from webmcp_sdk._toolkit.suggest.draft import Json

USER_AGENT = "webmcp-suggest"
PAUSE_SECONDS = 0.25
MOST_BYTES = 30_000_000
MOST_PAGE_BYTES = 2_000_000

_ANSWER_SECONDS = 15
_MOST_TRIES = 3
_BUSY = (429, 503)
_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html,*/*;q=0.5", "Accept-Encoding": "identity"}


class Unread(Exception):
    """An address gave no page. The message is the end of a sentence about that address."""


@dataclass(frozen=True)
class Answer:
    response: httpx.Response
    body: bytes

    @property
    def is_html(self) -> bool:
        return _is_html(self.response)


class Fetcher:
    """An HTTP client that sends the cookies of a saved sign-in, and without one keeps none."""

    def __init__(self, host: str, sign_in: Json | None, seconds: float) -> None:
        self.pause = PAUSE_SECONDS
        self.bytes_read = 0
        self.is_turned_away = False  # the site stayed busy, so nothing more is sent
        self._deadline = time.monotonic() + seconds
        self._not_before = 0.0
        self._last_answer: float | None = None
        self._client = httpx.AsyncClient(cookies=_cookies(host, sign_in), headers=_HEADERS, timeout=None)

    @property
    def is_out_of_time(self) -> bool:
        return self._next_turn() >= self._deadline

    async def close(self) -> None:
        await self._client.aclose()

    async def get(self, url: httpx.URL, most_other_bytes: int = 0) -> Answer:
        """Fetches one address, and follows no redirect. Of what is not HTML it reads `most_other_bytes`."""
        for tries in range(1, _MOST_TRIES + 1):
            if self.is_turned_away:
                break
            answer = await self._get_once(url, most_other_bytes)
            if answer.response.status_code not in _BUSY:
                return answer
            self.pause *= 2
            wait = _retry_after(answer.response)
            self._not_before = time.monotonic() + (self.pause * 2**tries if wait is None else wait)
            self.is_turned_away = self.is_out_of_time
        self.is_turned_away = True
        raise Unread("was not read, because the site says that it is busy: try again later")

    def _next_turn(self) -> float:
        after_pause = 0.0 if self._last_answer is None else self._last_answer + self.pause
        return max(time.monotonic(), self._not_before, after_pause)

    async def _get_once(self, url: httpx.URL, most_other_bytes: int) -> Answer:
        if self.is_out_of_time:
            raise Unread("was not read in time: name fewer pages, or shorten the site's Crawl-delay")
        await asyncio.sleep(self._next_turn() - time.monotonic())
        seconds = min(_ANSWER_SECONDS, self._deadline - time.monotonic())
        try:
            async with asyncio.timeout(seconds), self._client.stream("GET", url) as response:
                most = MOST_PAGE_BYTES if _is_html(response) else most_other_bytes
                return Answer(response, await self._read(response, most if response.is_success else 0))
        except TimeoutError:
            raise Unread("did not answer in time: check that the site is running") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
            raise Unread(f"cannot be read ({reason}): check that it is running") from None
        finally:
            self._last_answer = time.monotonic()

    async def _read(self, response: httpx.Response, most: int) -> bytes:
        if not most:
            return b""
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            self.bytes_read += len(chunk)
            if len(body) >= most:
                break
        return bytes(body[:most])


def _is_html(response: httpx.Response) -> bool:
    return "html" in response.headers.get("content-type", "").lower()


def _cookies(host: str, sign_in: Json | None) -> CookieJar:
    if sign_in is None:
        # A site may sign in whoever opens a link, as a demo does. Without cookies a stranger stays one.
        return CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    cookies = httpx.Cookies()
    for cookie in sign_in["cookies"]:
        if f".{host}".endswith("." + cookie["domain"].lstrip(".")):
            cookies.set(cookie["name"], cookie["value"], path=cookie["path"])
    return cookies.jar


def _retry_after(response: httpx.Response) -> float | None:
    """Returns the seconds that the site asks to wait. The header holds either those or a date."""
    value = response.headers.get("retry-after", "").strip()
    if value.isdecimal():
        return float(value)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
