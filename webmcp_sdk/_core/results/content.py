"""A response's body, parsed once and only as far as it is asked for."""

import re
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from webmcp_sdk._core.declare.shaping import Group
from webmcp_sdk._core.results.response import Response

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)


class Content:
    """The HTML parser is imported where it is used, so that a site that answers only JSON never loads it."""

    def __init__(self, response: Response) -> None:
        self.response = response
        self.text = response.text()
        self.is_html = response.media_type in ("text/html", "application/xhtml+xml") and not response.is_file
        self._root: LexborNode | None = None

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
            if media_type.endswith("json"):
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
