"""Decides which of a tool's arguments are secrets, and which secrets its result may show."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import CodeType
from typing import Any

from webmcp_sdk._core.declare.schema import Schema, walk
from webmcp_sdk._core.scrubbing.names import Secrecy
from webmcp_sdk._core.scrubbing.scrubber import Scrubber

SECRET = "x-secret"  # marks the schema of a `pydantic.Secret`, until the tool is defined

# The keywords of a schema that describe the value itself or its items, and no named field.
_ONE_INNER = ("items", "contains", "additionalProperties", "unevaluatedProperties", "propertyNames")
_SEVERAL_INNER = ("anyOf", "allOf", "prefixItems")
_NAME = re.compile(r"[\w-]+")


@dataclass(frozen=True, slots=True)
class Secrets:
    """Holds what the owner's declaration says about one tool's secrets."""

    declared: frozenset[str] = frozenset()  # names in `sensitive`, and those of a `SecretStr`
    # The names that `result` and `extract` mention. Each has the key that gives it to the agent.
    mentioned: frozenset[tuple[str, str]] = frozenset()
    fixed: tuple[tuple[str, Any], ...] = ()  # the option, under the names that the owner wrote


def looks_secret(name: str) -> bool:
    """Whether the name alone makes an argument a secret."""
    return Scrubber().secrecy(name) >= Secrecy.RELATED


def secret_names(schema: Schema, declared: Iterable[str]) -> frozenset[str]:
    """Returns the names, at any depth, that were declared sensitive, look like passwords or hold a
    `SecretStr`.
    """
    return frozenset(name for name, child in fields_in(schema) if is_secret(name, child)).union(declared)


def fields_in(schema: Schema) -> Iterator[tuple[str, Schema]]:
    """Yields the name and schema of each field, at any depth."""
    for node in walk(schema):
        yield from node.get("properties", {}).items()


def is_secret(name: str, schema: Schema) -> bool:
    return (looks_secret(name) and not is_switch(schema)) or holds_secret(schema)


def is_switch(schema: Schema) -> bool:
    """Whether it is a boolean, such as `include_secrets` or `pin`. True or false is nobody's secret."""
    return all(arm.get("type") in ("boolean", "null") for arm in schema.get("anyOf", [schema]))


def holds_secret(schema: Schema) -> bool:
    """Whether the value is a `SecretStr`, or is a list or a mapping that has one."""
    if schema.get(SECRET) or schema.get("format") == "password":
        return True
    # JSON inside a string travels as one text, so no part of it can be masked alone.
    if isinstance(content := schema.get("contentSchema"), dict):
        return holds_secret(content) or bool(secret_names(content, ()))
    inner = [schema.get(keyword) for keyword in _ONE_INNER]
    inner += [child for keyword in _SEVERAL_INNER for child in schema.get(keyword, ())]
    inner += schema.get("patternProperties", {}).values()
    return any(holds_secret(child) for child in inner if isinstance(child, dict))


def mentioned_names(result: object, extract: object) -> frozenset[tuple[str, str]]:
    """Returns the value of `Secrets.mentioned` for these options."""
    in_result = {(name, name) for text in _texts_in(result) for name in _NAME.findall(text)}
    return frozenset(in_result | set(_names_in_extract(extract)))


def _names_in_extract(fields: object) -> Iterator[tuple[str, str]]:
    for key, field in fields.items() if isinstance(fields, Mapping) else ():
        yield key, key
        if isinstance(field, str) and key != "each":  # as in {"t": "input[name=csrf_token]@value"}
            yield from ((name, key) for name in _NAME.findall(field))
        yield from _names_in_extract(field)


def _texts_in(result: Any) -> Iterator[str]:
    """Returns a JMESPath expression, or the strings that are written in a function."""
    if isinstance(result, str):
        yield result
    elif isinstance(result, partial):
        yield from _texts_in(result.func)
        yield from _constants((*result.args, *result.keywords.values()))
    elif inspect.isfunction(function := getattr(result, "__func__", result)):
        yield from _constants(inspect.unwrap(function).__code__.co_consts)
    elif type(result).__module__ == "operator":  # an itemgetter shows its keys only in this way
        yield repr(result)


def _constants(constants: Iterable[object]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str) and _NAME.fullmatch(constant):  # not a docstring
            yield constant
        elif isinstance(constant, CodeType):
            yield from _constants(constant.co_consts)
        elif isinstance(constant, tuple | list | frozenset):
            yield from _constants(constant)
