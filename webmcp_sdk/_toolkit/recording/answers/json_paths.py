"""Walks a JSON answer, and writes JMESPath for places in it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

Path = tuple[str | int, ...]

_MAX_DEPTH = 6
_MAX_ITEMS = 50


def places(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields every value inside an answer with its path, each before what it holds."""
    if len(path) == _MAX_DEPTH or not isinstance(value, dict | list):
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value[:_MAX_ITEMS]):
        yield (*path, key), item
        yield from places(item, (*path, key))


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        try:
            value = value[key] if isinstance(value, dict | list) else None  # type: ignore[index]
        except (LookupError, TypeError):
            return None
    return value


def quoted(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def expression(path: Path, *, every_item: bool = False) -> str:
    parts = (
        f".{quoted(key)}" if isinstance(key, str) else "[*]" if every_item else f"[{key}]" for key in path
    )
    return "".join(parts).removeprefix(".") or "@"


def literal(value: Any) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"[\w -]*", value)
    return f"'{value}'" if is_word else "`" + json.dumps(value).replace("`", "\\`") + "`"


def is_sentence(value: Any, typed: Sequence[str]) -> bool:
    """True for text that the site wrote for a person. Chinese and Japanese have no spaces."""
    return (
        isinstance(value, str)
        and value not in typed
        and bool(re.search(r"[^\W\d]{2} \S|[^\x00-\x7f]{2}", value))
        and not value.startswith("<")
    )
