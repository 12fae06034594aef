"""Parses a response's body on demand, and only once."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from webmcp_sdk._core.declare.shaping import Group
from webmcp_sdk._core.results.response import Response

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)


class Content:
    """A response's body. The HTML parser is imported on first use, so a JSON-only site never loads it."""

    def __init__(self, response: Response) -> None:
        self.response = response
        self.text = response.text()
        self.is_html = response.media_type in ("text/html", "application/xhtml+xml") and not response.is_file
        self._root: LexborNode | None = None
        # PHP and Django call any text HTML, unless they are told otherwise.
        self._is_mislabelled_json = self.is_html and self._holds_json_object()
        self.is_html = self.is_html and not self._is_mislabelled_json

    @property
    def is_json(self) -> bool:
        """Whether the body is JSON. Under another media type, only an object or a list counts."""
        if self.response.media_type.endswith(("json", "jsonl")):
            return self.value() is not self.text
        return self._holds_json_object()

    def _holds_json_object(self) -> bool:
        return self.text.lstrip().startswith(("{", "[")) and self.json() is not None

    @property
    def is_whole_page(self) -> bool:
        return bool(_WHOLE_PAGE.search(self.text))

    @property
    def root(self) -> "LexborNode":
        if self._root is None:
            from webmcp_sdk._core.results.document import parse

            self._root = parse(self.text)
        return self._root

    def value(self) -> Any:
        """JSON's value, else the text."""
        media_type, complete = self.response.media_type, self.response.complete
        try:
            if media_type.endswith(("jsonl", "ndjson")):
                lines = self.text.split("\n")
                return [from_json(line) for line in (lines if complete else lines[:-1]) if line.strip()]
            if media_type.endswith("json") or self._is_mislabelled_json:
                return from_json(self.text, allow_partial=not complete)
        except ValueError:
            pass
        return self.text

    def json(self) -> Any:
        """Strict JSON under any media type, else None."""
        try:
            return from_json(self.text, allow_inf_nan=False)
        except ValueError:
            return None

    def search(self, expression: Callable[[Any], Any]) -> Any:
        """Evaluates a JMESPath expression on the body. Plain text is a string, and a page has no value."""
        body = self.json()
        if body is None and self.response.media_type == "text/plain":
            body = self.text
        try:
            return None if body is None else expression(body)
        except ValueError:  # a function got a type that it does not take, as join() does with no errors
            return None

    def shows(self, selector: str) -> bool:
        from webmcp_sdk._core.results.document import is_shown

        return self.is_html and is_shown(self.root, selector)

    def messages(self, selector: str) -> dict[str, list[str]]:
        from webmcp_sdk._core.results.document import messages_and_fields

        return messages_and_fields(self.root, selector) if self.is_html else {}

    def extract(self, wanted: Group) -> Any:
        from webmcp_sdk._core.results.extraction import extracted

        return extracted(self.root, wanted)

    def page_text(self, secret: set[str], host: str) -> str:
        from webmcp_sdk._core.results.page_text import readable_text

        return readable_text(self.root, secret, host, whole_page=self.is_whole_page)

    def is_drawn_by_scripts(self) -> bool:
        from webmcp_sdk._core.results.page_text import is_drawn_by_scripts

        return self.is_html and self.is_whole_page and is_drawn_by_scripts(self.root)

    def error_text(self) -> str:
        from webmcp_sdk._core.results.page_text import error_text

        return error_text(self.root)
