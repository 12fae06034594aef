"""Holds what is needed to make a call's result, besides the response itself."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.settings import Settings


@dataclass(slots=True)
class FrameworkFacts:
    """What the adapter saw while the app handled the call's own request."""

    reached: bool = False  # it passed the host's middleware and admission, on its way to the endpoint
    raised: BaseException | None = None  # also one that the host's handlers turned into a response
    traceback: TracebackType | None = None  # Starlette takes it off an exception that it has handled
    # A form's errors by the field's name on the wire. "" holds those of the form as a whole.
    field_errors: dict[str, list[str]] = field(default_factory=dict)
    # The codes of those errors, such as "required", by the same names. An API framework whose errors are in
    # the response's body fills in only these.
    field_codes: dict[str, list[str]] = field(default_factory=dict)
    valid_form: bool = False  # the view validated a form with this request's data, and it was valid
    ends_at_close: bool = False  # the response had no length or chunks, so only a closed connection ended it
    rolled_back: bool = False  # the request's transaction was rolled back
    errors: list[str] = field(default_factory=list)  # error-level messages that were flashed to the visitor
    warnings: list[str] = field(default_factory=list)  # warning-level ones
    messages: list[str] = field(default_factory=list)  # the other flashed messages

    def note_exception(self, error: BaseException) -> None:
        self.raised, self.traceback = error, error.__traceback__

    @property
    def flashed(self) -> list[str]:
        """All messages that were flashed to the visitor, the most serious first."""
        return self.errors + self.warnings + self.messages


@dataclass(slots=True)
class Exchange:
    tool: Tool
    request: Request
    settings: Settings
    hop: int = 0  # how many redirects led to this request
    has_succeeded: bool = False  # an earlier response of this call has shown it to be a success
    facts: FrameworkFacts = field(default_factory=FrameworkFacts)
    after_valid_form: bool = False  # the write redirected after a valid form, and only `errors` can undo that
    # Given a result and its JSON, returns it without its secrets: the same object if it has none.
    mask: Callable[[dict[str, Any], str], dict[str, Any]] = lambda result, text: result
    arguments: Mapping[str, Any] = field(default_factory=dict)  # those that the tool's `result` reads
    sent_values: Sequence[str] = ()  # the texts of the site's `values` that the call has sent
    is_inner_read: bool = False  # it is another call's preview or lookup, so no agent gets its result

    @property
    def max_result_chars(self) -> int:
        """A lookup's result is not cut, since a write may send it back."""
        return sys.maxsize if self.is_inner_read else self.settings.max_result_chars

    @property
    def is_landing(self) -> bool:
        """Whether this is a page that a redirect led to. A write that a 307 sends on is not."""
        return self.hop > 0 and self.request.method == "GET"

    @property
    def is_decided(self) -> bool:
        return is_decided(self.tool, is_landing=self.is_landing, has_succeeded=self.has_succeeded)

    @property
    def flashed(self) -> list[str]:
        """The messages of the call's own request. A landing page's may be left from an earlier one."""
        return [] if self.is_landing else self.facts.flashed

    @property
    def page(self) -> str:
        """Never with the query, which may hold a secret."""
        return self.request.root + self.request.path


def is_decided(tool: Tool, *, is_landing: bool, has_succeeded: bool) -> bool:
    """Returns whether a write's redirect has already decided its outcome, and recorded its span."""
    return is_landing and not tool.read_only and (has_succeeded or not tool.shaping.decided_by_landing)
