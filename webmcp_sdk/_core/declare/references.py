"""Resolves a `$ref` within one document. Nothing is ever fetched."""

from typing import Any

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012


def resolve(reference: object, root: Any) -> Any:
    """Returns what a pointer or an anchor, such as `#/$defs/Size` or `#size`, names in `root`, or None."""
    if not (isinstance(reference, str) and reference.startswith("#")):
        return None
    # Only an anchor needs the document to be a schema.
    resource = Resource.opaque(root) if reference.startswith("#/") else DRAFT202012.create_resource(root)
    registry: Registry[Any] = Registry()
    try:
        return registry.with_resource("", resource).resolver().lookup(reference).contents
    except (Unresolvable, AttributeError, TypeError, ValueError):  # the last three for a malformed document
        return None
