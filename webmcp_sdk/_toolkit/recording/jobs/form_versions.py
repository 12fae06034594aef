"""Makes arguments of an edit form's versions, and has a read of the form's page return them."""

import json

from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.answers import place_in_page
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import Route
from webmcp_sdk._toolkit.recording.jobs.submissions import TEXT_TYPES, Submission
from webmcp_sdk._toolkit.suggest.page import Field

_CLOCK_SECONDS = 3
_VALUE_OF = {"textarea": "", "select": " option[selected]@value"}


def add_versions(plan: Plan, context: Context, form: Submission, page: Route) -> None:
    """An edit that replaces a long text gets the read too, since the agent needs that text's source."""
    has_texts = any(field.is_settable and field.type in TEXT_TYPES for field in form.form.fields)
    if has_texts and not form.is_edit:
        return  # an empty form adds something
    given = {each.field for each in plan.arguments.values()}
    versions = [
        name for name, (field, *_) in form.fields.items() if name not in given and _is_version(field, form)
    ]
    changed = (form.fields[name][0] for name in form.changed)
    sources = _scripted_sources(plan, form)
    if not (
        versions or sources or any(field.type == "textarea" and field.value.strip() for field in changed)
    ):
        return
    about = f"Read what {plan.name} would change{', and the version that it needs' if versions else ''}."
    read = context.read_of(form.page, page, f"read_{noun_of(page)}_source", about)
    for name in versions:
        argument = Argument({"type": "string"}, True, sent_at((name,)), name, is_version=True)
        plan.add("version" if name == versions[0] else values.plain_name(name), argument)
    selector = plan.options.get("form_selector", "").partition(":has(")[0].removeprefix("form")
    for name, argument in plan.arguments.items():
        field = form.fields[argument.field][0] if argument.field in form.fields else None
        if field and "multiple" in field.attributes:
            continue  # a read gives only its first choice, and an edit with that would drop the rest
        if field and (argument.is_version or (field.value and field.type in (*TEXT_TYPES, "select"))):
            read.extract[name] = f"{selector} {_control(field)}{_VALUE_OF.get(field.type, '@value')}".strip()
    read.extract |= sources
    plan.depend_on(read)
    # Nobody records a conflict, so the site's own answer to one would be unknown.
    if versions and versions[0] != "version" and "version" in read.extract:
        plan.options |= {"lookup": read.name, "unchanged": ["version"]}


def _scripted_sources(plan: Plan, form: Submission) -> dict[str, str]:
    """Returns where the form's page keeps the present text of each field that its script adds."""
    found = {}
    for name, argument in plan.arguments.items():
        if argument.field in plan.options.get("scripted_fields", ()) and argument.is_required:
            texts = (values.text_of(each.sent.get((argument.field,), "")) for each in plan.job.tries)
            places = (place_in_page(form.page, text) for text in texts if text.strip())
            if place := next(filter(None, places), None):
                found[name] = place
    return found


def _control(field: Field) -> str:
    """Returns a control's selector. In `extract`, an @ would start an attribute's name."""
    if "@" in field.name:
        return f"[name$={json.dumps(field.name.rpartition('@')[2])}]"
    return f"[name={json.dumps(field.name)}]"


def _is_version(field: Field, form: Submission) -> bool:
    if field.type != "hidden" or (field.value == "0" and "version" not in field.name.lower()):
        return False
    # A site may note when it showed a form, to catch robots.
    seconds = field.value[:10]
    is_now = (
        len(seconds) == 10 and seconds.isdecimal() and abs(int(seconds) - form.page.started) < _CLOCK_SECONDS
    )
    is_clock = is_now and not {"timestamp", "ts", "stamp", "time"}.isdisjoint(words(field.name))
    return values.is_version(field.name, field.value) and not is_clock
