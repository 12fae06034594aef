"""Finds the tokens that a sign-in's answer issues, whatever the site calls them."""

import re
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.names import is_cursor, words_of
from webmcp_sdk._core.scrubbing.values import is_opaque, is_uuid, looks_random

_ORDINARY_NAME = re.compile(r"ids?|uuid|guid|(?:user|nick)?name|slug|title")
_PATH_OR_ADDRESS = re.compile(r"\A/[a-z_-]+/|://|@|\.(?:png|jpe?g|gif|webp|svg|pdf)\Z")


def issued_tokens(data: Any) -> Iterator[tuple[str, str]]:
    """Yields each opaque, random-looking text in JSON data with its key, apart from ids and names."""
    for key, text in leaves(data):
        if not isinstance(text, str) or not is_opaque(text) or _PATH_OR_ADDRESS.search(text):
            continue
        is_ordinary = is_cursor(key) or any(map(_ORDINARY_NAME.fullmatch, words_of(key)[-1:]))
        if not is_ordinary and (looks_random(text) or is_uuid(text)):
            yield key, text
