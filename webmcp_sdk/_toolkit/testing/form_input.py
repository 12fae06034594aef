"""Enters a call's values in a form as a person would. The script's counterpart is form-values.js."""

import json
import re
from typing import Any

from webmcp_sdk._toolkit.testing.arguments import NotDispatched
from webmcp_sdk._toolkit.testing.form_changes import Change, texts_without_control
from webmcp_sdk._toolkit.testing.form_encoding import Pair, official_name, with_crlf
from webmcp_sdk._toolkit.testing.form_formats import invalid, texts_of
from webmcp_sdk._toolkit.testing.form_values import Control, Form, Option, held_by

_MAX_LISTED_CHOICES = 30
_MAX_LABEL_CHARS = 40
_BOOLEAN_WORDS = {True: ("true", "1", "yes", "y", "on"), False: ("false", "0", "no", "n", "off")}


def button_for(form: Form, change: Change) -> Control | None:
    """Returns the button that a change presses: one of its name and value, or the only kind of control so
    named.
    """
    named = [control for control in form.controls if control.name == change.name]
    buttons = [control for control in named if control.is_submit_button]
    exact = [button for button in buttons if [button.value] == texts_of(change.value)[:1]]
    fitting = exact if exact or len(buttons) < len(named) else buttons
    if change.value is False or not fitting:
        return None
    return next((button for button in fitting if not button.is_disabled), fitting[0])


def submit(form: Form, changes: list[Change], charset: str) -> list[Pair]:
    """Makes the changes, and returns the form's entries. Raises where a person could not make one."""
    pressed = None
    added: list[Pair] = []
    surplus: dict[str, list[str]] = {}  # values beyond the controls of their name
    for change in changes:
        button, named = button_for(form, change), form.named(change.name)
        if button and not pressed:
            pressed = _press(button, change)
        elif named and not button:
            surplus[change.name] = _enter(named, change)
        elif change.needs_no_control or any(control.name == change.name for control in form.controls):
            added += [(change.name, text) for text in texts_without_control(change.value)]
        else:
            raise _no_control(change)

    for control in form.controls:
        if control.type == "hidden" and control.name.lower() == "_charset_":
            control.value = official_name(charset)
    entries = form.entries(pressed)
    for name, texts in surplus.items():
        end = max((at + 1 for at, entry in enumerate(entries) if entry[0] == name), default=len(entries))
        entries[end:end] = [(name, text) for text in texts]
    return [(name, with_crlf(value) if isinstance(value, str) else value) for name, value in entries + added]


def submit_as_json(form: Form, changes: list[Change]) -> list[tuple[str, Any]]:
    """Returns the members of a JSON body that a script makes of the form.

    The call's values keep their types.
    """
    members: dict[str, Any] = {}
    entries = form.entries()
    for name, value in entries:
        named = form.named(name)
        is_list = any(control.is_multiple and control.type == "select" for control in named[:1])
        if is_list or (len(named) > 1 and named[0].type == "checkbox"):
            members[name] = [each for other, each in entries if other == name]
        else:
            members[name] = value if isinstance(value, str) else ""
    for change in changes:
        name, named = change.name, form.named(change.name)
        has_part = any(each.name == name or each.name.startswith(name + "[") for each in form.controls)
        if not (has_part or change.needs_no_control):
            raise _no_control(change)
        is_locked = named and all(control.is_fixed for control in named)
        if is_locked and not is_same(held_by(named), texts_of(change.value)):
            raise _read_only(change)
        members[name] = change.value
    return list(members.items())


def is_same(some: list[str], others: list[str]) -> bool:
    return list(map(with_crlf, some)) == list(map(with_crlf, others))


def _no_control(change: Change) -> NotDispatched:
    of = "" if change.argument == change.name else f", for the argument {change.argument}"
    error = f"The form has no field {change.name}{of}."
    return NotDispatched("rejected", error, drift="field", argument=change.argument and change.argument[:64])


def _read_only(change: Change) -> NotDispatched:
    return NotDispatched("forbidden", f"The form's field {change.name} is read-only.")


def _choices_of(controls: list[Control]) -> list[tuple[str, str]]:
    """Returns the value and the label of each choice that some lists or boxes offer."""
    boxes = [(control.value, control.label()) for control in controls if control.is_box]
    return boxes + [(option.value, option.label) for control in controls for option in control.options]


def _not_offered(change: Change, controls: list[Control]) -> NotDispatched:
    choices, listed = _choices_of(controls), []
    for value, label in choices[:_MAX_LISTED_CHOICES]:
        meaning = f" ({label[:_MAX_LABEL_CHARS]})" if label and label != value else ""
        listed.append(json.dumps(value, ensure_ascii=False) + meaning)
    more = " and others" if len(choices) > _MAX_LISTED_CHOICES else ""
    return invalid(f"{change.argument}: the form offers only {', '.join(listed)}{more}.")


def _takes(change: Change, what: str) -> NotDispatched:
    return invalid(f"{change.argument or change.name}: the form takes {what}.")


def _press(button: Control, change: Change) -> Control:
    if button.is_disabled:
        raise _read_only(change)
    if change.value is not True:  # a page's script may give the button its value
        button.value = "".join(texts_of(change.value)[:1])
    elif button.node.tag == "input" and "value" not in button.node.attributes:
        button.value = "Submit"
    return button


def _enter(named: list[Control], change: Change) -> list[str]:
    """Sets the controls of one name. Returns the values that none of them could take."""
    usable = [control for control in named if not control.is_fixed]
    if not usable:
        # An agent often sends back all that it read.
        is_one_box = len(named) == 1 and named[0].type == "checkbox"
        if (is_one_box and named[0].is_checked is change.value) or is_same(
            held_by(named), texts_of(change.value)
        ):
            return []
        raise _read_only(change)
    if usable[0].type == "file":
        raise _takes(change, "a file here")
    if usable[0].is_box:
        return _tick([control for control in named if control.is_box], change)
    if usable[0].type == "select":
        return _select([control for control in usable if control.type == "select"], change)
    return _type(usable, change)


def _chosen_texts(change: Change, controls: list[Control]) -> list[str]:
    """Returns the texts of a value. A boolean picks the choice that means it, such as "yes" or "0".

    An argument that is no choice's value picks the only choice with that label. A number does not, since it
    may be the id of a record that has gone.
    """
    choices = _choices_of(controls)
    offered = [value for value, _ in choices]
    words = _BOOLEAN_WORDS[change.value] if isinstance(change.value, bool) else ()
    if meant := [text for text in offered if text.lower() in words]:
        return meant[:1]

    def value_of(text: str) -> str:
        if not change.argument or text in offered or not any(map(str.isalpha, text)):
            return text
        labelled = {value for value, label in choices if label.lower() == " ".join(text.split()).lower()}
        return labelled.pop() if len(labelled) == 1 else text

    return [value_of(text) for text in texts_of(change.value)]


def _tick(boxes: list[Control], change: Change) -> list[str]:
    if len(boxes) == 1 and isinstance(change.value, bool):
        boxes[0].is_checked = change.value
        return []
    offered = [box.value for box in boxes]
    texts = [text for text in _chosen_texts(change, boxes) if text or text in offered]
    unknown = [text for text in texts if text not in offered]
    if unknown and change.argument:
        raise _not_offered(change, boxes)
    if len(texts) > 1 and boxes[0].type == "radio":
        raise _takes(change, "one value")
    for text in texts:
        own = [box for box in boxes if box.value == text]
        if own and all(box.is_fixed and not box.is_checked for box in own):
            raise _read_only(change)
    for box in boxes:
        if not box.is_fixed or (box.type == "radio" and texts):
            box.is_checked = box.value in texts
    return unknown


def _select(selects: list[Control], change: Change) -> list[str]:
    texts = _chosen_texts(change, selects)
    if len(selects) > 1:
        for select, text in zip(selects, texts, strict=False):
            _choose(select, [text], change)
        return texts[len(selects) :]
    if len(texts) > 1 and not selects[0].is_multiple:
        raise _takes(change, "one value")
    _choose(selects[0], texts, change)
    return []


def _choose(select: Control, texts: list[str], change: Change) -> None:
    offered = [option.value for option in select.options]
    wanted = [text for text in texts if text or text in offered] if select.is_multiple else texts or [""]
    # A list that holds only its present choice gets the others from a script, as a person types.
    is_complete = any(option.value and not option.is_selected for option in select.options)
    chosen = []
    for text in wanted:
        own = [option for option in select.options if option.value == text]
        usable = [option for option in own if not option.is_disabled] or [
            one for one in own if one.is_selected
        ]
        if own and not usable:
            raise _read_only(change)
        if not own and is_complete and change.argument:
            raise _not_offered(change, [select])
        if not own:
            usable = [Option(text, is_selected=True)]
            select.options += usable
        chosen.append(usable[0])
    for option in select.options:
        option.is_selected = any(option is one for one in chosen)


def _type(controls: list[Control], change: Change) -> list[str]:
    """Puts a value into text controls. A list fills the controls in order, and empties the rest."""
    value = change.value
    is_digit_flag = isinstance(value, bool) and controls[0].value in ("0", "1")
    texts = [str(int(value))] if is_digit_flag else texts_of(value)
    # Of several hidden fields of one name, a server reads the first or the last.
    is_hidden = controls[0].type == "hidden"
    for position, control in enumerate(controls if isinstance(value, list) or is_hidden else controls[:1]):
        text = texts[position] if position < len(texts) else ""
        if re.search("[\r\n]", text) and control.type not in ("textarea", "hidden"):
            raise _takes(change, "one line of text")
        if is_hidden and position >= len(texts):
            control.is_disabled = True
        # The browser tidies some values. One that it drops or replaces goes as given, for the site to judge.
        tidied = control.tidied(text)
        is_replaced = control.type == "range" or (control.type == "color" and tidied != text.lower())
        control.value = tidied if control.type in ("email", "url") or (tidied and not is_replaced) else text
    return texts[len(controls) :]
