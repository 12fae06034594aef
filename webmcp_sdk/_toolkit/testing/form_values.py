"""Reads a page's forms and their values as a browser does, for ToolClient, `check` and `suggest`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_FLOOR, Decimal
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_sdk._toolkit.testing.form_encoding import NO_FILE, File, Pair

_SPACE = " \t\n\f\r"
_TEXT_TYPES = ("text", "search", "tel", "password", "url", "email")
_SUBMIT_TYPES = ("submit", "image")
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
# An input of one of these types drops a value of any other shape.
_SHAPES = {
    "number": _NUMBER,
    "date": _DATE,
    "time": _TIME,
    "datetime-local": f"{_DATE}[T ]{_TIME}",
    "month": r"\d{4}-(?:0[1-9]|1[0-2])",
    "week": r"\d{4}-W(?:0[1-9]|[1-4]\d|5[0-3])",
}
_OTHER_TYPES = ("hidden", "checkbox", "radio", "file", "range", "color", "submit", "image", "reset", "button")
_INPUT_TYPES = {*_TEXT_TYPES, *_SHAPES, *_OTHER_TYPES}


@dataclass
class Option:
    value: str
    is_selected: bool
    is_disabled: bool = False
    label: str = ""


class Control:
    """An input, a select, a textarea or a button."""

    def __init__(self, node: LexborNode) -> None:
        self.node, attributes = node, node.attributes
        self.name = attributes.get("name") or ""
        self.type = _type_of(node)
        self.is_checked = "checked" in attributes
        self.is_multiple = "multiple" in attributes
        self.is_disabled = "disabled" in attributes or _is_in_disabled_fieldset(node)
        self.is_fixed = self.is_disabled or ("readonly" in attributes and node.tag in ("input", "textarea"))
        self.options = _options_of(node) if node.tag == "select" else []
        self.value = node.text() if node.tag == "textarea" else self.tidied(attributes.get("value") or "")
        if self.is_box and "value" not in attributes:
            self.value = "on"

    @property
    def is_box(self) -> bool:
        return self.type in ("checkbox", "radio")

    @property
    def is_submit_button(self) -> bool:
        return self.type in _SUBMIT_TYPES

    @property
    def is_button(self) -> bool:
        return self.is_submit_button or self.type in ("reset", "button")

    @property
    def is_typed(self) -> bool:
        return not (self.is_button or self.is_box or self.type in ("select", "hidden", "file"))

    def held(self) -> list[str]:
        """Returns the values that it holds, even if it is disabled."""
        if self.type == "select":
            return [option.value for option in self.options if option.is_selected]
        return [] if self.is_button or (self.is_box and not self.is_checked) else [self.value]

    def sent(self) -> list[str | File]:
        if not self.name or self.is_disabled:
            return []
        if self.type == "select":
            return [option.value for option in self.options if option.is_selected and not option.is_disabled]
        return [NO_FILE] if self.type == "file" else [*self.held()]

    def choices(self) -> list[tuple[str, bool]]:
        """Returns each value on offer, and whether it is out of a person's reach."""
        return [(self.value, self.is_fixed), *((option.value, option.is_disabled) for option in self.options)]

    def label(self) -> str:
        """Returns the text of the `<label>` that names it or wraps it."""
        lineage, id = list(_lineage(self.node)), self.node.attributes.get("id")
        around = {node.mem_id for node in lineage}
        for label in lineage[-1].css("label"):
            target = label.attributes.get("for")
            if (target == id) if target else (label.mem_id in around):
                return " ".join(label.text().split())
        return ""

    def tidied(self, text: str) -> str:
        """Returns what the control holds once it is given this text."""
        if self.type in _TEXT_TYPES:
            text = re.sub("[\r\n]", "", text)
            parts = text.split(",") if self.type == "email" and self.is_multiple else [text]
            return ",".join(part.strip(_SPACE) for part in parts) if self.type in ("url", "email") else text
        if self.type == "color":
            return _color(text)
        if self.type == "range":
            return _in_range(text, self.node)
        if self.type in _SHAPES and not _has_shape(text, _SHAPES[self.type]):
            return ""
        if self.type == "datetime-local":
            return re.sub(r"(T\d\d:\d\d):00$", r"\1", re.sub(r"\.0+$", "", text.replace(" ", "T")))
        return text


class Form:
    """A form element and the controls that it submits."""

    def __init__(self, node: LexborNode, controls: list[LexborNode]) -> None:
        self.node = node
        self.controls = [Control(each) for each in controls]
        radios = [control for control in self.controls if control.type == "radio" and control.is_checked]
        last = {radio.name: radio for radio in radios}
        for radio in radios:
            radio.is_checked = last[radio.name] is radio

    def named(self, name: str) -> list[Control]:
        """Returns the controls of a name that a person would use.

        Hidden ones count only if there are no others.
        """
        named = [control for control in self.controls if control.name == name and not control.is_button]
        return [control for control in named if control.type != "hidden"] or named

    def holds_text(self) -> bool:
        """Returns whether it has text in it, as a form that edits a record does."""
        kinds = ("text", "textarea", "email", "url", "tel")
        return any(each.name and each.type in kinds and each.value.strip() for each in self.controls)

    def entries(self, pressed: Control | None = None) -> list[Pair]:
        """Returns what a browser submits when that button is pressed."""
        entries: list[Pair] = []
        for control in self.controls:
            if control is pressed and control.type == "image":
                entries += [(f"{control.name}.x", "0"), (f"{control.name}.y", "0")]
            elif control is pressed:
                entries.append((control.name, control.value))
            values = control.sent()
            entries += [(control.name, value) for value in values]
            has_direction = control.type in (*_TEXT_TYPES, "textarea", "hidden")
            if values and has_direction and (field := control.node.attributes.get("dirname")):
                entries.append((field, _direction(control.node)))
        return entries


def held_by(controls: list[Control]) -> list[str]:
    return [value for control in controls for value in control.held()]


def read_forms(page: LexborHTMLParser | LexborNode, most_parts: int | None = None) -> list[Form]:
    """Returns a page's forms in order. `most_parts` limits how many forms and controls are read in all."""
    parts = page.css("form, input, select, textarea, button")[:most_parts]
    positions = {part.mem_id: position for position, part in enumerate(parts)}
    forms = [part for part in parts if part.tag == "form"]
    by_id = {form.id: form for form in reversed(forms) if form.id}  # the first one wins
    controls: dict[int, list[LexborNode]] = {form.mem_id: [] for form in forms}
    for part in parts:
        if part.tag != "form" and (owner := _owner_of(part, by_id)) is not None:
            controls.setdefault(owner.mem_id, []).append(part)
    for form in forms:
        own = controls[form.mem_id]
        own += _strays_of(form, own, parts[positions[form.mem_id] + 1 :])
        own.sort(key=lambda part: positions[part.mem_id])
    return [Form(form, controls[form.mem_id]) for form in forms]


def _owner_of(control: LexborNode, forms_by_id: dict[str, LexborNode]) -> LexborNode | None:
    if "form" in control.attributes:
        return forms_by_id.get(control.attributes["form"] or "")
    return next((each for each in _lineage(control) if each.tag == "form"), None)


def _contains(outer: LexborNode, inner: LexborNode) -> bool:
    return any(ancestor.mem_id == outer.mem_id for ancestor in _lineage(inner))


def _strays_of(form: LexborNode, own: list[LexborNode], following: list[LexborNode]) -> list[LexborNode]:
    """Returns the controls that badly nested markup has put after their form, as in `<table><form><tr>`.

    A browser still submits them. Where the form's end tag stood is lost, so this goes by the table, or else
    by the form's submit button.
    """
    nearby = takewhile(lambda part: part.tag != "form", following)
    strays = [part for part in nearby if "form" not in part.attributes and not _contains(form, part)]
    if form.parent is not None and form.parent.tag in ("table", "tbody", "thead", "tfoot", "tr"):
        table = next(each for each in _lineage(form) if each.tag == "table")
        return [part for part in strays if _contains(table, part)]
    buttons = [at for at, part in enumerate(strays) if _type_of(part) in _SUBMIT_TYPES]
    if not buttons or any(_type_of(part) in _SUBMIT_TYPES for part in own):
        return []
    trailing = takewhile(lambda part: _type_of(part) in ("hidden", *_SUBMIT_TYPES), strays[buttons[0] :])
    return [*strays[: buttons[0]], *trailing]


def _type_of(node: LexborNode) -> str:
    written = (node.attributes.get("type") or "").lower()
    if node.tag == "button":
        return written if written in ("reset", "button") else "submit"
    if node.tag == "input":
        return written if written in _INPUT_TYPES else "text"
    return str(node.tag)


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _is_in_disabled_fieldset(node: LexborNode) -> bool:
    return any(
        each.tag != "legend"
        and each.parent is not None
        and each.parent.tag == "fieldset"
        and "disabled" in each.parent.attributes
        for each in _lineage(node)
    )


def _direction(node: LexborNode) -> str:
    written = ((each.attributes.get("dir") or "").lower() for each in _lineage(node))
    return next((direction for direction in written if direction in ("ltr", "rtl")), "ltr")


def _options_of(select: LexborNode) -> list[Option]:
    options = []
    for node in select.css("option"):
        label = re.sub(f"[{_SPACE}]+", " ", node.text()).strip(" ")
        value = (node.attributes["value"] or "") if "value" in node.attributes else label
        parts = (each for each in _lineage(node) if each.tag in ("option", "optgroup"))
        is_disabled = any("disabled" in part.attributes for part in parts)
        options.append(Option(value, "selected" in node.attributes, is_disabled, " ".join(label.split())))
    if "multiple" not in select.attributes:
        is_drop_down = (select.attributes.get("size") or "1") in ("0", "1")
        first = [option for option in options if is_drop_down and not option.is_disabled][:1]
        chosen = [option for option in options if option.is_selected][-1:] or first
        for option in options:
            option.is_selected = any(option is one for one in chosen)
    return options


def _has_shape(text: str, shape: str) -> bool:
    if not re.fullmatch(shape, text, re.ASCII):
        return False
    with suppress(ValueError):
        return not shape.startswith(_DATE) or bool(date.fromisoformat(text[:10]))
    return False


def _color(text: str) -> str:
    if re.fullmatch("#[0-9a-fA-F]{3}", text):
        text = "#" + "".join(digit * 2 for digit in text[1:])
    return text.lower() if re.fullmatch("#[0-9a-fA-F]{6}", text) else "#000000"


def _in_range(text: str, slider: LexborNode) -> str:
    """Returns the nearest value that a slider can have."""

    def number(written: str | None, default: Decimal | int) -> Decimal:
        return Decimal(written if written and re.fullmatch(_NUMBER, written) else default)

    attributes = slider.attributes
    low = number(attributes.get("min"), 0)
    high = max(low, number(attributes.get("max"), 100))
    value = min(max(number(text, (low + high) / 2), low), high)
    if attributes.get("step") != "any":
        step = number(attributes.get("step"), 1) or Decimal(1)
        start = number(attributes.get("min"), number(attributes.get("value"), 0))
        value = start + step * ((value - start) / step + Decimal("0.5")).to_integral_value(ROUND_FLOOR)
        value += -step if value > high else step if value < low else 0
    return format(value.normalize(), "f")
