"""Adds the SDK's notes to a result, without overwriting each other or the site's own `note`."""

from typing import Any


class Note(str):
    """Text that the SDK wrote, as opposed to a field of the site's that happens to be called `note`."""


def with_note(result: dict[str, Any], sentence: str) -> dict[str, Any]:
    """Adds a sentence to the result's `note`, or to `webmcp_note` if the site has used that name."""
    key = note_key(result) or ("webmcp_note" if "note" in result else "note")
    earlier = result.get(key)
    return result | {key: Note(f"{earlier} {sentence}" if isinstance(earlier, Note) else sentence)}


def note_key(result: dict[str, Any]) -> str | None:
    """The key that holds the SDK's note, if the result has one."""
    return next((key for key in ("note", "webmcp_note") if isinstance(result.get(key), Note)), None)
