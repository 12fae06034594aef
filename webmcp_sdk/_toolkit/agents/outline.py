"""Playwright's accessibility tree as short indented lines, without the nodes that only wrap others."""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any] | str

_PLAIN = {"generic", "paragraph", "rowgroup", "strong", "emphasis", "code", "time", "term", "definition"}
_NEVER_A_TARGET = {"heading", "listitem", "cell", "columnheader", "rowheader", "row", "img", "separator"}
_STATES = ("checked", "selected", "pressed", "expanded", "disabled", "invalid")


def outline(nodes: list[Node], depth: int = 0) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield " " * depth + node
            continue
        children = [*([node["text"]] if node.get("text") else []), *node.get("children", [])]
        clickable = node.get("cursor") == "pointer"
        if node["role"] in _PLAIN and not node.get("name") and not clickable:
            yield from outline(children, depth)
            continue
        line = " " * depth + _describe(node, clickable)
        inside = list(outline(children, depth + 1))
        if len(inside) == 1:
            yield f"{line}: {inside[0].lstrip()}"
        elif node["role"] == "row" and len(inside) == len(children):
            yield f"{line}: {' | '.join(cell.lstrip().removeprefix('cell').lstrip(': ') for cell in inside)}"
        else:
            yield from (line, *inside)


def find(nodes: list[Node], ref: str) -> Node | None:
    for node in nodes:
        if isinstance(node, dict) and (
            found := node if node.get("ref") == ref else find(node.get("children", []), ref)
        ):
            return found
    return None


def _describe(node: dict[str, Any], clickable: bool) -> str:
    words = [node["role"]]
    if node.get("name"):
        words.append(f'"{node["name"]}"')
    if "ref" in node and (clickable or node["role"] not in _NEVER_A_TARGET):
        words.append(f"[{node['ref']}]")
    words += [
        state if node[state] is True else f"{state}={node[state]}" for state in _STATES if node.get(state)
    ]
    if ":" in node.get("url", "").partition("/")[0]:  # Only a link that leaves the site needs its address.
        words.append(node["url"][:200])
    return " ".join(words)
