"""Calls of the tools and declarative forms that a site's pages register themselves.

They are in no catalog, so all that is known of them is what a browser reports.
"""

from collections.abc import Container
from typing import Literal

from webmcp_sdk._core.answer import Outcome, Rule

PageSource = Literal["page", "form"]

# The name of each source's metric series, and of the spans whose own name is not kept.
SHARED_NAMES = {"page": "page_tool", "form": "declarative_form"}
EXCEPTION_NAME = r"^[A-Za-z0-9_]{0,50}(Error|Exception)$"

_MOST_NAMES = {"page": 100, "form": 32}
_MOST_EXCEPTIONS = 32
_RULES: dict[Outcome, tuple[Rule | None, ...]] = {
    "ok": (None,),
    "unconfirmed": ("result_unseen", "doubtful_result", "form_unanswered"),
    "not_dispatched": (None,),
    "failed": ("error_result",),
    "unknown": (None, "no_response"),
}


def fits(outcome: Outcome, code: str | None, rule: Rule | None) -> bool:
    """True if the script can report these together."""
    return rule in _RULES[outcome] and (code is None) == (outcome in ("ok", "unconfirmed"))


class ReportedNames:
    """Limits how many reported names of each kind a worker keeps, and gives the rest a shared one."""

    def __init__(self, declared: Container[str]) -> None:
        self._declared = declared
        self._kept: dict[str, set[str]] = {"page": set(), "form": set(), "exception": set()}

    def tool(self, name: str, source: PageSource) -> str:
        # Under a declared tool's name, a report could pass for a write that the server confirmed.
        is_kept = name not in self._declared and self._admits(source, name, _MOST_NAMES[source])
        return name if is_kept else SHARED_NAMES[source]

    def exception(self, name: str) -> str:
        return name if self._admits("exception", name, _MOST_EXCEPTIONS) else "Error"

    def _admits(self, kind: str, name: str, most: int) -> bool:
        kept = self._kept[kind]
        if len(kept) < most:
            kept.add(name)
        return name in kept
