"""What both ways of opening a page say about it."""

import re


def shown(url: str) -> str:
    """An address without its credentials and query, either of which may be a secret."""
    bare = re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0], count=1)
    return bare + "/" if re.fullmatch(r"\w+://[^/]+", bare) else bare


def not_a_page(status: int, content_type: str) -> str | None:
    """Why a response cannot be checked, and the fix."""
    if status in (401, 403):
        return f"answered {status}: pass a saved sign-in with --sign-in."
    if status >= 300:
        return f"answered {status}: name a page that opens."
    if "html" not in content_type.lower():
        return f"is {content_type.partition(';')[0] or 'empty'}, not a page: name one that is HTML."
    return None
