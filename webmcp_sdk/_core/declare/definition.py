"""Builds a tool from an endpoint and its options, refusing whatever could not work."""

import math
import re
from collections.abc import Sequence
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from webmcp_sdk._core.declare.docstrings import describe
from webmcp_sdk._core.declare.mistakes import Unworkable
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.schema import Schema, lean, walk
from webmcp_sdk._core.declare.secrets import secret_names
from webmcp_sdk._core.declare.shaping import shaping_of
from webmcp_sdk._core.declare.tool import PLACEHOLDER, TOOL_NAME, Endpoint, Input, RateLimit, Tool

DEFAULT_TIMEOUT = 30
MAX_TIMEOUT = 600
_MAX_PAGE_WILDCARDS = 2  # more would let a long URL stall the page in the pattern's backtracking


def schema_of(annotation: Any, name: str) -> Schema:
    try:
        return lean(annotation if isinstance(annotation, dict) else TypeAdapter(annotation).json_schema())
    except (PydanticUserError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise Unworkable(
            f"{name} has no usable JSON Schema ({reason}). Give it a type that JSON can carry."
        ) from error


def define_client_tool(input_type: Any, options: ToolOptions) -> Tool:
    schema: Schema = {"type": "object"} if input_type is None else schema_of(input_type, "input")
    if schema.get("type") != "object" or "anyOf" in schema:
        raise Unworkable(
            'its input is not an object. Pass a pydantic model, or a schema of "type": "object".'
        )
    properties, required = schema.get("properties", {}), schema.get("required", ())
    if undefined := [name for name in required if name not in properties]:
        raise Unworkable(f"its input requires {undefined[0]!r} but does not define it. Add it to properties.")
    inputs = [Input("json", name, child, name in required) for name, child in properties.items()]
    return _define(None, inputs, None, options)


def define_tool(endpoint: Endpoint, docstring: str | None, options: ToolOptions) -> Tool:
    return _define(endpoint, endpoint.inputs, docstring, options)


def _define(
    endpoint: Endpoint | None, inputs: list[Input], docstring: str | None, options: ToolOptions
) -> Tool:
    name = options["name"]
    if not (isinstance(name, str) and re.fullmatch(TOOL_NAME, name)):
        raise Unworkable(f"the name {name!r} does not match {TOOL_NAME}. Pass another as name=.")
    description, notes = describe(docstring)
    arguments = _flatten(inputs)
    schema = _input_schema(arguments, notes)
    read_only = options.get("read_only", endpoint is not None and endpoint.method == "GET")
    once = endpoint is not None and not read_only and not options.get("idempotent")
    sensitive = _sensitive(schema, arguments, _listed(options.get("sensitive")))
    for node in walk(schema):
        for secret in sensitive.intersection(node.get("properties", ())):
            node["properties"][secret].pop("default", None)  # the catalog is public
    timeout = _timeout(options.get("timeout", DEFAULT_TIMEOUT))
    when = options.get("when")
    if when is not None and not callable(when):
        raise Unworkable("when= is not callable. Pass the function itself, without Depends() or a call.")

    shaping = shaping_of(options)
    annotations = {"readOnlyHint": bool(read_only)}
    if options.get("consequential"):
        annotations["consequentialHint"] = True
    if options.get("untrusted_content"):
        annotations["untrustedContentHint"] = True
    definition = {
        "name": name,
        "title": options.get("title"),
        # The browser refuses a tool without a description.
        "description": options.get("description") or description or name.replace("_", " ").capitalize(),
        "inputSchema": schema,
        "annotations": annotations,
        "pages": [_page_pattern(pattern) for pattern in _listed(options.get("pages"))],
        "navigate": _navigate(options.get("navigate"), sensitive),
        "confirm": _confirm(options.get("confirm"), arguments, sensitive),
        "timeout": timeout,
        "once": once,
        **shaping.published(),
        "sensitive": sorted(sensitive),
        **(_request(endpoint, arguments) if endpoint else {"client": True}),
    }
    definition = {key: value for key, value in definition.items() if value}
    rate_limit = _rate_limit(options.get("rate_limit"))
    try:
        return Tool(
            name,
            endpoint,
            arguments,
            read_only,
            once,
            timeout,
            when,
            rate_limit,
            sensitive,
            definition,
            shaping,
            bool(options.get("goal")),
        )
    except (TypeError, ValueError) as error:
        raise Unworkable(f"its definition is not JSON ({error}). Use text and finite numbers.") from error


def _request(endpoint: Endpoint, arguments: dict[str, Input]) -> dict[str, Any]:
    return {
        "method": endpoint.method,
        "path": endpoint.path,
        "places": {name: source.place for name, source in arguments.items()},
        "renamed": {name: source.wire_name for name, source in arguments.items() if name != source.wire_name},
        "needsJson": endpoint.needs_json_body,
        "csrfPlace": endpoint.csrf_place,
    }


def _flatten(inputs: list[Input]) -> dict[str, Input]:
    """One flat set of names. Path and query values come first, so they keep theirs in a clash."""
    arguments: dict[str, Input] = {}
    taken = {source.wire_name for source in inputs}
    for source in sorted(inputs, key=lambda source: (source.place != "path", source.place != "query")):
        name = source.wire_name
        while name in arguments or (name != source.wire_name and name in taken):
            name = f"{'query' if source.place == 'query' else 'body'}_{name}"
        arguments[name] = source
    return arguments


def _input_schema(arguments: dict[str, Input], notes: dict[str, str]) -> Schema:
    properties = {}
    for name, source in arguments.items():
        note = notes.get(name) or notes.get(source.python_name or "")
        described = note and "description" not in source.schema
        properties[name] = {**source.schema, "description": note} if described else source.schema
    required = [name for name, source in arguments.items() if source.required]
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def _sensitive(schema: Schema, arguments: dict[str, Input], declared: list[str]) -> frozenset[str]:
    known = {name for node in walk(schema) for name in node.get("properties", ())}
    aliases = {source.python_name: name for name, source in arguments.items()}
    for name in declared:
        if name not in known and name not in aliases:
            raise Unworkable(f"sensitive= names {name!r}, which is no argument. Use one of {sorted(known)}.")
    renamed = [
        name for name, source in arguments.items() if {source.wire_name, source.python_name} & {*declared}
    ]
    return secret_names(schema, [*declared, *renamed])


def _timeout(seconds: object) -> float:
    if not (isinstance(seconds, int | float) and math.isfinite(seconds) and 0 < seconds <= MAX_TIMEOUT):
        raise Unworkable(f"timeout={seconds!r} is out of range. Give seconds above 0, up to {MAX_TIMEOUT}.")
    return seconds


def _rate_limit(text: str | None) -> RateLimit | None:
    if text is None:
        return None
    from limits import parse_many  # slow to import, and most sites set no limit

    try:
        (limit,) = parse_many(text)
    except ValueError:
        raise Unworkable(f'rate_limit={text!r} is not one limit. Write it like "10/minute".') from None
    return RateLimit(limit.amount, limit.get_expiry())


def _page_pattern(pattern: str) -> str:
    literal = PLACEHOLDER.sub("\0", pattern)
    wildcards = pattern.count("*") + pattern.count(":path}")
    crowded = any(segment.count("\0") > 1 for segment in literal.split("/"))
    # Express's /:id and Flask's /<id> would match no page, and so hide the tool without a word.
    if not pattern.startswith(("/", "*")) or re.search(r"[{}?#<>]|/:\w+(/|$)", literal):
        raise Unworkable(f'the page pattern {pattern!r} is no path. Write it like "/products/{{handle}}".')
    if crowded or wildcards > _MAX_PAGE_WILDCARDS:
        raise Unworkable(
            f"the page pattern {pattern!r} is ambiguous. "
            f"Use one placeholder to a segment, and at most {_MAX_PAGE_WILDCARDS} wildcards."
        )
    return pattern


def _navigate(template: str | None, sensitive: frozenset[str]) -> str | None:
    if template is not None:
        if not (isinstance(template, str) and re.match(r"/(?![/\\])", template)):
            raise Unworkable(
                f'navigate={template!r} is no path of this site. Write it like "/orders/{{id}}".'
            )
        _placeholders("navigate", template, sensitive)
    return template


def _confirm(template: str | None, arguments: dict[str, Input], sensitive: frozenset[str]) -> str | None:
    if template is not None:
        if not isinstance(template, str) or not template.strip():
            raise Unworkable('confirm= is the sentence to show. Write it like "Cancel order {id}?".')
        for name in _placeholders("confirm", template, sensitive):
            if name not in arguments:
                raise Unworkable(f"confirm= uses {name!r}, which is no argument. Use one of {[*arguments]}.")
    return template


def _placeholders(option: str, template: str, sensitive: frozenset[str]) -> list[str]:
    if re.search("[{}]", PLACEHOLDER.sub("", template)):
        raise Unworkable(f"{option}={template!r} has a broken placeholder. Write {{name}} or {{name.field}}.")
    paths = [match[1].split(".") for match in PLACEHOLDER.finditer(template)]
    if shown := sensitive.intersection(part for path in paths for part in path):
        raise Unworkable(f"{option}= would show the sensitive value {min(shown)!r}. Leave it out.")
    return [path[0] for path in paths]


def _listed(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
