"""Serves the script, and the same catalog as JSON for a page that refreshes its tools."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from html import escape
from urllib.parse import quote

from webmcp_sdk._asgi import Headers, Scope, Send, header, is_cross_origin, respond, respond_text
from webmcp_sdk._core.publish.catalog import SCRIPT_PATH, Catalog

# Gives the names of the tools that this visitor is not offered, and the cookies that the host set meanwhile.
Withheld = Callable[[Scope], Awaitable[tuple[frozenset[str], Headers]]]

_GUARDS = [(b"cross-origin-resource-policy", b"same-origin"), (b"x-content-type-options", b"nosniff")]


@lru_cache(maxsize=16)
def script_tag(root: str, version: str, nonce: str | None = None) -> str:
    attribute = f' nonce="{escape(nonce)}"' if nonce else ""
    # One leading slash, since a root path may come from a request's header, and two would name a host.
    path = "/" + (quote(root) + SCRIPT_PATH).lstrip("/")
    return f'<script src="{path}?v={version}" defer{attribute}></script>'


async def serve_catalog(
    scope: Scope, send: Send, catalog: Catalog, withheld_from: Withheld, *, as_script: bool, enabled: bool
) -> None:
    if scope["method"] not in ("GET", "HEAD"):
        return await respond_text(send, 405, "Use GET.")
    if is_cross_origin(scope):
        return await respond_text(send, 403, "Only this site's own pages may load its tools.")
    content_type = b"text/javascript; charset=utf-8" if as_script else b"application/json"
    headers = [(b"content-type", content_type), *_GUARDS]
    if not enabled:
        headers.append((b"cache-control", b"no-store"))
        return await respond(send, 200, headers, b"" if as_script else b'{"tools":[]}')

    withheld: frozenset[str] = frozenset()
    if catalog.conditional:
        withheld, cookies = await withheld_from(scope)
        headers += [*cookies, (b"cache-control", b"private, no-cache")]
        headers.append((b"vary", b"Accept-Encoding, Authorization, Cookie"))
    else:
        # During a deploy, an old worker may be asked for the new version: that answer must not be kept.
        current = scope["query_string"] == b"v=" + catalog.version.encode()
        headers.append((b"cache-control", b"public, max-age=31536000, immutable" if current else b"no-cache"))
        headers.append((b"vary", b"Accept-Encoding"))

    rendering = catalog.render(withheld, as_script)
    headers.append((b"etag", rendering.etag))
    if rendering.etag in header(scope["headers"], b"if-none-match"):
        return await respond(send, 304, headers)
    if b"gzip" in header(scope["headers"], b"accept-encoding"):
        return await respond(send, 200, [*headers, (b"content-encoding", b"gzip")], rendering.gzipped)
    return await respond(send, 200, headers, rendering.plain)
