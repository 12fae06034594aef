"""Walks JSON values."""

from collections.abc import Iterator, Mapping
from typing import Any


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value that is no object or list, with the nearest key above it."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value


def with_containers(value: Any, object_type: type[dict[str, Any]], list_type: type[list[Any]] = list) -> Any:
    """Returns a copy whose objects and lists have these types, which can note what an expression reads."""
    if isinstance(value, dict):
        return object_type(
            {key: with_containers(item, object_type, list_type) for key, item in value.items()}
        )
    if isinstance(value, list):
        return list_type(with_containers(item, object_type, list_type) for item in value)
    return value
