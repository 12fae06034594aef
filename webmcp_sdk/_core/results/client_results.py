"""Masks the secrets in a client tool's result, which the script sends here if it may have any."""

import json
from collections.abc import Mapping

from webmcp_sdk._core.answer import Answer
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Reply, text_reply
from webmcp_sdk._core.results.masking import masked_result
from webmcp_sdk._core.scrubbing.scrubber import RESULT, Scrubber
from webmcp_sdk._core.settings import Settings

_MOST_CHARS = 60_000  # the script cuts a longer result to size first
_OTHER_CHARS = 4_000  # for the rest of the request


def mask_client_result(body: bytes, tools: Mapping[str, Tool], settings: Settings) -> Reply:
    """Answers with the masked result, or with null if it has no secret. Nothing is stored or recorded."""
    if not any(tool.endpoint is None for tool in tools.values()):
        return text_reply(404, "This site has no client tools.")
    try:
        text = body.decode()
        if len(text) > max(_MOST_CHARS, settings.max_result_chars) + _OTHER_CHARS:
            return text_reply(413, "This result is too long.")
        match json.loads(text):
            case {"tool": str(name), "result": dict(result), "secrets": list(secrets)}:
                declared = tools[name].secrets.declared if name in tools else ()
                scrubber = Scrubber(RESULT, settings.sensitive, secret=declared)
                masked = masked_result(result, scrubber, map(str, secrets))
                return Answer(200, json.dumps({"masked": masked})).reply()
    except (ValueError, RecursionError):
        pass
    return text_reply(400, "This is not a client tool's result.")
