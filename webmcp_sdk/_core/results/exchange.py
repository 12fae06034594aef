"""Everything from which a call's answer is made, besides the response itself."""

from dataclasses import dataclass, field

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.settings import Settings


@dataclass(slots=True)
class Evidence:
    """What the adapter saw while the app handled the call's own request."""

    reached: bool = False  # it passed the host's middleware and admission, on its way to the endpoint
    raised: BaseException | None = None  # also one that the host's handlers turned into a response
    # A form's errors by the field's name on the wire. "" holds those of the form as a whole.
    field_errors: dict[str, list[str]] = field(default_factory=dict)
    # The codes of those errors, such as "required", by the same names. An API framework whose errors are in
    # the response's body fills in only these.
    field_codes: dict[str, list[str]] = field(default_factory=dict)
    valid_form: bool = False  # the view validated a form with this request's data, and it was valid
    rolled_back: bool = False  # the request's transaction was rolled back
    errors: list[str] = field(default_factory=list)  # error-level messages that were flashed to the visitor
    warnings: list[str] = field(default_factory=list)  # warning-level ones
    messages: list[str] = field(default_factory=list)  # the other flashed messages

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
    settled: bool = False  # an earlier response of this call has shown it to be a success
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def page(self) -> str:
        """Never with the query, which may hold a secret."""
        return self.request.root + self.request.path
