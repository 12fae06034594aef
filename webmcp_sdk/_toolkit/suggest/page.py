"""What one HTML page offers: its links and its forms."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import httpx
from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.document import ancestors, is_hidden, parse, text_of, visible_texts
from webmcp_sdk._toolkit.suggest.draft import tidy
from webmcp_sdk._toolkit.suggest.fetcher import USER_AGENT
from webmcp_sdk._toolkit.testing.form_values import Control, read_forms

# What common frameworks wrap a refusal in.
ERROR_SELECTORS = (
    ".errorlist",
    ".alert-danger",
    ".alert-error",
    ".flash-error",
    "div.error",
    "#error_explanation",
)

_MOST_LINKS, _MOST_FORMS, _MOST_CONTROLS = 1000, 100, 2000
_SCRIPTED = re.compile(
    r"onclick|download|data-(turbo-)?(method|confirm)|(data-)?hx-(post|put|patch|delete|confirm)"
)
_NOFOLLOW = re.compile(r"\b(nofollow|none)\b", re.IGNORECASE)
_MENU = re.compile(r"\b(nav|navbar|menu|tabs?|header|footer|breadcrumbs?|dropdown)\b")
_POP_UP = re.compile(r"tippy|popover|popup|dropdown|\bmenu\b")


@dataclass(frozen=True)
class Link:
    url: httpx.URL
    label: str
    may_be_followed: bool  # false if it is `nofollow`, or its markup says that a click does more than open it
    listing: str  # its place in the page, which the links of one list share. Empty in a menu


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    value: str
    label: str
    attributes: dict[str, str | None]
    choices: dict[str, str]  # value: label
    is_settable: bool


@dataclass
class Form:
    method: str
    action: httpx.URL
    id: str
    title: str
    is_search: bool
    is_shown: bool
    attributes: dict[str, str | None]
    fields: list[Field] = field(default_factory=list)
    buttons: list[Field] = field(default_factory=list)


class Page:
    def __init__(self, url: httpx.URL, html: str, robots_header: str = "") -> None:
        root = parse(html)
        self.url = url
        robots = [
            node.attributes.get("content") or ""
            for node in root.css("meta[name]")
            if (node.attributes["name"] or "").lower() in ("robots", USER_AGENT)
        ]
        self.allows_following = not _NOFOLLOW.search(" ".join([robots_header, *robots]))
        self.text = spaced_words(root.text(separator=" "))
        base = root.css_first("base[href]")
        self._base = (base and resolved(url, base.attributes["href"] or "")) or url
        self.heading = tidy(next(iter(visible_texts(root, "h1") or visible_texts(root, "h2")), ""), 60)
        self.error_selectors = {selector for selector in ERROR_SELECTORS if visible_texts(root, selector)}
        self.links = list(self._links(root))
        self.forms = list(self._forms(root))

    @property
    def values(self) -> set[str]:
        """The data in its forms, as `spaced_words`."""
        fields = [each for form in self.forms for each in form.fields]
        texts = [each.value for each in fields if each.type != "textarea"]
        texts += [text for each in fields for choice in each.choices.items() for text in choice]
        return {spaced_words(text) for text in texts}

    def _links(self, root: LexborNode) -> Iterator[Link]:
        for node in root.css("a[href]")[:_MOST_LINKS]:
            attributes = node.attributes
            if url := resolved(self._base, attributes["href"] or ""):
                around = [node, *islice(ancestors(node), 6)]
                in_menu = any(_MENU.search(f"{each.tag} {each.attributes.get('class')}") for each in around)
                listing = "" if in_menu else " ".join(str(each.tag) for each in around)
                is_scripted = any(map(_SCRIPTED.fullmatch, attributes))
                is_nofollow = _NOFOLLOW.search(attributes.get("rel") or "")
                yield Link(url, _label_of(node), not (is_scripted or is_nofollow), listing)

    def _forms(self, root: LexborNode) -> Iterator[Form]:
        labels = {node.attributes["for"]: _own_text(node) for node in root.css("label[for]")[:_MOST_CONTROLS]}
        for found in read_forms(root, _MOST_CONTROLS)[:_MOST_FORMS]:
            if form := self._form_without_fields(found.node):
                for control in found.controls:
                    _add_control(form, control, labels)
                yield form

    def _form_without_fields(self, node: LexborNode) -> Form | None:
        """Reads a form element. Returns None unless it sends a request to this site."""
        attributes = node.attributes
        method = (attributes.get("method") or "get").upper()
        own = (attributes.get("action") or "").strip()
        action = resolved(self._base, own) if own else self.url
        if not action or method not in ("GET", "POST"):
            return None
        title = attributes.get("aria-label") or next(iter(visible_texts(node, "legend, h1, h2, h3")), "")
        return Form(
            method,
            action,
            attributes.get("id") or "",
            tidy(title, 60),
            is_search=attributes.get("role") == "search",
            is_shown=not any(_is_put_away(each) for each in (node, *ancestors(node))),
            attributes=attributes,
        )


def spaced_words(text: str) -> str:
    """Returns text in a form in which the slug `zoe-ray` is found in "Hello, Zoë Ray!"."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    found = re.findall(r"[^\W_]+", letters.casefold())
    return f" {' '.join(found)} "


def resolved(base: httpx.URL, reference: str) -> httpx.URL | None:
    """Returns a link's full address, or None unless it is on the same origin."""
    try:
        url = base.join(re.sub(r"[\t\r\n]", "", reference.strip()).replace("\\", "/")).copy_with(
            fragment=None
        )
        is_same = (url.scheme, url.host, url.port) == (base.scheme, base.host, base.port)
    except (httpx.InvalidURL, ValueError):
        return None
    return url if is_same and len(url.raw_path) < 1000 and not url.raw_path.startswith(b"//") else None


def _add_control(form: Form, control: Control, labels: dict[str | None, str]) -> None:
    node, attributes, kind = control.node, control.node.attributes, control.type
    around = list(ancestors(node))
    depth = next((index for index, each in enumerate(around) if each.tag == "form"), 0)
    around = around[:depth]  # the elements between the control and its form
    if kind == "submit":
        label = _label_of(node) or (tidy(control.value, 60) if node.tag == "input" else "")
        form.buttons.append(Field(control.name, kind, control.value, label, attributes, {}, True))
    elif control.name and kind not in ("button", "reset", "image"):
        wrapping = next((_own_text(each) for each in around if each.tag == "label"), "")
        hints = (attributes.get(name) for name in ("aria-label", "placeholder", "title"))
        label = labels.get(attributes.get("id") or "") or wrapping or tidy(next(filter(None, hints), ""), 100)
        choices = {control.value: label} if kind in ("radio", "checkbox") else {}
        for (value, is_off), option in zip(control.choices()[1:], node.css("option"), strict=True):
            if value and not is_off:
                choices[value] = tidy(option.text(), 60)
        # Such as the size of a table, in an editor's toolbar.
        is_widget = kind in ("text", "number", "search", "radio") and any(
            (kind != "radio" and is_hidden(each.tag, each.attributes))
            or _POP_UP.search(each.attributes.get("class") or "")
            for each in (node, *around)
        )
        is_settable = (
            not control.is_fixed and kind != "hidden" and (not is_widget or "required" in attributes)
        )
        value = str(next(iter(control.sent()), "")) if kind != "file" else ""
        form.fields.append(Field(control.name, kind, value, label, attributes, choices, is_settable))


def _is_put_away(node: LexborNode) -> bool:
    return is_hidden(node.tag, node.attributes) or "modal" in (node.attributes.get("class") or "").split()


def _label_of(node: LexborNode) -> str:
    image = node.css_first("img[alt]")
    hints = (
        node.attributes.get("aria-label"),
        node.attributes.get("title"),
        image and image.attributes["alt"],
    )
    return tidy(text_of(node)[:500] or next(filter(None, hints), ""), 60)


def _own_text(label: LexborNode) -> str:
    """Returns a label's text, without what is in a field that it wraps."""
    text = text_of(label)
    for inner in label.css("select, textarea"):
        text = text.replace(text_of(inner).strip(), "")
    return tidy(text[:500], 100).strip(" :*")
