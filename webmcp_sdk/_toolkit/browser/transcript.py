"""What happened in a tab, in order."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["ok", "unconfirmed", "failed", "not_dispatched", "unknown"]


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


@dataclass
class Call:
    """One tool call. `result` is what the agent gets; for any outcome but `ok` it says what went wrong."""

    tool: str
    arguments: dict[str, Any]
    page: str
    revision: str = ""
    read_only: bool = False
    schema_errors: list[str] = field(default_factory=list)
    delivered: bool = False  # the page's handler may have run, even if it then sent nothing
    confirmations: list[dict[str, Any]] = field(default_factory=list)  # each has `text` and `accepted`
    outcome: Outcome = "not_dispatched"
    result: Any = None
    seconds: float = 0.0
    kind: str = "call"

    @property
    def is_error(self) -> bool:
        return self.outcome not in ("ok", "unconfirmed")

    @property
    def text(self) -> str:
        """The result as a model reads it."""
        return self.result if isinstance(self.result, str) else compact_json(self.result)


@dataclass
class Visit:
    """The tab showed this path and query. `texts` has the page's text each time that it was looked at."""

    page: str
    texts: list[str] = field(default_factory=list)
    kind: str = "visit"


@dataclass
class Action:
    """A step with keyboard, mouse or eyes, and the accessibility-tree text that it put before the agent."""

    action: str
    target: Any
    value: Any = None
    tree_chars: int = 0
    kind: str = "action"


Event = Call | Visit | Action
