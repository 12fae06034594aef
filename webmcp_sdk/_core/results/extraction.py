"""Applies a tool's `extract` to a page. It takes what a person sees, unless the owner asks for more.

White space is collapsed, except in `pre` and `textarea`.
"""

from html import unescape
from typing import Any

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.declare.shaping import Group, InlineJson, Pick
from webmcp_sdk._core.results.document import is_styled_away, matches_of, text_of
from webmcp_sdk._core.results.inline_json import inline_json
from webmcp_sdk._core.results.styles import LOOKS

# As in `.source@textContent`: the element's text exactly as it is in the page, hidden or not.
_RAW_TEXT = "textcontent"


def extracted(root: LexborNode, wanted: Group) -> Any:
    return _Extraction().value(root, wanted)


class _Extraction:
    def __init__(self) -> None:
        self._hidden: dict[int, bool] = {}

    def value(self, node: LexborNode, wanted: Pick | InlineJson | Group) -> Any:
        if isinstance(wanted, InlineJson):
            return _from_script(node, wanted)
        if isinstance(wanted, Pick):
            return self._picked(node, wanted)
        if wanted.each is None:
            return self._fields(node, wanted)
        items = [item for item in matches_of(node, wanted.each) if item.mem_id != node.mem_id]
        shown = [item for item in items if not self._is_hidden(item)]
        if not shown and _reads_no_visible_text(wanted):
            shown = items
        return [self._fields(item, wanted) if wanted.fields else text_of(item) for item in shown]

    def _fields(self, node: LexborNode, group: Group) -> dict[str, Any]:
        return {name: self.value(node, field) for name, field in group.fields.items()}

    def _picked(self, node: LexborNode, pick: Pick) -> str | None:
        matches = node.css(pick.selector) if pick.selector else [node]
        # The parser counts the item itself as a match. What is inside it comes first.
        matches = [match for match in matches if match.mem_id != node.mem_id] or matches
        shown = [match for match in matches if not self._is_hidden(match)]
        # A price that is struck out is seen, but it is not the price.
        match = next((match for match in shown if not _is_struck_out(match)), shown[0] if shown else None)
        if match is None:
            # Nobody sees an attribute anyway, and an editor often hides the <textarea> that it stands for.
            match = next((match for match in matches if pick.attribute or match.tag == "textarea"), None)
        if match is None:
            return None
        if pick.attribute is None:
            return unescape(match.text()) if _is_text_template(match) else text_of(match)
        if pick.attribute == _RAW_TEXT:
            return match.text()
        attributes = match.attributes
        return (attributes[pick.attribute] or "") if pick.attribute in attributes else None

    def _is_hidden(self, element: LexborNode) -> bool:
        """Whether it or an ancestor is hidden. A selector that names a `<script>` or a `<title>` gets it."""
        trail: list[LexborNode] = []
        node: LexborNode | None = element
        while node is not None and node.is_element_node and node.mem_id not in self._hidden:
            trail.append(node)
            node = node.parent
        is_hidden = node is not None and self._hidden.get(node.mem_id, False)
        for step in reversed(trail):
            is_hidden = self._hidden[step.mem_id] = is_hidden or is_styled_away(step.tag, step.attributes)
        return is_hidden


def _is_text_template(node: LexborNode) -> bool:
    """True for a `<script>` that keeps escaped text for an editor. The parser leaves its entities alone."""
    return (
        node.tag == "script" and "template" in (node.attributes.get("type") or "") and "<" not in node.text()
    )


def _from_script(node: LexborNode, wanted: InlineJson) -> Any:
    found = inline_json(node, wanted.marker)
    try:
        return None if found is None else wanted.expression(found)
    except ValueError:  # a function got a type that it does not take
        return None


def _is_struck_out(element: LexborNode) -> bool:
    node: LexborNode | None = element
    while node is not None and node.is_element_node:
        if node.tag in ("del", "s", "strike") or "struck" in (node.attrs.get(LOOKS) or ""):
            return True
        node = node.parent
    return False


def _reads_no_visible_text(wanted: Pick | InlineJson | Group) -> bool:
    if isinstance(wanted, InlineJson):
        return True
    if isinstance(wanted, Pick):
        return wanted.attribute == _RAW_TEXT
    return bool(wanted.fields) and all(map(_reads_no_visible_text, wanted.fields.values()))
