"""The HTTP client of one visitor, for a URL, an ASGI app or a WSGI app."""

import secrets
import ssl
from functools import partial
from inspect import iscoroutinefunction
from ipaddress import IPv4Address
from typing import Any
from urllib.parse import urlsplit


def http_client(target: Any, host: str = "testserver") -> Any:
    if isinstance(target, str):
        client = _for_url(target)
    else:
        # An address of its own, so that one test's calls do not use up the next one's rate limit.
        visitor = str(IPv4Address("198.18.0.0") + secrets.randbits(17))
        # https, so that Secure cookies are kept.
        client = (_for_asgi if is_asgi(target) else _for_wsgi)(target, visitor, f"https://{host}")
    client.event_hooks["response"].insert(0, partial(_set_cookies_in_order, client))
    return client


def _set_cookies_in_order(client: Any, response: Any) -> None:
    """Lets a response's last word on a cookie stand, as a browser does. Python's jar deletes first."""
    lines = [pair for pair in response.headers.raw if pair[0].lower() == b"set-cookie"]
    for line in lines if len(lines) > 1 else ():
        client.cookies.extract_cookies(type(response)(200, headers=[line], request=response.request))


def is_asgi(app: Any) -> bool:
    return iscoroutinefunction(app) or iscoroutinefunction(type(app).__call__)


def _for_url(url: str) -> Any:
    import httpx

    # As in a browser, a local site is reached without a proxy. Plain http needs no certificates.
    address = urlsplit(url)
    host = address.hostname or ""
    is_local = host in ("localhost", "127.0.0.1", "::1") or host.endswith(".localhost")
    trust = address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A server may close a kept connection just as it is reused. A browser retries then, and httpx does not.
    limits = httpx.Limits(max_keepalive_connections=0)
    client = httpx.Client(base_url=url, timeout=30, trust_env=not is_local, verify=trust, limits=limits)

    def count_as_secure(_: httpx.Response) -> None:
        """Clears the cookies' Secure flag. Chromium sends Secure cookies to a local site over plain http."""
        for cookie in client.cookies.jar:
            cookie.secure = False

    if is_local:
        client.event_hooks["response"].append(count_as_secure)
    return client


def _for_asgi(app: Any, visitor: str, url: str) -> Any:
    from starlette.testclient import TestClient

    # Older TestClients take no `client`.
    async def visited(scope: Any, receive: Any, send: Any) -> None:
        if "client" in scope:
            scope["client"] = (visitor, 50000)
        await app(scope, receive, send)

    client = TestClient(visited, url, raise_server_exceptions=False)
    # For the lifespan, and for tests that reach the app through it.
    client.app = app if hasattr(app, "router") else partial(_lifespan_if_any, app)
    return client


async def _lifespan_if_any(app: Any, scope: Any, receive: Any, send: Any) -> None:
    """Runs the app's lifespan, if it has one.

    As for a server, an app that raises before it listens has no lifespan. Django's is one.
    """
    has_listened = False

    async def listen() -> Any:
        nonlocal has_listened
        has_listened = True
        return await receive()

    try:
        await app(scope, listen, send)
    except Exception:
        if has_listened:
            raise
        for _ in ("startup", "shutdown"):
            await send({"type": (await receive())["type"] + ".complete"})


def _for_wsgi(app: Any, visitor: str, url: str) -> Any:
    import httpx

    def visited(environ: Any, start_response: Any) -> Any:
        # WSGI wants the path's bytes as Latin-1, and httpx gives its text.
        environ["PATH_INFO"] = environ["PATH_INFO"].encode().decode("latin-1")
        return app(environ, start_response)

    transport = httpx.WSGITransport(visited, raise_app_exceptions=False, remote_addr=visitor)
    return httpx.Client(transport=transport, base_url=url, follow_redirects=True)
