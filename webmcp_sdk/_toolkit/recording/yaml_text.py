"""Adds entries to a YAML file's text, and leaves every character of the owner's as it is."""

import json
import re
import textwrap
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode

_END_OF_DOCUMENT = re.compile(r"^\.\.\.[ \t]*$|\Z", re.MULTILINE)


def add_to(text: str, place: tuple[str, ...], data: dict[str, Any] | list[Any], block: str) -> str:
    """Adds to the mapping or list under the keys of `place`, all but the last of which must exist.

    `block` is the same data as unindented YAML, and may have comments. Inside braces it goes as JSON.
    """
    text = text if text.endswith("\n") else text + "\n"
    node: Any = YAML(typ="safe", pure=True).compose(text)
    end_of_document = _END_OF_DOCUMENT.search(text)
    assert end_of_document is not None
    end, outer_column, is_in_flow = end_of_document.start(), -2, False
    for name in place:
        keys = [key for key, _ in node.value]
        index = next((index for index, key in enumerate(keys) if key.value == name), None)
        if index is None:
            return add_to(text, place[:-1], {name: data}, f"{name}:\n{_indent(block.lstrip(chr(10)), 2)}")
        is_in_flow = is_in_flow or node.flow_style
        if index + 1 < len(keys):
            end = _start_of_line(keys[index + 1])
        key, node = node.value[index]
        outer_column = key.start_mark.column

    if isinstance(node, ScalarNode) or not node.value:  # it is empty, as in `tools:` or `tools: {}`
        start, stop = node.start_mark.index, node.end_mark.index
        if is_in_flow:
            return text[:start] + json.dumps(data) + text[stop:]
        text, end = text[:start] + text[stop:], end - (stop - start)
        column, block = outer_column + 2, block.lstrip("\n")
    elif node.flow_style:
        start = text.index("{" if isinstance(node, MappingNode) else "[", node.start_mark.index) + 1
        return text[:start] + json.dumps(data)[1:-1] + ", " * bool(data) + text[start:]
    else:
        first = node.value[0][0] if isinstance(node, MappingNode) else node
        column = first.start_mark.column
        if not place:  # settings go above the tools
            end = next((_start_of_line(key) for key, _ in node.value[1:] if key.value == "tools"), end)
    end = _before_outer_comments(text, end, max(column, 1))
    return text[:end] + _indent(block, column) + text[end:]


def _start_of_line(node: Any) -> int:
    return int(node.start_mark.index - node.start_mark.column)


def _before_outer_comments(text: str, end: int, column: int) -> int:
    """Goes back over empty lines, and over the comments that belong to what follows."""
    for line in reversed(text[:end].split("\n")[:-1]):
        if line.strip() and not 0 <= len(line) - len(line.lstrip()) == line.find("#") < column:
            break
        end -= len(line) + 1
    return end


def _indent(block: str, column: int) -> str:
    return textwrap.indent(block, " " * column)
