"""Serves the script, and the same catalog as JSON for a page that refreshes its tools."""

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.gate import Gate, holds
from webmcp_sdk._core.http import NO_SHARED_CACHE, Headers, Reply, Request, text_reply
from webmcp_sdk._core.origins import allowed_origin, is_cross_origin, with_cors
from webmcp_sdk._core.publish.catalog import (
    SCRIPT_PATH,
    Catalog,
    Format,
    Rendering,
    call_script_module,
    call_script_query,
    early_script_file,
)
from webmcp_sdk._core.publish.tags import EARLY_QUERY, early_query
from webmcp_sdk._core.results.explanation import EXPLAIN_HEADER
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._core.steps import Flow, Run

_FOREVER = b"public, max-age=31536000, immutable"


class Listing:
    """A request for a catalog that depends on the visitor.

    The driver sends it through the host's middleware to the adapter's gate, and then sends `reply`.
    """

    def __init__(self, catalog: Catalog, settings: Settings, request: Request) -> None:
        self._catalog, self._settings, self.request = catalog, settings, request
        self.due = catalog.conditional  # the tools to ask about at the next gate
        self._offered: dict[str, Tool] = {}

    def ask(self, gate: Gate) -> Flow[None]:
        """Tools that are never asked about, say because middleware demands a sign-in, are not offered."""
        verdicts: dict[int, bool] = {}
        for tool in self.due:
            if id(tool.when) not in verdicts:
                verdicts[id(tool.when)] = yield from holds(gate, tool)
            if not verdicts[id(tool.when)]:
                continue
            try:
                form = tool.form_for and (yield Run(tool.form_for, (gate.request,)))
                self._offered[tool.name] = tool.for_visitor(form) if form else tool
            except Exception:
                log_fault("The input function of %s raised, so the tool is not offered.", tool.name)

    def reply(self, hosts_headers: Headers) -> Reply:
        """Returns the visitor's catalog, with the cookies that the host's middleware set meanwhile."""
        withheld = frozenset(
            tool.name for tool in self._catalog.conditional if tool.name not in self._offered
        )
        if key := self.request.header(EXPLAIN_HEADER):
            self._settings.explain(key, lambda: {"withheld": sorted(withheld)})
        own = {name: tool for name, tool in self._offered.items() if tool.form_for}
        rendering = self._catalog.render(withheld, _format(self.request), own)
        cookies = [pair for pair in hosts_headers if pair[0] == b"set-cookie"]
        headers = [*cookies, (b"cache-control", b"private, no-cache"), *NO_SHARED_CACHE]
        reply = _reply(self.request, rendering, headers, b"Accept-Encoding, Authorization, Cookie")
        return with_cors(reply, self.request, self._settings)


def serve_catalog(catalog: Catalog, settings: Settings, request: Request) -> Reply | Listing:
    if request.method not in ("GET", "HEAD"):
        return text_reply(405, "Use GET.")
    is_script, is_foreign = request.path == SCRIPT_PATH, is_cross_origin(request)
    if is_foreign and not allowed_origin(request, settings, by_referrer=is_script):
        return text_reply(403, "Only this site's own pages may load its tools.")
    if is_script and request.query.startswith(b"calls="):
        return _serve_call_script(request)
    if not settings.is_enabled():
        nothing = Rendering(b"" if is_script else b'{"tools":[]}')
        return _reply(request, nothing, [(b"cache-control", b"no-store")], b"Accept-Encoding")
    if is_script and request.query.startswith(EARLY_QUERY.encode()):
        caching = _FOREVER if request.query == early_query().encode() else b"no-cache"
        return _reply(request, early_script_file(), [(b"cache-control", caching)], b"Accept-Encoding")
    if is_script and request.query.startswith(b"own="):
        # During a deploy, a page may ask for another version. It gets this one, which must not be kept.
        caching = _FOREVER if request.query == catalog.own_script_query.encode() else b"no-store"
        return _reply(request, catalog.own_script_module, [(b"cache-control", caching)], b"Accept-Encoding")
    # Any page can run a script, and only a referrer says which one this is. So it holds nothing private.
    is_public = is_script and (is_foreign or request.query.endswith(b"-public"))
    if catalog.conditional and not is_public:
        return Listing(catalog, settings, request)
    # During a deploy, an old worker may be asked for the new version: that answer must not be kept.
    is_current = request.query.removesuffix(b"-public")[2:] == catalog.version.encode() and not is_foreign
    caching = _FOREVER if is_current else b"no-cache"
    rendering = catalog.public_script if is_public else catalog.render(frozenset(), _format(request), {})
    return _reply(request, rendering, [(b"cache-control", caching)], b"Accept-Encoding")


def _format(request: Request) -> Format:
    """Returns the format that a request asks for.

    The script's version is in `?v=`, or in `?w=` for the whole script.
    """
    if request.path != SCRIPT_PATH:
        return Format.JSON
    return Format.WHOLE_SCRIPT if request.query.startswith(b"w=") else Format.SCRIPT


def _serve_call_script(request: Request) -> Reply:
    # While the SDK is being upgraded, this worker's script may not fit the one that the page has.
    if request.query != call_script_query().encode():
        return text_reply(404, "This script belongs to another version of the site.")
    return _reply(request, call_script_module(), [(b"cache-control", _FOREVER)], b"Accept-Encoding")


def _reply(request: Request, rendering: Rendering, headers: Headers, vary: bytes) -> Reply:
    is_script = request.path == SCRIPT_PATH
    headers += [
        (b"content-type", b"text/javascript; charset=utf-8" if is_script else b"application/json"),
        (b"cross-origin-resource-policy", b"cross-origin" if is_cross_origin(request) else b"same-origin"),
        (b"x-content-type-options", b"nosniff"),
        (b"vary", vary),
        (b"etag", rendering.etag),
    ]
    if rendering.etag in request.header(b"if-none-match"):
        return Reply(304, headers)
    if b"gzip" in request.header(b"accept-encoding"):
        return Reply(200, [*headers, (b"content-encoding", b"gzip")], rendering.gzipped)
    return Reply(200, headers, rendering.plain)
