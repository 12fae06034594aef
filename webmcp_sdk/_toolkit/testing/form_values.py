"""What a browser would submit after a person had entered a call's values in a form."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_sdk._toolkit.testing.arguments import as_texts
from webmcp_sdk._toolkit.testing.request import NO_FILE

_BUTTONS = ("submit", "image", "reset", "button")


class ReadOnly(Exception):
    """Names a field that a person could not set."""


class Control:
    def __init__(self, node: LexborNode) -> None:
        self.node, attributes = node, node.attributes
        self.name = attributes.get("name") or ""
        self.type = (attributes.get("type") or "text").lower() if node.tag == "input" else node.tag
        self.is_checked = "checked" in attributes
        self.is_disabled = "disabled" in attributes or _is_in_disabled_fieldset(node)
        self.is_fixed = self.is_disabled or ("readonly" in attributes and node.tag in ("input", "textarea"))
        self.value = node.text() if node.tag == "textarea" else attributes.get("value") or ""
        if self.type in ("checkbox", "radio") and "value" not in attributes:
            self.value = "on"

    def sent(self) -> list[Any]:
        if not self.name or self.is_disabled or self.type in _BUTTONS:
            return []
        if self.type in ("checkbox", "radio"):
            return [self.value] if self.is_checked else []
        if self.type == "select":
            return [_option_value(option) for option in self._selected() if not _is_disabled_option(option)]
        return [NO_FILE if self.type == "file" else self.value]

    def choices(self) -> list[tuple[str, bool]]:
        """Each value on offer, and whether it is out of a person's reach."""
        options = self.node.css("option")
        return [
            (self.value, self.is_fixed),
            *((_option_value(each), _is_disabled_option(each)) for each in options),
        ]

    def _selected(self) -> list[LexborNode]:
        options, attributes = self.node.css("option"), self.node.attributes
        selected = [option for option in options if "selected" in option.attributes]
        if "multiple" in attributes:
            return selected
        is_drop_down = (attributes.get("size") or "1") in ("0", "1")
        return (
            selected[-1:]
            or [option for option in options if is_drop_down and not _is_disabled_option(option)][:1]
        )


class Form:
    def __init__(self, page: LexborHTMLParser, node: LexborNode) -> None:
        self.node = node
        self.controls = [
            Control(each) for each in page.css("input, select, textarea, button") if self._owns(each)
        ]
        radios = [control for control in self.controls if control.type == "radio" and control.is_checked]
        last = {radio.name: radio for radio in radios}
        for radio in radios:
            radio.is_checked = last[radio.name] is radio

    def submitted(self, given: dict[str, Any], as_json: bool) -> list[tuple[str, Any]]:
        """No button is among the entries, unless it is given."""
        typed = {name: value for name, value in given.items() if not self._enter(name, value, as_json)}
        unplaced, entries = dict(typed), []
        for control in self.controls:
            for own in control.sent():
                if control.name not in typed:
                    entries.append((control.name, own))
                elif control.name in unplaced:
                    entries.append((control.name, unplaced.pop(control.name)))
        # A browser sends each line break as CRLF.
        return [
            (name, re.sub(r"\r\n?|\n", "\r\n", value) if isinstance(value, str) and not as_json else value)
            for name, value in (*entries, *unplaced.items())
        ]

    def _enter(self, name: str, value: Any, as_json: bool) -> bool:
        """Ticks the field's boxes, so that they send their own values. False if it has none for the value."""
        texts = as_texts(value)
        visible = [control for control in self.controls if control.name == name and control.type != "hidden"]
        chosen = [is_fixed for control in visible for text, is_fixed in control.choices() if text in texts]
        if (visible and all(control.is_fixed for control in visible)) or (chosen and all(chosen)):
            raise ReadOnly(name)
        boxes = [] if as_json else [control for control in visible if control.type == "checkbox"]
        if len(boxes) == 1 and isinstance(value, bool):
            boxes[0].is_checked = value
        elif boxes and {*texts} <= {box.value for box in boxes}:
            for box in boxes:
                box.is_checked = box.value in texts
        else:
            return False
        return True

    def _owns(self, control: LexborNode) -> bool:
        if "form" in control.attributes:
            return bool(self.node.id) and control.attributes["form"] == self.node.id
        return any(ancestor.mem_id == self.node.mem_id for ancestor in _lineage(control))


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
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


def _is_disabled_option(option: LexborNode) -> bool:
    parts = (each for each in _lineage(option) if each.tag in ("option", "optgroup"))
    return any("disabled" in part.attributes for part in parts)


def _option_value(option: LexborNode) -> str:
    return (
        (option.attributes["value"] or "")
        if "value" in option.attributes
        else " ".join(option.text().split())
    )
