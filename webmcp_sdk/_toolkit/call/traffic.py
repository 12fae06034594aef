"""Notes the requests that a page makes during a call."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.async_api import Error, Page, Request, Response, Route

from webmcp_sdk._core.publish.catalog import SDK_PREFIX


@dataclass
class Sent:
    """A script's request, with what the browser got for it."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes
    status: int = 0  # 0 if no response came
    answer: tuple[str, ...] = ()  # the outcome and the flags, if the response came through the SDK
    form_page: str | None = None  # the HTML, if this fetched a tool's `form_page`

    @property
    def tool(self) -> str | None:
        return self.headers.get("webmcp-tool")

    @property
    def hop(self) -> int:
        return int(self.headers.get("webmcp-hop", 0))

    @property
    def is_inner_read(self) -> bool:
        return "webmcp-within" in self.headers


class Traffic:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._sent: dict[Request, Sent] = {}
        page.on("request", self._on_request)
        page.on("response", self._on_response)

    @property
    def requests(self) -> list[Sent]:
        return list(self._sent.values())

    async def ask_to_explain(self, key: str) -> None:
        """Adds the key to the requests of calls, and to no other."""

        async def add_key(route: Route) -> None:
            headers = route.request.headers
            with suppress(Error):  # the page may have gone
                if "webmcp-tool" in headers:
                    await route.continue_(headers={**headers, "webmcp-explain": key})
                else:
                    await route.continue_()

        await self._page.context.route("**/*", add_key)

    def _on_request(self, request: Request) -> None:
        # The question about a duplicate never reaches the site.
        is_own = SDK_PREFIX in urlsplit(request.url).path or "webmcp-lookup" in request.headers
        if request.resource_type in ("fetch", "xhr") and ("webmcp-hop" in request.headers or not is_own):
            self._sent[request] = Sent(
                request.method, request.url, request.headers, request.post_data_buffer or b""
            )

    async def _on_response(self, response: Response) -> None:
        if sent := self._sent.get(response.request):
            sent.status = response.status
            sent.answer = tuple(response.headers.get("webmcp-answer", "").split())
            if "webmcp-form" in sent.headers:
                with suppress(Error):  # a redirect has no body
                    sent.form_page = (await response.body()).decode(errors="replace")
