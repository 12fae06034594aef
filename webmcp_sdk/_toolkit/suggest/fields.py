"""Describes a form's fields as the JSON Schema of a tool's arguments."""

from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.draft import Json, object_schema, sentence, tidy
from webmcp_sdk._toolkit.suggest.form_risks import destructive_choices
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import Sighting, is_row_field
from webmcp_sdk._toolkit.suggest.vocabulary import is_ordinary

CHOICES_IN_PAGE = "The value of one of the choices in the page."

_MOST_CHOICES = 30
FORMATS = {"email": "email", "url": "uri", "date": "date", "password": "password"}
SHAPES = {"time": "As 14:30.", "datetime-local": "As 2030-01-31T14:30.", "month": "As 2030-01."}


def input_of(sighting: Sighting) -> Json:
    """Returns the schema. Of a private form it has the fields' names and types, and none of its data."""
    groups: dict[str, list[Field]] = {}
    for field in sighting.settable:
        if not (field.type == "file" or "csrf" in field.name.lower() or is_row_field(field, sighting.form)):
            groups.setdefault(field.name, []).append(field)
    schemas = {name: _schema(group, sighting) for name, group in groups.items()}
    properties = {name: schema for name, schema in schemas.items() if schema}
    # What the page has filled in is sent as it is.
    blank = [group[0] for group in groups.values() if not any(field.value for field in group)]
    required = [field.name for field in blank if "required" in field.attributes]
    texts = [field.name for field in blank if field.type in ("textarea", "search", "text")]
    if not required and len(texts) == len(groups) == 1:
        required = texts
    return object_schema(properties, required)


def _schema(group: list[Field], sighting: Sighting) -> Json | None:
    """Describes the controls of one name. None if the field is no argument, and so keeps the form's value."""
    field = group[0]
    label = field.label if is_ordinary(field.label) or not sighting.is_private else ""
    notes = [sentence(label)] if label else []
    if field.type == "checkbox" and len(group) == 1 and not field.name.endswith("[]"):
        return None if destructive_choices(field) else _described({"type": "boolean"}, notes)
    if any(each.choices for each in group):
        return _choice_schema(group, notes if field.type == "select" else [], sighting)
    if field.type in ("number", "range"):
        schema: Json = {"type": "integer" if (field.attributes.get("step") or "1").isdecimal() else "number"}
        bounds = whole_numbers(field, min="minimum", max="maximum")
        # A bound may be a balance, or what is in stock of one product.
        is_general = not (sighting.is_private or sighting.place.values)
        general = {key: bound for key, bound in bounds.items() if key == "minimum" and bound <= 1}
        return _described(schema | (bounds if is_general else general), notes)
    schema = {"type": "string"} | ({"format": FORMATS[field.type]} if field.type in FORMATS else {})
    schema |= whole_numbers(field, minlength="minLength", maxlength="maxLength")
    notes.append(SHAPES.get(field.type, ""))
    return _described(schema, notes)


def _choice_schema(group: list[Field], notes: list[str], sighting: Sighting) -> Json:
    choices = {value: label for each in group for value, label in each.choices.items()}
    are_records = any(is_id(value) and value not in label for value, label in choices.items())
    belongs_to_one_page = are_records and bool(sighting.place.values)
    schema: Json = {"type": "string"}
    if sighting.is_private or belongs_to_one_page or not 0 < len(choices) <= _MOST_CHOICES:
        notes.append(CHOICES_IN_PAGE)
    else:
        schema["enum"] = list(choices)
        unlike = {
            value: label for value, label in choices.items() if label.lower() not in (value.lower(), "")
        }
        notes.append(tidy(", ".join(f"{value}: {label}" for value, label in unlike.items()), 1000))
    if group[0].type == "checkbox" or "multiple" in group[0].attributes:
        schema = {"type": "array", "items": schema}
    return _described(schema, notes)


def _described(schema: Json, notes: list[str]) -> Json:
    description = " ".join(filter(None, notes))
    return schema | ({"description": description} if description else {})


def whole_numbers(field: Field, **keywords: str) -> Json:
    given = {keyword: field.attributes.get(name) or "" for name, keyword in keywords.items()}
    return {keyword: int(text) for keyword, text in given.items() if text.isdecimal() and len(text) < 16}
