"""Finds the part of a page that is its own, apart from what surrounds it on every page."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.document import visible
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.messages import texts_in
from webmcp_sdk._toolkit.recording.answers.selectors import (
    Selectors,
    ancestors,
    classes_of,
    own_text,
    shown_elements,
)

_AROUND = word_set(
    "nav navbar navigation aside sidebar menu dropdown breadcrumb breadcrumbs pagination pager modal dialog "
    "toolbar tabs select button banner contentinfo complementary"
)
_SHARE_OF_CONTENT = 0.9


class Page:
    """A page, with the amount of its own text in each element."""

    def __init__(self, content: Content, others: Sequence[Content]) -> None:
        self.content, self.root = content, content.root
        self.main = next(visible(self.root, "main, [role=main]"), None) or self.root.css_first("body")
        # One other page may well show the same record, as a list does.
        texts = [texts_in(other) for other in others if other.text != content.text]
        self.elements: list[LexborNode] = []  # those that are not navigation, in the page's order
        self._weights: dict[int, float] = {}
        around: set[int] = set()
        for node in shown_elements(self.main or self.root):
            if (node.parent and node.parent.mem_id in around) or _surrounds(node):
                around.add(node.mem_id)
                continue
            self.elements.append(node)
            if text := own_text(node):
                is_common = sum(text in each for each in texts) > len(texts) / 2
                weight = len(text) * (0.05 if is_common or node.tag in ("label", "textarea") else 1)
                for each in (node, *ancestors(node)):
                    self._weights[each.mem_id] = self._weights.get(each.mem_id, 0) + weight

    def weight(self, node: LexborNode) -> float:
        return self._weights.get(node.mem_id, 0)

    @property
    def heading(self) -> LexborNode | None:
        """The heading that names what the page shows. The site's name is often an `h1` too."""
        headings = [node for node in self.elements if node.tag in ("h1", "h2") and self.weight(node)]
        own = [node for node in headings if self.weight(node) > len(node.text(strip=True)) / 4] or headings
        return min(own, key=lambda node: node.tag or "", default=None)


def record_fields(page: Page, selectors: Selectors) -> dict[str, str]:
    """Returns an `extract` for a record's title and text. It is empty if the text has no stable place."""
    heading = page.heading
    title = selectors.first_match(heading, page.root) if heading else None
    around_heading = {node.mem_id for node in ancestors(heading)} if heading else None
    # Other records have parts that this one lacks, such as comments, so the place is chosen wide.
    holders = [
        node
        for node in ([page.main] if page.main else []) + page.elements
        if page.weight(node) >= _SHARE_OF_CONTENT * page.weight(page.root) > 0
        and (around_heading is None or node.mem_id in around_heading)
    ]
    if holders and holders[0].tag == "main" and len(holders[0].css("form, nav, aside")) <= 1:
        holders = holders[:1]
    for node in reversed(holders):
        if selectors.of_element(node) and (text := selectors.first_match(node, page.root)):
            return {"title": title or "title", "text": text}
    return {}


def _surrounds(node: LexborNode) -> bool:
    names = {node.tag, node.id, node.attributes.get("role"), *classes_of(node)}
    if not names.isdisjoint(_AROUND):
        return True
    is_edge = node.tag in ("header", "footer") or node.id in ("header", "footer")
    return is_edge and not any(each.tag in ("main", "article", "section", "li") for each in ancestors(node))
