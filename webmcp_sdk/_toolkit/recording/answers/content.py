"""Finds the part of a page that is its own, apart from what surrounds it on every page."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.document import ancestors, visible
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.messages import texts_in
from webmcp_sdk._toolkit.recording.answers.selectors import (
    Selectors,
    classes_of,
    line_of,
    own_text,
    shown_elements,
)

_AROUND = word_set(
    "nav navbar navigation aside sidebar menu dropdown breadcrumb breadcrumbs pagination pager modal dialog "
    "toolbar tabs select button banner contentinfo complementary"
)
_SHARE_OF_CONTENT = 0.9
_SPARE_CHARS = 80
_FEW_LINKS = 2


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
            if (node.parent and node.parent.mem_id in around) or surrounds(node):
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
        first, second = (
            [node for node in self.elements if node.tag == tag and self.weight(node)] for tag in ("h1", "h2")
        )
        headings = first + (second if len(second) == 1 else [])
        own = [node for node in headings if self.is_own(node)]
        has_main = self.main is not None and self.main.tag != "body"
        return next(iter(first if has_main and first else own or first), None)

    def is_own(self, node: LexborNode) -> bool:
        """True if most pages lack the element's text."""
        return self.weight(node) > len(node.text(strip=True)) / 4


def record_fields(page: Page, selectors: Selectors) -> dict[str, str]:
    """Returns an `extract` for a record's title and text. It is empty if the text has no stable place."""
    heading = page.heading
    title = selectors.first_match(heading, page.root) if heading else None
    around_heading = {node.mem_id for node in ancestors(heading)} if heading else None
    holders = [
        (node, selector)
        for node in ([page.main] if page.main else []) + page.elements
        if page.weight(node) >= _SHARE_OF_CONTENT * page.weight(page.root) > 0
        and (around_heading is None or node.mem_id in around_heading)
        and selectors.of_element(node)
        and node.tag != "body"
        and (selector := selectors.first_match(node, page.root))
    ]
    if not holders:
        return {}
    # Other records have parts that this one lacks, such as comments. So the outermost place is taken, unless
    # it adds much text that is not the record's.
    least = len(line_of(holders[-1][0]))
    text = next(selector for node, selector in holders if len(line_of(node)) <= 1.25 * least + _SPARE_CHARS)
    return {"title": title or "title", "text": text}


def has_things_to_act_on(page: Page) -> bool:
    """True if the page's own part has links or choices, which the text that `extract` gives would lack."""
    links = [
        node
        for node in page.elements
        if node.tag == "a" and node.attributes.get("href") and page.is_own(node)
    ]
    choices = (page.main or page.root).css_first("select, input[type=radio]")
    return len(links) > _FEW_LINKS or choices is not None


def surrounds(node: LexborNode) -> bool:
    """True for navigation and controls, which are no part of a record."""
    names = {node.tag, node.id, node.attributes.get("role"), *classes_of(node)}
    if not names.isdisjoint(_AROUND):
        return True
    is_edge = node.tag in ("header", "footer") or node.id in ("header", "footer")
    return is_edge and not any(each.tag in ("main", "article", "section", "li") for each in ancestors(node))
