"""Gathers facts about any running site, in Chromium with native WebMCP."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Browser, Error, Response

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, SCRIPT_PATH
from webmcp_sdk._toolkit.browser import tools as driven
from webmcp_sdk._toolkit.browser.driver import HostFailure, Tab, open_tab
from webmcp_sdk._toolkit.browser.launch import SETTING, chromium
from webmcp_sdk._toolkit.browser.sign_in import is_for
from webmcp_sdk._toolkit.check.browser_calls import call_tools
from webmcp_sdk._toolkit.check.csrf import further_paths
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Page, Rejection, Rendering, Tool
from webmcp_sdk._toolkit.check.form_pages import inspect_form_pages
from webmcp_sdk._toolkit.check.visits import add_cookies, cannot_open, not_a_page, shown
from webmcp_sdk._toolkit.testing.transports import http_client

_LOAD_MS = 60_000
_QUIET_MS = 5_000  # a page that polls is never quiet
_ANSWER_SECONDS = 30
_HAD_EARLY_HINTS = "performance.getEntriesByType('navigation')[0]?.firstInterimResponseStart > 0"
_HAS_IN_COMMENT = """text => [...document.childNodes, ...document.documentElement.childNodes]
    .some(node => node instanceof Comment && node.data.includes(text))"""
_FETCH_TEXT = "url => fetch(url, {credentials: 'include'}).then(response => response.text())"


async def inspect_url(url: str, paths: Sequence[str], sign_in: Json | None, call: bool) -> Inspection:
    site = Inspection()
    if sign_in and not is_for(sign_in, url):
        site.notes.append(f"The saved sign-in holds nothing for {urlsplit(url).hostname}.")
    async with chromium() as browser:
        addresses = list(dict.fromkeys([url, *(urljoin(url, path) for path in paths)]))
        for address in addresses:
            try:
                await _inspect_page(browser, address, sign_in, call, site, is_last=address == addresses[-1])
            except (Error, HostFailure, TimeoutError) as error:
                raise CannotRun(cannot_open(address, error)) from None
    if not any(page.is_local or page.trial_tokens for page in site.pages):
        site.notes.append(
            "This browser has WebMCP switched on. The site sends visitors no origin-trial token."
        )
    return site


async def _inspect_page(
    browser: Browser, url: str, sign_in: Json | None, call: bool, site: Inspection, *, is_last: bool
) -> None:
    # A service worker's requests would pass the guard that stops writes.
    options = {"storage_state": sign_in, "service_workers": "block" if call else "allow"}
    async with open_tab(browser, "about:blank", host="native", **options) as tab:
        response, errors = await _load(tab, url)
        if problem := not_a_page(response.status, response.headers.get("content-type", "text/html")):
            raise CannotRun(f"{shown(url)} {problem}")
        seen = await _evaluate(tab, "__webmcpCheck.read()")
        if seen["secure"] and not await tab.has_webmcp():
            raise CannotRun(f"this browser has no WebMCP: set {SETTING} to a newer Chromium.")
        listed = await tab.tools() if seen["mayHaveTools"] else []
        rendering, hints = await _rendering(tab, listed, errors)
        headers = {name: value.replace("\n", ", ") for name, value in (await response.all_headers()).items()}
        page = Page(tab.page.url, headers, await tab.page.content(), rendering, await _readable_cookies(tab))
        if shown(page.url) != shown(url):
            site.notes.append(f"{shown(url)} led to {shown(page.url)}, which was checked instead.")
        catalog = await _sdk_catalog(tab, page, site)
        forms = {form.tool_name: form for form in page.forms}
        tools = [
            Tool(one.name, one.description, one.input_schema, one.annotations, catalog.get(one.name, {}))
            for one in listed
        ]
        for tool in tools:
            tool.given_hints = hints.get(tool.name, {})
            tool.form = None if tool.name in hints else forms.get(tool.name)
        site.pages.append(page)
        site.offers[page.path] = tools
        new = [(tool, one.frame.url) for tool, one in zip(tools, listed, strict=True) if site.add(tool)]
        await _seek_csrf_token(tab, page, site)
        if any("formPage" in entry for entry in catalog.values()) and is_last:
            await _inspect_form_pages(tab, page, site, call)
        if call:
            await call_tools(tab, new, url, site)


async def _load(tab: Tab, url: str) -> tuple[Response, list[str]]:
    """Loads a page.

    Returns the response of the document that the tab comes to rest on, and the errors that scripts throw.
    """
    page = tab.page
    documents: list[Response] = []
    errors: list[str] = []

    def on_response(response: Response) -> None:
        if response.request.is_navigation_request() and response.frame is page.main_frame:
            documents.append(response)

    page.on("response", on_response)
    page.on("pageerror", lambda error: errors.append(error.message))
    await page.context.add_init_script(path=Path(__file__).with_name("recorder.js"))
    try:
        await page.goto(url, wait_until="domcontentloaded", timeout=_LOAD_MS)
    except Error:
        if documents and documents[-1].status >= 400:  # Chromium fails on an error status without a body
            return documents[-1], errors
        raise
    with suppress(Error):
        await page.wait_for_load_state("networkidle", timeout=_QUIET_MS)
    await tab.has_webmcp()  # waits out a redirect by script
    return documents[-1], errors


async def _rendering(
    tab: Tab, listed: list[driven.Tool], errors: list[str]
) -> tuple[Rendering, dict[str, Json]]:
    """Returns what the browser made of the page, and each registered tool's annotations as the page wrote
    them.
    """
    seen = await _evaluate(tab, "__webmcpCheck.read()")
    rejections = [Rejection(**one, in_frame=False) for one in seen["rejections"]]
    hints = dict(seen["hints"])
    for _, inner in await tab.in_frames("__webmcpCheck.read()"):
        rejections += [Rejection(**one, in_frame=True) for one in inner["rejections"]]
        hints = dict(inner["hints"]) | hints
    blocked = [shown(source) for source in seen["blockedScripts"]]
    failed = [shown(source) for source in seen["failedScripts"] if shown(source) not in blocked]
    # A refusal that the page did not catch is reported once, as a refusal.
    thrown = [error for error in errors if not any(one.reason in error for one in rejections)]
    script_errors = [f"threw: {error}" for error in thrown] + [f"did not load: {source}" for source in failed]
    names = [tool.name for tool in listed]
    rendering = Rendering(seen["secure"], names, rejections, script_errors, blocked, seen["soughtOldApi"])
    rendering.had_early_hints = await _evaluate(tab, _HAD_EARLY_HINTS)
    rendering.has_tag_in_comment = await _evaluate(tab, _HAS_IN_COMMENT, SCRIPT_PATH)
    return rendering, hints


async def _sdk_catalog(tab: Tab, page: Page, site: Inspection) -> dict[str, Json]:
    """Fetches the SDK's catalog, which also has each tool's method, path and secrets, and the CSRF scheme."""
    if page.sdk_script or not (page.rendering and page.rendering.tool_names):
        with suppress(Error, TimeoutError, ValueError, LookupError, TypeError):
            catalog = json.loads(await _fetch_from_sdks_site(tab, page, CATALOG_PATH))
            entries = {tool["name"]: tool for tool in catalog["tools"]}
            page.lacks_script = not page.sdk_script and bool(entries or catalog.get("perVisitor"))
            if catalog.get("perVisitor"):
                site.has_conditional_tools = True
                site.unseen_cookies |= await _cookies_not_sent_to_script(tab, page)
            site.catalog = catalog
            site.csrf = catalog.get("csrf") or {}
            return entries
    return {}


async def _cookies_not_sent_to_script(tab: Tab, page: Page) -> dict[str, str]:
    """Returns the name and Path of each cookie of the site that the request for its tools lacks."""
    script = urljoin(page.url, page.sdk_script or SCRIPT_PATH)
    host = f".{urlsplit(script).hostname}"
    sent = {cookie["name"] for cookie in await tab.page.context.cookies(script)}
    return {
        cookie["name"]: cookie["path"]
        for cookie in await tab.page.context.cookies()
        if cookie["name"] not in sent
        and cookie["path"] != "/"
        and host.endswith("." + cookie["domain"].lstrip("."))
    }


async def _seek_csrf_token(tab: Tab, page: Page, site: Inspection) -> None:
    for path in further_paths(site) if page.sdk_script else ():
        with suppress(Error, TimeoutError):
            html = await _fetch_from_sdks_site(tab, page, path)
            site.token_pages.append(Page(path, {}, html, cookies=await _readable_cookies(tab)))


async def _inspect_form_pages(tab: Tab, page: Page, site: Inspection, call: bool) -> None:
    """Fetches the tools' form pages outside the browser, as the same visitor."""
    base = urljoin(page.url, (page.sdk_script or "").partition(SCRIPT_PATH)[0] + "/")
    with closing(http_client(base)) as http:
        http.headers["User-Agent"] = await _evaluate(tab, "navigator.userAgent")
        host, cookies = f".{urlsplit(base).hostname}", await tab.page.context.cookies()
        add_cookies(http, (one for one in cookies if host.endswith("." + one["domain"].lstrip("."))))
        await asyncio.to_thread(inspect_form_pages, http, site, call=call)


async def _fetch_from_sdks_site(tab: Tab, page: Page, path: str) -> str:
    address = urljoin(page.url, (page.sdk_script or "").partition(SCRIPT_PATH)[0] + path)
    return str(await _evaluate(tab, _FETCH_TEXT, address))


async def _readable_cookies(tab: Tab) -> list[str]:
    return [cookie["name"] for cookie in await tab.page.context.cookies() if not cookie["httpOnly"]]


async def _evaluate(tab: Tab, expression: str, argument: object = None) -> Any:
    return await asyncio.wait_for(tab.page.evaluate(expression, argument), _ANSWER_SECONDS)
