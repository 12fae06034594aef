"""Reads a tool's `result`, where it is a JMESPath expression."""

from typing import Any

_CONSTANT_NODES = ("literal", "multi_select_dict", "multi_select_list", "key_val_pair")


def is_constant(result: Any) -> bool:
    """Returns whether it is made only of literals, as "{saved: `true`}" is."""
    # A tool keeps the compiled expression's `search` method.
    tree = getattr(getattr(result, "__self__", None), "parsed", None)
    return isinstance(tree, dict) and _has_only_literals(tree)


def _has_only_literals(node: dict[str, Any]) -> bool:
    return node["type"] in _CONSTANT_NODES and all(map(_has_only_literals, node["children"]))
