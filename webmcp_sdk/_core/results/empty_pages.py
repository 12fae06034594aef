"""Tells a page that has nothing to show from one whose markup has changed. Both are guesses."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.document import is_hidden, text_of

_AROUND_THE_CONTENT = frozenset({"nav", "header", "footer", "aside", "select"})
_AROUND_BY_NAME = re.compile(r"\b(?:nav\w*|menu|sidebar|footer|breadcrumbs?|pagination|tabs|tools)\b")
_MOST_ELEMENTS = 5_000
_LONGEST_NOTICE = 200
# The script's form-drift.js has those of these words that a form's page may show.
_NOTICE = re.compile(
    r"not (?:be )?found|(?:does not|doesn.t|no longer) exists?|\bno such\b|\b(?:is|are) (?:\w+ )?empty"
    r"|\bnothing (?:\w+ )?(?:found|match|here|to)|\b0 (?:results|items|matches)|did(?: not|n.t) match"
    r"|(?:^|(?:are|were|have|has|found|sorry,) )no (?!comments|reviews|replies)\w+"
    r"|(?:please|must|need to) (?:be )?(?:log|sign)|(?:log|sign) ?in to\b",
    re.IGNORECASE,
)
# Class names say the same in any language.
_NOTICE_CLASS = re.compile(
    r"no[-_]?(?:results?|items|articletext)|no(?:t|ne)[-_]?found|error-?404|empty[-_]?(?:state|cart|list)"
    r"|cart[-_]empty|(?:^| )(?:empty|nothing)(?: |$)",
    re.IGNORECASE,
)


def says_nothing_is_there(root: LexborNode) -> bool:
    """Returns whether the page says that it has no results or no such record, or asks for a sign-in."""
    for element in _content(root):
        own_text = " ".join(element.text(deep=False).split())
        if len(own_text) <= _LONGEST_NOTICE and _NOTICE.search(own_text):
            return True
        if _NOTICE_CLASS.search(element.attributes.get("class") or ""):
            return True
    return False


def shows_items(root: LexborNode, selector: str, searched: list[str]) -> bool:
    """Returns whether the page lists something, although the selector of its items matches nothing.

    For a search, an item must have the words that were searched for, since an empty page may suggest others.
    """
    container = _container(root, selector) or root
    kinds: Counter[tuple[object, ...]] = Counter()
    for element in _content(container):
        if element.mem_id == container.mem_id or element.tag not in ("li", "tr", "article", "div", "section"):
            continue
        if not (element.parent and element.child) or element.css_first("label, th[scope=col], textarea"):
            continue
        first_class = (element.attributes.get("class") or "").split()[:1]
        is_item = element.tag in ("li", "tr", "article")
        if not (is_item or first_class) or not (text := text_of(element).casefold().strip()):
            continue
        if not all(word.casefold() in text for word in searched):
            continue
        if searched and is_item and element.css_first("a[href]"):
            return True
        kind = (element.parent.mem_id, element.tag, *(() if is_item else first_class))
        kinds[kind] += bool(is_item or element.css_first("a[href]"))
        if kinds[kind] > 1:
            return True
    return False


def _container(root: LexborNode, selector: str) -> LexborNode | None:
    """What `#cart` matches, of the selector `#cart li`. Items elsewhere on the page then say nothing."""
    outer = re.match(r"([\w-]*[#.][\w#.-]+)[\s>]+[^,]+$", selector)
    return root.css_first(outer[1]) if outer else None


def _content(root: LexborNode) -> Iterator[LexborNode]:
    """The elements that a person sees, without the menus around them."""
    waiting = [root]
    for _ in range(_MOST_ELEMENTS):
        if not waiting:
            return
        element = waiting.pop()
        yield element
        waiting += reversed([child for child in element.iter() if _is_content(child)])


def _is_content(node: LexborNode) -> bool:
    if not node.is_element_node or is_hidden(node.tag, attributes := node.attributes):
        return False
    if node.tag == "header" and node.parent and node.parent.tag in ("main", "article", "section"):
        return True
    if node.tag in _AROUND_THE_CONTENT:
        return False
    # A theme also puts names such as "has-sidebar" on elements that hold the content.
    names = [attributes.get("role"), attributes.get("id"), *(attributes.get("class") or "").split()]
    return not any(name and _AROUND_BY_NAME.fullmatch(name) for name in names)
