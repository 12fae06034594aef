"""Checks a call just before its view, after every `before_request` function."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import flask
from flask import Flask, request, session
from werkzeug.exceptions import HTTPException

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_own_fault
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.results.validated_forms import record_forms, sent_values
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.flows import FlowRunner
from webmcp_sdk.flask._form_page import is_form_fetch

_FLASHES = "_flashes"  # where Flask keeps them in the session
_FRESH_FLASHES = "_webmcp_flashes"  # how many of them the last call made
# The session may be a cookie, and an agent can make many calls before the person sees a page.
_MOST_FLASHES = 10
_ERROR_CATEGORIES = ("error", "danger")
_HAS_WTFORMS = find_spec("wtforms") is not None

if _HAS_WTFORMS:
    from webmcp_sdk.flask._validation import FormCollector, hook_form_validation, note_template_forms


@dataclass
class _RequestGate:
    """Implements the core's `Gate` for a Flask request."""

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


def install_gate(app: Flask, runner: FlowRunner) -> None:
    dispatch = app.dispatch_request

    def dispatch_through_gate(*context: Any) -> Any:
        current = request._get_current_object()  # type: ignore[attr-defined]  # each use of a proxy costs
        asking = current.environ.get(GATE_KEY)
        if asking is None and is_form_fetch(current):
            with _hiding_flashes():
                return dispatch(*context)
        if asking is None:
            return dispatch(*context)
        gate = _RequestGate(current)
        if isinstance(asking, Listing):
            runner.blocking(asking.ask(gate))
            return "", 204
        if not (asking.admit_at_once(gate) or runner.blocking(asking.admit(gate))):
            return "", 403
        with _keeping_flashes(asking), _watching_forms(asking, current):
            try:
                return dispatch(*context)
            except Exception as error:
                asking.facts.note_exception(error)
                raise

    app.dispatch_request = dispatch_through_gate  # type: ignore[method-assign]
    flask.message_flashed.connect(_note_message, app)
    if _HAS_WTFORMS:
        hook_form_validation()
        flask.before_render_template.connect(note_template_forms, app)


@contextmanager
def _hiding_flashes() -> Iterator[None]:
    """Hides the flashed messages while a form's page is fetched.

    Nobody sees a form's page that the script fetches, so the person's messages wait for the next.
    """
    waiting = session.pop(_FLASHES) if _FLASHES in session else []
    try:
        yield
    finally:
        if waiting:
            session[_FLASHES] = waiting + session.get(_FLASHES, [])


@contextmanager
def _keeping_flashes(call: Call) -> Iterator[None]:
    """Sets the person's flashed messages aside during a call.

    The agent's pages show only its own call's messages, and the person still sees them all later.
    """
    waiting = list(session.get(_FLASHES, ()))
    fresh = session.get(_FRESH_FLASHES, 0) if call.hop else 0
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


def _watching_forms(call: Call, request: flask.Request) -> AbstractContextManager[None]:
    """Collects the forms that the view validates. They are judged once the response has its status."""
    if not (_HAS_WTFORMS and call.is_admitted):
        return nullcontext()
    collector = FormCollector(call.tool, request.environ.get("HTTP_WEBMCP_DECIMAL"))

    @flask.after_this_request
    def record(response: flask.Response) -> flask.Response:
        try:
            if forms := collector.read():
                parsed = [*request.form.items(multi=True), *request.files.items(multi=True)]
                sent = sent_values(call.tool, call.request, parsed)
                record_forms(call.facts, forms, call.tool, sent, response.status_code)
        except Exception:
            log_own_fault("The validation errors of %s could not be read.", call.tool.name)
        return response

    return collector


def _note_message(app: Flask, message: Any, category: str, **_: Any) -> None:
    """Notes a message that the call's own request flashes.

    A landing page may show what an earlier one left.
    """
    call = request.environ.get(GATE_KEY) if flask.has_request_context() else None
    if not isinstance(call, Call) or request.method != call.tool.definition["method"]:
        return
    text = message.striptags() if hasattr(message, "striptags") else str(message)
    if any(word in str(category) for word in _ERROR_CATEGORIES):
        call.facts.errors.append(text)
    elif "warn" in str(category):
        call.facts.warnings.append(text)
    else:
        call.facts.messages.append(text)
