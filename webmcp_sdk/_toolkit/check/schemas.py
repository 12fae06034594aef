"""Reads a JSON Schema that may be malformed in any way."""

from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._toolkit.check.facts import Json


def members(schema: Any, key: str) -> Json:
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, dict) else {}


def types(schema: Json) -> list[Any]:
    stated = schema.get("type", [])
    return stated if isinstance(stated, list) else [stated]


def resolve(reference: Any, root: Any) -> Any:
    """What a `$ref` names inside the schema, or None. Nothing is ever fetched."""
    if not (isinstance(reference, str) and reference.startswith("#")):
        return None
    pointer = unquote(reference[1:])
    if pointer and not pointer.startswith("/"):
        return next((node for _, node in located(root) if node.get("$anchor") == pointer), None)
    target = root
    for part in pointer.split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        target = target.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    return target if isinstance(target, dict | bool) else None


def dialect(schema: Json) -> type[Validator]:
    is_named = isinstance(schema.get("$schema"), str)
    return validator_for(schema, Draft202012Validator) if is_named else Draft202012Validator


def fits(arguments: Json, schema: Any) -> bool | None:
    """None if the schema is too broken to tell."""
    try:
        return dialect(schema)(schema, registry=Registry()).is_valid(arguments)
    except Exception:  # a malformed schema can raise anything
        return None
