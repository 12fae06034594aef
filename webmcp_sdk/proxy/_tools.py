"""Makes a tool of an entry in the tool file."""

import re
from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import quote, unquote

from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.mistakes import Unworkable, defining
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.shaping import checked_selector
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Endpoint, Input, Tool
from webmcp_sdk.proxy._gate import Condition


def tool_of(name: str, entry: Mapping[str, Any], settings: Mapping[str, Any]) -> Tool:
    options = {**entry, "name": name}
    method, address = options.pop("route").split()
    path, mark, query = address.partition("?")
    with defining(name):
        if re.search("%(2F|3F|23|25|7B|7D)", path, re.IGNORECASE):
            raise Unworkable(
                f"route={address!r} encodes one of / ? # % {{ }} in its path, which cannot be matched."
            )
        path = unquote(path)  # as copied from the address bar; requests are matched decoded
        address = path + mark + query
        if not set("{}").isdisjoint(PLACEHOLDER.sub("", path)):
            raise Unworkable(f"route={address!r} has a stray brace. Write {{name}}, or {{name:path}}.")
        if "when" in options:
            options["when"] = _condition(options["when"])
        in_path = [Input("path", match[1], {"type": "string"}, True) for match in PLACEHOLDER.finditer(path)]
        endpoint = Endpoint(
            method.upper(), address, in_path, csrf_field=settings.get("csrf", {}).get("field")
        )
        return define_tool(endpoint, None, cast(ToolOptions, options))


def _condition(when: Any, wanted: bool = True) -> Condition:
    if isinstance(when, str):
        when = {"page": when}
    if "not" in when:
        return _condition(when["not"], not wanted)
    if "{" in when["page"]:
        raise Unworkable(f"when={when['page']!r} has a placeholder, and nothing fills it. Name one page.")
    selector = checked_selector(when["selector"], "when.selector") if "selector" in when else None
    return Condition(quote(when["page"], safe="%/?&=:@!$'()*+,;[]"), selector, wanted)
