"""A form that is sent twice, as by a second click on a slow connection, takes effect once.

Each form that a page shows has an id of its own. The first submission claims it, and a repeat waits for
that one and is led to the same page. The claim is in the database, so the two may reach different workers.
"""

import hashlib
import time
from collections.abc import AsyncIterator

import anyio
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.visit import Visit

FORM_ID_FIELD = "form_id"
KEPT_SECONDS = 600
WAIT_SECONDS = 20
SCHEMA = """
CREATE TABLE submissions (
    digest TEXT PRIMARY KEY, sent_at REAL NOT NULL, visitor TEXT NOT NULL,
    landing TEXT, flash TEXT, visitor_after TEXT
);
"""


class Repeated(Exception):
    def __init__(self, landing: str) -> None:
        self.landing = landing


async def submit_once(request: Request) -> AsyncIterator[None]:
    form = await request.form()
    if FORM_ID_FIELD not in form:
        yield
        return
    submission = Submission(Visit(request), repr((request.url.path, request.url.query, form.multi_items())))
    deadline = time.monotonic() + WAIT_SECONDS
    while not await run_in_threadpool(submission.claim):
        if time.monotonic() > deadline:
            raise Refused("That form is still being handled. Check the result before you send it again.", 409)
        await anyio.sleep(0.05)
    try:
        yield
    finally:
        await run_in_threadpool(submission.settle)


async def show_first_result(request: Request, repeat: Repeated) -> Response:
    return Visit(request).redirect(repeat.landing)


class Submission:
    def __init__(self, visit: Visit, content: str) -> None:
        self.visit = visit
        self.db = visit.db
        self.digest = hashlib.sha256(content.encode()).hexdigest()

    def claim(self) -> bool:
        """False while the first submission is still running. Raises `Repeated` once it has ended."""
        with self.db.transaction():
            self.db.run("DELETE FROM submissions WHERE sent_at < ?", time.time() - KEPT_SECONDS)
            first = self.db.one("SELECT * FROM submissions WHERE digest = ?", self.digest)
            if first is None:
                self.db.insert("submissions", digest=self.digest, sent_at=time.time(), visitor=self.visit.key)
                return True
            if first["landing"] is None:
                return False
            if self.visit.key not in (first["visitor"], first["visitor_after"]):
                raise Refused("That form is out of date. Reload the page and try again.", 403)
            if self.visit.key != first["visitor_after"]:
                self._hand_over(first["visitor_after"])
            self.visit.keep_flash(first["flash"])
        raise Repeated(first["landing"])

    def settle(self) -> None:
        """Remember where the form led. One that was refused changed nothing, and may be sent again."""
        landing = getattr(self.visit.request.state, "landing", None)
        if landing is None:
            self.db.run("DELETE FROM submissions WHERE digest = ?", self.digest)
            return
        self.db.run(
            "UPDATE submissions SET landing = ?1, visitor_after = ?2,"
            " flash = (SELECT flash FROM sessions WHERE key = ?2) WHERE digest = ?3",
            landing,
            self.visit.key,
            self.digest,
        )

    def _hand_over(self, lost_key: str) -> None:
        """The first submission began a new session, and the browser dropped the answer with its cookie."""
        self.visit.session.rotate()
        self.db.run("UPDATE sessions SET key = ? WHERE key = ?", self.visit.key, lost_key)
        self.db.run("UPDATE submissions SET visitor_after = ? WHERE digest = ?", self.visit.key, self.digest)
