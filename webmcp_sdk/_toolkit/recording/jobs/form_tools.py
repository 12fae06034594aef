"""Drafts the request of a job that was done with a form: it starts from the form's page."""

import json
import re

from webmcp_sdk._core.results.document import parse
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.form_arguments import FormArguments
from webmcp_sdk._toolkit.recording.jobs.form_versions import add_versions
from webmcp_sdk._toolkit.recording.jobs.history import page_of
from webmcp_sdk._toolkit.recording.jobs.page_addresses import start_from_page
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import Route
from webmcp_sdk._toolkit.recording.jobs.submissions import TEXT_TYPES, Submission
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.suggest.addresses import is_id, names_record
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import Field
from webmcp_sdk._toolkit.suggest.sighting import is_row_field

_ABOUT_THE_FORM = re.compile(r"form_?(build_?)?id|request_?id|submission|idempot", re.IGNORECASE)
# These say how a script sends a form, and nothing about its record.
_OF_THE_REQUEST = word_set("ajax xhr js json async modal popup partial submit save preview confirm confirmed")
_CAPTCHA = re.compile(r"captcha|turnstile|altcha", re.IGNORECASE)


def fits_form(one: Try) -> bool:
    """Returns whether a try's request is what its form gives, so that a tool can start from that form."""
    form = one.submission
    if form is None:
        return False
    if one.exchange.body.encoding == "json":
        # If the page gave none of the values, a template says the same and needs no page.
        return not form.added and any(name not in form.changed and form.sent[name] for name in form.sent)
    return all(
        values.is_token(name, form.sent[name])
        or values.is_constant(name, form.sent[name])
        or _is_copy(name, form)
        or (form.leads_to(one.exchange) and _may_be_entered(name, form.sent[name]))
        for name in form.added
    )


def _may_be_entered(name: str, value: object) -> bool:
    """Returns whether a field that a script added could be a control that it drew, as an editor is."""
    is_plumbing = names_record(name) or values.is_version(name, value) or values.is_return_address(name)
    return not (is_plumbing or re.search(r"\d", name) or looks_random(values.text_of(value)))


def _is_copy(name: str, form: Submission) -> bool:
    """Returns whether a script only renamed a hidden field, or is an image button's position."""
    renamed = (field for field in form.form.fields if field.type == "hidden" and field.name not in form.sent)
    return name.endswith((".x", ".y")) or any(field.value == form.sent[name] for field in renamed)


class FormTool:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan, self._context, self._one = plan, context, plan.job.model
        assert self._one.submission is not None
        self._form: Submission = self._one.submission
        self._others = [each for each in page_of(self._form.page).forms if each is not self._form.form]
        self._fixed: Json = {key[0]: value for key, value in self._one.commands.items()}
        self._is_one_of_many = False

    def draft(self) -> None:
        plan, form = self._plan, self._form
        visible = [name for name, (field, *_) in form.fields.items() if field.type != "hidden"]
        page = start_from_page(plan, self._context, lambda one: (one.submission or form).page, visible)
        if not form.can_be_fetched:
            plan.hold("its form is only in the answer to another write, so a call cannot fetch it")
        if any(_CAPTCHA.search(name) and value for name, value in form.sent.items()):
            plan.hold("its form has a CAPTCHA, which is there to stop programs")
        self._add_button()
        for field, *_ in form.fields.values():
            self._add_hidden(field, page)
        self._add_extras()
        FormArguments(plan, self._context, form, self._fixed).add()
        if selector := self._with_button(self._selector()):
            plan.options["form_selector"] = selector
        encoding = self._one.exchange.body.encoding
        is_multipart = "multipart" in (form.form.attributes.get("enctype") or "")
        if encoding == "json" or (encoding == "multipart" and not is_multipart):
            plan.options["send"] = encoding
        if self._fixed:
            plan.options["fixed"] = self._fixed
        if plan.job.is_write and not (plan.job.role or plan.held or self._is_one_of_many):
            add_versions(plan, self._context, form, page)

    def _selector(self) -> str:
        form = self._form.form
        is_stable = re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", form.id) and self._context.may_show(form.id)
        if is_stable and not self._is_one_of_many and all(other.id != form.id for other in self._others):
            return f"#{form.id}"
        is_htmx = any("hx-" in name for name in form.attributes)
        is_routed = is_htmx or (form.method == "POST" and form.action.path == self._one.exchange.url.path)
        # On a page that lacks this form, a tool with no fields would take another with the same action.
        has_twin = any(other.action == form.action for other in self._others)
        may_stray = (
            has_twin and self._form.is_only_button and not (self._is_one_of_many or self._form.pressed)
        )
        if is_routed and not may_stray:
            return ""  # the script finds it by its action, its fields and its button
        elsewhere = {field.name for other in self._others for field in other.fields}
        own = (each for each in form.fields if each.name not in elsewhere and not is_row_field(each, form))
        return next((f"form:has([name={json.dumps(field.name)}])" for field in own), "")

    def _with_button(self, selector: str) -> str:
        """Narrows a selector to a form that has the job's button, since a site may just ignore it."""
        button = self._form.pressed
        if button is None or len(self._form.form.buttons) < 2 or button.name not in self._fixed:
            return selector
        is_order = button.value == self._fixed[button.name] and re.fullmatch("[a-z_-]+", button.value)
        value = f"[value={json.dumps(button.value)}]" if is_order else ""
        narrowed = f"{selector or 'form'}:has([name={json.dumps(button.name)}]{value})"
        is_only = len(parse(self._form.page.text or "").css(narrowed)) == 1
        return narrowed if is_only and not self._is_one_of_many else selector

    def _add_button(self) -> None:
        button = self._form.pressed
        if button is None:
            return
        sent = self._form.sent[button.name]
        value = button.value if isinstance(sent, list) else sent
        is_record = (is_id(value) and value not in ("0", "1")) or names_record(button.name)
        if is_row_field(button, self._form.form):
            self._plan.hold("the name of its button holds the id of a record")
        elif is_record or not self._context.may_show(value):
            self._add_record(button)
        else:
            self._fixed[button.name] = value

    def _add_hidden(self, field: Field, page: Route) -> None:
        """Handles a hidden field that tells this form from others which the page has, or may have."""
        name, value, form = field.name, field.value, self._form.form
        if field.type != "hidden" or value in ("", "0") or name in self._fixed or self._plan.job.role:
            return
        if self._form.removed and name == self._form.removed[0]:
            self._add_record(field, f"{self._form.removed[1]}_id")
            return
        if values.is_token(name, value) or values.is_return_address(name) or values.is_version(name, value):
            return
        # If the route names more than the page does, the form's action tells it from the others.
        if _ABOUT_THE_FORM.search(name) or len(self._plan.route.slots) > len(page.slots):
            return
        if any(slot.value == value for slot in (*page.slots, *self._plan.route.slots)):
            return
        twins = [other for other in self._others if other.action == form.action]
        rivals = [
            twin for twin in twins if any(each.name == name and each.value != value for each in twin.fields)
        ]
        # The rows of a list have the same form, each for another record.
        has_rows = any({each.name for each in twin.fields} == self._form.fields.keys() for twin in rivals)
        has_text = any(each.is_settable and each.type in ("text", "textarea") for each in form.fields)
        is_lone_row = names_record(name) and not (has_text or page.ends_in_record)
        # A small form beside the record's own is about a part of that record.
        is_of_part = self._form.is_only_button and bool(twins) and is_id(value) and value != "1"
        if has_rows or is_of_part or is_lone_row or (rivals and is_id(value) and not page.ends_in_record):
            self._add_record(field)
        elif rivals and values.is_code(value) and self._context.may_show(value):
            self._fixed[name] = value

    def _add_record(self, field: Field, name: str = "") -> None:
        schema = {"type": "integer" if field.value.isdecimal() else "string"}
        argument = Argument(schema, True, sent_at((field.name,)), field.name)
        self._plan.add(name or schemas.argument_name(field.name), argument)
        self._is_one_of_many = True

    def _add_extras(self) -> None:
        """Sends what the page's script added to the form."""
        form, tokens = self._form, self._context.tokens
        for name in (each for each in form.added if not _is_copy(each, form)):
            value = form.sent[name]
            if value and values.is_token(name, value):
                if not tokens.use_csrf(value, self._one, "field", name):
                    self._plan.hold(f"a script adds {name} to its form, and nothing shows from where")
            elif self._is_same_for_all(name, value):
                self._fixed[name] = value
            else:
                self._add_scripted_field(name)

    @property
    def _is_edit(self) -> bool:
        return self._form.is_edit or self._one.says_edit

    def _is_same_for_all(self, name: str, value: object) -> bool:
        """In an edit, even an empty value or a 0 may be the recorded record's own."""
        if name in self._fixed or self._plan.job.role or values.is_token(name, value):
            return True
        sent = [each.sent.get((name,), value) for each in self._plan.job.tries]
        if not all(values.is_constant(name, each) for each in sent):
            return False
        return not self._is_edit or values.is_command(name, value) or bool(_OF_THE_REQUEST & {*words(name)})

    def _add_scripted_field(self, name: str) -> None:
        """Makes an argument of a field that the fetched form lacks, so that its present value is unknown."""
        plan, key = self._plan, (name,)
        schema = schemas.value_schema(each.sent.get(key) for each in plan.job.good)
        is_only_text = not any(
            each.is_settable and each.type in TEXT_TYPES for each in self._form.form.fields
        )
        if self._is_edit:
            schema = schemas.described(schema, "It replaces the present value. To keep that, send it back.")
        is_required = self._is_edit or (is_only_text and all(each.sent.get(key) for each in plan.job.good))
        plan.add(schemas.argument_name(name), Argument(schema, is_required, sent_at(key), name))
        plan.options.setdefault("scripted_fields", []).append(name)
