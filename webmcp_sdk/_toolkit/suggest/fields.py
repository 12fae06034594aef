"""A form's fields, as the JSON Schema of a tool's arguments."""

from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Json, object_schema, sentence, tidy
from webmcp_sdk._toolkit.suggest.page import Field, Form

_MOST_CHOICES = 30
_FORMATS = {"email": "email", "url": "uri", "date": "date", "password": "password", "file": "binary"}
_SHAPES = {"time": "As 14:30.", "datetime-local": "As 2030-01-31T14:30.", "month": "As 2030-01."}


def input_of(form: Form, lists_records: bool) -> Json:
    """Without `lists_records`, choices that are ids stay out: they belong to one visitor, or to one page."""
    groups: dict[str, list[Field]] = {}
    is_upload = any("upload" in button.label.lower() for button in form.buttons)
    for field in form.fields:
        is_optional_file = field.type == "file" and "required" not in field.attributes and not is_upload
        if field.is_settable and not is_optional_file and "csrf" not in field.name.lower():
            groups.setdefault(field.name, []).append(field)
    properties = {name: _schema(group, lists_records) for name, group in groups.items()}
    # What the page has filled in is sent as it is.
    blank = [group[0] for group in groups.values() if not any(field.value for field in group)]
    required = [field.name for field in blank if "required" in field.attributes or field.type == "file"]
    texts = [field.name for field in blank if field.type in ("textarea", "search", "text")]
    if not required and len(texts) == len(groups) == 1:
        required = texts
    for name, (field, *_) in groups.items():
        if field.type == "textarea" and (field.value.strip() or name in required):
            properties[name].setdefault("minLength", 1)  # emptying a wiki's page deletes it
    return object_schema(properties, required)


def _schema(group: list[Field], lists_records: bool) -> Json:
    field = group[0]
    attributes, notes = field.attributes, [field.label]
    schema: Json = {"type": "string"}
    meanings = ""
    if field.type == "checkbox" and len(group) == 1 and not field.name.endswith("[]"):
        schema = {"type": "boolean"}
    elif choices := {value: label for each in group for value, label in each.choices.items()}:
        notes = notes if field.type == "select" else []
        are_records = any(risks.is_id(value) and value not in label for value, label in choices.items())
        if len(choices) > _MOST_CHOICES or (are_records and not lists_records):
            notes.append("The value of one of the choices in the page")
        else:
            schema["enum"] = list(choices)
            unlike = {
                value: label for value, label in choices.items() if label.lower() not in (value.lower(), "")
            }
            meanings = ", ".join(f"{value}: {label}" for value, label in unlike.items())
        if field.type == "checkbox" or "multiple" in attributes:
            schema = {"type": "array", "items": schema}
    elif field.type in ("number", "range"):
        schema["type"] = "integer" if (attributes.get("step") or "1").isdecimal() else "number"
        schema |= _whole_numbers(attributes, min="minimum", max="maximum")
    else:
        schema |= {"format": _FORMATS[field.type]} if field.type in _FORMATS else {}
        schema |= _whole_numbers(attributes, minlength="minLength", maxlength="maxLength")
        notes.append(_SHAPES.get(field.type, ""))
        if field.type == "textarea" and field.value.strip():
            notes.append("It replaces the whole text")
    description = " ".join(filter(None, [*(sentence(note) for note in notes if note), tidy(meanings, 1000)]))
    return schema | ({"description": description} if description else {})


def _whole_numbers(attributes: dict[str, str | None], **keywords: str) -> Json:
    given = {keyword: attributes.get(name) or "" for name, keyword in keywords.items()}
    return {keyword: int(text) for keyword, text in given.items() if text.isdecimal() and len(text) < 16}
