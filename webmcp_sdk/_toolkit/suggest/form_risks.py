"""Finds reasons to leave a GET form's tool as a comment: it may destroy, or would send a wrong request."""

import re
from collections import Counter

from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import is_code, is_id, names_record
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import Sighting, is_row_field
from webmcp_sdk._toolkit.suggest.vocabulary import VERBS

_CHOSEN_TYPES = ("select", "radio", "checkbox")
_WARNING_CLASS = re.compile(r"\b(danger|destructive|negative|red|delete|deletelink)\b", re.IGNORECASE)
_SENT_BY_SCRIPT = re.compile(r"(data-)?hx-(post|put|patch|delete)|(@|v-on:|x-on:|wire:|ng-|phx-)submit.*")


def reason_to_hold(sighting: Sighting, group: list[Sighting]) -> str:
    """Says why this form makes no live tool. `group` is the same form on all pages. Empty if it does."""
    reasons = (_may_destroy(each) for each in (sighting, *group))
    return next(filter(None, reasons), "") or _wrong_request(sighting)


def destructive_choices(field: Field) -> set[str]:
    """Returns the values of a select, a radio button or a checkbox that would destroy something."""
    if field.type not in _CHOSEN_TYPES:
        return set()
    return {
        value
        for value, label in field.choices.items()
        if risks.deleting_word(field.name)
        or risks.destructive_choice(field.name, value)
        or risks.destructive_choice(field.name, " ".join(label.split()[:4]))
    }


def _may_destroy(sighting: Sighting) -> str:
    form, button = sighting.form, sighting.button
    said = [value for _, value in sighting.orders]
    said += [button.label, button.name, button.value] if button else []
    if reason := risks.reason_in_name("POST", " ".join(said)):
        return reason
    carried = [f"{name} {value}" for name, value in sighting.carried.items() if value.isalnum()]
    texts = [form.id, form.action.path, *carried]
    if word := risks.deleting_word(" ".join(texts)):
        return risks.destroys(word)
    for attributes in (form.attributes, button.attributes if button else {}):
        scripts = f"{attributes.get('onsubmit')} {attributes.get('onclick')}"
        if "confirm" in scripts or any(name.endswith("confirm") for name in attributes):
            return "the site asks the person to confirm it, which suggests that it destroys"
        if _WARNING_CLASS.search(attributes.get("class") or ""):
            return "the site shows it as a dangerous action"
    if _is_bulk_form(sighting):
        return "it applies an action to the ticked rows, and that may destroy them"
    if any(risks.is_action_key(field.name) and destructive_choices(field) for field in sighting.settable):
        return "one of its fields chooses the action, which may destroy. Put a harmless one in fixed"
    return ""


def _is_bulk_form(sighting: Sighting) -> bool:
    """Returns whether it has a box for each row of a list, and a choice of what to do with them."""
    boxes = [field for field in sighting.settable if field.type == "checkbox"]
    of_rows = [box for box in boxes if is_id(next(iter(box.choices), "")) and not box.label]
    repeated = Counter(box.name for box in of_rows)
    has_rows = any(count > 1 or name.endswith("[]") for name, count in repeated.items())
    has_rows = has_rows or any(is_row_field(box, sighting.form) for box in boxes)
    chooses = any(field.type in ("select", "radio") for field in sighting.settable)
    return has_rows and chooses


def _wrong_request(sighting: Sighting) -> str:
    form, button = sighting.form, sighting.button
    if sighting.target is None:
        return "its button sends it to another origin"
    if sighting.method != form.method:
        return "its button changes the form's method"
    if any(map(_SENT_BY_SCRIPT.fullmatch, (*form.attributes, *(button.attributes if button else ())))):
        return "a script sends it, perhaps in another way than its markup says"
    if sighting.action.is_doubtful:
        return "a part of its address may be private, and became a placeholder. If it is not, write it there"
    if button and button.name and not button_values(sighting):
        return "its button sends a value that may be private or name one record. If not, add it to fixed"
    rows = [field for field in sighting.settable if is_row_field(field, form)]
    if rows and (len(rows) == len(sighting.settable) or any("required" in each.attributes for each in rows)):
        return "the names of its fields hold the ids of records"
    return ""


def button_values(sighting: Sighting) -> dict[str, str]:
    """Returns what the form's button sends, unless that may be private or name a record."""
    button = sighting.button
    if button is None or not button.name or is_row_field(button, sighting.form):
        return {}
    is_flag = button.value == "1" and not VERBS.isdisjoint(words(button.name)[-1:])  # as `do[save]=1`
    if not is_flag and (is_id(button.value) or names_record(button.name)):
        return {}
    if sighting.is_private and not (is_flag or is_code(button.name, button.value)):
        return {}
    return {button.name: button.value}
