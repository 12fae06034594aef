"""Holds the outcome of a call that has not failed, and explains it in the result."""

from dataclasses import dataclass
from typing import Any, Literal

from webmcp_sdk._core.answer import Rule
from webmcp_sdk._core.results.notes import Note, with_note

_OUR_KEYS = ("outcome", "note", "isError")
_NO_EVIDENCE = "The site's answer does not show whether the call worked, and the tool has no `success` rule."
_REFUSAL_SIGN = "The site's answer suggests that it refused the call, but does not prove it."
_CHECK = "Check before you repeat it or tell the user that it is done."


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Literal["ok", "unconfirmed"]
    rule: Rule
    remark: str = ""  # a sentence for the result's `note`
    messages: tuple[str, ...] = ()  # the text of the response's signs of refusal

    def added_to(self, result: dict[str, Any]) -> dict[str, Any]:
        """Returns the result with what the agent must know of this verdict."""
        if self.outcome == "ok":
            return with_note(result, self.remark) if self.remark else result
        # The site's own keys of these names would contradict ours.
        own = {
            f"site_{key}" if key in _OUR_KEYS and not isinstance(value, Note) else key: value
            for key, value in result.items()
        }
        reason = _REFUSAL_SIGN if self.rule == "refusal_sign" else _NO_EVIDENCE
        note = " ".join(filter(None, (reason, self.remark, _CHECK)))
        return with_note({"outcome": "unconfirmed", **own}, note)
