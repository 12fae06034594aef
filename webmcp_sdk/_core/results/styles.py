"""Works out what a page's own CSS does to its text: what it hides, sets apart, raises or strikes out.

It reads `<style>` elements and `style` attributes, as a browser on a desktop screen would. It fetches no
style sheet. The result is written on each affected element, in the attribute `LOOKS`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import tinycss2
from cssselect2.parser import SelectorError
from cssselect2.parser import parse as parse_selectors
from selectolax.lexbor import LexborNode, SelectolaxError

# Holds some of the words hidden, shown, apart, row, raised, lowered and struck.
LOOKS = "data-webmcp-looks"

_SCREEN_PIXELS = 1280
_PIXELS_PER_UNIT = {"px": 1, "em": 16, "rem": 16}
# Parsing CSS is slow, and each selector costs a pass over the page. CSS beyond these limits is not applied.
_MAX_CSS_CHARS = 500_000
_MAX_ELEMENT_VISITS = 10_000_000

_PROPERTIES = ("display", "visibility", "vertical-align", "text-decoration", "text-decoration-line")
_MENTIONS_PROPERTY = re.compile("|".join(_PROPERTIES), re.IGNORECASE)
_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*(\d*\.?\d+)(px|r?em)\s*\)")
# Such rules hold only until the page's scripts have started.
_BEFORE_SCRIPTS = re.compile(r"cloak|\.no-?js\b|:defined")

Declarations = tuple[tuple[str, str, bool], ...]  # each a property, its value, and whether it is important
Specificity = tuple[int, ...]
_INLINE: Specificity = (1_000_000,)


@dataclass(frozen=True, slots=True)
class _Rule:
    selector: str
    specificity: Specificity
    needs: frozenset[str]  # classes and ids without which it cannot match
    declarations: Declarations


def mark_looks(root: LexborNode) -> None:
    """Sets `LOOKS` on the elements whose CSS changes how their text reads."""
    nodes: dict[int, LexborNode] = {}
    candidates: dict[int, list[tuple[bool, Specificity, str, str]]] = defaultdict(list)
    for node, specificity, declarations in _styled(root):
        nodes[node.mem_id] = node
        for name, value, important in declarations:
            candidates[node.mem_id].append((important, specificity, name, value))
    for key, node in nodes.items():
        # The sort is stable, so of two equal rules the later one wins.
        cascade = sorted(candidates[key], key=lambda candidate: candidate[:2])
        looks = " ".join(_looks({name: value for _, _, name, value in cascade}))
        # A page that hides its whole body shows it from a script.
        if looks and node.tag not in ("html", "body"):
            node.attrs[LOOKS] = looks


def _looks(style: dict[str, str]) -> Iterator[str]:
    display = style.get("display", "")
    if display == "none" or style.get("visibility") in ("hidden", "collapse"):
        yield "hidden"
    elif display:
        yield "shown"
    if display.startswith(("block", "flex", "grid", "table", "list-item")):
        yield "apart"
    if display.endswith(("flex", "grid")):
        yield "row"
    if style.get("vertical-align") in ("super", "sub"):
        yield "raised" if style["vertical-align"] == "super" else "lowered"
    if "line-through" in style.get("text-decoration", ""):
        yield "struck"


def _styled(root: LexborNode) -> Iterator[tuple[LexborNode, Specificity, Declarations]]:
    if rules := list(_page_rules(root)):
        elements = root.css("*")
        present = {name for element in elements for name in _classes_and_id(element)}
        possible = [rule for rule in rules if rule.needs <= present]
        for rule in possible[: _MAX_ELEMENT_VISITS // len(elements)]:
            try:
                matches = root.css(rule.selector)
            except SelectolaxError:
                continue
            yield from ((node, rule.specificity, rule.declarations) for node in matches)
    for node in root.css("[style]"):
        if _MENTIONS_PROPERTY.search(style := node.attrs.get("style") or ""):
            yield node, _INLINE, _inline_declarations(style[:2_000])


def _classes_and_id(element: LexborNode) -> list[str]:
    return [*(element.attrs.get("class") or "").split(), element.id or ""]


def _page_rules(root: LexborNode) -> Iterator[_Rule]:
    room = _MAX_CSS_CHARS
    for sheet in root.css("style:not(noscript *)"):
        css = sheet.text()
        is_relevant = _MENTIONS_PROPERTY.search(css) and _media_holds(sheet.attrs.get("media") or "")
        if is_relevant and len(css) <= room:
            room -= len(css)
            yield from _sheet_rules(css)


@lru_cache(maxsize=32)
def _sheet_rules(css: str) -> tuple[_Rule, ...]:
    try:
        return tuple(_rules(tinycss2.parse_stylesheet(css, skip_comments=True), None))
    except RecursionError:
        return ()


@lru_cache(maxsize=256)
def _inline_declarations(style: str) -> Declarations:
    try:
        return _declarations(tinycss2.parse_blocks_contents(style))
    except RecursionError:
        return ()


def _rules(parts: list[Any], parent: str | None) -> Iterator[_Rule]:
    """The rules in a style sheet or a block. `parent` is the selector of the rule that they are nested in."""
    if parent and (declarations := _declarations(parts)):
        yield from _rules_for(parent, declarations)
    for part in parts:
        if part.type == "qualified-rule":
            selector = tinycss2.serialize(part.prelude).strip()
            if parent:
                selector = (selector if "&" in selector else f"& {selector}").replace("&", f":is({parent})")
            if len(selector) <= 10_000:
                yield from _rules(tinycss2.parse_blocks_contents(part.content), selector)
        elif part.type == "at-rule" and part.content and _at_rule_holds(part):
            yield from _rules(tinycss2.parse_blocks_contents(part.content), parent)


def _rules_for(selectors: str, declarations: Declarations) -> Iterator[_Rule]:
    groups: list[list[Any]] = [[]]
    for token in tinycss2.parse_component_value_list(selectors, skip_comments=True):
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    for tokens in groups:
        text = tinycss2.serialize(tokens).strip()
        try:
            (parsed,) = parse_selectors(tokens)
        except SelectorError:
            continue
        if parsed.pseudo_element is None and not _BEFORE_SCRIPTS.search(text):
            classes = {name.value for dot, name in pairwise(tokens) if dot == "." and name.type == "ident"}
            ids = {token.value for token in tokens if token.type == "hash"}
            yield _Rule(text, parsed.specificity, frozenset(classes | ids), declarations)


def _declarations(parts: list[Any]) -> Declarations:
    return tuple(
        (
            part.lower_name.removesuffix("-line"),
            tinycss2.serialize(part.value).strip().lower(),
            part.important,
        )
        for part in parts
        if part.type == "declaration" and part.lower_name in _PROPERTIES
    )


def _at_rule_holds(rule: Any) -> bool:
    condition = tinycss2.serialize(rule.prelude).strip()
    if rule.lower_at_keyword == "media":
        return _media_holds(condition)
    return rule.lower_at_keyword in ("layer", "supports") and not condition.startswith("not")


def _media_holds(queries: str) -> bool:
    return any(map(_query_holds, queries.lower().split(",")))


def _query_holds(query: str) -> bool:
    """Whether a media query holds on a desktop screen. One about anything but the width does not."""
    conditions, negation = re.subn(r"\A\s*not\s", "", query)
    holds = all(_condition_holds(part.strip()) for part in re.split(r"\band\b", conditions))
    return holds != bool(negation)


def _condition_holds(condition: str) -> bool:
    width = _WIDTH.fullmatch(condition)
    if width is None:
        return condition.removeprefix("only").strip() in ("", "all", "screen")
    bound = float(width[3]) * _PIXELS_PER_UNIT[width[4]]
    return bound <= _SCREEN_PIXELS if (width[1] or width[2]) in ("min", ">") else bound >= _SCREEN_PIXELS
