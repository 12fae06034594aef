"""Gathers facts about an app in this process, with no browser and no server."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from starlette.middleware.trustedhost import TrustedHostMiddleware

from webmcp_sdk._core.answer import drift_in
from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.errors import CannotRun, ToolDefinitionError
from webmcp_sdk._core.publish.catalog import CATALOG_PATH
from webmcp_sdk._core.record import CHECK_JOURNEY_PREFIX
from webmcp_sdk._drivers.base import webmcp_of
from webmcp_sdk._toolkit.check.csrf import further_paths
from webmcp_sdk._toolkit.check.expressions import is_constant
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Page, Probe, Tool
from webmcp_sdk._toolkit.check.form_pages import inspect_form_pages
from webmcp_sdk._toolkit.check.importing import import_app, summary
from webmcp_sdk._toolkit.check.safety import planned_calls
from webmcp_sdk._toolkit.check.visits import add_cookies, not_a_page, shown
from webmcp_sdk._toolkit.testing.client import ToolClient
from webmcp_sdk._toolkit.testing.transports import http_client
from webmcp_sdk.starlette._routes import unwrapped_app, walk

Client = Any  # of httpx for a WSGI app, and of Starlette for an ASGI app

_MAX_REDIRECTS = 10
_AS_A_BROWSER = {"accept": "text/html,*/*;q=0.8", "sec-fetch-dest": "document", "sec-fetch-mode": "navigate"}


def inspect_app(target: str, paths: Sequence[str], sign_in: Json | None, call: bool) -> Inspection:
    site = Inspection()
    with ExitStack() as stack:
        stack.enter_context(_scratch_state())
        try:
            app = import_app(target)
            inner = unwrapped_app(app)
            http = _start(stack, target, app, _host_of(inner))
            webmcp = webmcp_of(app)
            declared = _read_catalog(webmcp, site)
        except ToolDefinitionError as error:
            return Inspection(definition_error=str(error))
        if hasattr(inner, "router"):
            site.notes += [
                f"The app at {prefix} has a WebMCP of its own: check that app too."
                for prefix in walk(inner)[-1]
            ]
        add_cookies(http, sign_in["cookies"] if sign_in else [])
        for path in paths or ["/"]:
            _read_page(http, path, site, is_named=bool(paths))
        if site.expects_script:
            with suppress(ValueError, AttributeError):  # the app's own middleware may answer anything
                site.csrf = http.get(CATALOG_PATH, follow_redirects=False).json().get("csrf") or {}
        for path in further_paths(site) if site.pages else ():
            html = http.get(path, follow_redirects=False).text
            site.token_pages.append(Page(path, {}, html, cookies=_readable_cookies(http)))
        if site.expects_script:
            inspect_form_pages(http, site, call=call)
        if call and site.expects_script:
            _call_tools(_tool_client(app, http, sign_in, site), declared, site)
    return site


@contextmanager
def _scratch_state() -> Iterator[None]:
    """Sends the app's default stores to a scratch folder, so that a check is not counted as usage."""
    before = os.environ.get("WEBMCP_STATE_DIR")
    with tempfile.TemporaryDirectory(prefix="webmcp-", ignore_cleanup_errors=True) as directory:
        os.environ["WEBMCP_STATE_DIR"] = directory
        try:
            yield
        finally:
            del os.environ["WEBMCP_STATE_DIR"]
            os.environ.update({} if before is None else {"WEBMCP_STATE_DIR": before})


def _host_of(app: Any) -> str:
    """Returns a name that the app answers to."""
    hosts = getattr(app, "config", {}).get("TRUSTED_HOSTS") if hasattr(app, "wsgi_app") else None
    if hasattr(app, "load_middleware"):
        hosts = sys.modules["django.conf"].settings.ALLOWED_HOSTS
    for middleware in getattr(app, "user_middleware", ()):
        if middleware.cls is TrustedHostMiddleware and not hosts:
            hosts = middleware.kwargs.get("allowed_hosts") or next(iter(middleware.args), None)
    return "localhost" if not hosts or "*" in hosts else str(hosts[0]).replace("*", "www").lstrip(".")


def _start(stack: ExitStack, target: str, app: Any, host: str) -> Client:
    """Runs the lifespan, which may add routes."""
    try:
        return stack.enter_context(http_client(app, host))
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ToolDefinitionError):
            raise cause from None
        raise CannotRun(f"starting {target} raised {summary(cause)}: give it what its tests get.") from None


def _read_catalog(webmcp: Any, site: Inspection) -> list[Tool]:
    """Reads every declared tool, whoever the visitor and whatever the page."""
    if webmcp is None:
        site.why_no_tools = (
            "The app has no WebMCP(app). Tools that its own scripts register show only by URL."
        )
        return []
    services = webmcp._site()
    entries = [tool.definition for tool in services.catalog.tools.values()]
    tools = [
        Tool(one["name"], one["description"], one["inputSchema"], one["annotations"], one) for one in entries
    ]
    for tool in tools:
        tool.has_constant_result = is_constant(services.catalog.tools[tool.name].shaping.result)
    site.tools += tools
    site.has_conditional_tools = any(
        one.when or "when" in one.definition for one in services.catalog.tools.values()
    )
    site.catalog = services.settings.page_values.published()
    for pattern in ["/", *(pattern for one in entries for pattern in one.get("pages", ()))]:
        path = PLACEHOLDER.sub("x", pattern).replace("*", "x")
        site.offers[pattern] = [tool for tool in tools if _is_offered(tool, path)]
    if not tools:
        site.why_no_tools = "The app has a WebMCP, but no route has @webmcp_tool."
    elif not services.settings.is_enabled():
        site.why_no_tools = "WebMCP(enabled=...) is off, so no page offers the tools."
    site.expects_script = site.why_no_tools is None
    return tools


def _is_offered(tool: Tool, path: str) -> bool:
    return any(compile_path(pattern).fullmatch(path) for pattern in tool.sdk.get("pages", ["*"]))


def _readable_cookies(http: Client) -> list[str]:
    marks = ("HttpOnly", "httponly", "httpOnly", "HTTPOnly")
    return [one.name for one in http.cookies.jar if not any(map(one.has_nonstandard_attr, marks))]


def _read_page(http: Client, path: str, site: Inspection, *, is_named: bool) -> None:
    url = first = urljoin(str(http.base_url), path)
    for _ in range(_MAX_REDIRECTS):
        response = http.get(url, headers=_AS_A_BROWSER, follow_redirects=False)
        onward = urljoin(url, response.headers.get("location", ""))
        if not response.is_redirect or urlsplit(onward).hostname != http.base_url.host:
            break
        url = onward
    if problem := not_a_page(response.status_code, response.headers.get("content-type", "")):
        if is_named:
            raise CannotRun(f"{shown(path)} {problem}")
        site.notes.append(f"No page was checked, since / {problem.partition(':')[0]}. Name one with --page.")
        return
    page = Page(url, dict(response.headers), response.text, cookies=_readable_cookies(http))
    if shown(url) != shown(first):
        site.notes.append(f"{shown(path)} led to {page.path}, which was checked instead.")
    site.pages.append(page)
    for form in page.forms:
        if form.tool_name and form.tool_description:
            site.add(Tool(form.tool_name, form.tool_description, form.schema(), {}, form=form))


def _tool_client(app: Any, http: Client, sign_in: Json | None, site: Inspection) -> ToolClient:
    client = ToolClient(app, journey=CHECK_JOURNEY_PREFIX)
    client.http = http  # already started, and signed in
    for origin in (sign_in or {}).get("origins", ()):
        client.local_storage.update((item["name"], item["value"]) for item in origin.get("localStorage", ()))
    for name, source in site.catalog.get("values", {}).items():
        if source["kind"] == "global":
            client.globals[source["key"]] = None
            site.notes.append(
                f"The value {name!r} needs a browser, so the calls lack it. Check the site by URL."
            )
    return client


def _call_tools(client: ToolClient, tools: list[Tool], site: Inspection) -> None:
    offered: dict[str, tuple[str, Json]] = {}
    for path in [page.path for page in site.pages] or ["/"]:
        client.page = path
        try:
            offered = {one["name"]: (path, one["inputSchema"]) for one in client.tools()} | offered
        except Exception as error:  # the app's own middleware may answer anything
            raise CannotRun(
                f"the app did not list its tools ({type(error).__name__}): drop --call."
            ) from None
    for tool in filter(lambda tool: tool.read_only, tools):
        if tool.name not in offered or "method" not in tool.sdk:
            reason = (
                "no checked page offers it to this visitor" if "method" in tool.sdk else "it needs a browser"
            )
            site.notes.append(f"{tool.name} was not called: {reason}.")
            continue
        path, schema = offered[tool.name]
        on_page = Tool(tool.name, tool.description, schema, tool.annotations, tool.sdk)
        for arguments, flaw in planned_calls(on_page, site):
            client.page = path
            try:
                result = client.call(tool.name, **arguments)
            except (LookupError, RuntimeError) as error:
                site.notes.append(f"{tool.name} missed some calls: {error}")
                break
            failed, drift = bool(result.get("isError")), drift_in(client._flags)
            site.probes.append(Probe(tool.name, arguments, flaw, result, failed, drift=drift))
