"""Builds the tags that load the scripts. All share one path, so one proxy rule covers them."""

import base64
import hashlib
from functools import cache
from html import escape

from webmcp_sdk._core.declare.tool import digest
from webmcp_sdk._core.publish.runtime import early_script

EARLY_QUERY = "early="


@cache
def early_query() -> str:
    return EARLY_QUERY + digest(early_script())


def script_tag(address: str, nonce: str | None, hashed: bytes | None, *, defer: bool) -> str:
    """Returns a script tag. `hashed` is the script, for a page that demands its integrity."""
    attributes = " defer" if defer else ""
    if nonce:
        attributes += f' nonce="{escape(nonce)}"'
    if hashed is not None:
        integrity = base64.b64encode(hashlib.sha256(hashed).digest()).decode()
        attributes += f' integrity="sha256-{integrity}" crossorigin'
    return f'<script src="{address}"{attributes}></script>'
