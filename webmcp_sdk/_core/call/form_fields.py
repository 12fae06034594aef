"""Puts back together an argument that a form has sent as several fields."""

import re
from collections.abc import Mapping
from typing import Any

from webmcp_sdk._core.declare.tool import Input

_MAX_DEPTH = 32


def gathered(source: Input, fields: Mapping[str, Any]) -> Any:
    """Returns the value of `customer[name]`, `tags[]` or `lines-0-count`, whole. None if no part was sent."""
    tree: dict[str, Any] = {}
    for name, value in fields.items():
        keys = _keys(source, name)
        if not keys or len(keys) > _MAX_DEPTH:
            continue
        if keys[-1] == "":
            keys, value = keys[:-1], value if isinstance(value, list) else [value]
        *parents, last = ["", *keys]
        branch = tree
        for key in parents:
            if not isinstance(branch.get(key), dict):
                branch[key] = {}
            branch = branch[key]
        branch[last] = value
    return _with_lists(tree.get(""))


def _keys(source: Input, name: str) -> list[str]:
    """Returns the path from the argument to a field. Empty if the field is no part of it."""
    if source.rows:
        pattern = re.escape(source.rows.name).replace(r"\{index\}", r"(\d+)").replace(r"\{field\}", "(.+)")
        match = re.fullmatch(pattern, name)
        return list(match.groups()) if match else []
    if not name.startswith(source.wire_name + "["):
        return []
    return re.findall(r"\[([^\[\]]*)\]", name[len(source.wire_name) :])


def _with_lists(value: Any) -> Any:
    """Rows are numbered, and in the form's order."""
    if not isinstance(value, dict):
        return value
    inner = {key: _with_lists(item) for key, item in value.items()}
    return list(inner.values()) if all(map(str.isdecimal, inner)) else inner
