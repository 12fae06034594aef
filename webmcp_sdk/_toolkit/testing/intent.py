"""The argument of `ask_intent`, handled as the script's intent.js does."""

from collections.abc import Iterator, Mapping
from typing import Any

from webmcp_sdk._core.observe.intent import MAX_INTENT_CHARS
from webmcp_sdk._core.scrubbing.scrubber import TELEMETRY


def intent_argument(catalog: Mapping[str, Any], tool: Mapping[str, Any]) -> dict[str, Any]:
    """Returns what the tool's schema gains: nothing, or the argument's name with its schema."""
    is_taken = "intent" in tool["inputSchema"]["properties"]
    return {"webmcp_intent" if is_taken else "intent": catalog["intent"]} if "intent" in catalog else {}


def take_intent(
    catalog: Mapping[str, Any], tool: Mapping[str, Any], arguments: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Returns the call's intent without the call's secrets, or "", and its other arguments."""
    others = dict(arguments)
    name = next(iter(intent_argument(catalog, tool)), None)
    intent = name and others.pop(name, None)
    if not isinstance(intent, str):
        return "", others
    for secret in sorted(_secrets_in(others, tool.get("sensitive", [])), key=len, reverse=True):
        intent = intent.replace(secret, TELEMETRY.mask)
    return intent[:MAX_INTENT_CHARS].encode("utf-8", "replace").decode(), others


def _secrets_in(value: Any, sensitive: list[str], is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets_in(inner, sensitive, is_secret or name in sensitive)
    elif is_secret and value:
        yield str(value)
