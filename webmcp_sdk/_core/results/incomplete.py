"""Notices that the site stopped before the end of its response."""

import re

from pydantic_core import from_json

from webmcp_sdk._core.results.content import Content

_PAGE_START = re.compile(r"<(?:html|body)[\s>]", re.IGNORECASE)
_PAGE_END = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)


def is_cut_short(content: Content, *, ends_at_close: bool) -> bool:
    """Returns whether the site stopped before the end of its response.

    Args:
        ends_at_close: Only the closed connection marked the end, so the protocol cannot tell.
    """
    response = content.response
    if response.broke_off:
        return True
    if not response.complete:  # the SDK stopped reading, and the result says so
        return False
    if response.media_type.endswith(("json", "jsonl")) and response.is_text:
        if not content.text.strip():
            return ends_at_close and response.status == 200
        return _ends_inside_json(content)
    if ends_at_close and content.is_html:
        return bool(_PAGE_START.search(content.text)) and not _PAGE_END.search(content.text)
    return False


def _ends_inside_json(content: Content) -> bool:
    text = content.text
    if content.response.media_type.endswith(("jsonl", "ndjson")):
        text = text.rstrip().rpartition("\n")[2]
    elif content.json() is not None:
        return False
    try:
        from_json(text)
    except ValueError as error:
        return str(error).startswith("EOF while parsing")
    return False
