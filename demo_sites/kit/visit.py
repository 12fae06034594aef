"""One request to a site: who is asking, and how to answer with a page."""

import json
import re
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from webmcp_sdk.demo_sites.kit.accounts import User, authenticate
from webmcp_sdk.demo_sites.kit.database import Database
from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.sessions import Session

if TYPE_CHECKING:
    from webmcp_sdk.demo_sites.kit.site import DemoSite


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: DemoSite = request.app.state.site
        self.db: Database = self.site.db
        self.session = Session.of(request)

    @property
    def now(self) -> datetime:
        return self.site.clock.now()

    @property
    def key(self) -> str:
        """Names this browser in the database, as the owner of a cart does. Signing in or out changes it."""
        return self.session.key

    @property
    def user(self) -> User | None:
        row = self.db.one(
            "SELECT id, login, name, role FROM users JOIN sessions ON user_id = id WHERE key = ?", self.key
        )
        return User(**row) if row else None

    def require_user(self, *roles: str) -> User:
        """The signed-in user, who must have one of the roles if any are given."""
        if (user := self.user) is None:
            raise Refused("Sign in first.", 401)
        if roles and user.role not in roles:
            raise Refused(f"This needs the role {' or '.join(roles)}, and yours is {user.role}.", 403)
        return user

    def sign_in(self, login: str, password: str) -> User:
        user = authenticate(self.db, login, password)
        self.sign_out()
        self.db.insert("sessions", key=self.key, user_id=user.id)
        return user

    def sign_out(self) -> None:
        self.db.run("DELETE FROM sessions WHERE key = ?", self.key)
        self.session.rotate()

    def flash(self, message: str, kind: str = "success", typed: dict[str, str] | None = None) -> None:
        """Show a message on the next page, and put back what was typed into its form."""
        self.keep_flash(json.dumps({"message": message, "kind": kind, "typed": typed or {}}))

    def keep_flash(self, flash: str | None) -> None:
        self.db.run(
            "INSERT INTO sessions (key, flash) VALUES (?, ?)"
            " ON CONFLICT (key) DO UPDATE SET flash = excluded.flash",
            self.key,
            flash,
        )

    def render(self, template: str, /, status_code: int = 200, **context: Any) -> HTMLResponse:
        flash = json.loads(self.db.value("SELECT flash FROM sessions WHERE key = ?", self.key) or "{}")
        if flash:
            self.db.run("UPDATE sessions SET flash = NULL WHERE key = ?", self.key)
        shared = {
            "site": self.site,
            "request": self.request,
            "user": self.user,
            "csrf_token": self.session.csrf_token,
            "flash": flash,
            "typed": flash.get("typed", {}),
        }
        page = self.site.templates.get_template(template)
        return HTMLResponse(page.render(shared | self.site.page_context(self) | context), status_code)

    def redirect(self, path: str, message: str | None = None) -> RedirectResponse:
        """Go to a page of this site. Any other address leads home, so the path may come from input."""
        if message:
            self.flash(message)
        self.request.state.landing = path if re.match(r"/(?![/\\])", path) else "/"
        return RedirectResponse(self.request.state.landing, 303)


async def _current_visit(request: Request) -> Visit:
    return Visit(request)


CurrentVisit = Annotated[Visit, Depends(_current_visit)]
