"""Writes CSS selectors that also hold for other records, other users and the site's next build."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.document import ancestors, is_hidden, matches_of, text_of
from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._core.word_set import word_set

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]+")
# CSS modules end a name with a hash of the build, as in `Card_title__x3K9a`.
_MODULE = re.compile(r"([A-Za-z][A-Za-z-]*_[A-Za-z-]+__)[\w-]{5}")
_GENERATED = re.compile(r"(?:css|sc|jsx|svelte|emotion|astro|ng|jss|tw|gt)-|.*[A-Z][a-z]?[A-Z][a-z]?[A-Z]")
_LAYOUT = re.compile(
    r"(?:[mp][trblxyse]?|[whd]|gap|col|text|bg|font|border|rounded|shadow|items|justify|align|float|space|min|max"
    r"|overflow|leading|tracking|fw|fs|has|is|no)-.*|flex-(?:col|row|wrap|column)"
    r"|ui|flex|grid|block|inline|relative|absolute|clearfix|group|border|rounded|shadow|truncate|left|right"
    r"|center|small|large|tiny|mini|bold|muted|fade|show|col|js|no"
)
# A class that tells a record's state, or its place in a list.
_STATE = word_set(
    "active selected current open closed odd even first last alt new read unread sticky pinned featured "
    "draft published publish done completed disabled enabled visible focus green red blue grey gray yellow"
)
_STATE_PREFIX = re.compile(r"(?:status|state|category|tag|type|format|priority|author|user|lang)-(?!name)")
_TELLING_TAGS = word_set("main article h1 h2 h3 h4 time table tbody textarea pre address")
_MAX_ANCESTORS = 12


def shown_elements(root: LexborNode) -> Iterator[LexborNode]:
    """Yields the elements inside `root` that a person sees, in the page's order."""
    pending = list(root.iter())[::-1]
    while pending:
        node = pending.pop()
        if node.is_element_node and not is_hidden(node.tag, node.attributes):
            yield node
            pending += list(node.iter())[::-1]


def classes_of(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def words_on(node: LexborNode) -> set[str]:
    """Returns the words of an element's classes, id and role."""
    names = (*classes_of(node), node.id or "", node.attributes.get("role") or "")
    return {word for name in names for word in words_of(name)}


def line_of(node: LexborNode) -> str:
    return " ".join(text_of(node).split())


def own_text(node: LexborNode) -> str:
    return " ".join(node.text(deep=False).split())


def inside(node: LexborNode, selector: str) -> list[LexborNode]:
    return [match for match in matches_of(node, selector) if match.mem_id != node.mem_id]


class Selectors:
    """Names elements without using anything that the owner typed, or that names a record."""

    def __init__(self, typed: Iterable[str]) -> None:
        self.typed = [text for text in dict.fromkeys(typed) if text.strip()]
        phrases = ("-".join(words_of(text)) for text in self.typed if len(text) < 100)
        self._phrases = [f"-{phrase}-" for phrase in phrases if len(phrase) > 2]

    def is_private(self, name: str) -> bool:
        """True if the name holds something that was typed, in any spelling."""
        spelled = f"-{'-'.join(words_of(name))}-"
        return name in self.typed or any(phrase in spelled for phrase in self._phrases)

    def is_stable(self, name: str) -> bool:
        """True if a class or an id is likely to be the same for every record."""
        return bool(
            _PLAIN_NAME.fullmatch(name)
            and not (_GENERATED.match(name) or _LAYOUT.fullmatch(name) or _STATE_PREFIX.match(name))
            and _STATE.isdisjoint(words_of(name)[-1:])
            and not self.is_private(name)
        )

    def of_classes(self, node: LexborNode) -> list[str]:
        found = []
        for name in classes_of(node):
            if module := _MODULE.fullmatch(name):
                found.append(f'[class*="{module[1]}"]')
            elif self.is_stable(name):
                found.append(f".{name}")
        return found

    def of_element(self, node: LexborNode) -> list[str]:
        """Returns selectors for what an element says of itself, the most telling first."""
        found = []
        # A heading's id is often made of its text.
        if node.id and self.is_stable(node.id) and not _is_made_of_text(node.id, node):
            found.append(f"#{node.id}")
        for attribute in ("name", "itemprop", "data-testid"):
            value = node.attributes.get(attribute) or ""
            if re.fullmatch(r"[A-Za-z][\w\[\].-]*", value) and not (
                re.search(r"\d\d|[\[_-]\d", value) or self.is_private(value) or node.tag == "a"
            ):
                found.append(f"[{attribute}='{value}']")
        found += self.of_classes(node)
        if node.attributes.get("role") in ("main", "alert", "status"):
            found.append(f"[role={node.attributes['role']}]")
        return found + ([node.tag] if node.tag in _TELLING_TAGS else [])

    def paths_to(self, node: LexborNode, within: LexborNode | None = None) -> Iterator[str]:
        """Yields selectors that match the element, the simplest first. They may match others too."""
        own = self.of_element(node)
        yield from own
        ends = [*own[:3], node.tag or "*"]
        if within is not None:
            yield ends[-1]
        for depth, ancestor in enumerate(ancestors(node)):
            is_outside = within is not None and ancestor.mem_id == within.mem_id
            if is_outside or depth == _MAX_ANCESTORS or ancestor.tag in ("body", "html"):
                break
            for scope in self.of_element(ancestor)[:3]:
                yield from (f"{scope} {end}" for end in ends)
                if depth == 0:
                    yield from (f"{scope} > {end}" for end in ends)

    def first_match(self, node: LexborNode, root: LexborNode) -> str | None:
        """Returns a selector whose first match inside `root` is the element."""
        for selector in self.paths_to(node, root):
            if [match.mem_id for match in inside(root, selector)[:1]] == [node.mem_id]:
                return selector
        return None


def _is_made_of_text(name: str, node: LexborNode) -> bool:
    is_heading = node.tag in ("h1", "h2", "h3", "h4", "h5", "h6", "section")
    return is_heading and words_of(name)[:1] == words_of(node.text()[:100])[:1]
