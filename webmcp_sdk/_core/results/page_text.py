"""The text that a person would read on an HTML page."""

import re

from selectolax.lexbor import LexborHTMLParser

_UNSEEN = "script, style, template, noscript, svg, iframe, textarea, dialog:not([open]), [hidden]"
_BLOCKS = (
    "address, article, aside, blockquote, br, dd, details, div, dt, fieldset, figure, footer, form, "
    "h1, h2, h3, h4, h5, h6, header, hr, label, legend, li, main, nav, ol, p, pre, section, summary, "
    "table, tr, ul"
)
_SET_APART = "td, th, option, button, nav a"
_BREAK = "\u2029"  # marks line ends while the source's own white space is folded


def readable_text(html: str, *, message_only: bool = False) -> str:
    """With `message_only`, just the part that explains an error, if the page marks one."""
    page = LexborHTMLParser(html)
    # Innermost first, so that no node is touched after its ancestor has gone.
    for node in reversed(page.css(_UNSEEN)):
        node.decompose(recursive=False)
    for selector, separator in ((_BLOCKS, _BREAK), (_SET_APART, " ")):
        for node in page.css(selector):
            node.insert_before(separator)
            node.insert_after(separator)
    root = (message_only and (page.css_first("[role=alert]") or page.css_first("main"))) or page.body
    lines = (re.sub(r"\s+", " ", line).strip() for line in (root.text() if root else "").split(_BREAK))
    return "\n".join(line for line in lines if line)
