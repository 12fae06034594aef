"""Renders a page's main content as compact text, much like Markdown, with its links and fields.

A fragment is given whole. A hidden field shows only if it is named like an id, and a `<select>` lists 30
options and those that are selected. Raised, lowered and struck text is marked, as in `$19^99`, `H_2O` and
`~~$40~~`.
"""

import re
from collections.abc import Callable, Container
from functools import partial

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.controls import field_text, identifiers, link_target
from webmcp_sdk._core.results.document import (
    BLOCKS,
    Attributes,
    collapsed,
    is_hidden,
    surroundings,
    text_of,
    visible,
    visible_texts,
)
from webmcp_sdk._core.results.styles import LOOKS
from webmcp_sdk._core.word_set import word_set

_MAIN = "main, [role=main]"
_APP_ROOT = "#root, #app, #__next, #__nuxt, app-root, main:empty"
_PLACEHOLDER_CHARS = 30
_NAVIGATION = word_set("nav navigation navbar navbar-nav breadcrumb breadcrumbs skip-link")
_SURROUNDINGS = word_set("header footer aside banner contentinfo complementary sidebar")
_SECTIONS = word_set("main article section form table li dialog")
_ALERT = re.compile(
    r"(?:\A|\s)(?:alert|status|flash(?:es|-\w+)?|messages|messagelist|notice|notification|toast|errors?|errorlist"
    r"|success|warning)(?:\s|\Z)"
)
_PREFIXES = {"li": "- "} | {f"h{level}": "#" * level + " " for level in range(1, 7)}


def readable_text(root: LexborNode, secret: Container[str], host: str, *, whole_page: bool) -> str:
    """`secret` names the fields whose values must not show, besides those that look like secrets."""
    if whole_page:
        main = next(visible(root, _MAIN), None)
        if text := _Writer(secret, host, lean=True, main=main).write(root):
            return text
    return _Writer(secret, host, lean=False, main=None).write(root)


def error_text(root: LexborNode) -> str:
    """Just the part that explains an error, if the page marks one."""
    marked = visible_texts(root, "[role=alert]") or visible_texts(root, _MAIN)
    return " ".join(marked) or _PlainWriter().write(root) or text_of(root)


def is_drawn_by_scripts(root: LexborNode) -> bool:
    """Whether the page has scripts, and little but a placeholder where its content should be."""
    if root.css_first("script:not([type*=json], [src*='/_webmcp/'])") is None:
        return False
    if place := root.css_first(_APP_ROOT):
        return len(text_of(place)) < _PLACEHOLDER_CHARS and not place.css_first("h1, form, table, li, p ~ p")
    text = text_of(root)
    return not text or (len(text) < _PLACEHOLDER_CHARS and text.endswith(("...", "…")))


class _Writer:
    """Writes the text in one pass, without recursion: a page may be deeper than Python's stack."""

    def __init__(self, secret: Container[str], host: str, *, lean: bool, main: LexborNode | None) -> None:
        self._secret, self._lean, self._has_main = secret, lean, main is not None
        self._host = host
        self._needs_title = main is None or main.css_first("h1") is None
        self._parts: list[str] = []
        self._prefix = ""  # of the line, written only once the line has something
        self._gap = ""  # what separates the next text from the last: nothing, a space or a line's end
        self._pending: list[Callable[[], None]] = []

    def write(self, root: LexborNode) -> str:
        self._descend(root, not self._has_main, False, False)
        while self._pending:
            self._pending.pop()()
        return "".join(self._parts)

    def _descend(self, node: LexborNode, kept: bool, inline: bool, in_section: bool) -> None:
        children = [partial(self._visit, child, kept, inline, in_section) for child in node.iter(True)]
        self._pending += reversed(children)

    def _visit(self, node: LexborNode, kept: bool, inline: bool, in_section: bool) -> None:
        if node.is_text_node:
            if kept:
                self._add(collapsed(node.text_content or ""))
            return
        tag, attributes = node.tag or "", node.attributes if node.is_element_node else {}
        if is_hidden(tag, attributes):
            return
        if self._lean:
            kept = self._is_content(tag, attributes, kept, in_section)
            in_section = in_section or tag in _SECTIONS or attributes.get("role") == "main"
        if tag in BLOCKS:
            self._separate(inline)
            self._pending.append(partial(self._separate, inline))
        if kept and (tag not in BLOCKS or "struck" in (attributes.get(LOOKS) or "")):
            before, after = surroundings(node, attributes)
            self._add(before)
            if after:
                self._pending.append(partial(self._add, after))
        if not kept or self._open(node, tag, attributes, inline):
            one_line = kept and (
                tag in ("tr", "button") or (tag == "a" and bool(link_target(attributes, self._host)))
            )
            self._descend(node, kept, inline or one_line, in_section)

    def _is_content(self, tag: str, attributes: Attributes, kept: bool, in_section: bool) -> bool:
        role = attributes.get("role") or ""
        marks = f"{role} {attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
        if tag in ("html", "body"):
            return kept
        is_title = tag == "h1" and self._needs_title and "brand" not in marks and "logo" not in marks
        if "main" in (tag, role) or _ALERT.search(marks) or is_title:
            return True
        if "pagina" in marks or "pagina" in (attributes.get("aria-label") or "").lower():
            return True
        words = {tag, *marks.split()}
        # As a class, "header" is as often a card's or a heading's.
        surrounds = "sidebar" in words or not _SURROUNDINGS.isdisjoint((tag, role, attributes.get("id")))
        return kept and words.isdisjoint(_NAVIGATION) and (in_section or not surrounds)

    def _open(self, node: LexborNode, tag: str, attributes: Attributes, inline: bool) -> bool:
        """Writes what stands around an element's content. Returns whether that content is still to write."""
        marks = identifiers(tag, attributes, self._secret, self._host) if attributes else ""
        if tag in _PREFIXES and not inline:
            self._prefix = _PREFIXES[tag]
            self._pending.append(self._drop_prefix)
        if tag in ("input", "textarea", "select"):
            self._add(f" {field_text(node, attributes, self._secret)}{marks} ")
            return False
        if tag == "pre":
            self._add(" " + text_of(node).strip("\n") + " ")
            return False
        if tag == "tr":
            self._add(f" {marks} ")
            self._pending.append(partial(self._add, " | "))
        elif tag in ("td", "th"):
            self._add(f" | {marks} ")
        elif tag == "button" or (tag == "a" and (marks or link_target(attributes, self._host))):
            target = link_target(attributes, self._host)
            self._add(" [" if tag == "button" else "[")
            end = "]" + (f"({target})" if target else "") + marks
            self._pending.append(partial(self._close, len(self._parts), node, end))
        elif tag == "img":
            self._add(f" {collapsed(attributes.get('alt') or '')} {marks} ")
        elif marks or tag == "label":
            self._add(f" {marks} ")
        return True

    def _close(self, opened_at: int, node: LexborNode, end: str) -> None:
        if len(self._parts) == opened_at and (icon := node.css_first("[aria-label], [title]")):
            self._add(collapsed(icon.attributes.get("aria-label") or icon.attributes.get("title") or ""))
        self._parts.append(end)

    def _drop_prefix(self) -> None:
        self._prefix = ""

    def _separate(self, inline: bool) -> None:
        self._gap = (self._gap or " ") if inline else "\n"

    def _add(self, text: str) -> None:
        if text.startswith(" "):
            self._separate(inline=True)
        if words := text.strip(" "):
            gap = self._gap if self._parts and not self._parts[-1].endswith("[") else ""
            self._parts.append(gap + self._prefix + words)
            self._prefix, self._gap = "", " " if text.endswith(" ") else ""


class _PlainWriter(_Writer):
    """The same content in words alone, without links, fields or marks."""

    def __init__(self) -> None:
        super().__init__((), "", lean=True, main=None)

    def _open(self, node: LexborNode, tag: str, attributes: Attributes, inline: bool) -> bool:
        if tag in ("td", "th", "button", "label"):
            self._add(" ")
        return tag not in ("input", "textarea", "select")
