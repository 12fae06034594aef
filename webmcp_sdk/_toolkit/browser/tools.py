"""A tool as one document offered it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable

from webmcp_sdk._toolkit.browser.transcript import compact_json

if TYPE_CHECKING:
    from playwright.async_api import Frame


@dataclass(frozen=True)
class Tool:
    """An agent needs only `ref` to call it. The driver keeps the frame, the document and the revision."""

    ref: str
    name: str
    description: str
    input_schema: Any
    annotations: dict[str, bool]
    frame: Frame = field(repr=False)
    document: str = field(repr=False)
    definition: str = field(repr=False)

    @classmethod
    def parse(cls, ref: str, frame: Frame, document: str, definition: str, *, injected: bool) -> Tool:
        fields = json.loads(definition)
        schema = fields.get("inputSchema")
        is_union = isinstance(schema, dict) and schema.keys() & {"oneOf", "anyOf", "allOf"}
        if schema is None or (injected and is_union):
            schema = {"type": "object", "properties": {}}
        description, annotations = fields.get("description", ""), fields.get("annotations") or {}
        return cls(ref, fields["name"], description, schema, annotations, frame, document, definition)

    @property
    def revision(self) -> str:
        return hashlib.sha256(self.definition.encode()).hexdigest()[:8]

    @property
    def read_only(self) -> bool:
        return bool(self.annotations.get("readOnlyHint"))

    def published(self) -> dict[str, Any]:
        """Returns the part that every host shows to a model."""
        return {"name": self.name, "description": self.description, "inputSchema": self.input_schema}

    def schema_errors(self, arguments: dict[str, Any]) -> list[str]:
        try:
            return [
                f"{'.'.join(map(str, error.absolute_path)) or 'arguments'}: {error.message}"
                for error in self._errors(arguments)
            ]
        except Unresolvable as error:
            return [f"the published schema has a dangling reference: {error.ref}"]
        except Exception as error:  # a malformed schema can raise anything
            return [f"the published schema is not valid: {self._fault_in_schema() or error}"]

    def refused_places(self, arguments: dict[str, Any]) -> set[tuple[str | int, ...]]:
        """Returns the paths of the values that have a type or a value which the schema does not take."""
        try:
            errors = self._errors(arguments)
        except Exception:  # `schema_errors` says what is wrong with the schema
            return set()
        for error in errors:
            errors += error.context or ()  # the arms of a union
        return {tuple(e.absolute_path) for e in errors if e.validator in ("type", "enum", "const")}

    def _errors(self, arguments: dict[str, Any]) -> list[ValidationError]:
        # With a registry of its own, jsonschema never fetches a `$ref` that a page names.
        return list(Draft202012Validator(self.input_schema, registry=Registry()).iter_errors(arguments))

    def _fault_in_schema(self) -> str | None:
        try:
            Draft202012Validator.check_schema(self.input_schema)
        except SchemaError as error:
            return error.message
        return None


def catalog_chars(tools: list[Tool]) -> int:
    """Returns the size of the catalog that a model is sent on every turn."""
    return len(compact_json([tool.published() for tool in tools])) if tools else 0
