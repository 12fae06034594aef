"""Makes a tool of an entry in the tool file."""

import re
from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import quote, unquote

from webmcp_sdk._core.declare.definition import define_client_tool, define_tool
from webmcp_sdk._core.declare.errors import DeclarationError, defining
from webmcp_sdk._core.declare.options import ClientToolOptions, ToolOptions
from webmcp_sdk._core.declare.shaping import checked_selector
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Endpoint, Input, Tool
from webmcp_sdk.proxy._gate import Condition

# The key under which a loaded file has the text of its `script`, so that every worker gets the same one.
SCRIPT_TEXT = "script_text"


def tool_of(name: str, entry: Mapping[str, Any], settings: Mapping[str, Any]) -> Tool:
    options = {**entry, "name": name}
    if options.pop("client", False):
        with defining(name):
            return _client_tool(options, settings)
    method, address = options.pop("route").split()
    path, mark, query = address.partition("?")
    with defining(name):
        if re.search("%(2F|3F|23|25|7B|7D)", path, re.IGNORECASE):
            raise DeclarationError(
                f"route={address!r} encodes one of / ? # % {{ }} in its path, which cannot be matched."
            )
        path = unquote(path)  # as copied from the address bar; requests are matched decoded
        address = path + mark + query
        if not set("{}").isdisjoint(PLACEHOLDER.sub("", path)):
            raise DeclarationError(f"route={address!r} has a stray brace. Write {{name}}, or {{name:path}}.")
        if "when" in options:
            options["when"] = _condition(options["when"])
        in_path = [Input("path", match[1], {"type": "string"}, True) for match in PLACEHOLDER.finditer(path)]
        endpoint = Endpoint(
            method.upper(),
            address,
            in_path,
            csrf_field=settings.get("csrf", {}).get("field"),
            is_foreign=True,
        )
        return define_tool(endpoint, None, cast(ToolOptions, options))


def _client_tool(options: dict[str, Any], settings: Mapping[str, Any]) -> Tool:
    name, schema = options["name"], options.pop("input", None)
    for option in options.keys() - {"name", *ClientToolOptions.__annotations__}:
        raise DeclarationError(
            f"{option}= is about a request, and a client tool makes none. Remove it, or `client`."
        )
    if not re.search(rf"\b{re.escape(name)}\b", settings.get(SCRIPT_TEXT, "")):
        where = settings.get("script") or "a file that `script` names"
        raise DeclarationError(f"client= needs a handler. Set window.webmcpHandlers.{name} in {where}.")
    if "when" in options:
        options["when"] = _condition(options["when"])
    return define_client_tool(schema, cast(ToolOptions, options))


def _condition(when: Any, wanted: bool = True) -> Condition | dict[str, Any]:
    if isinstance(when, str):
        when = {"page": when}
    if "not" in when:
        return _condition(when["not"], not wanted)
    if "value" in when:
        return when if wanted else {"not": when}
    if "{" in when["page"]:
        raise DeclarationError(
            f"when={when['page']!r} has a placeholder, and nothing fills it. Name one page."
        )
    selector = checked_selector(when["selector"], "when.selector") if "selector" in when else None
    return Condition(quote(when["page"], safe="%/?&=:@!$'()*+,;[]"), selector, wanted)
