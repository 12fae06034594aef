"""Finds the messages that a page shows after a try. Class names are English in nearly every language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.document import ancestors, visible
from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.selectors import (
    Selectors,
    classes_of,
    line_of,
    own_text,
    shown_elements,
    words_on,
)

ERROR_WORDS = word_set("error errors err errmsg fehler erreur erreurs errores errore errori erro erros fout")

Tone = Literal["error", "warning", "success", "neutral"]

_ERROR = ERROR_WORDS | word_set(
    "errorlist errornote errormsg invalid failure failed fail denied forbidden notfound"
)
# These also colour buttons and labels, so they count only on a message.
_TONES: dict[Tone, frozenset[str]] = {
    "error": word_set("danger negative critical"),
    "warning": word_set("warning warn"),
    "success": word_set("success positive ok updated saved confirmation erfolg succes exito"),
}
_MESSAGE = word_set(
    "alert alerts flash flashes message messages messagelist msg notice notification toast callout feedback "
    "banner snackbar"
)
_NO_MESSAGE = word_set("btn button badge label tag icon pill chip zone progress")
_UNSEEN = word_set("hide hidden nojs noscript template")
_INVALID_FIELD = "[aria-invalid=true], .is-invalid, .has-error, .field_with_errors, .field.error"
_RED_TEXT = re.compile(r"text-(?:red|rose)-\d00|text-danger")
_CONTROLS = "input:not([type=hidden]), select, textarea"
# Bootstrap's feedback is always in the page, and its style sheet shows it only after an invalid field.
_SHOWN_FEEDBACK = ".is-invalid ~ .invalid-feedback"
_MAX_MESSAGE_CHARS = 1000
_MAX_CANDIDATES = 30


@dataclass(frozen=True)
class Message:
    tone: Tone
    text: str
    selectors: tuple[str, ...]  # each matches it, and the first says most about its tone


@dataclass(frozen=True)
class Baseline:
    """What the site's pages show anyway, against which a try's page is read."""

    calm: Sequence[Content]  # pages that no write led to
    start: Content | None  # the page of the job's first try, which may show an earlier job's success
    selectors: Selectors

    def new_messages(self, page: Content) -> list[Message]:
        """Returns what the page marks as a message, apart from what other pages show as well."""
        return [
            message
            for message in _messages_in(page, self.selectors)
            if not any(
                message.text in texts_at(other, message.selectors[0]) for other in self._for(message.tone)
            )
        ]

    def marks_a_field(self, page: Content) -> bool:
        """True if the page marks a field as invalid, and other pages do not."""
        return page.shows(_INVALID_FIELD) and not any(
            other.shows(_INVALID_FIELD) for other in self._for("error")
        )

    def _for(self, tone: Tone) -> Sequence[Content]:
        return [self.start, *self.calm] if self.start and tone != "success" else self.calm


def _messages_in(page: Content, selectors: Selectors) -> list[Message]:
    if not page.is_html:
        return []
    found = [Message("error", text, (_SHOWN_FEEDBACK,)) for text in sorted(texts_at(page, _SHOWN_FEEDBACK))]
    for node, tone, text in _marked(page):
        if names := _for_any_field(_names(node, tone, selectors), _field_words(page)):
            found.append(Message(tone, text, names))
    return found


@lru_cache(maxsize=256)
def _marked(page: Content) -> list[tuple[LexborNode, Tone, str]]:
    """Returns the elements that are marked as messages, each with its tone and its text."""
    found: list[tuple[LexborNode, Tone, str]] = []
    for node in shown_elements(page.root):
        if (tone := _tone(node)) is None or node.css_first(_CONTROLS):
            continue
        text = line_of(node)
        # A style sheet or a script hides these, in a browser that runs scripts.
        is_unseen = "javascript" in text.lower() or not words_on(node).isdisjoint(_UNSEEN)
        if 0 < len(text) <= _MAX_MESSAGE_CHARS and not is_unseen:
            found.append((node, tone, text))
    return found[:_MAX_CANDIDATES]


@lru_cache(maxsize=256)
def _field_words(page: Content) -> set[str]:
    names = (field.attributes.get("name") or "" for field in page.root.css(_CONTROLS))
    return {word for name in names for word in words_of(name)[-1:]} - _MESSAGE


@lru_cache(maxsize=4096)
def texts_at(page: Content, selector: str) -> frozenset[str]:
    """Returns what `errors` would find with this selector."""
    return frozenset(page.messages(selector))


def _for_any_field(names: Sequence[str], field_words: set[str]) -> tuple[str, ...]:
    """Puts last the names such as `#email-error`, which would miss the message of another field."""
    own = [name for name in names if not field_words.isdisjoint(words_of(name))]
    endings = (re.fullmatch(r"#.+?([_-]?[Ee]rrors?)", name) for name in own)
    widened = [f"[id$='{ending[1]}']" for ending in endings if ending]
    return (*(name for name in names if name not in own), *widened, *own)


@lru_cache(maxsize=256)
def texts_in(page: Content) -> set[str]:
    return {own_text(node) for node in shown_elements(page.root)} if page.is_html else set()


def unmarked_messages(page: Content, others: Sequence[Content], selectors: Selectors) -> Iterator[str]:
    """Yields selectors that match only text which `others` lack, for a site whose classes tell nothing."""
    known = set[str]().union(*map(texts_in, others))
    fresh = [
        node
        for node in shown_elements(page.root)
        if (text := own_text(node)) not in known
        and len(text) > 3
        and not any(text in typed for typed in selectors.typed)
        and node.tag not in ("a", "button", "label", "option", "textarea", "th", "td", "bdi")
    ]
    for node in fresh[:_MAX_CANDIDATES]:
        red = [f".{name}" for name in classes_of(node) if _RED_TEXT.fullmatch(name)]
        for selector in (*red, *selectors.paths_to(node), *_within_new_parts(node, others, selectors)):
            matches = list(visible(page.root, selector))
            is_named = selector != node.tag and not selector.startswith("[name")
            if is_named and all(
                own_text(match) not in known - {""} and len(line_of(match)) <= _MAX_MESSAGE_CHARS
                for match in matches
            ):
                yield selector


def _within_new_parts(node: LexborNode, others: Sequence[Content], selectors: Selectors) -> Iterator[str]:
    """Yields selectors such as `.conflict .page h1`, where only a class of the whole page tells."""
    for ancestor in ancestors(node):
        for scope in selectors.of_classes(ancestor):
            if not any(other.shows(scope) for other in others):
                yield from (f"{scope} {path}" for path in selectors.paths_to(node, ancestor))


def _tone(node: LexborNode) -> Tone | None:
    words = words_on(node)
    if not words or node.tag in ("a", "button", "body", "label", "tr", "td", "code", "option"):
        return None
    if not words.isdisjoint(_NO_MESSAGE):
        return None
    if not words.isdisjoint(_ERROR) or {"not", "found"} <= words:
        return "error"
    is_message = not words.isdisjoint(_MESSAGE) or node.attributes.get("role") == "status"
    is_in_messages = node.parent is not None and not words_on(node.parent).isdisjoint(_MESSAGE)
    for tone, telling in _TONES.items():
        if not words.isdisjoint(telling) and (is_message or is_in_messages or classes_of(node) == [tone]):
            return tone
    return "neutral" if is_message else None


def _names(node: LexborNode, tone: Tone, selectors: Selectors) -> tuple[str, ...]:
    own = [name for name in selectors.of_element(node) if name != node.tag]
    # `has-error` and `is-danger` are no names for a part of a page, but they do name a message.
    own += [f".{name}" for name in classes_of(node) if re.fullmatch(r"(?:is|has|text)-[a-z]+", name)]
    if tone == "neutral":
        return tuple(sorted(own, key=lambda name: _MESSAGE.isdisjoint(words_of(name))))
    telling = _TONES[tone] | (_ERROR | {"found"} if tone == "error" else frozenset())
    toned = [name for name in own if not telling.isdisjoint(words_of(name))]
    kinds = [name for name in own if name not in toned and name[0] == "." and _MESSAGE & {*words_of(name)}]
    parent = selectors.of_element(node.parent) if node.parent else []
    whole = [name for name in toned if _MESSAGE & {*words_of(name)}]
    paired = [kind + name for kind in kinds for name in toned]
    nested = [f"{scope} {name}" for scope in parent if _MESSAGE & {*words_of(scope)} for name in toned]
    tagged = [f"{node.tag}{name}" for name in toned if name[0] == "."]
    # A bare `.error` also matches a field's wrapper, or a word in someone's text.
    bare = [name for name in toned if name[0] == "#" or len(words_of(name)) > 1]
    return tuple(dict.fromkeys([*whole, *paired, *bare, *nested, *tagged]))
