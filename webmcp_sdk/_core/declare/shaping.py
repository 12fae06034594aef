"""The options that tell a call's outcome and shape its result."""

from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.declare.options import ToolOptions


@dataclass(frozen=True, slots=True)
class Shaping:
    success: Any = None
    errors: Any = None
    result: Any = None
    extract: Any = None

    @property
    def judged_by_landing(self) -> bool:
        """Whether the page that a redirect leads to may decide the outcome."""
        return self.success != "redirect" and bool(self.success or self.errors)

    def published(self) -> dict[str, Any]:
        """What the script must know."""
        shaped = any((self.success, self.errors, self.result, self.extract))
        return {"shaped": shaped, "errors": self.errors if isinstance(self.errors, str) else None}


def shaping_of(options: ToolOptions) -> Shaping:
    return Shaping(
        options.get("success"), options.get("errors"), options.get("result"), options.get("extract")
    )
