"""Finds reasons to leave a form's tool as a comment: it may destroy, or it would send the wrong request."""

import re
from collections import Counter

from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import is_code, is_fixed_word, is_id, names_record
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import Sighting, is_row_field
from webmcp_sdk._toolkit.suggest.vocabulary import VAGUE_WORDS, VERBS

_CHOSEN_TYPES = ("select", "radio", "checkbox")
_WARNING_CLASS = re.compile(r"\b(danger|destructive|negative|red|delete|deletelink)\b", re.IGNORECASE)
_SENT_BY_SCRIPT = re.compile(r"(data-)?hx-(post|put|patch|delete)|(@|v-on:|x-on:|wire:|ng-|phx-)submit.*")
_ONE_RECORD = (
    "its form belongs to one record, and the address of its page does not say which. "
    "Give form_page a placeholder for the record"
)


def reason_to_hold(sighting: Sighting, group: list[Sighting]) -> str:
    """Says why this form makes no live tool. `group` is the same form on all pages. Empty if it does."""
    reasons = (_may_destroy(each) for each in (sighting, *group))
    return next(filter(None, reasons), "") or _wrong_request(sighting) or _wrong_record(sighting, group)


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
    # An ordinary button says what it does. Under "OK", the heading does.
    headings = [] if risks.says_harmless(sighting.label) else [form.title, sighting.page.heading]
    carried = [f"{name} {value}" for name, value in sighting.carried.items() if value.isalnum()]
    texts = [form.id, form.action.path, *carried, *(headings if sighting.method == "POST" else ())]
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
    for field in sighting.settable:
        dangerous = destructive_choices(field)
        if risks.is_action_key(field.name) and (sighting.method == "POST" or dangerous):
            return "one of its fields chooses the action, which may destroy. Put a harmless one in fixed"
        if field.value in dangerous and sighting.method == "POST":
            return "a choice that destroys is selected in its form"
    if sighting.method == "POST" and not _seems_to_add(sighting):
        return "nothing shows what it does, so it may destroy something"
    return ""


def _is_bulk_form(sighting: Sighting) -> bool:
    """Returns whether it has a box for each row of a list, and nothing to type beside a search."""
    boxes = [field for field in sighting.settable if field.type == "checkbox"]
    of_rows = [box for box in boxes if is_id(next(iter(box.choices), "")) and not box.label]
    repeated = Counter(box.name for box in of_rows)
    has_rows = any(count > 1 or name.endswith("[]") for name, count in repeated.items())
    has_rows = has_rows or any(is_row_field(box, sighting.form) for box in boxes)
    chooses = any(field.type in ("select", "radio") for field in sighting.settable)
    is_search = sighting.method == "GET" and not chooses
    return has_rows and not is_search and (chooses or not risks.says_harmless(sighting.label))


def _seems_to_add(sighting: Sighting) -> bool:
    """Returns whether its button, or what there is to type, shows that a form adds or edits something."""
    first_word = "".join(words(sighting.label)[:1])
    if risks.says_harmless(first_word):
        return True
    typed = [
        field
        for field in sighting.settable
        if field.type not in _CHOSEN_TYPES and not names_record(field.name.replace("title", "text"))
    ]
    if not sighting.label or first_word in VAGUE_WORDS:
        ending = sighting.action.path.rstrip("/").rpartition("/")[2]
        return bool(typed) or risks.says_harmless(ending)
    # One line may be the "type its name" of a deletion.
    return len(typed) > 1 or any(field.type in ("textarea", "email", "file") for field in typed)


def _wrong_request(sighting: Sighting) -> str:
    form, button = sighting.form, sighting.button
    if sighting.target is None:
        return "its button sends it to another origin"
    if sighting.method != form.method:
        return "its button changes the form's method"
    if sighting.attribute("enctype").lower() == "text/plain":
        return "it is sent as plain text, which a call cannot do"
    if any(map(_SENT_BY_SCRIPT.fullmatch, (*form.attributes, *(button.attributes if button else ())))):
        return "a script sends it, perhaps in another way than its markup says"
    if not (form.is_shown or form.names_its_action) and sighting.method == "POST":
        return "its form is hidden and has no action, so a script may choose its route"
    if sighting.action.is_doubtful or (sighting.place.is_doubtful and sighting.method == "POST"):
        return "a part of its address may be private, and became a placeholder. If it is not, write it there"
    if button and button.name and not button_values(sighting):
        return "its button sends a value that may be private or name one record. If not, add it to fixed"
    if sighting.selector is None and sighting.method == "POST":
        return "its page has several such forms. Make an argument of what tells them apart"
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


def _wrong_record(sighting: Sighting, group: list[Sighting]) -> str:
    """Returns why a tool for this form could reach the wrong record, or "".

    The form's page supplies its hidden fields, so the agent's arguments must choose that page.
    """
    if sighting.method == "GET":
        return ""
    place, action = sighting.place, sighting.action
    in_path = {name: value for name, value in action.values.items() if f"{{{name}}}" in action.path}
    if any(place.values.get(name, value) != value for name, value in in_path.items()):
        return "its page and its action name different records"
    is_elsewhere = not set(in_path.values()) <= set(place.values.values())
    is_filled = any(field.value for field in sighting.settable if field.type in ("text", "textarea"))
    if is_elsewhere and (sighting.record or is_filled):
        return _ONE_RECORD

    tail = place.path.rpartition("}")[2].split("/")
    has_slug = any("-" in segment or not is_fixed_word(segment) for segment in tail)
    named = {*sighting.record.values(), *in_path.values()}
    is_chosen_by_page = bool(named) and named <= set(place.values.values())
    # In /{year}/hello-world, the placeholder is not what chooses the post.
    if place.values and (is_chosen_by_page or not has_slug):
        return ""
    differs = len({_slugs(each) for each in group}) > 1
    is_on_a_post = sighting.is_comment_form and (has_slug or not all(is_code(*pair) for pair in place.query))
    return _ONE_RECORD if sighting.record or differs or is_on_a_post else ""


def _slugs(sighting: Sighting) -> tuple[str, ...]:
    """Returns the carried values that look like names of records, such as `bird-seed`."""
    values = sighting.data.values()
    return tuple(value for value in values if re.fullmatch(r"[^\W\d][\w -]*", value) and not is_id(value))
