"""Walks through the middleware that was wrapped around an app by hand."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_MAX_WRAPPERS = 20


class Layer(NamedTuple):
    app: Any
    holder: Any  # the layer around it, or None for the outermost
    path: tuple[str, ...]  # the attributes that lead to it from the outermost


def layers_of(app: Any, attributes: Sequence[str]) -> Iterator[Layer]:
    """Yields an app and each app inside it. `attributes` are the names that wrappers give their inner app."""
    layer = Layer(app, None, ())
    seen = []
    for _ in range(_MAX_WRAPPERS):
        yield layer
        seen.append(layer.app)
        for name in attributes:
            inner = getattr(layer.app, name, None)
            if callable(inner) and not any(inner is outer for outer in seen):
                layer = Layer(inner, layer.app, (*layer.path, name))
                break
        else:
            return
