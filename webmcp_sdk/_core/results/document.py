"""Parses an HTML response in time proportional to its size, and reads it with CSS selectors."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmcp_sdk._core.results.styles import LOOKS, mark_looks
from webmcp_sdk._core.word_set import word_set

Attributes = dict[str, str | None]
_FIELDS = "input[name]:not([type=hidden], [type=submit]), select[name], textarea[name]"
_MAX_MESSAGES = 50


BLOCKS = word_set(
    "address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table tr ul"
)
_SET_APART = BLOCKS | word_set("td th option button label")
_NEVER_SEEN = word_set("script style template noscript svg iframe datalist head rp -comment")
_HIDING_CLASSES = word_set("hidden hide d-none is-hidden tw-hidden")
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
# What stands before and after text that is raised, lowered or struck out, by its tag or its CSS.
_RAISED, _LOWERED, _STRUCK = ("^", ""), ("_", ""), (" ~~", "~~ ")
_MARKS = {"sup": _RAISED, "sub": _LOWERED, "del": _STRUCK, "s": _STRUCK, "strike": _STRUCK}
_MARKS |= {"raised": _RAISED, "lowered": _LOWERED, "struck": _STRUCK, "rt": ("(", ")")}
_WHITE_SPACE = re.compile(r"\s+")

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)[\s>].*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*)",
    re.IGNORECASE | re.DOTALL,
)
_NEEDS_NO_END = word_set(
    "area base br col dd dt embed hr img input li link meta option p source td th tr track wbr"
)
_MAX_OPEN = 100  # of one name
_MAX_NAMES = 300


def parse(html: str) -> LexborNode:
    # With events, each <option> makes the parser go through all the earlier ones.
    root = LexborHTMLParser(_shallow(html), options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    mark_looks(root)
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
    """Whether a person does not see an element, by its markup and the page's own CSS."""
    return tag in _NEVER_SEEN or is_styled_away(tag, attributes)


def is_styled_away(tag: str | None, attributes: Attributes) -> bool:
    """Whether an element that could be on screen is hidden. Linked style sheets go by the usual classes."""
    looks = attributes.get(LOOKS) or ""
    if "hidden" in looks or attributes.get("aria-hidden") == "true":
        return True
    classes = attributes.get("class") or ""
    if not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWN_WHEN_WIDE.search(classes)):
        return True  # such a class is usually !important
    is_closed = "hidden" in attributes or (tag == "dialog" and "open" not in attributes)
    return is_closed and "shown" not in looks


def surroundings(node: LexborNode, attributes: Attributes) -> tuple[str, str]:
    """What to write before and after an element's text, so that it reads as it looks.

    Without it, `$19<sup>99</sup>` would read as $1999, and a price that is struck out as one that holds.
    """
    looks = (attributes.get(LOOKS) or "").split()
    marks = next((_MARKS[word] for word in (node.tag or "", *looks) if word in _MARKS), None)
    if marks and node.text(strip=True):
        return marks
    parent = node.parent
    if "apart" in looks or (parent and "row" in (parent.attrs.get(LOOKS) or "")):
        return " ", " "
    return (" ", "") if _starts_another_number(node, attributes) else ("", "")


def _starts_another_number(node: LexborNode, attributes: Attributes) -> bool:
    """Whether digits meet where the type changes, as in `<b class=whole>19</b><i class=cents>99</i>`."""
    before = node.prev
    if before is None or node.tag == "mark" or node.tag in _SET_APART:
        return False
    is_part = before.is_element_node and before.attrs.get("class") != attributes.get("class")
    if not (is_part or node.tag == "small"):
        return False
    return before.text()[-1:].isdigit() and node.text()[:1].isdigit()


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Yields the elements around a node, the nearest first."""
    while (parent := node.parent) is not None and parent.is_element_node:
        yield parent
        node = parent


def visible(root: LexborNode, selector: str) -> Iterator[LexborNode]:
    """The matches that a person sees, without those that are inside another."""
    matches = matches_of(root, selector)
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
                before, after = surroundings(node, node.attributes)
                gap = " " if node.tag in _SET_APART else ""
                pending += [after + gap, *reversed(list(node.iter(include_text=True))), gap + before]
    return "".join(parts).strip()


def collapsed(text: str) -> str:
    return _WHITE_SPACE.sub(" ", text)


def matches_of(root: LexborNode, selector: str) -> list[LexborNode]:
    # The parser gives an element once for each part of "a, b" that it matches.
    return list({node.mem_id: node for node in root.css(selector)}.values())
