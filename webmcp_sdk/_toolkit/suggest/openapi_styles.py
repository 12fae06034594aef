"""Says how a value of an OpenAPI operation travels in a query, a path or a form.

A call sends text as it is, a list as one pair for each item, and an object in a form as `name[key]`.
Any other style becomes a text argument that says how to write it, or is `Unusable`.
"""

import json
from dataclasses import dataclass

from webmcp_sdk._core.declare.inputs import is_file
from webmcp_sdk._core.declare.schema import walk, without_null
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.openapi_file import Unusable, flag, keyword
from webmcp_sdk._toolkit.suggest.openapi_schema import described

_SEPARATORS = {
    **dict.fromkeys(("form", "simple", "csv"), "commas"),
    **dict.fromkeys(("spacedelimited", "ssv"), "spaces"),
    **dict.fromkeys(("pipedelimited", "pipes"), "|"),
    **dict.fromkeys(("tabdelimited", "tsv"), "tabs"),
}
_MOST_HINT_CHARS = 300


@dataclass(frozen=True)
class Value:
    name: str  # on the wire
    schema: Json
    is_required: bool


@dataclass(frozen=True)
class Style:
    name: str  # in lower case
    explodes: bool
    is_stated: bool

    @classmethod
    def of(cls, node: Json, default: str, is_swagger: bool) -> "Style":
        """Reads the style of a parameter, or of an entry of `encoding`."""
        if "collectionFormat" in node or (is_swagger and not node.keys() & {"style", "explode"}):
            name = keyword(node.get("collectionFormat")) or "csv"
            return cls("form", True, False) if name == "multi" else cls(name, False, False)
        name = keyword(node.get("style")) or default
        explodes = flag(node.get("explode"), name == "form")
        return cls(name, explodes, is_stated=bool(node.keys() & {"style", "explode"}))


def in_query(value: Value, style: Style) -> list[Value]:
    """Returns the pairs of a query that carry a value. An object has one for each of its fields."""
    schema = _one_shape(value)
    if _kind(schema) != "object":
        return [Value(value.name, _flat(value.name, schema, style), value.is_required)]
    is_deep = style.name == "deepobject"
    if not (is_deep or (style.name == "form" and style.explodes)):
        raise Unusable(f"'{value.name}' is an object in the style {style.name}, which a call cannot send")
    if not schema.get("properties"):
        raise Unusable(f"'{value.name}' is an object whose fields are not listed")
    pairs = []
    for key, child in schema["properties"].items():
        is_required = value.is_required and key in schema.get("required", ())
        field = Value(f"{value.name}[{key}]" if is_deep else key, child, is_required)
        pairs += in_query(field, style)
    return pairs


def in_form(value: Value, style: Style) -> list[Value]:
    """Returns the fields of a URL-encoded form that carry a value."""
    schema = _one_shape(value)
    if is_file(schema):
        raise Unusable(f"'{value.name}' is a file, which only a multipart body can carry")
    if _kind(schema) == "object" and style.name == "deepobject":
        if any(_kind(inner) == "array" for inner in walk(schema)):
            raise Unusable(f"'{value.name}' has a list inside, and servers differ on how to write that")
        return [Value(value.name, schema, value.is_required)]
    if _kind(schema) == "object" and not style.is_stated:
        raise Unusable(f"'{value.name}' is an object in a form, and the file does not say how to encode it")
    return in_query(value, style)


def in_multipart(value: Value, style: Style, content_type: str) -> list[Value]:
    """Returns the parts that carry a value. A call's parts are plain text or files."""
    schema = _one_shape(value)
    if is_file(schema):
        if not value.is_required:
            raise Unusable(f"'{value.name}' is a file, and the person is asked only for a required one")
        return [Value(value.name, schema, True)]
    if content_type not in ("", "text/plain") or _kind(schema) == "object":
        kind = content_type or "application/json"
        raise Unusable(f"'{value.name}' is a part of the type {kind}, which a call cannot send")
    return in_query(value, style)


def in_path(value: Value, style: Style) -> tuple[str, Json]:
    """Returns the text that goes before a value in a path, and the value's schema."""
    schema = _one_shape(value)
    prefixes = {"label": ".", "matrix": f";{value.name}="}
    if _kind(schema) == "object" or (_kind(schema) == "array" and style.name in prefixes):
        raise Unusable(f"its path has the {_kind(schema)} '{value.name}', in a style that a call cannot send")
    plain = Style("simple" if style.name in prefixes else style.name, False, True)
    return prefixes.get(style.name, ""), _flat(value.name, schema, plain)


def as_text(value: Value, media_type: str) -> Value:
    """Describes a value that is written in a media type, such as JSON in a query, as a text argument."""
    schema = without_null(value.schema)
    if media_type.startswith("text/plain") and _kind(schema) not in ("array", "object"):
        return value
    if not media_type.partition(";")[0].strip().endswith(("/json", "+json")):
        raise Unusable(f"'{value.name}' is written as {media_type}, which a call cannot do")
    shape = json.dumps({key: each for key, each in schema.items() if key != "description"})
    hint = f"As JSON text of this schema: {shape}" if len(shape) <= _MOST_HINT_CHARS else "As JSON text."
    text = {"type": "string", "description": described(schema.get("description", ""), hint)}
    return Value(value.name, text, value.is_required)


def _kind(schema: Json) -> str:
    return str(schema.get("type", "object" if "additionalProperties" in schema else ""))


def _one_shape(value: Value) -> Json:
    """Returns a value's schema without null. Of several shapes it keeps one that pairs can carry."""
    schema = without_null(value.schema)
    kinds = schema.get("type")
    arms = [{**schema, "type": kind} for kind in kinds] if isinstance(kinds, list) else schema.get("anyOf")
    if not arms:
        return schema
    notes = {"description": schema["description"]} if "description" in schema else {}
    # Stripe's files offer "" beside an object, to unset it.
    scalars = [arm for arm in arms if _kind(arm) not in ("array", "object") and arm.get("enum") != [""]]
    lists = [arm for arm in arms if _kind(arm) == "array"]
    objects = [arm for arm in arms if _kind(arm) == "object"]
    if len(objects) > 1 and not (scalars or lists):
        raise Unusable(f"'{value.name}' is one of several objects, which a query or a form cannot carry")
    kept = lists[:1] or scalars or objects or arms
    return (kept[0] if len(kept) == 1 else {"anyOf": kept}) | notes


def _flat(name: str, schema: Json, style: Style) -> Json:
    """Describes text, a number, a boolean or a list of those."""
    if _kind(schema) != "array":
        return schema if schema.keys() & {"type", "anyOf", "enum"} else {"type": "string", **schema}
    if any(_kind(inner) in ("array", "object") for inner in walk(schema.get("items", {}))):
        raise Unusable(f"'{name}' is a list of objects or of lists, which a query or a form cannot carry")
    if style.name not in _SEPARATORS:
        raise Unusable(f"'{name}' is a list in the style {style.name}, which a call cannot send")
    if style.explodes:
        return schema
    choices = ", ".join(map(str, schema.get("items", {}).get("enum", ())))
    hint = f"Separated by {_SEPARATORS[style.name]}."
    hint += f" Of: {choices}." if 0 < len(choices) <= _MOST_HINT_CHARS else ""
    return {"type": "string", "description": described(schema.get("description", ""), hint)}
