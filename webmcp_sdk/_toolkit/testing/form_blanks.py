"""Finds signs, other than the scripts' text, that a script fills an empty field.

The script's counterpart is form-blanks.js.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from selectolax.lexbor import LexborNode

from webmcp_sdk._toolkit.testing.arguments import Definition
from webmcp_sdk._toolkit.testing.form_formats import texts_of
from webmcp_sdk._toolkit.testing.form_values import Control, Form
from webmcp_sdk._toolkit.testing.form_version import Read

_EDITS = re.compile(r"(?<![a-z])(edit|update)", re.IGNORECASE)
# What a page shows in the place of an empty field.
_SAYS_EMPTY = re.compile(r"\W*(no|none|not|null|n/a|unknown|empty)\b.{0,40}", re.IGNORECASE | re.ASCII)
_EDITOR = re.compile(
    r"(data-)?(editor|editorjs|(ql|trix|monaco|toastui|ck|ace)[-_]?editor|quill|tiptap|prosemirror|codemirror)",
    re.IGNORECASE,
)
# Such a field is hidden so that it stays empty.
_TRAP = re.compile(r"captcha|honey|spam|(?<![a-z])hp(?![a-z])", re.IGNORECASE)


def was_read_filled(
    tool: Definition, form: Form, arguments_by_field: Mapping[str, str], read: Read | None
) -> Callable[[Control], bool]:
    """Returns a test of whether the record's latest read had a text for a control of an edit form."""
    if read is None:
        return lambda control: False

    def text_for(record: Mapping[str, Any], control: Control) -> str:
        name = control.name
        keys = [name, arguments_by_field.get(name), *re.findall(r"\[(\w+)\]$", name)]
        return next((text.strip() for key in keys if key and isinstance(text := record.get(key), str)), "")

    # The form may add something else to the record, under the same names. So it must share a text with the
    # read, or be an edit form with no text at all.
    filled = [control for control in form.controls if control.is_typed and control.value.strip()]
    is_empty_edit = not form.holds_text() and _EDITS.search(f"{tool['name']} {tool['formPage']}")
    records = [
        record
        for record in _objects_in(read.result)
        if is_empty_edit or any(text_for(record, control) == control.value.strip() for control in filled)
    ]

    def was_filled(control: Control) -> bool:
        if not (control.is_typed or control.type == "hidden") or _was_cleared(read, control):
            return False
        texts = (text_for(record, control) for record in records)
        return any(any(map(str.isalnum, text)) and not _SAYS_EMPTY.fullmatch(text) for text in texts)

    return was_filled


def _was_cleared(read: Read, control: Control) -> bool:
    return control.name in read.sent and not "".join(texts_of(read.sent[control.name])).strip()


def _objects_in(value: Any) -> Iterator[Mapping[str, Any]]:
    """Yields a result and the objects in it. Those in lists are other records, such as comments."""
    if isinstance(value, Mapping):
        yield value
        for item in value.values():
            yield from _objects_in(item)


def belongs_to_editor(control: Control) -> bool:
    """Returns whether a textarea only carries the text of an editor."""
    if control.type != "textarea" or _TRAP.search(control.name):
        return False
    attributes = control.node.attributes
    is_hidden = (
        "hidden" in attributes
        or not {"hidden", "d-none"}.isdisjoint((attributes.get("class") or "").split())
        or re.search("display: ?none", attributes.get("style") or "", re.IGNORECASE)
    )
    neighbours = (_neighbour(control.node, side) for side in ("prev", "next"))
    return bool(is_hidden) or any(part is not None and _is_mount_point(part) for part in neighbours)


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    part: LexborNode | None = getattr(node, side)
    while part is not None and not part.is_element_node:
        part = getattr(part, side)
    return part


def _is_mount_point(part: LexborNode) -> bool:
    if part.tag in ("textarea", "input", "label") or part.css_first("textarea, input") is not None:
        return False
    attributes = part.attributes
    names = [part.tag or "", part.id or "", *(attributes.get("class") or "").split(), *attributes]
    return attributes.get("contenteditable", "false") != "false" or any(map(_EDITOR.fullmatch, names))
