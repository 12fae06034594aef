"""Finds signs, other than the scripts' text, that a script fills an empty field.

The script's counterpart is form-blanks.js.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_sdk._toolkit.testing.arguments import Definition
from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_formats import typed_text
from webmcp_sdk._toolkit.testing.form_values import Control, Form, held_by

_EDITS = re.compile(r"(?<![a-z])(edit|update)", re.IGNORECASE)
# What a page shows in the place of an empty field.
_SAYS_EMPTY = re.compile(r"\W*(no|none|not|null|n/a|unknown|empty)\b.{0,40}", re.IGNORECASE | re.ASCII)
_EDITOR = re.compile(
    r"(data-)?(editor|editorjs|(ql|trix|monaco|toastui|ck|ace)[-_]?editor|quill|tiptap|prosemirror|codemirror)",
    re.IGNORECASE,
)
_LOADING = re.compile(r"\W*loading\b", re.IGNORECASE)
# Such a field is hidden so that it stays empty.
_TRAP = re.compile(r"captcha|honey|spam|(?<![a-z])hp(?![a-z])", re.IGNORECASE)


def blanks_of(form: Form, changes: list[Change]) -> list[Control]:
    """Returns the controls that a call leaves out, and to which the server gave no value."""
    changed, is_edit = {change.name for change in changes}, form.holds_text()
    return [
        control
        for control in form.controls
        if control.name
        and control.name not in changed
        and not (control.is_button or control.is_disabled or control.type in ("file", "password"))
        and (
            not "".join(held_by(form.named(control.name))).strip()
            or (is_edit and _takes_one_choice(control) and control.node.css_first("option[selected]") is None)
        )
    ]


def _takes_one_choice(control: Control) -> bool:
    return control.type == "select" and not control.is_multiple


def data_in(page: LexborHTMLParser) -> Iterator[Any]:
    """Yields the JSON objects that a page carries for its scripts."""
    for node in page.css("*"):
        attributes = node.attributes
        texts = [value or "" for name, value in attributes.items() if name.startswith("data-")]
        if node.tag == "script" and attributes.get("type") == "application/json":
            texts.append(node.text())
        for text in texts:
            if text.lstrip().startswith("{"):
                with suppress(ValueError):
                    yield json.loads(text)


def has_value_in(
    tool: Definition, form: Form, arguments_by_field: Mapping[str, str], data: Iterable[Any]
) -> Callable[[Control], bool]:
    """Returns a test of whether the record has a value for a blank control of its edit form.

    `data` is what may hold the record: a read's result, or the page's JSON.
    """

    def value_for(record: Mapping[str, Any], control: Control) -> Any:
        name = control.name
        keys = [name, arguments_by_field.get(name), *re.findall(r"(\w+)(?:\]|\]?\[\])$", name)]
        return next((record[key] for key in keys if key and record.get(key) is not None), None)

    def shares(record: Mapping[str, Any], control: Control) -> bool:
        value = value_for(record, control)
        return isinstance(value, str) and value.strip() == control.value.strip()

    # The form may add something else to the record, under the same names. So it must share a text with the
    # record, or be an edit form with no text at all.
    filled = [control for control in form.controls if control.is_typed and control.value.strip()]
    is_empty_edit = not form.holds_text() and _EDITS.search(f"{tool['name']} {tool['formPage']}")
    records = [
        record
        for each in data
        for record in _objects_in(each)
        if is_empty_edit or any(shares(record, control) for control in filled)
    ]
    return lambda control: any(_would_lose(control, value_for(record, control)) for record in records)


def _would_lose(control: Control, value: Any) -> bool:
    """Returns whether saving a blank control would replace the record's value."""
    if isinstance(value, bool):
        return value and control.type == "checkbox"
    items = value if isinstance(value, list) else [value]
    written = (typed_text(item).strip().lower() for item in items if item and type(item) in (str, int, float))
    texts = {text for text in written if any(map(str.isalnum, text)) and not _SAYS_EMPTY.fullmatch(text)}
    if control.is_box:
        return control.value.lower() in texts
    if control.type != "select":
        return bool(texts)
    meant = [each for each in control.options if texts & {each.value.lower(), each.label.lower()}]
    if not texts or any(option.is_selected for option in meant):
        return False
    return bool(meant) or not any(option.value for option in control.options)


def _objects_in(value: Any) -> Iterator[Mapping[str, Any]]:
    """Yields a result and the objects in it. Those in lists are other records, such as comments."""
    if isinstance(value, Mapping):
        yield value
        for item in value.values():
            yield from _objects_in(item)


def awaits_script(control: Control) -> bool:
    """Returns whether a blank control's markup shows that it waits for a script.

    It only carries the text of an editor, or is a list whose choices are still to come.
    """
    if _takes_one_choice(control):
        return all(_LOADING.match(option.label) for option in control.options)
    if control.type not in ("textarea", "hidden") or _TRAP.search(control.name):
        return False
    neighbours = (_neighbour(control.node, side) for side in ("prev", "next"))
    editors = [part for part in neighbours if part is not None and _is_mount_point(part)]
    if control.type == "hidden":  # Trix starts from the value of its hidden field
        return any(part.tag != "trix-editor" for part in editors)
    attributes = control.node.attributes
    is_hidden = (
        "hidden" in attributes
        or not {"hidden", "d-none"}.isdisjoint((attributes.get("class") or "").split())
        or re.search("display: ?none", attributes.get("style") or "", re.IGNORECASE)
    )
    return bool(is_hidden or editors)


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
