"""Hints that mislead an agent about what a call risks, and secrets at risk."""

import re

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.check.facts import Inspection, Tool
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.safety import is_secret
from webmcp_sdk._toolkit.check.words import (
    POSSIBLE_WRITE_VERBS,
    READ_VERBS,
    WRITE_VERBS,
    first_word,
    opening_verb,
    words,
    write_verb_in,
)

_HINTS = ("readOnlyHint", "consequentialHint", "untrustedContentHint", "debugging")
_GRAVE_NAME = re.compile(r"(pay|buy|purchase|refund|withdraw|checkout$|place order|(delete|close) account)\b")
_GRAVE_WORDS = re.compile(r"cannot be undone|can't be undone|permanently|irreversibl", re.IGNORECASE)


@rule("error", "Send it in the body of a POST (with read_only=True if it only reads). Addresses are logged.")
def secret_in_url(site: Inspection) -> Problems:
    """Finds a secret argument in a path or query."""
    for tool in site.tools:
        places = dict(tool.sdk.get("places", {}))
        if tool.form and tool.form.method == "GET":
            places = dict.fromkeys(tool.arguments, "query")
        addresses = [*tool.sdk.get("pages", ()), tool.sdk.get("formPage", "")]
        in_page = {name for pattern in addresses for name, _ in PLACEHOLDER.findall(pattern)}
        for name, place in places.items():
            if is_secret(tool, name) and place in ("path", "query"):
                yield Problem(f"The secret {name!r} travels in the URL's {place}.", tool.name)
            elif is_secret(tool, name) and name in in_page:
                yield Problem(f"The secret {name!r} is part of a page's address.", tool.name)


@rule("error", "Drop readOnlyHint (read_only=) from a tool that changes anything.")
def contradictory_hints(site: Inspection) -> Problems:
    """Finds a read-only tool that is consequential, or a PUT, PATCH or DELETE."""
    for tool in site.tools:
        if contradiction := _contradiction(tool):
            yield Problem(f"It is marked read-only, but {contradiction}.", tool.name)


@rule("warning", "If it writes, make it a POST, or drop readOnlyHint: agents call read-only tools unasked.")
def suspect_read_only(site: Inspection) -> Problems:
    """Finds a read-only tool that sounds like a write."""
    for tool in site.tools:
        if tool.read_only and not _contradiction(tool) and (verb := _stated_write(tool)):
            yield Problem(f"It is marked read-only, but '{verb}' suggests that it writes.", tool.name)


@rule("warning", f"Use true or false, and only {', '.join(_HINTS[:3])}.")
def unknown_hint(site: Inspection) -> Problems:
    """Finds an annotation that the browser drops. It needs a URL."""
    for tool in site.tools:
        for name, value in tool.given_hints.items():
            if name not in _HINTS:
                yield Problem(f"The browser drops the annotation {name!r}.", tool.name)
            elif not isinstance(value, bool | None):
                taken = str(bool(tool.annotations.get(name))).lower()
                yield Problem(f"{name} is {value!r}, which the browser takes as {taken}.", tool.name)


@rule("warning", "Set consequentialHint (consequential=True), so that an agent asks before it calls.")
def missing_consequential(site: Inspection) -> Problems:
    """Finds a payment or final step with no hint or `confirm`."""
    for tool in site.tools:
        is_grave = _GRAVE_NAME.match(" ".join(words(tool.name))) or _GRAVE_WORDS.search(tool.description)
        if is_grave and not (tool.read_only or tool.consequential or tool.form or tool.sdk.get("confirm")):
            yield Problem(
                "It seems to move money or to be final, but is not marked consequential.", tool.name
            )


@rule("info", "If it changes nothing, set readOnlyHint (read_only=True), so that agents need not ask.")
def missing_read_only(site: Inspection) -> Problems:
    """Finds a read that is not marked as one."""
    for tool in site.tools:
        sounds_harmless = first_word(tool.name) in READ_VERBS and not write_verb_in(tool.name)
        # A form has no hints, and read_only=False on a GET is the owner's word that it writes.
        is_settled = tool.read_only or tool.consequential or tool.form or tool.sdk.get("method") == "GET"
        if sounds_harmless and not is_settled and opening_verb(tool.description) in READ_VERBS:
            yield Problem("It seems only to read, but is not marked read-only.", tool.name)


def _contradiction(tool: Tool) -> str | None:
    if tool.read_only and tool.consequential:
        return "also consequential"
    if tool.read_only and tool.sdk.get("method") in ("PUT", "PATCH", "DELETE"):
        return f"it is a {tool.sdk['method']}"
    return None


def _stated_write(tool: Tool) -> str | None:
    """Returns the verb that the name or the description starts with, unless the other says that it only
    reads.
    """
    named, described = first_word(tool.name), opening_verb(tool.description)
    if named in READ_VERBS or described in READ_VERBS:
        return None
    if named in WRITE_VERBS or (named in POSSIBLE_WRITE_VERBS and named == described != ""):
        return named
    return described if described in WRITE_VERBS else None
