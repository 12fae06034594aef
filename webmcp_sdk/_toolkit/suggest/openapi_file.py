"""Reads an OpenAPI 3 or Swagger 2 file, follows its references, and turns its schemas into JSON Schema."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.results.document import names
from webmcp_sdk._files.located_yaml import Document
from webmcp_sdk._toolkit.suggest.draft import Json, tidy

_MOST_BYTES = 30_000_000
_MOST_HOPS = 20
_MOST_DEPTH = 5
_MOST_NODES = 400  # of one schema: references can multiply without end
_NUMBERS = names("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf")
_COUNTS = names("minLength maxLength minItems maxItems")
_TYPES = names("string integer number boolean array object null")


class Unusable(Exception):
    """Says why an operation makes no tool."""


def read(path: Path) -> Any:
    if path.stat().st_size > _MOST_BYTES:
        raise CannotRun(f"{path} is larger than {_MOST_BYTES // 1_000_000} MB: split it.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json":
            raise CannotRun(
                f"{path} is not valid JSON ({error}): mend it, or save it again as UTF-8."
            ) from None
    return json.loads(json.dumps(Document(path, "OpenAPI file").data, default=str))


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class Description:
    """An API's description, which may be spread over files that lie beside one another."""

    def __init__(self, root: Json, path: Path | None) -> None:
        self.root, self._path = root, path and path.resolve()
        self._files: dict[Path | None, Any] = {self._path: root}
        self._nodes = 0

    def follow(self, node: Any) -> Json:
        """What a node refers to, or else the node."""
        for _ in range(_MOST_HOPS):
            if not isinstance(reference := mapping(node).get("$ref"), str):
                return mapping(node)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = mapping(self._target(reference)) | beside
        raise Unusable("its references lead in a circle")

    def schema(self, node: Any, *, of_request: bool = True) -> Json:
        self._nodes, self._unsent = 0, "readOnly" if of_request else "writeOnly"
        return self._schema(node, ())

    def _target(self, reference: str) -> Any:
        name, _, pointer = reference.partition("#")
        file = self._path
        if name:
            if self._path is None or "://" in name:
                raise Unusable(f"it refers to {name}, which was not fetched. Bundle the files into one")
            file = (self._path.parent / unquote(name)).resolve()
            if file not in self._files:
                if not file.is_file():
                    raise Unusable(f"it refers to the file {name}, which is not there")
                self._files[file] = _anchored(read(file), file)
        node = self._files[file]
        for part in unquote(pointer).split("/")[1:]:
            children = {str(index): item for index, item in enumerate(sequence(node))} or mapping(node)
            node = children.get(part.replace("~1", "/").replace("~0", "~"))
        if node is None:
            raise Unusable(f"its reference {reference} points at nothing")
        return node

    def _schema(self, given: Any, trail: tuple[object, ...]) -> Json:
        reference, node = mapping(given).get("$ref"), self.follow(given)
        self._nodes += 1
        schema = _keywords(node)
        if len(trail) > _MOST_DEPTH or self._nodes > _MOST_NODES or (reference and reference in trail):
            return schema
        trail = (*trail, reference)
        properties: Json = {}
        required = [*sequence(node.get("required"))]
        for arm in sequence(node.get("allOf")):
            part = self._schema(arm, trail)
            properties |= part.pop("properties", {})
            required += part.pop("required", [])
            schema = part | schema
        for name, child in mapping(node.get("properties")).items():
            if not self.follow(child).get(self._unsent):
                properties[name] = self._schema(child, trail)
        if properties:
            schema |= {"type": "object", "properties": properties}
            if needed := [name for name in properties if name in required]:
                schema["required"] = needed
        if "items" in node:
            schema["items"] = self._schema(node["items"], trail)
        if isinstance(node.get("additionalProperties"), dict):
            schema["additionalProperties"] = self._schema(node["additionalProperties"], trail)
        if not properties and (arms := sequence(node.get("oneOf")) or sequence(node.get("anyOf"))):
            schema["anyOf"] = [self._schema(arm, trail) for arm in arms]
        return schema


def _keywords(node: Json) -> Json:
    """Those that hold no schema, where they are well formed."""
    schema: Json = {}
    kinds = [kind for kind in sequence(node.get("type")) or [node.get("type")] if str(kind) in _TYPES]
    if kinds:
        schema["type"] = kinds[0] if len(kinds) == 1 else list(dict.fromkeys(kinds))
    for key, value in node.items():
        is_number = type(value) in (int, float) and abs(value) < 1e300 and (key != "multipleOf" or value > 0)
        if (
            (key in _NUMBERS and is_number)
            or (key in _COUNTS and type(value) is int and value >= 0)
            or (key in ("format", "pattern") and isinstance(value, str))
            or key in ("default", "const")
        ):
            schema[key] = value
    for bound, key in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if node.get(key) is True and bound in schema:
            schema[key] = schema.pop(bound)
    if choices := [choice for choice in sequence(node.get("enum")) if choice is not None]:
        schema["enum"] = [str(choice) for choice in choices] if kinds == ["string"] else choices
    if node.get("type") == "file" or "contentMediaType" in node:
        schema |= {"type": "string", "format": "binary"}
    return schema | ({"description": tidy(node["description"])} if node.get("description") else {})


def _anchored(node: Any, file: Path) -> Any:
    """Another file's content, with references that no longer depend on where they stand."""
    if isinstance(node, list):
        return [_anchored(item, file) for item in node]
    if not isinstance(node, dict):
        return node
    anchored = {key: _anchored(value, file) for key, value in node.items()}
    if isinstance(reference := node.get("$ref"), str) and "://" not in reference:
        name, _, pointer = reference.partition("#")
        anchored["$ref"] = f"{file.parent / name if name else file}#{pointer}"
    return anchored
