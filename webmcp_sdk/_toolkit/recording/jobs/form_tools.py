"""Drafts the request of a job that was done with a form: it starts from the form's page."""

import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import page_of
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import Route, with_constants
from webmcp_sdk._toolkit.recording.jobs.session import password_keys
from webmcp_sdk._toolkit.recording.jobs.submissions import Submission
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.suggest.addresses import is_id, names_record
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import is_row_field
from webmcp_sdk._toolkit.testing.form_version import kind_of

_MOST_ARGUMENTS = 16
_TEXTS = ("text", "textarea", "email", "url", "tel", "search", "password", "number", "date")
_OF_A_STRANGER = word_set("author name email")
_CAPTCHA = re.compile(r"captcha|turnstile|altcha", re.IGNORECASE)


def fits_form(one: Try) -> bool:
    """Returns whether a try's request is what its form gives, so that a tool can start from that form."""
    form = one.submission
    if form is None:
        return False
    if one.exchange.body.encoding == "json":
        # Otherwise a template says the same, and needs no page.
        return not form.added and any(name not in form.changed and form.sent[name] for name in form.sent)
    return all(
        values.is_token(name, form.sent[name]) or _is_constant(name, form.sent[name]) for name in form.added
    )


def _is_constant(name: str, value: object) -> bool:
    return (
        value in ("", "0", "1")
        or values.is_command(name, value)
        or value in ("true", "false", "on")
        or name.endswith((".x", ".y"))
    )


class FormTool:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan, self._context, self._one = plan, context, plan.job.model
        assert self._one.submission is not None
        self._form: Submission = self._one.submission
        self._forms = [each.submission for each in plan.job.good if each.submission]
        self._fixed: Json = {key[0]: value for key, value in self._one.commands.items()}

    def draft(self) -> None:
        plan, form = self._plan, self._form
        page = self._addresses()
        if not form.can_be_fetched:
            plan.hold("its form is only in the answer to another write, so a call cannot fetch it")
        if any(_CAPTCHA.search(name) and value for name, value in form.sent.items()):
            plan.hold("its form has a CAPTCHA, which is there to stop programs")
        self._add_button()
        self._add_records(page)
        self._add_fields()
        self._add_extras()
        plan.options["form_page"] = str(page)
        if selector := self._selector():
            plan.options["form_selector"] = selector
        encoding = self._one.exchange.body.encoding
        is_multipart = "multipart" in (form.form.attributes.get("enctype") or "")
        if encoding == "json" or (encoding == "multipart" and not is_multipart):
            plan.options["send"] = encoding
        if self._fixed:
            plan.options["fixed"] = self._fixed
        if form.is_edit and plan.job.is_write and not plan.job.role:
            self._add_versions(page, selector)

    # The addresses.

    def _page_route(self, one: Try) -> Route:
        route = self._context.routes.of((one.submission or self._form).page.url)
        return with_constants(route, self._context.may_show)

    def _addresses(self) -> Route:
        """Gives the route and the form's page their arguments, and returns the page."""
        plan, page = self._plan, self._page_route(self._one)
        if plan.job.role:
            plan.route, page = _without_records(plan.route), _without_records(page)
            if page.slots:  # such a form is on every page
                page = _without_records(self._context.routes.of(self._context.history.documents[0].url))
        else:
            visible = {name for name, (field, *_) in self._form.fields.items() if field.type != "hidden"}
            plan.route, page = (
                each.renamed({name: f"current_{name}" for name in visible}) for each in (plan.route, page)
            )
            page = page.renamed(_shared_names(page, plan.route))
        plan.add_slots(plan.route, lambda one: one.route)
        plan.add_slots(page, self._page_route)
        return page

    def _selector(self) -> str:
        form = self._form.form
        others = [each for each in page_of(self._form.page).forms if each is not form]
        is_stable = re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", form.id) and self._context.may_show(form.id)
        is_one_of_many = any(
            each.field and each.is_required and self._is_hidden(each.field)
            for each in self._plan.arguments.values()
        )
        if is_stable and not is_one_of_many and all(other.id != form.id for other in others):
            return f"#{form.id}"
        if form.method == "POST" and form.action.path == self._one.exchange.url.path:
            return ""  # the script finds it by its action, its fields and its button
        elsewhere = {field.name for other in others for field in other.fields}
        own = (
            each.name for each in form.fields if each.name not in elsewhere and not is_row_field(each, form)
        )
        return next((f"form:has([name={json.dumps(name)}])" for name in own), "")

    def _is_hidden(self, name: str) -> bool:
        return name in self._form.fields and self._form.fields[name][0].type == "hidden"

    # The arguments.

    def _add_button(self) -> None:
        button = self._form.pressed
        if button is None:
            return
        sent = self._form.sent[button.name]
        value = button.value if isinstance(sent, list) else sent
        if is_row_field(button, self._form.form):
            self._plan.hold("the name of its button holds the id of a record")
        elif (
            (is_id(value) and value != "1") or names_record(button.name) or not self._context.may_show(value)
        ):
            argument = Argument({"type": "string"}, True, sent_at((button.name,)), button.name)
            self._plan.add(schemas.argument_name(button.name), argument)
        else:
            self._fixed[button.name] = value

    def _add_records(self, page: Route) -> None:
        """Makes an argument of each hidden field that names a record which the page's address does not."""
        form = self._form.form
        twins = [
            each for each in page_of(self._form.page).forms if each is not form and each.action == form.action
        ]
        has_text = any(field.is_settable and field.type in ("text", "textarea") for field in form.fields)
        for name, (field, *_) in self._form.fields.items():
            is_data = field.type == "hidden" and field.value not in ("", "0") and name not in self._fixed
            if not is_data or values.is_token(name, field.value) or values.is_return_address(name):
                continue
            elsewhere = [each.value for twin in twins for each in twin.fields if each.name == name]
            differs = any(value != field.value for value in elsewhere)
            is_named = any(slot.value == field.value for slot in (*page.slots, *self._plan.route.slots))
            is_lone_row = names_record(name) and not (
                is_named or has_text or page.ends_in_record or self._plan.job.role
            )
            if (
                differs
                and not (names_record(name) or is_id(field.value))
                and values.is_code(field.value)
                and self._context.may_show(field.value)
                and not any(
                    twin.fields and {each.name for each in twin.fields} == set(self._form.fields)
                    for twin in twins
                )
            ):
                self._fixed[name] = field.value
            elif (differs and not is_named) or is_lone_row:
                schema = {"type": "integer" if field.value.isdecimal() else "string"}
                self._plan.add(schemas.argument_name(name), Argument(schema, True, sent_at((name,)), name))

    def _add_fields(self) -> None:
        plan, form = self._plan, self._form
        changed = {name for each in plan.job.tries if each.submission for name in each.submission.changed}
        uploads = {file.name for each in plan.job.good for file in each.exchange.body.files if file.filename}
        # A button that was pressed with nothing entered, such as Close, needs none of the form's fields.
        offers_all = not plan.job.role and (bool(changed) or form.is_edit)
        taken = {each.field for each in plan.arguments.values()}
        room = _MOST_ARGUMENTS - len(changed)
        for name, group in form.fields.items():
            field = group[0]
            is_used = (
                name in changed
                or name in uploads
                or (
                    plan.job.role == "sign_in"
                    and field.type in ("text", "email", "password")
                    and field.is_settable
                    and bool(form.sent.get(name))
                )
            )
            if (
                name in self._fixed
                or name in taken
                or (field.type == "hidden" and values.is_token(name, form.sent.get(name)))
            ):
                continue
            if is_row_field(field, form.form):
                if is_used:
                    plan.hold("the names of its fields hold the ids of records")
                continue
            if not is_used:
                is_open = (
                    field.is_settable
                    and field.type not in ("file", "password")
                    and name in {*form.sent, *([name] if field.type == "checkbox" else [])}
                )
                if not (offers_all and is_open and room > 0) or values.is_command(name, field.value):
                    continue
                room -= 1
            self._add_field(name, group, is_used)
        self._require_something(changed)

    def _add_field(self, name: str, group: list[Field], is_used: bool) -> None:
        plan, field = self._plan, group[0]
        is_private = self._context.session.is_signed_in(self._form.page)
        if field.type == "hidden":
            sent = self._form.sent.get(name)
            if plan.job.role or values.is_return_address(name) or not sent:
                return
            if _is_constant(name, sent) and not names_record(name):
                self._fixed[name] = sent
                return
            schema: Json | None = schemas.value_schema([sent])
        else:
            schema = schemas.control_schema(group, is_private, self._context.may_show)
        if schema is None:
            if is_used:
                plan.hold(
                    "a choice that may destroy was changed in its form. Put it in `fixed`, with `confirm`"
                )
            return
        is_required = self._is_required(name, group)
        if field.type == "textarea" and field.value.strip():
            schema = schemas.described(
                schema | {"minLength": 1}, schema.pop("description", ""), "It replaces the whole text."
            )
        own = schemas.argument_name(name, field.label)
        if plan.job.role == "sign_in" and field.type in _TEXTS:
            is_password = (name,) in password_keys(self._one)
            is_first = not any(
                each.field and each.schema.get("format") != "password" for each in plan.arguments.values()
            )
            own = (
                "password"
                if is_password
                else ("email" if "email" in own else "username")
                if is_first
                else own
            )
            is_required = True
        elif is_required and self._is_for_strangers(name):
            schema, is_required = (
                schemas.described(schema, schema.pop("description", ""), "Needed unless you are signed in."),
                False,
            )
        plan.add(own, Argument(schema, is_required, lambda one: _entered(one, name, schema), name))

    def _is_required(self, name: str, group: list[Field]) -> bool:
        field = group[0]
        if field.type == "file":
            return True
        if field.type == "checkbox":
            return "required" in field.attributes
        if any(each.value for each in group):
            return False
        if not all(each.sent.get(name) for each in self._forms):
            return False
        refused = [each for each in self._plan.job.tries if each.is_refused and each.submission]
        was_missed = any(not values.text_of(each.sent.get((name,), "")).strip() for each in refused)
        return was_missed or "required" in field.attributes or field.attributes.get("aria-required") == "true"

    def _is_for_strangers(self, name: str) -> bool:
        """Returns whether a field asks who writes, which a site that has accounts asks only of strangers."""
        has_text = any(field.type == "textarea" for field in self._form.form.fields)
        session = self._context.session
        is_stranger = bool(session.sign_ins) and not session.is_signed_in(self._form.page)
        return has_text and is_stranger and values.plain_name(name) in _OF_A_STRANGER

    def _require_something(self, changed: set[str]) -> None:
        """Requires the main text, since a site may take an empty form and save nothing."""
        own = [
            each
            for each in self._plan.arguments.values()
            if each.field in changed and each.field in self._form.fields
        ]
        own = [each for each in own if all(form.sent.get(each.field) for form in self._forms)]
        texts = [each for each in own if self._form.fields[each.field][0].type in _TEXTS]
        settable = [
            field
            for field in self._form.form.fields
            if field.is_settable and field.value and field.type in _TEXTS
        ]
        if texts and not any(each.is_required for each in texts) and len(settable) <= 1:
            main = next(
                (
                    each
                    for each in texts
                    if self._form.fields[each.field][0].type == "textarea" and (len(texts) == 1 or settable)
                ),
                texts[0],
            )
            main.is_required = True
            if main.schema["type"] == "string":
                main.schema.setdefault("minLength", 1)

    def _add_extras(self) -> None:
        """Sends what the page's script added to the form."""
        form = self._form
        for name in dict.fromkeys([*form.added, *(name for name in form.changed if self._is_hidden(name))]):
            value = form.sent.get(name)
            if not (value and values.is_token(name, value)):
                if name in form.added and not name.endswith((".x", ".y")):
                    self._fixed[name] = value
            elif name in form.added and not self._context.tokens.use_csrf(value, self._one, "field", name):
                self._plan.hold(
                    f"a script adds {name} to its form, and the recording does not show from where"
                )

    # The version.

    def _add_versions(self, page: Route, selector: str) -> None:
        """Makes arguments of the form's versions, and has a read of the form's page return them."""
        plan, form = self._plan, self._form
        versions = [name for name, (field, *_) in form.fields.items() if self._is_version(field)]
        texts = {name: each for name, each in plan.arguments.items() if each.field in form.fields}
        replaces_text = any(
            form.fields[each.field][0].type == "textarea"
            and form.fields[each.field][0].value.strip()
            and each.field in form.changed
            for each in texts.values()
        )
        if plan.held or not (versions or replaces_text) or form.page.kind != "document":
            return
        noun = noun_of(page)
        about = f"Read what {plan.name} would change" + (
            ", and the version that it needs." if versions else "."
        )
        read = self._context.read_of(form.page, page, f"read_{noun}_source", about)
        for name in versions:
            schema = {"type": "string", "description": f"As {read.name} gave it."}
            own = "version" if name == versions[0] else values.plain_name(name)
            plan.add(own, Argument(schema, True, sent_at((name,)), name, is_version=True))
        scope = f"{selector} " if selector.startswith("#") else ""
        for name, argument in plan.arguments.items():
            field = form.fields[argument.field][0] if argument.field in form.fields else None
            if (
                field
                and (argument.is_version or field.type in (*_TEXTS, "select"))
                and field.type != "password"
            ):
                is_unsafe = "@" in field.name or '"' in field.name
                control = (
                    f"{scope}[name$={json.dumps(field.name.rpartition('@')[2])}]"
                    if is_unsafe
                    else f"{scope}[name={json.dumps(field.name)}]"
                )
                if field.value or argument.is_version:
                    read.extract[name] = control + {"textarea": "", "select": " option[selected]@value"}.get(
                        field.type, "@value"
                    )
        plan.source = read
        plan.description += f" Call {read.name} first."
        if versions:
            plan.description += " It fails if someone has saved since then."

    def _is_version(self, field: Field) -> bool:
        if field.type != "hidden" or any(each.field == field.name for each in self._plan.arguments.values()):
            return False
        # A counter starts at zero, and counts as a version all the same.
        is_counter = field.value == "0" and "version" in field.name.lower()
        kind = kind_of(field.name, "1" if is_counter else field.value)
        said = set(words(field.name))
        is_clock = (
            kind == "time"
            and field.value[:10].isdecimal()
            and abs(int(field.value[:10]) - self._form.page.started) < 3
        )
        return kind is not None and not (
            is_clock and not said.isdisjoint({"timestamp", "ts", "stamp", "time"})
        )


def _entered(one: Try, name: str, schema: Json) -> Any:
    """Returns what the owner entered in a field, or None if it was left as it was."""
    form = one.submission
    if form is None or (name not in form.changed and one.sent.get((name,)) in (None, "")):
        return None
    if name not in form.changed and form.is_edit:
        return None
    sent = form.sent.get(name)
    if schema["type"] == "boolean":
        ticked = next(iter(form.fields[name][0].choices), None) if name in form.fields else None
        return ticked in (sent if isinstance(sent, list) else [sent])
    if schema["type"] == "array" and not isinstance(sent, list):
        return [sent] if sent else []
    return sent


def _without_records(route: Route) -> Route:
    """Returns the address of a sign-in without the record on whose page the owner happened to be."""
    slots = {f"{{{slot.name}}}": slot for slot in route.slots}
    query = []
    for key, text in route.query:
        if text not in slots:
            query.append((key, text))
        elif "signin" in words(slots[text].value):
            query.append((key, quote(slots[text].value, safe=":/")))
    in_path = tuple(slot for written, slot in slots.items() if written in route.path)
    return replace(route, query=tuple(query), slots=in_path)


def _shared_names(page: Route, route: Route) -> dict[str, str]:
    """Returns new names for a page's placeholders, so that one record has one name in both addresses."""
    same = {
        slot.name
        for slot in page.slots
        if any((slot.name, slot.value) == (each.name, each.value) for each in route.slots)
    }
    free = [slot for slot in route.slots if slot.name not in same]
    names = {}
    for slot in (each for each in page.slots if each.name not in same):
        twin = next(
            (
                each
                for each in free
                if each.value == slot.value
                and (each.noun == slot.noun or not (each.noun and slot.noun) or len(slot.value) > 2)
            ),
            None,
        )
        if twin:
            free.remove(twin)
            names[slot.name] = twin.name
        elif any(each.name == slot.name for each in route.slots):
            names[slot.name] = f"page_{slot.name}"
    return names
