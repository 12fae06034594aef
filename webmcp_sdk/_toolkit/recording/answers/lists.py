"""Finds the rows of a list of results, and writes their `extract`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.document import ancestors, matches_of
from webmcp_sdk._core.scrubbing.names import Secrecy, secrecy_of_field, words_of
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.content import Page, surrounds
from webmcp_sdk._toolkit.recording.answers.selectors import (
    Selectors,
    classes_of,
    inside,
    line_of,
    own_text,
    shown_elements,
)
from webmcp_sdk._toolkit.suggest.draft import identifier

_ROW_TAGS = word_set("li tr article")
_ROW_WORDS = word_set("item result row card entry hit post product tile record")
_NO_ROW_TAGS = word_set("td th tbody thead table ul ol dl span b i em strong form main h1 label")
_TITLES = "h1, h2, h3, h4, h5, [class*=title], [class*=name], [class*=subject]"
_LINK = "a[href]:not([href^='#'], [href^='javascript:'], [href=''])"
_NO_FACT = re.compile(r"modal|avatar-(?:letter|initials)|sr-only|visually-hidden|hidden-accessible")
_MAX_FIELDS = 8
_MAX_SAMPLES = 20


@dataclass
class Rows:
    nodes: list[LexborNode]
    share: float  # of the page's own text
    links: int  # how many different records they lead to
    hits: int  # how many hold a word that was searched for


def find_rows(page: Page, searched: Sequence[str]) -> Rows | None:
    """Returns the elements that most look like the page's results. One alone needs a row's tag or class."""
    siblings: dict[tuple[int, str | None], list[LexborNode]] = defaultdict(list)
    for node in page.elements:
        if node.tag not in _NO_ROW_TAGS and node.parent and page.weight(node) and _has_substance(node):
            siblings[node.parent.mem_id, node.tag].append(node)
    words = [word for text in searched for word in text.casefold().split()]
    found = []
    for nodes in (group for each in siblings.values() for group in _alike(each)):
        links = len({link.attributes["href"] for node in nodes if (link := _title_link(node))})
        if _is_named_row(nodes[0]) or (links and len(nodes) > 1):
            hits = sum(any(word in node.text().casefold() for word in words) for node in nodes)
            found.append(Rows(nodes, sum(map(page.weight, nodes)) / page.weight(page.root), links, hits))
    with_hits = [rows for rows in found if rows.hits and rows.links]
    return max(with_hits or found, key=_likelihood, default=None)


def _likelihood(rows: Rows) -> float:
    count = len(rows.nodes)
    score = rows.share * (1 + 2 * rows.hits / count)
    score *= 2 if count > 1 else 1
    score *= 1 if rows.links > count / 2 else 0.4
    return score * (1.8 if rows.nodes[0].tag in _ROW_TAGS else 1.5 if _is_named_row(rows.nodes[0]) else 1)


def _is_named_row(node: LexborNode) -> bool:
    """A bare `row` is a line of a layout's grid."""
    names = [name.partition("__")[0] if "_" in name.partition("__")[0] else name for name in classes_of(node)]
    return node.tag in _ROW_TAGS or any(
        name != "row" and not _ROW_WORDS.isdisjoint(words_of(name)[-1:]) for name in names
    )


def rows_extract(rows: Rows, page: Page, selectors: Selectors) -> dict[str, Any] | None:
    each = next(_row_selectors(rows, page, selectors), None)
    if each is None:
        return None
    samples = rows.nodes[:_MAX_SAMPLES]
    fields = _link_fields(samples, selectors) | _id_field(samples)
    others = _cells(samples[0], selectors) if samples[0].tag == "tr" else _parts(samples, selectors)
    titles = [_text_at(row, fields.get("title", "")) for row in samples]
    for name, selector in others:
        texts = [_text_at(row, selector) for row in samples]
        is_free = name not in fields and name != "each" and secrecy_of_field(name) < Secrecy.LIKELY
        if is_free and any(texts) and texts != titles and len(fields) < _MAX_FIELDS:
            fields[name] = selector
    shown = sum(len(_text_at(row, each)) for row in samples for each in fields.values() if "@" not in each)
    if (
        shown < 0.6 * sum(len(line_of(row)) for row in samples)
        and samples[0].tag != "tr"
        and not _has_menu(samples[0])
    ):
        fields.setdefault("text", ".")
    return {"each": each, **fields}


def _is_no_fact(node: LexborNode) -> bool:
    """True for a menu, a link that opens a dialog, and text that stands in for a picture."""
    return surrounds(node) or any(map(_NO_FACT.search, classes_of(node)))


def _has_menu(row: LexborNode) -> bool:
    return any(surrounds(node) and len(_links_in(node)) > 1 for node in shown_elements(row))


def _has_substance(node: LexborNode) -> bool:
    if node.tag == "tr":
        cells = len(node.css("td"))
        return cells > 1 or (cells == 1 and bool(_links_in(node)))
    return node.tag != "a" or next(node.iter(), None) is not None


def _alike(nodes: list[LexborNode]) -> list[list[LexborNode]]:
    """Sorts siblings of one tag into those that a single template has made."""
    groups: list[tuple[set[str], list[LexborNode]]] = []
    for node in nodes:
        marks = {f"{each.tag}.{next(iter(classes_of(each)), '')}" for each in (node, *node.iter())}
        marks |= {"link"} if _links_in(node) else set()
        for known, members in groups[:_MAX_SAMPLES]:
            shared = {*classes_of(node)} & {*classes_of(members[0])}
            has_same_name = _is_named_row(node) and (node.tag in _ROW_TAGS or shared)
            is_kin = shared or not (classes_of(node) or classes_of(members[0]))
            if has_same_name or (is_kin and len(marks & known) >= 0.6 * len(marks | known)):
                members.append(node)
                break
        else:
            groups.append((marks, [node]))
    return [members for _, members in groups]


def _links_in(node: LexborNode) -> list[LexborNode]:
    return [link for link in node.css(_LINK) if link.text(strip=True)]


def _title_link(row: LexborNode) -> LexborNode | None:
    links = _links_in(row)
    titles = {each.mem_id for each in inside(row, _TITLES)}
    titled = [link for link in links if any(each.mem_id in titles for each in (link, *ancestors(link)))]
    worded = [link for link in links if re.search(r"[^\W\d]", link.text())]
    return next(iter(titled or worded or links), None)


def _row_selectors(rows: Rows, page: Page, selectors: Selectors) -> Iterator[str]:
    """Yields selectors that match these rows and nothing else, such as a row that says "No results"."""
    first, wanted = rows.nodes[0], {node.mem_id for node in rows.nodes}
    shared = [
        name
        for name in selectors.of_classes(first)
        if all(name in selectors.of_classes(node) for node in rows.nodes)
    ]
    shared.sort(key=lambda name: (_ROW_WORDS.isdisjoint(words_of(name)[-1:]), len(words_of(name)) > 3))
    if first.tag == "tr" and len(first.css("td")) > 1:
        filled = ":has(td ~ td)"
    elif first.tag == "tr":
        filled = ":has(td:not([colspan])):has(a[href])"
    else:
        filled = ":has(a[href])" if rows.links and first.tag != "a" else ""
    scopes = [
        f"{scope} > " if depth == 0 else f"{scope} "
        for depth, ancestor in enumerate(ancestors(first))
        if ancestor.tag not in ("body", "html")
        for scope in selectors.of_element(ancestor)[:2]
        if scope != "tbody"
    ]
    tag, parent = first.tag or "", first.parent.tag if first.parent else ""
    candidates = [*shared[:1], *(scope + end for end in (*shared[:2], tag) for scope in scopes)]
    candidates += [f"{scope}{parent} > {tag}" for scope in (*scopes, "")]
    for selector in (each + filled for each in candidates):
        if {match.mem_id for match in matches_of(page.root, selector)} == wanted:
            yield selector


def _link_fields(rows: Sequence[LexborNode], selectors: Selectors) -> dict[str, str]:
    pairs = [(row, link) for row in rows if (link := _title_link(row))]
    if not pairs:
        return {}
    row, link = pairs[0]
    if link.mem_id == row.mem_id:
        title = next(iter(inside(row, _TITLES)), None)
        return {"title": (title and selectors.first_match(title, row)) or ".", "url": "@href"}
    named = [each for each in selectors.paths_to(link, row) if each != "a" and not each.startswith("#")]
    cell = next((each for each in ancestors(link) if each.tag == "td"), None) if row.tag == "tr" else None
    for selector in [*named, *([f"{_cell_selector(cell)} a"] if cell else []), "a"]:
        if all([each.mem_id for each in inside(r, selector)[:1]] == [a.mem_id] for r, a in pairs):
            fields = {"title": _heading(rows, selectors) or selector, "url": f"{selector}@href"}
            # A wiki's link names its page there, and the tool that reads a page takes that name.
            hint = link.attributes.get("title") or ""
            is_name = hint and hint != line_of(link) and hint in (link.attributes["href"] or "")
            return fields | {"id": f"{selector}@title"} if is_name else fields
    return {"url": "a@href"}


def _heading(rows: Sequence[LexborNode], selectors: Selectors) -> str | None:
    """Returns the rows' heading if it holds no link. Their link then says "More", or is the whole row."""
    headings = [row.css_first("h1, h2, h3, h4, h5") for row in rows]
    if headings[0] is None or not all(each and not each.css_first("a") for each in headings):
        return None
    return selectors.first_match(headings[0], rows[0])


def _id_field(rows: Sequence[LexborNode]) -> dict[str, str]:
    for name in rows[0].attributes:
        if re.fullmatch(r"data-(?:[a-z]+-)?(?:id|key|sku|slug)", name) and all(
            name in r.attributes for r in rows
        ):
            return {"id": f"@{name}"}
    for field in rows[0].css("input[type=hidden][name], input[type=checkbox][name]"):
        name = field.attributes["name"] or ""
        if re.fullmatch(r"(?:[a-z]+_)?(?:id|sku)", name) and not secrecy_of_field(name):
            return {name: f"[name={name}]@value"}
    return next(({"id": place} for place in _linked_ids(rows)), {})


def _linked_ids(rows: Sequence[LexborNode]) -> Iterator[str]:
    """Yields the places inside the rows that hold the id with which each row's link ends."""
    named = (name for node in rows[0].css("*") for name in node.attributes)
    places = [(f"[{name}]", name) for name in named if re.fullmatch(r"data-(?:[a-z]+-)?id", name)]

    def has_id(row: LexborNode, selector: str, attribute: str) -> bool:
        node = row.css_first(selector)
        return node is not None and node.attributes.get(attribute) == _end_of_link(row) != ""

    for selector, attribute in (*places, ("input[type=checkbox]", "value")):
        if all(has_id(row, selector, attribute) for row in rows):
            yield f"{selector}@{attribute}"
    for tag in ("strong", "b", "code", "small", "span", "a"):
        if all(_text_at(row, tag).removeprefix("#") == _end_of_link(row) != "" for row in rows):
            yield tag


def _end_of_link(row: LexborNode) -> str:
    """Returns the number with which the address of a row's record ends, if any."""
    link = _title_link(row)
    found = re.search(r"[/=](\d+)/?$", link.attributes["href"] or "") if link else None
    return found[1] if found else ""


def _cells(row: LexborNode, selectors: Selectors) -> Iterator[tuple[str, str]]:
    table = next((each for each in ancestors(row) if each.tag == "table"), row)
    head_row = table.css_first("thead tr, tr:not(:has(td))")
    heads = list(head_row.iter()) if head_row else []
    for index, cell in enumerate(row.iter()):
        if cell.tag in ("td", "th") and not cell.css_first("button, input"):
            head = line_of(heads[index]) if index < len(heads) else ""
            name = "" if selectors.is_private(head) else identifier(head)
            by_class = (word for each in selectors.of_classes(cell) for word in words_of(each)[1:])
            yield name or "_".join(islice(by_class, 2)) or f"column_{index + 1}", _cell_selector(cell)


def _cell_selector(cell: LexborNode) -> str:
    siblings = [each.mem_id for each in cell.parent.iter() if each.is_element_node] if cell.parent else []
    return f"{cell.tag}:nth-child({siblings.index(cell.mem_id) + 1})"


def _parts(rows: Sequence[LexborNode], selectors: Selectors) -> Iterator[tuple[str, str]]:
    """Yields a name and a selector for each part of a row that has text and a name of its own."""
    for row in rows[:5]:
        link = _title_link(row)
        is_title = link is not None and link.mem_id != row.mem_id and not link.css_first("h1, h2, h3, h4, h5")
        covered = {link.mem_id} if link and is_title else set()
        for node in shown_elements(row):
            if node.tag == "form" or _is_no_fact(node) or (node.parent and node.parent.mem_id in covered):
                covered.add(node.mem_id)
            is_leaf = own_text(node) or not node.css_first("div, p, li, ul, h2, h3, a, span")
            if node.mem_id in covered or not is_leaf or not line_of(node):
                continue
            named = selectors.of_classes(node) or (selectors.of_classes(node.parent) if node.parent else [])
            selector = selectors.first_match(node, row)
            if selector and not selector.startswith("#") and (named or node.tag in ("time", "p")):
                covered.add(node.mem_id)
                is_own = bool(selectors.of_classes(node))
                by_tag = {"time": "time", "p": "summary"}.get(node.tag or "")
                yield (
                    (by_tag if by_tag and not is_own else words_of(selector if is_own else named[0])[-1]),
                    selector,
                )


def _text_at(row: LexborNode, selector: str) -> str:
    matches = [row] if selector == "." else inside(row, selector) if selector else []
    return line_of(matches[0]) if matches else ""
