"""Describes an argument, from its form's controls or from the values that it had."""

import re
from collections.abc import Iterable
from typing import Any

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.draft import Json, identifier, sentence, tidy
from webmcp_sdk._toolkit.suggest.fields import FORMATS, SHAPES, whole_numbers
from webmcp_sdk._toolkit.suggest.form_risks import destructive_choices
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.vocabulary import is_ordinary

_MOST_CHOICES = 30
_BY_LABEL = "Its label will do, and any other is answered with the list."
# The choices of these are the site's own, and no records of its visitors.
_FIXED_CHOICES = word_set(
    "priority status state type kind tracker severity resolution visibility sort order direction unit"
    " currency language locale format role method frequency rating"
)
_OF_PEOPLE = word_set("user users assignee assigned owner author member to nosy watcher recipient login")
_SHAPES = (
    (re.compile(r"\d{4}-\d\d-\d\d"), {"format": "date"}),
    (re.compile(r"[^@\s]+@[^@\s]+\.\w+"), {"format": "email"}),
    (re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d.*Z"), {"description": "As 2030-01-31T14:30:00Z."}),
    (re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"), {"description": "As 2030-01-31 14:30:00."}),
)


def argument_name(field: str, label: str = "") -> str:
    """Returns the agent's name for a field. One such as `u` or `wpSummary` takes its label's."""
    plain, labelled = values.plain_name(field), identifier(label)
    is_cryptic = (len(plain) < 3 and plain != "id") or any(map(str.isdigit, plain))
    has_prefix = plain.endswith(f"_{labelled}") and not is_ordinary(plain)
    return labelled if (is_cryptic or has_prefix) and 0 < len(labelled) <= 24 else plain or "value"


def control_schema(
    group: list[Field],
    label: str,
    *,
    is_private: bool,
    is_of_record: bool = False,
    takes_labels: bool = False,
) -> Json | None:
    """Describes the controls of one name. None if they could destroy something.

    Args:
        is_private: Only a signed-in visitor saw the form, so its choices may be that visitor's records.
        is_of_record: The form is on one record's page, so another may have other choices.
        takes_labels: A call fetches the form, which turns a label into its value.
    """
    field = group[0]
    boxes = [each for each in group if each.type != "hidden"]
    label = sentence(label) if label else ""
    if field.type == "checkbox" and len(boxes) == 1 and not field.name.endswith("[]"):
        return None if destructive_choices(field) else described({"type": "boolean"}, label)
    if field.type in ("select", "radio", "checkbox"):
        return _choice_schema(
            boxes, label if field.type == "select" else "", is_private, is_of_record, takes_labels
        )
    if field.type in ("number", "range"):
        is_whole = (field.attributes.get("step") or "1").isdecimal()
        return described({"type": "integer" if is_whole else "number"}, label)
    schema = {"type": "string"} | ({"format": FORMATS[field.type]} if field.type in FORMATS else {})
    return described(schema | whole_numbers(field, maxlength="maxLength"), label, SHAPES.get(field.type, ""))


def _choice_schema(
    group: list[Field], label: str, is_private: bool, is_of_record: bool, takes_labels: bool
) -> Json | None:
    dangerous = {value for each in group for value in destructive_choices(each)}
    offered = {value: text for each in group for value, text in each.choices.items()}
    choices = {value: text for value, text in offered.items() if value not in dangerous}
    said = set(words(group[0].name))
    is_named_fixed = not said.isdisjoint(_FIXED_CHOICES)
    are_codes = all(re.fullmatch(r"[a-z_]+|[A-Z_]+", value) for value in choices) and said.isdisjoint(
        _OF_PEOPLE
    )
    are_records = any(is_id(value) and value not in text for value, text in choices.items())
    are_numbers = all(value == text and value.isdecimal() for value, text in choices.items())
    may_list = is_named_fixed or are_codes or are_numbers or not (is_private or are_records)
    may_list = may_list and 0 < len(choices) <= _MOST_CHOICES
    schema: Json = {"type": "string"}
    if may_list and takes_labels and are_records and not dangerous and (is_named_fixed or not is_of_record):
        # An `enum` of ids would refuse the labels, which are what an agent reads in a page.
        listed = tidy(", ".join(f"{value}: {text}" for value, text in choices.items()), 600)
        note = f"A value or its label, of {listed}"
    elif may_list and (dangerous or not is_of_record or (is_named_fixed and not are_records)):
        schema["enum"] = list(choices)
        unlike = (value for value, text in choices.items() if text.lower() not in (value.lower(), ""))
        note = tidy(", ".join(f"{value}: {choices[value]}" for value in unlike), 600)
    elif dangerous:
        return None  # only a list of the others would keep an agent from choosing it
    else:
        examples = tidy(", ".join(text or value for value, text in choices.items()), 300)
        note = f"One of the form's choices{f', such as {examples}' if may_list else ''}. {_BY_LABEL}"
    if group[0].type == "checkbox" or "multiple" in group[0].attributes:
        schema = {"type": "array", "items": schema}
    return described(schema, label, note)


def value_schema(samples: Iterable[Any], depth: int = 0) -> Json:
    """Describes the values that a script sent, and holds none of them."""
    given = [each for each in samples if each is not None]
    first = given[0] if given else ""
    if isinstance(first, bool):
        return {"type": "boolean"}
    if isinstance(first, int | float):
        return {"type": "number"}
    if isinstance(first, list):
        items = [item for each in given if isinstance(each, list) for item in each][:50]
        return {"type": "array"} | ({"items": value_schema(items, depth + 1)} if items else {})
    if isinstance(first, dict):
        alike = [each for each in given if isinstance(each, dict)]
        is_uniform = all(each.keys() == first.keys() for each in alike) and all(map(values.is_code, first))
        if not (first and is_uniform) or depth > 2:
            return {"type": "object"}
        fields = {name: value_schema((each[name] for each in alike), depth + 1) for name in first}
        return {"type": "object", "properties": fields, "additionalProperties": True}
    shape = next((shape for pattern, shape in _SHAPES if pattern.fullmatch(str(first))), {})
    return {"type": "string", **shape}


def typed_label(one: Try, value: object) -> str:
    """Returns the label of the field in which the owner entered a value, if that is known."""
    entered = (action for action in reversed(one.actions) if action.kind != "click" and action.value)
    return next((action.label for action in entered if action.value == values.text_of(value)), "")


def described(schema: Json, *notes: str) -> Json:
    description = " ".join(filter(None, (schema.get("description"), *notes)))
    return schema | ({"description": description} if description else {})
