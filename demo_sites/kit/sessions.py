"""Server-side sessions, and the CSRF token that belongs to each.

The cookie holds only a random token. The database holds its digest, and only once there is something to
remember, so that looking at pages writes nothing.
"""

import hashlib
import re
import secrets

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_sdk.demo_sites.kit.refusal import Refused

CSRF_HEADER = "X-CSRF-Token"
CSRF_FIELD = "csrf_token"
CONTENT_POLICY = "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'"
SCHEMA = """
CREATE TABLE sessions (
    key TEXT PRIMARY KEY, user_id INTEGER REFERENCES users ON DELETE CASCADE, flash TEXT
);
"""


class Session:
    def __init__(self, connection: HTTPConnection) -> None:
        site = connection.app.state.site
        self._names: tuple[str, str] = (site.session_cookie, site.csrf_cookie)
        self._received = [connection.cookies.get(name, "") for name in self._names]
        self._token = self._received[0]
        if not re.fullmatch(r"[0-9a-f]{64}", self._token):
            self.rotate()

    @classmethod
    def of(cls, connection: HTTPConnection) -> "Session":
        session: Session = connection.scope.setdefault("demo_site.session", cls(connection))
        return session

    @property
    def key(self) -> str:
        return self._digest("key")

    @property
    def csrf_token(self) -> str:
        return self._digest("csrf")

    def rotate(self) -> None:
        self._token = secrets.token_hex(32)

    def new_cookies(self, secure: bool) -> list[str]:
        if self._received == [self._token, self.csrf_token]:
            return []
        flags = "Path=/; SameSite=Lax" + ("; Secure" if secure else "")
        session, csrf = self._names
        return [f"{session}={self._token}; HttpOnly; {flags}", f"{csrf}={self.csrf_token}; {flags}"]

    def _digest(self, purpose: str) -> str:
        return hashlib.sha256(f"{purpose}:{self._token}".encode()).hexdigest()


class SessionMiddleware:
    """Sends the session's cookies when they change, and the headers that every page needs."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(("/static/", "/kit/")):
            await self.app(scope, receive, send)
            return
        session = Session.of(HTTPConnection(scope))

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
                headers.setdefault("Cache-Control", "no-store")
                for cookie in session.new_cookies(secure=scope["scheme"] == "https"):
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await self.app(scope, receive, send_with_cookies)


async def check_csrf(request: Request) -> None:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    sent = request.headers.get(CSRF_HEADER) or (await request.form()).get(CSRF_FIELD)
    if not secrets.compare_digest(str(sent).encode(), Session.of(request).csrf_token.encode()):
        raise Refused("The CSRF token is missing or out of date. Reload the page and try again.", 403)
