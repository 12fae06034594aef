"""Records which WTForms forms a call's view validates, and their errors.

WTForms has no signal for that, so `BaseForm.validate` is wrapped. For a person's request, the
wrapper only calls the original.
"""

from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any

from flask import has_request_context, request
from wtforms import fields
from wtforms.form import BaseForm

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_own_fault
from webmcp_sdk._core.results.validated_forms import (
    WOULD_BE_ERASED,
    ValidatedForm,
    log_erased_field,
    may_erase_fields,
    with_decimal,
)
from webmcp_sdk.flask._form_page import is_form_fetch
from webmcp_sdk.flask._forms import is_button, is_csrf_token

_MARK = "_webmcp_hook"

_collector: ContextVar["FormCollector | None"] = ContextVar("webmcp_forms", default=None)


class FormCollector:
    """Collects the forms that are validated inside its `with` block.

    `decimal` is the separator with which the script wrote the call's numbers.
    """

    def __init__(self, tool: Tool, decimal: str | None) -> None:
        self._tool, self._decimal = tool, decimal
        self._forms: dict[int, Any] = {}

    def __enter__(self) -> None:
        self._token = _collector.set(self)

    def __exit__(self, *_: object) -> None:
        _collector.reset(self._token)

    def read(self) -> list[ValidatedForm]:
        """Reads the outcome of the validated forms.

        Call it after the view, which may add errors of its own.
        """
        inner = {id(each) for form in self._forms.values() for each in _forms_in(form)[1:]}
        return [_read(form) for form in self._forms.values() if id(form) not in inner]

    def prepare(self, form: Any) -> None:
        """Notes a form that is about to be validated, and keeps it from misreading the call."""
        if id(form) in self._forms:
            return
        self._forms |= {id(each): each for each in _forms_in(form)}
        for field in _leaves(form):
            if getattr(field, "use_locale", False) and field.raw_data:
                self._convert_decimal(field)
            elif self._would_erase(field):
                log_erased_field(self._tool, field.name)
                field.process_errors = [*field.process_errors, WOULD_BE_ERASED]

    def add_if_refused(self, value: Any) -> None:
        """Adds a form that the view gives errors by hand, and never validates."""
        if issubclass(type(value), BaseForm) and value.errors:
            self._forms[id(value)] = value

    def _convert_decimal(self, field: Any) -> None:
        wanted = field.babel_numbers.get_decimal_symbol(field.locale)
        text = with_decimal(wanted, str(field.raw_data[0]), field.name, self._tool, self._decimal)
        # A value that the form's page supplied is in the form's language already.
        if text and ("formPage" not in self._tool.definition or field.data != field.object_data):
            field.raw_data, field.process_errors = [text], []
            field.process_formdata(field.raw_data)

    def _would_erase(self, field: Any) -> bool:
        # These two read a value that was left out as false or empty. The others keep what they have.
        return (
            isinstance(field, fields.BooleanField | fields.SelectMultipleField)
            and may_erase_fields(self._tool)
            and field.raw_data == []
            and bool(field.object_data)
            and not self._tool.argument_at(True, field.name)
        )


def hook_form_validation() -> None:
    original = BaseForm.validate
    if hasattr(original, _MARK):
        return

    @wraps(original)
    def validate(form: Any, *arguments: Any, **named: Any) -> bool:
        if collector := _collector.get():
            try:
                collector.prepare(form)
            except Exception:
                log_own_fault("The SDK could not read a %s during a tool call.", type(form).__name__)
        is_valid = original(form, *arguments, **named)
        # A view that expects only POST validates the empty data of a GET, and would save that.
        is_fetch = has_request_context() and is_form_fetch(request)
        return is_valid and not (is_fetch and not any(each.raw_data for each in _leaves(form)))

    setattr(validate, _MARK, True)
    BaseForm.validate = validate  # type: ignore[method-assign, assignment]


def note_template_forms(app: object, context: dict[str, Any], **_: Any) -> None:
    """Notes the forms that a template is given, as a receiver of Flask's `before_render_template`."""
    if collector := _collector.get():
        for value in context.values():
            collector.add_if_refused(value)


def _fields_in(holder: Any) -> Iterator[Any]:
    """Yields every field of a form, at any depth."""
    for field in holder:
        yield field
        if isinstance(field, fields.FormField | fields.FieldList):
            yield from _fields_in(field)


def _leaves(form: Any) -> list[Any]:
    return [each for each in _fields_in(form) if not isinstance(each, fields.FormField | fields.FieldList)]


def _forms_in(form: Any) -> list[Any]:
    """Yields the form itself, and then those inside it."""
    return [form, *(each.form for each in _fields_in(form) if isinstance(each, fields.FormField))]


def _read(form: Any) -> ValidatedForm:
    found = ValidatedForm(type(form).__name__)
    for each in _forms_in(form):
        for message in getattr(each, "form_errors", ()):
            found.add_error("", str(message), "invalid")
    for field in _fields_in(form):
        if isinstance(field, fields.FormField):
            continue
        is_list = isinstance(field, fields.FieldList)
        # Every form of a page has the same token, and often a button of the same name.
        if not (is_list or is_csrf_token(field) or is_button(field)):
            found.values[field.name] = _values(field)
        for message in field.errors:
            if not (is_list and isinstance(message, list | tuple | dict)):  # those are its rows' own
                found.add_error(field.name, str(message), "invalid" if is_list else _code(field, message))
    return found


def _values(field: Any) -> list[object]:
    if field.raw_data is not None:
        return list(field.raw_data)
    # The view gave the data as `data=`, as it would from a JSON body.
    if field.object_data is None or field.object_data == field.default:
        return []
    return list(field.object_data) if isinstance(field.object_data, list) else [field.object_data]


def _code(field: Any, message: object) -> str:
    """Returns the code of a field's error.

    WTForms has no error codes. These are Django's, from the limits that the field declares.
    """
    flags, data = field.flags, field.data
    if message == WOULD_BE_ERASED:
        return "would_be_erased"
    if is_csrf_token(field):
        return "csrf"
    if message in field.process_errors:
        return "invalid"
    if flags.required and not any(str(value).strip() for value in _values(field)):
        return "required"
    if isinstance(field, fields.SelectField) and not _has_valid_choice(field):
        return "invalid_choice"
    if isinstance(data, str):
        size, low, high, ending = len(data), flags.minlength, flags.maxlength, "length"
    else:
        size, low, high, ending = data, flags.min, flags.max, "value"
    with suppress(TypeError):  # no value, or none that can be compared
        if low is not None and size < low:
            return f"min_{ending}"
        if high is not None and size > high:
            return f"max_{ending}"
    return "invalid"


def _has_valid_choice(field: Any) -> bool:
    try:
        field.pre_validate(None)
    except (ValueError, TypeError):
        return False
    return True
