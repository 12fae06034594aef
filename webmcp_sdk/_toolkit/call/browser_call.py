"""Opens a page and makes one call in it."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from playwright.async_api import Error, Response

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, SCRIPT_PATH
from webmcp_sdk._core.results.explanation import Explanation
from webmcp_sdk._drivers.explanations import Explanations, asking_for_explanations
from webmcp_sdk._toolkit.browser.driver import CALL_SECONDS, HostFailure, Tab, open_tab
from webmcp_sdk._toolkit.browser.launch import SETTING, chromium
from webmcp_sdk._toolkit.browser.sign_in import is_for
from webmcp_sdk._toolkit.browser.tools import Tool
from webmcp_sdk._toolkit.browser.transcript import Call
from webmcp_sdk._toolkit.call.offers import why_not_offered
from webmcp_sdk._toolkit.call.traffic import Sent, Traffic
from webmcp_sdk._toolkit.check.visits import cannot_open, not_a_page, shown

Json = dict[str, Any]

# Playwright's storage state leaves this out, though some sites keep their token there. It is by origin.
SESSION_STORAGE = "sessionStorage"

_READ_SESSION = """() => {
    const keys = Array.from({length: sessionStorage.length}, (_, index) => sessionStorage.key(index));
    return {[location.origin]: Object.fromEntries(keys.map(key => [key, sessionStorage.getItem(key)]))};
}"""
_RESTORE_SESSION = """stored => {
    for (const pair of Object.entries(stored[location.origin] ?? {})) sessionStorage.setItem(...pair);
}"""
_LONGEST_CALL_SECONDS = 600 + CALL_SECONDS  # a tool's own `timeout` comes first
_CATALOG_SECONDS = 10
_FETCH_CATALOG = """async ([script, catalog, key]) => {
    const tag = document.querySelector(`script[src*="${script}"]`);
    const url = tag ? tag.src.split(script)[0] + catalog : catalog;
    const isOwn = new URL(url, location.href).origin == location.origin;
    return (await fetch(url, {credentials: "include", headers: isOwn ? {"WebMCP-Explain": key} : {}})).text();
}"""


@dataclass
class MadeCall:
    call: Call
    requests: list[Sent]
    explanations: list[Explanation]  # from the server, if it runs on this machine
    catalog: Json | None  # fetched only to explain
    sensitive: set[str]  # the names of the arguments that the site's tools declare so
    state: Json  # the browser's cookies and storage afterwards
    is_sign_in_foreign: bool  # the saved sign-in is for another host

    @property
    def last_request(self) -> Sent | None:
        """The last of the call's own requests, apart from its `lookup` and `preview`."""
        own = (sent for sent in reversed(self.requests) if sent.tool == self.call.tool)
        return next((sent for sent in own if not sent.is_inner_read), None)

    @property
    def outcome(self) -> str:
        """A record may have a field `error`, which the driver would take for a failure. The server knows."""
        result, last = self.call.result, self.last_request
        is_error = isinstance(result, dict) and result.get("isError")
        if last and last.answer[:1] == ("ok",) and "redirect" not in last.answer and not is_error:
            return "ok"
        return self.call.outcome


async def call_in_browser(
    url: str, name: str, arguments: Json, sign_in: Json | None, *, explain: bool, accept: bool
) -> MadeCall:
    """Raises `CannotRun` only while the call has not been made."""
    with asking_for_explanations() as explanations:
        async with chromium() as browser:
            try:
                async with open_tab(browser, "about:blank", storage_state=sign_in) as tab:
                    await _load(tab, url, (sign_in or {}).get(SESSION_STORAGE, {}))
                    tool = await _find(tab, name, explanations)
                    catalog = await _catalog(tab, explanations) if explain else None
                    traffic = Traffic(tab.page)
                    if explain:
                        await traffic.ask_to_explain(explanations.key)
                    call = await tab.call(tool.ref, arguments, accept=accept, timeout=_LONGEST_CALL_SECONDS)
                    state: Json = {"cookies": [], "origins": []}
                    with suppress(Error):  # the result stands, whatever became of the page
                        state = cast(Json, await tab.page.context.storage_state())
                        state[SESSION_STORAGE] = await tab.page.evaluate(_READ_SESSION)
            except (Error, HostFailure, TimeoutError) as error:
                raise CannotRun(cannot_open(url, error)) from None
        of_calls = [entry for entry in explanations.read() if "call" in entry]
    is_foreign = sign_in is not None and not is_for(sign_in, url)
    return MadeCall(call, traffic.requests, of_calls, catalog, tab.sensitive, state, is_foreign)


async def _load(tab: Tab, url: str, session: Json) -> None:
    responses: list[Response] = []
    tab.page.on("response", lambda response: responses.append(response))
    try:
        # Only the first page gets it, so that a sign-out stays one.
        async with await tab.page.add_init_script(f"({_RESTORE_SESSION})({json.dumps(session)})"):
            response = await tab.page.goto(url, wait_until="domcontentloaded")
    except Error:
        if not responses or responses[-1].status < 400:  # Chromium fails on an error status with no body
            raise
        response = responses[-1]
    # A site's page for 403 or 404 may well offer tools, such as the sign-in.
    has_script = response and await tab.page.query_selector(f'script[src*="{SCRIPT_PATH}"]')
    if response and not has_script:
        problem = not_a_page(response.status, response.headers.get("content-type", "text/html"))
        if problem:
            raise CannotRun(f"{shown(url)} {problem}")
    if not await tab.has_webmcp():
        if not await tab.page.evaluate("isSecureContext"):
            raise CannotRun(f"browsers give {shown(tab.page.url)} no tools: use HTTPS, or localhost.")
        raise CannotRun(f"this browser has no WebMCP: set {SETTING} to a newer Chromium.")


async def _find(tab: Tab, name: str, explanations: Explanations) -> Tool:
    tools = await tab.tools()
    if tools and all(tool.name != name for tool in tools):
        tools = await tab.tools(expecting=name)
    for tool in tools:
        if tool.name == name:
            return tool
    catalog = await _catalog(tab, explanations)
    withheld = next((entry["withheld"] for entry in explanations.read() if "withheld" in entry), None)
    raise CannotRun(why_not_offered(name, [tool.name for tool in tools], catalog, withheld))


async def _catalog(tab: Tab, explanations: Explanations) -> Json | None:
    """Returns None if the site does not use the SDK."""
    with suppress(Error, TimeoutError, ValueError):
        fetching = tab.page.evaluate(_FETCH_CATALOG, [SCRIPT_PATH, CATALOG_PATH, explanations.key])
        catalog = json.loads(await asyncio.wait_for(fetching, _CATALOG_SECONDS))
        if isinstance(catalog, dict) and isinstance(catalog.get("tools"), list):
            return catalog
    return None
