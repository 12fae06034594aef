"""Decides what `--call` may call. Any doubt means no.

It skips a form, and a tool that is consequential, asks for confirmation, requires a secret, belongs to
another host or is an SDK tool whose method is not GET. It also skips one whose name, path, description or
arguments suggest a write. A tool that passes could still write through a GET, a worker's socket or the
browser's storage.
"""

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._core.scrubbing.scrubber import REPORT, Scrubber
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Tool
from webmcp_sdk._toolkit.check.samples import samples
from webmcp_sdk._toolkit.check.words import (
    POSSIBLE_WRITE_VERBS,
    READ_VERBS,
    WRITE_VERBS,
    first_word,
    opening_verb,
    words,
    write_verb_in,
)


def planned_calls(tool: Tool, site: Inspection) -> list[tuple[Json, str | None]]:
    """Returns the arguments to call a tool with, and their flaws. The site's notes say what is left out."""
    if not tool.read_only:
        return []
    if reason := _doubt(tool):
        site.notes.append(f"{tool.name} was not called: {reason}.")
        return []
    planned = samples(tool)
    if verb := write_verb_in(str([[*arguments.values()] for arguments, _ in planned])):
        site.notes.append(f"{tool.name} was not called: the argument '{verb}' suggests that it writes.")
        return []
    if all(flaw for _, flaw in planned):
        site.notes.append(f"{tool.name} got no valid call: no arguments could be made up. Add examples.")
    return planned


def is_secret(tool: Tool, argument: str) -> bool:
    if any(node.get("format") == "password" for _, node in located(tool.arguments.get(argument))):
        return True
    if tool.form and any(field.name == argument and field.type == "password" for field in tool.form.fields):
        return True
    scrubber = Scrubber(REPORT, secret=tool.sdk.get("sensitive", ()))
    return any(map(scrubber.is_secret_name, tool.names_of(argument)))


def _doubt(tool: Tool) -> str | None:
    if tool.form:
        return "it submits a form"
    if tool.given_hints.get("readOnlyHint", True) is not True:
        return "its readOnlyHint is not a boolean"
    if tool.consequential or tool.sdk.get("confirm") or tool.given_hints.get("destructiveHint"):
        return "it is also marked as consequential"
    if tool.sdk.get("method", "GET") != "GET":
        return f"it is a {tool.sdk['method']}"
    if verb := _hint_of_writing(tool):
        return f"'{verb}' suggests that it writes"
    if secret := next((name for name in tool.required if is_secret(tool, name)), None):
        return f"a made-up {secret} could lock someone out"
    return None


def _hint_of_writing(tool: Tool) -> str | None:
    """Returns a word that suggests that the tool writes.

    It is wider than the rule that reports a suspect hint: a call left out costs less than a write.
    """
    fixed = [value for *_, value in tool.sdk.get("fixed", ())]  # as in `?do=delete`
    if verb := write_verb_in(f"{tool.name} {PLACEHOLDER.sub('', tool.sdk.get('path', ''))} {fixed}"):
        return verb
    opening = opening_verb(tool.description)
    if opening in WRITE_VERBS | POSSIBLE_WRITE_VERBS:
        return opening
    if opening in READ_VERBS or first_word(tool.name) in READ_VERBS:
        return None
    return next((word for word in words(tool.name) if word in POSSIBLE_WRITE_VERBS), None)
