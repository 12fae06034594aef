"""Reads an OpenAPI 3 or Swagger 2 file, and follows its references."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from webmcp_sdk._core.declare.references import resolve
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._files.located_yaml import Document
from webmcp_sdk._toolkit.suggest.draft import Json

_MOST_BYTES = 30_000_000
_MOST_HOPS = 20
_KEYWORDS = (
    "openapi swagger paths components servers url variables host basePath schemes consumes security"
    " securityDefinitions securitySchemes get post put patch delete head options trace operationId summary"
    " description deprecated parameters requestBody responses name in required schema content style explode"
    " collectionFormat encoding contentType headers type format enum const default nullable x-nullable"
    " readOnly writeOnly properties additionalProperties patternProperties items prefixItems allOf oneOf"
    " anyOf discriminator pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength"
    " maxLength minItems maxItems uniqueItems contentMediaType contentEncoding $ref"
)
_SPELLINGS = {keyword.lower(): keyword for keyword in _KEYWORDS.split()}


class Unusable(Exception):
    """Says why an operation, or one of its values, cannot be part of a tool."""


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
    return Document(path, "OpenAPI file").data


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    """Returns a list. Files often have a single value where a list belongs."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def flag(value: Any, default: bool = False) -> bool:
    """Reads a boolean, which files also write as "true" or as YAML 1.1's `yes`."""
    return default if value is None else str(value).strip().lower() in ("true", "yes", "on", "1")


def keyword(value: Any) -> str:
    """Reads a value from a fixed list, such as `in: Query`, in lower case."""
    return "" if value is None else str(value).strip().lower()


def spelt(node: Any) -> Json:
    """Returns an OpenAPI object with its keywords in the right case: `maxlength` is `maxLength`."""
    return {
        _SPELLINGS.get(str(key).strip().lower().replace("_", ""), key): value
        for key, value in mapping(node).items()
    }


class Description:
    """An API's description, which may be spread over several local files."""

    def __init__(self, root: Json, path: Path | None) -> None:
        self.root = spelt(root)
        self.is_swagger = "swagger" in self.root
        self._path = path and path.resolve()
        self._files: dict[Path | None, Any] = {self._path: root}

    def resolve(self, node: Any) -> Any:
        """Returns what a node refers to, or else the node. Keys beside a `$ref` win over the target's."""
        for _ in range(_MOST_HOPS):
            if not isinstance(reference := mapping(node).get("$ref"), str):
                return node
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = self._target(reference.strip())
            if isinstance(node, dict):
                node = node | beside
        raise Unusable("its references lead in a circle")

    def follow(self, node: Any) -> Json:
        """Resolves an object that has keywords, such as an operation or a schema."""
        return spelt(self.resolve(node))

    def named(self, node: Any) -> Json:
        """Resolves an object whose keys are names, such as `paths` or `properties`."""
        return {str(name): value for name, value in mapping(self.resolve(node)).items()}

    def listed(self, node: Any) -> list[Any]:
        return sequence(self.resolve(node))

    def text(self, node: Any) -> str:
        """Resolves a summary or a description. One that is missing changes no request."""
        try:
            value = self.resolve(node)
        except Unusable:
            return ""
        return "" if value is None or isinstance(value, dict | list) else str(value).strip()

    def _target(self, reference: str) -> Any:
        name, _, pointer = reference.partition("#")
        if pointer and not pointer.startswith("/"):
            raise Unusable(f"its reference #{pointer} names an anchor. Write it as a path, like #/a/b")
        node = self._file(name) if name else self._files[self._path]
        parts = pointer.split("/")[1:]
        for position, part in enumerate(parts):
            escaped = re.sub("%2[Ff]", "~1", part)  # files write a path's slashes in both ways
            child = resolve(f"#/{escaped}", node) if isinstance(node, dict | list) else None
            if child is None and isinstance(inner := mapping(node).get("$ref"), str):
                # The way to the target leads through another reference.
                return {"$ref": "/".join([inner if "#" in inner else f"{inner}#", *parts[position:]])}
            node = child
        if node is None:
            raise Unusable(f"its reference {Path(name).name}#{pointer} points at nothing")
        return node

    def _file(self, name: str) -> Any:
        if self._path is None or "://" in name or name.startswith("//"):
            raise Unusable(f"it refers to {name}, which was not fetched. Bundle the files into one")
        if not unquote(name).isprintable():
            raise Unusable("its reference names no file")
        file = (self._path.parent / unquote(name)).resolve()
        if file not in self._files:
            if not file.is_file():
                raise Unusable(f"it refers to the file {file.name}, which is not there")
            try:
                self._files[file] = _anchored(read(file), file)
            except CannotRun as error:
                raise Unusable(f"it refers to a file that cannot be read: {error}") from None
        return self._files[file]


def _anchored(node: Any, file: Path) -> Any:
    """Returns another file's content, with references that do not depend on where they stand."""
    if isinstance(node, list):
        return [_anchored(item, file) for item in node]
    if not isinstance(node, dict):
        return node
    anchored = {key: _anchored(value, file) for key, value in node.items()}
    if isinstance(reference := node.get("$ref"), str) and "://" not in reference:
        name, _, pointer = reference.partition("#")
        anchored["$ref"] = f"{file.parent / name if name else file}#{pointer}"
    return anchored
