"""The last stop before the view, after every `before_request` function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import flask
from flask import Flask, request, session
from werkzeug.exceptions import HTTPException

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.results.exchange import Evidence
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.flows import Performer

_FLASHES = "_flashes"  # where Flask keeps them in the session
_FRESH_FLASHES = "_webmcp_flashes"  # how many of them the last call made
# The session may be a cookie, and an agent can make many calls before the person sees a page.
_MOST_FLASHES = 10
_ERROR_CATEGORIES = ("error", "danger")


@dataclass
class _Arrival:
    """The core's `Gate`."""

    request: flask.Request

    @property
    def address(self) -> str:
        return self.request.remote_addr or ""

    def reaches(self, tool: Tool) -> bool:
        return self.request.url_rule is tool.binding

    def condition(self, tool: Tool) -> Callable[[Any], Any]:
        def holds(request: Any) -> object:
            assert tool.when is not None
            try:
                return tool.when(request)
            except HTTPException:  # as from abort(401)
                return False

        return holds


def install_gate(app: Flask, performer: Performer) -> None:
    dispatch = app.dispatch_request

    def dispatch_through_gate(*context: Any) -> Any:
        asking = request.environ.get(GATE_KEY)
        if asking is None:
            return dispatch(*context)
        arrival = _Arrival(request._get_current_object())  # type: ignore[attr-defined]
        if isinstance(asking, Listing):
            performer.blocking(asking.ask(arrival))
            return "", 204
        if not performer.blocking(asking.admit(arrival)):
            return "", 403
        with _keeping_flashes(asking):
            try:
                return dispatch(*context)
            except Exception as error:
                asking.evidence.raised = error
                raise

    app.dispatch_request = dispatch_through_gate  # type: ignore[method-assign]
    flask.message_flashed.connect(_note_message, app)
    flask.before_render_template.connect(_note_forms, app)


@contextmanager
def _keeping_flashes(call: Call) -> Iterator[None]:
    """The agent's pages show only its own call's messages, and the person still sees them all later."""
    waiting = list(session.get(_FLASHES, ()))
    fresh = session.get(_FRESH_FLASHES, 0) if call.claim.hop else 0
    if waiting:
        session[_FLASHES] = waiting[-fresh:] if fresh else []
    try:
        yield
    finally:
        unshown = session.get(_FLASHES, [])
        added = unshown[fresh:] if unshown[:fresh] == waiting[len(waiting) - fresh :] else unshown
        if waiting or added:
            session[_FLASHES] = (waiting + added)[-_MOST_FLASHES:]
            session[_FRESH_FLASHES] = fresh + len(added)


def _evidence() -> Evidence | None:
    """Only of a write's own request: a landing page may show what an earlier one left."""
    call = request.environ.get(GATE_KEY) if flask.has_request_context() else None
    return (
        call.evidence if isinstance(call, Call) and request.method == call.tool.definition["method"] else None
    )


def _note_message(app: Flask, message: Any, category: str, **_: Any) -> None:
    if evidence := _evidence():
        is_error = any(word in category for word in _ERROR_CATEGORIES)
        text = message.striptags() if hasattr(message, "striptags") else str(message)
        (evidence.errors if is_error else evidence.messages).append(text)


def _note_forms(app: Flask, context: dict[str, Any], **_: Any) -> None:
    if evidence := _evidence():
        for value in context.values():
            if (
                hasattr(type(value), "validate")
                and hasattr(type(value), "populate_obj")
                and "_fields" in vars(value)
            ):
                _note_errors(value, evidence.field_errors)


def _note_errors(form: Any, found: dict[str, list[str]]) -> None:
    if whole := getattr(form, "form_errors", None):
        found[""] = list(map(str, whole))
    for field in form:
        if hasattr(field, "form") or hasattr(field, "entries"):  # it holds other fields
            _note_errors(field, found)
        elif field.errors:
            found[field.name] = list(map(str, field.errors))
