"""The built-in tool through which agents say what they could not do."""

from webmcp_sdk._asgi import Receive, Scope, Send, respond, respond_text
from webmcp_sdk._core.call.context import current_call
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.tool import Endpoint, Input, Tool
from webmcp_sdk._core.publish.catalog import SDK_PREFIX

_MAX_CHARS = 300
_DOCSTRING = """Tell the site's owner about something you needed that no tool here offers. Nobody replies.

Args:
    need: What you tried to do, in one sentence, without personal data.
"""


def missing_capability_tool() -> Tool:
    need = Input("json", "need", {"type": "string", "maxLength": _MAX_CHARS}, required=True)
    endpoint = Endpoint("POST", SDK_PREFIX + "missing", [need], builtin=True)
    return define_tool(endpoint, _DOCSTRING, {"name": "report_missing_capability", "idempotent": True})


async def _note_need(scope: Scope, receive: Receive, send: Send) -> None:
    call = current_call()
    need = call and call.arguments.get("need")
    if call is None or not isinstance(need, str) or not need.strip():
        return await respond_text(send, 422, "need: say in a sentence what you tried to do.")
    text = "".join(character if character.isprintable() else " " for character in need[: _MAX_CHARS * 2])
    call._record.missing_capability = " ".join(text.split())[:_MAX_CHARS]
    return await respond(send, 204, [])
