"""Parses the `WebMCP-*` request headers, which identify a call."""

import re
from dataclasses import dataclass

from webmcp_sdk._core.declare.tool import TOOL_NAME
from webmcp_sdk._core.http import Headers

CALL_ID = r"^[A-Za-z0-9_-]{22,64}$"  # long enough to be unguessable
JOURNEY_ID = r"^[A-Za-z0-9_-]{1,64}$"
PAGE_PATH = r"^/[!\"$->@-~]{0,255}$"  # printable ASCII, without a query or a fragment

_REQUIRED = {
    b"webmcp-tool": TOOL_NAME,
    b"webmcp-revision": r"^[0-9a-f]{12}$",
    b"webmcp-call": CALL_ID,
    b"webmcp-journey": JOURNEY_ID,
    b"webmcp-index": r"^[0-9]{1,9}$",
    b"webmcp-page": PAGE_PATH,
}
_OPTIONAL = {
    b"webmcp-age": r"^[0-9]{1,9}$",
    b"webmcp-hop": r"^[1-9]$",
    b"webmcp-settled": r"^(1|form)$",
    b"webmcp-within": TOOL_NAME,
    b"webmcp-ledger": r"^[0-9a-f]{16}$",
    b"webmcp-ledger-time": r"^[0-9]{1,15}$",
    b"webmcp-digest": r"^[0-9a-f]{64}$",
}
_PATTERNS = {name: re.compile(pattern.encode()) for name, pattern in (_REQUIRED | _OPTIONAL).items()}

CALL_HEADERS = frozenset(_PATTERNS)


class MalformedHeaders(Exception):
    pass


@dataclass(slots=True)  # not frozen, which is several times as slow to make
class CallHeaders:
    """The `WebMCP-*` headers of a call. They are well formed, but the client can forge any of them."""

    tool: str
    revision: str
    call_id: str  # a secret: it unlocks the stored answer
    journey: str
    index: int
    page: str
    age: float | None = None  # seconds since the id was first sent; None when the script expects no ledger
    hop: int = 0  # how many redirects the script has followed
    has_succeeded: bool = False  # an earlier hop has shown the call to be a success
    ledger: str | None = None  # the only ledger under which the call may run
    digest: str | None = None  # of the agent's arguments, where the body holds more than those
    after_valid_form: bool = False  # the first response was a redirect after a valid form
    within: str | None = None  # the tool whose call this read is a part of, as its preview or lookup
    ledger_time: int | None = None  # the ledger's clock, in milliseconds, before the id was first sent

    @property
    def attempt(self) -> str:
        """Names one call by the agent. Retries share it, and the agent's own repeat has a new index."""
        return f"{self.call_id}.{self.index}"


def parse_call_headers(headers: Headers) -> CallHeaders:
    found: dict[bytes, str] = {}
    for name, value in headers:
        if name in _PATTERNS:
            if name in found or not _PATTERNS[name].fullmatch(value):
                raise MalformedHeaders(f"The {name.decode()} header is malformed.")
            found[name] = value.decode()
    try:
        return CallHeaders(
            found[b"webmcp-tool"],
            found[b"webmcp-revision"],
            found[b"webmcp-call"],
            found[b"webmcp-journey"],
            int(found[b"webmcp-index"]),
            found[b"webmcp-page"],
            int(found[b"webmcp-age"]) / 1000 if b"webmcp-age" in found else None,
            int(found.get(b"webmcp-hop", 0)),
            found.get(b"webmcp-settled") == "1",
            found.get(b"webmcp-ledger"),
            found.get(b"webmcp-digest"),
            after_valid_form=found.get(b"webmcp-settled") == "form",
            within=found.get(b"webmcp-within"),
            ledger_time=int(found[b"webmcp-ledger-time"]) if b"webmcp-ledger-time" in found else None,
        )
    except KeyError as missing:
        raise MalformedHeaders(f"The {missing.args[0].decode()} header is missing.") from None
