"""Makes arguments of a form's fields: those that the owner changed, and the others that a person could."""

from typing import Any

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.jobs import schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import page_of
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan
from webmcp_sdk._toolkit.recording.jobs.submissions import TEXT_TYPES, Submission
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.suggest.addresses import names_record
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import is_row_field
from webmcp_sdk._toolkit.suggest.vocabulary import is_ordinary

_MOST_ARGUMENTS = 16
_OF_A_STRANGER = word_set("author name email")


class FormArguments:
    """The arguments of one form. `fixed` has the values that the tool always sends, and this adds to it."""

    def __init__(self, plan: Plan, context: Context, form: Submission, fixed: Json) -> None:
        self._plan, self._context, self._form, self._fixed = plan, context, form, fixed
        self._good = [each.submission for each in plan.job.good if each.submission]
        self._refused = [each.submission for each in plan.job.tries if each.is_refused and each.submission]
        self._is_of_record = form.is_edit or context.routes.of(form.page.url).ends_in_record
        self._changed = {name for each in (*self._good, *self._refused) for name in each.changed}

    def add(self) -> None:
        plan, form = self._plan, self._form
        uploads = {file.name for each in plan.job.good for file in each.exchange.body.files if file.filename}
        taken = {*self._fixed, *(each.field for each in plan.arguments.values())}
        # A button that was pressed with nothing entered, such as Close, needs none of the form's fields.
        room = _MOST_ARGUMENTS - len(self._changed) if self._changed and not plan.job.role else 0
        for name, (field, *_) in form.fields.items():
            is_used = name in self._changed or name in uploads or self._is_credential(field)
            if name in taken or (field.type == "hidden" and values.is_token(name, form.sent.get(name))):
                continue
            if is_row_field(field, form.form):
                if is_used:
                    plan.hold("the names of its fields hold the ids of records")
            elif field.type == "hidden":
                if is_used:
                    self._add_scripted(field)
            elif is_used:
                self._add_control(field, is_used=True)
            elif room > 0 and self._is_open(field):
                room -= 1
                self._add_control(field, is_used=False)
        self._require_main_text()

    def _is_credential(self, field: Field) -> bool:
        """A browser may have filled these in, so that they count as unchanged."""
        is_text = field.type in ("text", "email", "password") and field.is_settable
        return self._plan.job.role == "sign_in" and is_text and bool(self._form.sent.get(field.name))

    def _is_open(self, field: Field) -> bool:
        # A list with a choice is always sent, unless a script has disabled it for this job.
        may_be_unsent = field.type in ("checkbox", "radio") or (field.type == "select" and not field.value)
        is_sent = may_be_unsent or any(field.name in each.sent for each in self._good)
        is_plain = field.type not in ("file", "password") and not values.is_command(field.name, field.value)
        return field.is_settable and is_sent and is_plain

    def _add_scripted(self, field: Field) -> None:
        """Adds a hidden field that a script filled, as an editor or a date picker does."""
        name, sent = field.name, self._form.sent.get(field.name)
        if not sent or self._plan.job.role or values.is_return_address(name):
            return
        if values.is_constant(name, sent) and not names_record(name):
            self._fixed[name] = sent
        else:
            self._add(
                schemas.argument_name(name), field, schemas.value_schema([sent]), self._is_required(field)
            )

    def _add_control(self, field: Field, *, is_used: bool) -> None:
        context = self._context
        is_private = context.session.is_signed_in(self._form.page)
        label = self._label_of(field)
        schema = schemas.control_schema(
            self._form.fields[field.name],
            label,
            is_private=is_private,
            is_of_record=self._is_of_record,
            takes_labels=True,
        )
        if schema is None:
            if is_used:
                self._plan.hold("a choice in its form may destroy. Put it in `fixed`, and add `confirm`")
            return
        name, is_required = self._name_of(field, label), self._is_required(field)
        if field.type == "textarea" and field.value.strip():
            schema = schemas.described(schema, "It replaces the whole text.")
        if self._is_credential(field):
            name, is_required = self._credential_name(field, name), True
        elif is_required and self._is_for_strangers(field):
            schema, is_required = schemas.described(schema, "Needed unless you are signed in."), False
        self._add(name, field, schema, is_required)

    def _name_of(self, field: Field, label: str) -> str:
        """Returns `summary` for `field_summary`, unless the form has a `summary` too."""
        name = schemas.argument_name(field.name, label)
        short = name.removeprefix("field_")
        is_prefix = sum(values.plain_name(each).startswith("field_") for each in self._form.fields) > 2
        return short if is_prefix and short[:1].isalpha() and short not in self._form.fields else name

    def _label_of(self, field: Field) -> str:
        """Returns a field's label, unless it names a record, as "Quantity of Wool scarf" does."""
        page = page_of(self._form.page)
        titles = [link.label for link in page.links if link.listing and link.url.path != page.url.path]
        titles += [page.heading] if self._is_of_record else []
        names_one = any(
            3 < len(title) < len(field.label) and title in field.label and not is_ordinary(title)
            for title in titles
        )
        return field.label if self._context.may_show(field.label) and not names_one else ""

    def _add(self, name: str, field: Field, schema: Json, is_required: bool) -> None:
        self._plan.add(
            name, Argument(schema, is_required, lambda one: _entered(one, field, schema), field.name)
        )

    def _credential_name(self, field: Field, name: str) -> str:
        if field.type == "password":
            return "password"
        first = next(
            each for each in self._form.form.fields if self._is_credential(each) and each.type != "password"
        )
        return name if field is not first else "email" if "email" in name else "username"

    def _is_required(self, field: Field) -> bool:
        name = field.name
        is_marked = "required" in field.attributes or field.attributes.get("aria-required") == "true"
        if field.type in ("file", "checkbox"):
            return is_marked or field.type == "file"
        if not all(name in each.changed for each in self._good):
            return False
        if self._is_of_record and field.type in ("select", "radio"):
            return False  # one product has sizes, and the next has none
        if is_marked:
            return not any(each.value for each in self._form.fields[name])
        return not self._form.is_edit and any(self._was_refused_for(name, each) for each in self._refused)

    def _was_refused_for(self, name: str, refused: Submission) -> bool:
        """Returns whether a try was refused with this field left out, and no other mistake in sight."""

        def is_left_out(name: str) -> bool:
            return name not in refused.changed or not values.text_of(refused.sent.get(name, "")).strip()

        good = self._form
        differing = [each for each in good.changed if good.sent.get(each) != refused.sent.get(each)]
        return name in differing and all(map(is_left_out, differing))

    def _is_for_strangers(self, field: Field) -> bool:
        """Returns whether a field asks who writes, which a site that has accounts asks only of strangers."""
        has_text = any(each.type == "textarea" for each in self._form.form.fields)
        session = self._context.session
        is_stranger = bool(session.sign_ins) and not session.is_signed_in(self._form.page)
        return has_text and is_stranger and values.plain_name(field.name) in _OF_A_STRANGER

    def _require_main_text(self) -> None:
        """Requires the text that the job is about. Given an empty one, a site may do nothing, or delete."""
        form = self._form
        always = [name for name in form.changed if all(each.sent.get(name) for each in self._good)]
        texts = [form.fields[name][0] for name in always if form.fields[name][0].type in TEXT_TYPES]
        if form.is_edit:
            # Of a record's several fields, an agent may change any one.
            filled = [
                each
                for each in form.form.fields
                if each.is_settable and each.type in TEXT_TYPES and each.value
            ]
            texts = [each for each in texts if filled == [each]]
        by_field = {each.field: each for each in self._plan.arguments.values()}
        arguments = [by_field[field.name] for field in texts if field.name in by_field]
        if arguments and not any(each.is_required for each in arguments):
            arguments[0].is_required = True
            if arguments[0].schema["type"] == "string":
                arguments[0].schema["minLength"] = 1
                if not self._refused:  # nothing shows that the site checks it
                    arguments[0].schema["pattern"] = r"\S"


def _entered(one: Try, field: Field, schema: Json) -> Any:
    """Returns what the owner entered in a field, or None if it was left as it was."""
    form = one.submission
    sent = one.sent.get((field.name,))
    if (
        form
        and field.name not in form.changed
        and (form.is_edit or not sent or field.type not in (*TEXT_TYPES, "password"))
    ):
        return None
    listed = sent if isinstance(sent, list) else [sent] if sent else []
    if schema["type"] == "boolean":
        return any(value in field.choices for value in listed)
    if schema["type"] == "array":
        return [value for value in listed if value]
    return None if field.type == "file" else sent
