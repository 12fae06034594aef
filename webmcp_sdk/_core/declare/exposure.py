"""Keeps secrets out of a tool's definition, which every visitor may read."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from webmcp_sdk._core.declare.errors import DeclarationError, defining
from webmcp_sdk._core.declare.schema import Schema, walk
from webmcp_sdk._core.declare.secrets import fields_in, is_switch
from webmcp_sdk._core.declare.tool import PLACEHOLDER, InputFields, Tool
from webmcp_sdk._core.scrubbing.rules import Rules
from webmcp_sdk._core.scrubbing.scrubber import RESULT, Scrubber
from webmcp_sdk._core.scrubbing.values import is_opaque

_SAMPLES = ("default", "example", "examples")


def protect(tool: Tool, rules: Rules) -> None:
    """Applies the site's `sensitive` to a tool. Raises ToolDefinitionError if it would give a secret away."""
    scrubber = Scrubber(RESULT, rules, secret=tool.secrets.declared)
    _clean_definition(tool, rules)
    with defining(f"{tool.origin} ({tool.name})"):
        _check_published_values(tool, scrubber)
        _check_templates(tool)
    if redefine := tool.redefine:

        def redefine_and_clean(described: InputFields) -> Tool:
            for_visitor = redefine(described)
            _clean_definition(for_visitor, rules)
            return for_visitor

        tool.redefine = redefine_and_clean


def _clean_definition(tool: Tool, rules: Rules) -> None:
    definition, declared = tool.definition, tool.secrets.declared
    schema = definition["inputSchema"]
    sensitive = {name for name in tool.sensitive if name in declared or not rules.says_public(name)}
    sensitive |= {
        name for name, child in fields_in(schema) if rules.says_secret(name) and not is_switch(child)
    }
    for name, source in tool.arguments.items():
        if rules.says_secret(source.wire_name):
            sensitive |= {name, source.wire_name}
    tool.sensitive = frozenset(sensitive)
    if sensitive:
        definition["sensitive"] = sorted(sensitive)
    else:
        definition.pop("sensitive", None)
    _remove_secret_samples(schema, tool.sensitive, Scrubber(RESULT, rules, secret=declared))
    if declared or rules.secret_names or rules.secret_values:
        # The script would not know these secrets in a cache's copy, or in a client tool's result.
        definition["shaped"] = True
    tool.publish()


def _remove_secret_samples(schema: Schema, sensitive: frozenset[str], scrubber: Scrubber) -> None:
    """Removes each default and example that is a secret's, or has one inside."""
    of_secrets = [node for name, child in fields_in(schema) if name in sensitive for node in walk(child)]
    for node in of_secrets:
        for keyword in _SAMPLES:
            node.pop(keyword, None)
    for node in walk(schema):
        for keyword in _SAMPLES:
            if keyword in node and scrubber.data(node[keyword]) != node[keyword]:
                del node[keyword]


def _check_published_values(tool: Tool, scrubber: Scrubber) -> None:
    for origin, name, value, in_url in _published_values(tool):
        # `?key=price` only chooses a column.
        as_parameter = in_url and isinstance(value, str) and is_opaque(value)
        if scrubber.is_secret(name, value) or (as_parameter and scrubber.is_secret(name, value, in_url=True)):
            raise DeclarationError(
                f"{origin} would publish the secret {name!r} to every visitor. Leave it out, and let the "
                f'endpoint supply it. If it is no secret, add "!{name}" to the site\'s setting `sensitive`.'
            )


def _published_values(tool: Tool) -> Iterator[tuple[str, str, Any, bool]]:
    """Lists each literal of the definition: where the owner wrote it, its name and value, and if a URL has
    it.
    """
    definition = tool.definition
    in_route = dict(tool.endpoint.query) if tool.endpoint else {}
    for place, name, value in definition.get("fixed", ()):
        yield "the route's query" if name in in_route else "fixed=", name, value, place == "query"
    for name, value in tool.secrets.fixed:
        yield "fixed=", name, value, False
    for option, key in (("form_page=", "formPage"), ("navigate=", "navigate")):
        for name, value in parse_qsl(definition.get(key, "").partition("?")[2]):
            if not PLACEHOLDER.search(value):
                yield option, name, value, True
    for name, child in fields_in(definition["inputSchema"]):
        for arm in child.get("anyOf", [child]):
            # Several choices are a menu. A single one is a value that the endpoint demands.
            if (
                len(arm.get("enum", ())) == 1
                and isinstance(value := arm["enum"][0], str)
                and is_opaque(value)
            ):
                yield "its schema", name, value, False


def _check_templates(tool: Tool) -> None:
    for option, key in (("navigate", "navigate"), ("confirm", "confirm"), ("form_page", "formPage")):
        placeholders = PLACEHOLDER.finditer(tool.definition.get(key, ""))
        if shown := tool.sensitive.intersection(
            part for match in placeholders for part in match[1].split(".")
        ):
            raise DeclarationError(f"{option}= would show the sensitive value {min(shown)!r}. Leave it out.")
