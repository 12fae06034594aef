"""Schemas that are wrong, and what model providers refuse. One bad tool fails an agent's whole request."""

import re
from collections import defaultdict
from collections.abc import Iterator

from jsonschema.exceptions import best_match
from referencing import Registry

from webmcp_sdk._core.declare.names import is_argument_name
from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._core.declare.tool import TOOL_NAME
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Tool
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.schemas import dialect, members, referenced_schema, types

_UNPORTABLE = ("$ref", "oneOf", "const", "discriminator", "uniqueItems", "multipleOf")


@rule("error", 'Make inputSchema a JSON Schema with "type": "object" at its root.')
def invalid_schema(site: Inspection) -> Problems:
    """Finds invalid JSON Schema."""
    for tool in site.tools:
        if not isinstance(tool.schema, dict):
            yield Problem("Its schema is not an object.", tool.name)
            continue
        kind = dialect(tool.schema)
        # No formats are checked: a pattern is JavaScript's, and Python refuses some that are right.
        if error := best_match(kind(kind.META_SCHEMA, registry=Registry()).iter_errors(tool.schema)):
            place = "/".join(map(str, error.absolute_path)) or "its root"
            yield Problem(f"Its schema is not valid at {place}: {error.message}.", tool.name)
        elif tool.schema.get("type") != "object":
            yield Problem('Its schema does not have "type": "object" at the root.', tool.name)


@rule("error", "Put the schema that it names in its place. No agent fetches a reference.")
def dangling_reference(site: Inspection) -> Problems:
    """Finds a `$ref` that leads nowhere."""
    for tool, place, node in _nodes(site):
        if "$ref" in node and referenced_schema(node["$ref"], tool.schema) is None:
            yield Problem(f"{place} refers to {node['$ref']!r}, which is not in the schema.", tool.name)


@rule("error", "Define it under properties, or take it out of required.")
def undefined_required(site: Inspection) -> Problems:
    """Finds a required argument that is not defined."""
    for tool in site.tools:
        # The arms of a union or an allOf describe one value, and may require what another defines.
        parts: dict[str, list[Json]] = defaultdict(list)
        for place, node in located(tool.schema):
            target = referenced_schema(node.get("$ref"), tool.schema)
            parts[place] += [node, *(inner for within, inner in located(target) if not within)]
        for place, node in located(tool.schema):
            defined = {name for part in parts[place] for name in members(part, "properties")}
            if isinstance(node.get("required"), list) and "patternProperties" not in node:
                for name in node["required"]:
                    if isinstance(name, str) and name not in defined:
                        yield Problem(f"{place or 'It'} requires {name!r} but does not define it.", tool.name)


@rule("error", "Use up to 64 letters, digits, _ and -, and start with a letter or _.")
def refused_name(site: Inspection) -> Problems:
    """Finds a tool name that model providers refuse."""
    for tool in site.tools:
        if not re.fullmatch(TOOL_NAME, tool.name):
            yield Problem("Model providers refuse this name, although the browser takes it.", tool.name)


@rule("error", "Keep the root a plain object, with any union inside an argument, and give every array items.")
def refused_construct(site: Inspection) -> Problems:
    """Finds a union at the root, or an array without `items`."""
    for tool, place, node in _nodes(site):
        if node is tool.schema:
            for key in ("anyOf", "oneOf", "allOf", "not", "enum"):
                if key in node:
                    yield Problem(f"Its schema has {key} at the root.", tool.name)
        if "array" in types(node) and "items" not in node:
            yield Problem(f"{place} is an array without items.", tool.name)


@rule("warning", "Use up to 64 letters, digits and _, and do not start with a digit.")
def unportable_argument_name(site: Inspection) -> Problems:
    """Finds an argument name that some model providers refuse."""
    for tool, _, node in _nodes(site):
        for name in members(node, "properties"):
            if not is_argument_name(name):
                yield Problem(f"Some providers refuse the argument name {name!r}.", tool.name)


@rule(
    "warning",
    "Inline references, write oneOf as anyOf and const as enum, keep enums to strings and integer bounds "
    "inclusive, and say the rest in the description.",
)
def unportable_construct(site: Inspection) -> Problems:
    """Finds a keyword that some model providers refuse, such as `oneOf`."""
    for tool, place, node in _nodes(site):
        found = [key for key in _UNPORTABLE if key in node]
        if isinstance(node.get("enum"), list) and not all(isinstance(item, str) for item in node["enum"]):
            found.append("an enum that is not all strings")
        if "integer" in types(node):
            found += [key for key in ("exclusiveMinimum", "exclusiveMaximum") if key in node]
        if found and not tool.form:  # a form's schema is the browser's work
            yield Problem(f"{place} uses {', '.join(found)}, which some providers refuse.", tool.name)


@rule("warning", "Name its fields, or take a list of name and value pairs.")
def open_object(site: Inspection) -> Problems:
    """Finds an object that takes any keys."""
    for tool, place, node in _nodes(site):
        extra = node.get("additionalProperties")
        is_shapeless = node.keys().isdisjoint({"properties", "anyOf", "oneOf", "allOf", "$ref"})
        is_open = extra is not False if extra is not None else is_shapeless and node is not tool.schema
        if "object" in types(node) and is_open:
            yield Problem(f"{place} takes any keys, which providers' strict modes refuse.", tool.name)


def _nodes(site: Inspection) -> Iterator[tuple[Tool, str, Json]]:
    for tool in site.tools:
        for place, node in located(tool.schema):
            yield tool, place or "Its schema", node
