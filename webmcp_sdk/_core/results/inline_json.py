"""Finds the JSON that follows a text in an inline script. The script's counterpart is in page-values.js."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

_SINGLE_QUOTED = re.compile(r"'([^'\\]*)'")
_SPACE = re.compile(r"\s*")
_MOST_TRIES = 100


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse)


def inline_json(root: LexborNode, marker: str) -> Any:
    """The first JSON value that follows the marker in one of the page's scripts, or None."""
    return _json_after((script.text() for script in root.css("script:not([src])")), marker)


def _json_after(scripts: Iterable[str], marker: str) -> Any:
    for script in scripts:
        for _, found in zip(range(_MOST_TRIES), re.finditer(re.escape(marker), script), strict=False):
            space = _SPACE.match(script, found.end())
            start = space.end() if space else found.end()
            if quoted := _SINGLE_QUOTED.match(script, start):
                return quoted[1]
            with suppress(ValueError, RecursionError):
                if (value := _DECODER.raw_decode(script, start)[0]) is not None:
                    return value
    return None
