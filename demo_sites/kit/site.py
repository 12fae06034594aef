"""A demo site: its app, its database, and the handles that tests hold."""

import hashlib
import secrets
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2
from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from webmcp_sdk.demo_sites.kit import accounts, errors, sessions, stale_forms, submissions
from webmcp_sdk.demo_sites.kit.clock import Clock
from webmcp_sdk.demo_sites.kit.database import Database, Row
from webmcp_sdk.demo_sites.kit.text import slug
from webmcp_sdk.demo_sites.kit.visit import Visit
from webmcp_sdk.seeds import Record

State = dict[str, list[Row]]

KIT = Path(__file__).parent


class DemoSite:
    """Assembles the site in `folder`, which holds schema.sql, templates/ and static/.

    Sites made from the same data in the same `directory` share one database, as workers must.
    """

    def __init__(
        self,
        folder: Path,
        directory: Path,
        *,
        title: str,
        data: Record,
        facts: dict[str, Any],
        populate: Callable[[Database], None],
        state: Callable[[Database], State],
        routers: Iterable[APIRouter],
        now: datetime | None = None,
        start_path: str = "/",
        login_path: str | None = None,
        page_context: Callable[[Visit], dict[str, Any]] = lambda visit: {},
    ) -> None:
        self.name = folder.name
        self.title = title
        self.data: Any = data
        self.facts = facts
        self.start_path = start_path
        self.login_path = login_path
        self.page_context = page_context
        self.clock = Clock(now)
        # Browsers share cookies between the ports of a host, so each site needs names of its own.
        self.session_cookie = f"{self.name}_session"
        self.csrf_cookie = f"{self.name}_csrf"
        self._state = state

        schema = accounts.SCHEMA + sessions.SCHEMA + submissions.SCHEMA
        schema += (folder / "schema.sql").read_text(encoding="utf-8")
        self._pristine = Database()
        self._pristine.script(schema)
        with self._pristine.transaction():
            populate(self._pristine)
        # Other data or another schema gets another file, so an old one is never misread or overwritten.
        version = hashlib.sha256(f"{schema}{data.model_dump_json()}{now}".encode()).hexdigest()[:12]
        self.db = self._pristine.shared_copy(Path(directory, f"{self.name}-{version}.sqlite3"))

        self.templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader([folder / "templates", KIT / "templates"]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters.update(slug=slug, money=lambda cents: f"{cents / 100:,.2f}")
        self.templates.globals.update(
            new_form_id=lambda: secrets.token_hex(16), opened_with=stale_forms.opened_with
        )
        self.app = self._make_app(folder, routers)

    def reset(self) -> None:
        """Go back to the seeded records, and end every session. No route leads here."""
        self.db.restore(self._pristine)

    def state(self) -> State:
        """The business records by collection, and `sessions`: who is signed in. Reading never changes it."""
        with self.db.transaction():
            signed_in = self.db.all(
                "SELECT login AS user, role FROM sessions JOIN users ON id = user_id ORDER BY login"
            )
            return {**self._state(self.db), "sessions": signed_in}

    def _make_app(self, folder: Path, routers: Iterable[APIRouter]) -> FastAPI:
        app = FastAPI(
            title=self.title,
            openapi_url=None,
            # In this order: a repeated sign-in carries the token that the first one replaced.
            dependencies=[Depends(submissions.submit_once, scope="function"), Depends(sessions.check_csrf)],
            exception_handlers={
                submissions.Repeated: submissions.show_first_result,
                HTTPException: errors.show_refusal,
                RequestValidationError: errors.show_invalid_input,
                OverflowError: errors.show_overflow,
            },
        )
        app.state.site = self
        app.add_middleware(sessions.SessionMiddleware)
        app.mount("/kit", StaticFiles(directory=KIT / "static"))
        app.mount("/static", StaticFiles(directory=folder / "static"))
        app.add_api_route("/favicon.ico", lambda: FileResponse(folder / "static" / "icon.svg"))
        for router in routers:
            app.include_router(router)
        return app
