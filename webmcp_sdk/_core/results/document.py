"""An HTML answer, parsed at a cost that is in proportion to its size, and read by CSS selectors."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmcp_sdk._core.declare.shaping import Group, Pick

Attributes = dict[str, str | None]
_FIELDS = "input[name]:not([type=hidden], [type=submit]), select[name], textarea[name]"
_MAX_MESSAGES = 50


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


BLOCKS = names(
    "address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table tr ul"
)
_SET_APART = BLOCKS | names("td th option button label")
_NEVER_SEEN = names("script style template noscript svg iframe datalist head -comment")
_HIDING_CLASSES = names("hidden hide d-none is-hidden tw-hidden")
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_WHITE_SPACE = re.compile(r"\s+")

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)[\s>].*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*)",
    re.IGNORECASE | re.DOTALL,
)
_NEEDS_NO_END = names(
    "area base br col dd dt embed hr img input li link meta option p source td th tr track wbr"
)
_MAX_OPEN = 100  # of one name
_MAX_NAMES = 300


def parse(html: str) -> LexborNode:
    # With events, each <option> makes the parser go through all the earlier ones.
    root = LexborHTMLParser(_shallow(html), options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    return root


def _shallow(html: str) -> str:
    """Each tag costs the parser as much as it is deep. So, as in browsers, deep tags become siblings."""
    if html.count("<") <= 10 * _MAX_OPEN:
        return html
    unclosed: Counter[str] = Counter()

    def level(tag: re.Match[str]) -> str:
        name = (tag[3] or "").lower()
        if not name or name in _NEEDS_NO_END:
            return tag[0]
        if name not in unclosed and len(unclosed) >= _MAX_NAMES:
            return "<wbr"
        if tag[2]:
            unclosed[name] = max(unclosed[name] - 1, 0)
        elif unclosed[name] < _MAX_OPEN:
            unclosed[name] += 1
        else:
            return f"</{name}>{tag[0]}"
        return tag[0]

    return _TAG.sub(level, html)


def is_hidden(tag: str | None, attributes: Attributes) -> bool:
    """As far as the markup tells. Style sheets are not read."""
    if tag in _NEVER_SEEN or (tag == "dialog" and "open" not in attributes):
        return True
    if not attributes:
        return False
    classes = attributes.get("class") or ""
    return bool(
        "hidden" in attributes
        or attributes.get("aria-hidden") == "true"
        or _HIDING_STYLE.search(attributes.get("style") or "")
        or not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWN_WHEN_WIDE.search(classes))
    )


def visible(root: LexborNode, selector: str) -> Iterator[LexborNode]:
    """The matches that a person sees, without those that are inside another."""
    matches = _matches(root, selector)
    covered: dict[int, bool] = {}  # an element that is hidden or was given, or is inside one
    for match in matches:
        trail, node = [], match
        while node.mem_id not in covered and node.mem_id != root.mem_id and node.parent:
            trail.append(node)
            node = node.parent
        unseen = covered.get(node.mem_id, False)
        for node in reversed(trail):
            unseen = covered[node.mem_id] = unseen or is_hidden(node.tag, node.attributes)
        if not unseen:
            covered[match.mem_id] = True
            yield match


def visible_texts(root: LexborNode, selector: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text_of(n).split()) for n in visible(root, selector)))))


def messages_and_fields(root: LexborNode, selector: str) -> dict[str, list[str]]:
    """Each text, with the fields that it stands beside: "This field is required" does not say which."""
    messages: dict[str, list[str]] = {}
    shown = ((node, text) for node in visible(root, selector) if (text := " ".join(text_of(node).split())))
    for node, text in islice(shown, _MAX_MESSAGES):
        fields = messages.setdefault(text, [])
        if (name := _only_field(node.parent)) and name not in fields:
            fields.append(name)
    return messages


def _only_field(group: LexborNode | None) -> str | None:
    """A group that holds a form, or is one, may have a message about all of it."""
    if group is None or group.tag in ("body", "form") or group.css_first("form"):
        return None
    fields = {field.attributes["name"] for field in group.css(_FIELDS)}
    return fields.pop() if len(fields) == 1 else None


def is_shown(root: LexborNode, selector: str) -> bool:
    """A box for messages is often there before it has any."""
    return any(
        text_of(node) or node.css_first("img, svg, input, form") or node.tag not in ("div", "p", "span", "ul")
        for node in visible(root, selector)
    )


def text_of(root: LexborNode) -> str:
    """White space is collapsed, except in <pre> and <textarea>."""
    if root.tag in ("pre", "textarea") or (root.parent and root.parent.tag == "pre"):
        return root.text()
    parts: list[str] = []
    pending: list[LexborNode | str] = [*reversed(list(root.iter(include_text=True)))]
    while pending:
        node = pending.pop()
        if isinstance(node, str) or node.is_text_node:
            text = node if isinstance(node, str) else collapsed(node.text_content or "")
            if text := text.lstrip() if not parts or parts[-1][-1].isspace() else text:
                parts.append(text)
        elif node.is_element_node and not is_hidden(node.tag, node.attributes):
            if node.tag in ("pre", "textarea"):
                parts.append(f"\n{node.text()}\n")
            else:
                gap = " " if node.tag in _SET_APART else ""
                pending += [gap, *reversed(list(node.iter(include_text=True))), gap]
    return "".join(parts).strip()


def collapsed(text: str) -> str:
    return _WHITE_SPACE.sub(" ", text)


def extracted(node: LexborNode, wanted: Pick | Group) -> Any:
    if isinstance(wanted, Pick):
        return _picked(node, wanted)
    if wanted.each is None:
        return _fields(node, wanted)
    items = (item for item in _matches(node, wanted.each) if item.mem_id != node.mem_id)
    return [_fields(item, wanted) if wanted.fields else text_of(item) for item in items]


def _fields(node: LexborNode, group: Group) -> dict[str, Any]:
    return {name: extracted(node, field) for name, field in group.fields.items()}


def _picked(node: LexborNode, pick: Pick) -> str | None:
    matches = node.css(pick.selector) if pick.selector else [node]
    if not matches:
        return None
    # The parser counts the item itself as a match. What is inside it comes first.
    match = next((match for match in matches if match.mem_id != node.mem_id), node)
    if pick.attribute is None:
        return text_of(match)
    attributes = match.attributes
    return (attributes[pick.attribute] or "") if pick.attribute in attributes else None


def _matches(root: LexborNode, selector: str) -> list[LexborNode]:
    # The parser gives an element once for each part of "a, b" that it matches.
    return list({node.mem_id: node for node in root.css(selector)}.values())
