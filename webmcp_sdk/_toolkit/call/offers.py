"""Says why a page does not offer a tool."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

Json = dict[str, Any]

_SIGN_IN = "If it is for those who are signed in, pass --sign-in; if it is for the others, leave that out."


def why_not_offered(
    name: str, offered: Sequence[str], catalog: Json | None, withheld: Sequence[str] | None
) -> str:
    """Returns the reason, and the tools that are on offer.

    Args:
        catalog: The SDK's catalog for this visitor, if the site has one.
        withheld: The tools whose `when` does not hold. None if the server has not said.
    """
    listed = {tool["name"]: tool for tool in catalog["tools"]} if catalog else {}
    entry = listed.get(name, {})
    if name in (withheld or ()):
        reason = f"{name} is not offered to this visitor, because its `when` does not hold. {_SIGN_IN}"
    elif "when" in entry:
        value = entry["when"]["value"]
        reason = f"{name} is not offered, because its `when` about `{value}` does not hold. {_SIGN_IN}"
    elif "pages" in entry:
        reason = f"{name} is offered only on the pages that its `pages` names: give one of them as the URL."
    elif entry:
        reason = f"the site has {name}, but this page did not register it: run `webmcp check` on the page."
    elif catalog is None and not offered:
        return "this page offers no tools. If they come from `webmcp proxy`, give the proxy's address."
    else:
        reason = f"this page has no tool {name!r}."
        if close := get_close_matches(name, [*offered, *listed, *(withheld or ())], 1):
            reason += f" Did you mean {close[0]}?"
        elif withheld is None and catalog and catalog.get("perVisitor"):
            reason += f" Its `when` may not hold. {_SIGN_IN}"
    others = sorted({*listed, *(withheld or ())} - {*offered, name})
    reason += f" On offer: {', '.join(sorted(offered)) or 'none'}."
    return reason + (f" For other visitors or pages: {', '.join(others)}." if others else "")
