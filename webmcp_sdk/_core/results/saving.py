"""Works out what a tool's `save` stores. The script stores it, in saving.js."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.credentials import saved_credential
from webmcp_sdk._core.declare.page_values import PageValues
from webmcp_sdk._core.declare.placeholders import TOKEN, names_in
from webmcp_sdk._core.declare.value_reading import as_text, texts_to_mask, value_in
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.json_values import leaves, with_containers
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.scrubbing.issued import issued_tokens


@dataclass(frozen=True, slots=True)
class Saving:
    """What the page stores if the call is a success."""

    texts: dict[tuple[str, str], str | None]  # by store and key. None removes the key
    page: PageValues
    tool_name: str
    data: Any  # what the expressions read
    unsaved: tuple[str, ...]  # the keys whose expression found nothing. They stay as they are

    @classmethod
    def of(cls, response: Response, exchange: Exchange) -> "Saving":
        tool = exchange.tool
        # A redirect has no body. The page that it leads to gives the values.
        has_answer = response.status < 300 and response.complete
        content = Content(response)
        data = _data(content, exchange) if has_answer else None
        unsaved = []
        texts: dict[tuple[str, str], str | None] = {}
        for save in tool.saves:
            if save.value and not has_answer:
                continue
            try:
                value = save.value(data) if save.value else None
            except ValueError as error:
                log_fault("The save= of %s raised %s.", tool.name, type(error).__name__, traceback=False)
                unsaved.append(save.key)
                continue
            if save.value and _found_nothing(value, save.value, data, content):
                unsaved.append(save.key)
            else:
                texts[save.store, save.key] = None if value is None else as_text(value)
        return cls(texts, exchange.settings.page_values, tool.name, data, tuple(unsaved))

    def tokens(self) -> Iterator[tuple[str, str]]:
        """Yields the key and the text of each value in the response that may be a credential."""
        stored = set(self.secrets())
        yield from ((key, text) for key, text in leaves(self.data) if text in stored)
        yield from issued_tokens(self.data)

    def note(self) -> str:
        """Returns what the agent must know of a success, if anything."""
        if not self.unsaved:
            return ""
        keys = ", ".join(self.unsaved)
        return (
            f"The site accepted the call, but its answer lacks what the page stores as {keys}. "
            "So that was not stored, and tools that need it may not work."
        )

    def secrets(self) -> Iterator[str]:
        """The texts of those of the site's `values` that are being stored."""
        return texts_to_mask(self._values())

    def add_to(self, answer: Answer) -> None:
        if answer.code or answer.outcome != "ok":
            return
        if self.unsaved:
            answer.drift = answer.drift or "selector"
            message = "The save= of %s found nothing in the site's answer for %s. Check its value."
            log_fault(message, self.tool_name, ", ".join(self.unsaved), traceback=False)
        if not self.texts or ("redirect" in answer.flags and "settled" not in answer.flags):
            return
        saved = compact([[*place, text] for place, text in self.texts.items()])
        for_page = "" if answer.for_page is None else f',"response":{answer.for_page}'
        answer.for_page = f'{{"save":{saved}{for_page}}}'
        answer.flags += ("save",)
        answer.headers += [saved_credential(name, text) for name, text in self._credentials()]

    def _values(self) -> dict[str, Any]:
        return {
            name: value_in(self.texts[source.kind, source.key], source)
            for name, source in self.page.sources.items()
            if (source.kind, source.key) in self.texts
        }

    def _credentials(self) -> Iterator[tuple[str, str]]:
        """The cookies and headers that the page's next request will have. A removed one is empty."""
        values = self._values()
        for (store, key), text in self.texts.items():
            if store == "cookie":
                yield key, quote(text or "", safe="!'()*", errors="replace")
        for header, name in self.page.digests.items():
            if name in values:
                data = b"" if values[name] is None else as_text(values[name]).encode("utf-8", "replace")
                yield header + ":", sha256(data).hexdigest() if data else ""
        for header, template in self.page.headers.items():
            names = set(names_in(template))
            if not (self.page.identifies_visitor.get(header) and names <= values.keys()):
                continue
            is_sent = all(values[name] is not None for name in names)
            filled = TOKEN.sub(lambda match: match[1] or as_text(values[match[2]]), template)
            yield header + ":", filled.strip() if is_sent else ""


def _found_nothing(value: Any, expression: Callable[[Any], Any], data: Any, content: Content) -> bool:
    """Whether an expression missed. JMESPath gives null for an absent key, as for the site's own null."""
    if any(leaf is not None and not isinstance(leaf, bool) for _, leaf in leaves(value)):
        return False
    if data is None:
        return value is None and content.text.strip() != "null"
    absent_keys: list[str] = []
    null_keys: list[str] = []

    class Object(dict[str, Any]):
        def get(self, key: str, default: Any = None) -> Any:
            if (item := super().get(key)) is None:
                # In what `extract` gives, null is a selector that did not match.
                if key in self and not content.is_html:
                    null_keys.append(key)
                else:
                    absent_keys.append(key)
            return item

    with suppress(ValueError):  # a function takes only plain objects
        expression(with_containers(data, Object))
    has_gap = any(leaf is None for _, leaf in leaves(value))
    return has_gap and (bool(absent_keys) or (value is None and not null_keys))


def _data(content: Content, exchange: Exchange) -> Any:
    """What the expressions read: the response's JSON, what `extract` makes of a page, or plain text."""
    extract = exchange.tool.shaping.extract
    if content.is_html:
        return content.extract(extract) if extract else None
    return content.search(lambda body: body)
