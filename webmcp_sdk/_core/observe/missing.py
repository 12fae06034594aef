"""The built-in tool through which agents say what they could not do."""

from typing import Any

from webmcp_sdk._core.answer import Answer, compact, failure
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.tool import Endpoint, Input, Tool
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._core.record import CallRecord

_MAX_CHARS = 300
_DOCSTRING = """Tell the site's owner about something you needed that no tool here offers. Nobody replies.

Args:
    need: What you tried to do, in one sentence, without personal data.
"""


def missing_capability_tool() -> Tool:
    need = Input("json", "need", {"type": "string", "maxLength": _MAX_CHARS}, required=True)
    endpoint = Endpoint("POST", SDK_PREFIX + "missing", [need], builtin=True)
    return define_tool(endpoint, _DOCSTRING, {"name": "report_missing_capability", "idempotent": True})


def note_need(record: CallRecord, arguments: dict[str, Any]) -> Answer:
    need = arguments.get("need")
    if not isinstance(need, str) or not need.strip():
        return failure(422, "invalid_arguments", "failed", "need: say in a sentence what you tried to do.")
    text = "".join(character if character.isprintable() else " " for character in need[: _MAX_CHARS * 2])
    record.missing_capability = " ".join(text.split())[:_MAX_CHARS]
    return Answer(200, compact({"ok": True}))
