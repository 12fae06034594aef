"""Reads a JSON Schema that may be malformed in any way."""

from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from webmcp_sdk._core.declare.references import resolve
from webmcp_sdk._toolkit.check.facts import Json


def members(schema: Any, key: str) -> Json:
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, dict) else {}


def types(schema: Json) -> list[Any]:
    stated = schema.get("type", [])
    return stated if isinstance(stated, list) else [stated]


def referenced_schema(reference: Any, root: Any) -> Any:
    """Returns the schema that a `$ref` names inside `root`, or None."""
    target = resolve(reference, root)
    return target if isinstance(target, dict | bool) else None


def dialect(schema: Json) -> type[Validator]:
    is_named = isinstance(schema.get("$schema"), str)
    return validator_for(schema, Draft202012Validator) if is_named else Draft202012Validator


def fits(arguments: Json, schema: Any) -> bool | None:
    """Returns whether the arguments fit the schema, or None if the schema is too broken to tell."""
    try:
        return dialect(schema)(schema, registry=Registry()).is_valid(arguments)
    except Exception:  # a malformed schema can raise anything
        return None
