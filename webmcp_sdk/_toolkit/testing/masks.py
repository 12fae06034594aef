"""Keeps a write from saving a mask in place of a secret, as _runtime/masks.js does."""

import re
from typing import Any

from webmcp_sdk._core.scrubbing.scrubber import RESULT
from webmcp_sdk._toolkit.testing.arguments import NotDispatched

# The mask in running text, in a URL's query or password, and in JSON that is sent as text.
_MASK_IN_TEXT = re.compile(
    r'\*{3}\[masked\]\*{3}|[?&#;][\w.%\[\]$-]+=\*{3}(?![\w*])|:\*{3}@|": ?"\*{3}"', re.ASCII
)
# Only a secret's field gets the whole mask. In these, three stars are Markdown's rule.
_PROSE = re.compile(r"(body|text|content|comment|message|markdown|description|notes?|title|summary)\Z", re.I)


def refuse_masks(values: dict[str, Any]) -> None:
    """Raises NotDispatched if an argument of a write holds a mask."""
    for name, value in values.items():
        if _holds_mask(name, value):
            raise NotDispatched(
                "invalid_arguments",
                f"{name}: holds the mask of a secret (***), and saving it would destroy the secret. "
                "Leave this out, or ask the user to make the change.",
                invalid=[name],
            )


def _holds_mask(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return not _PROSE.search(name) if value.strip() == RESULT.mask else bool(_MASK_IN_TEXT.search(value))
    if isinstance(value, list | tuple):
        return any(_holds_mask(name, item) for item in value)
    if isinstance(value, dict):
        return any(
            _MASK_IN_TEXT.search(str(key)) or _holds_mask(str(key), item) for key, item in value.items()
        )
    return False
