"""Drafts the request of a job that was a GET."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.jobs import schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.draft import Json

_FILTERS = word_set("state status sort order direction filter")
_LIMITS = word_set("limit per_page page_size size count items rows")


def draft_query_tool(plan: Plan, context: Context) -> None:
    job = plan.job
    plan.add_slots(plan.route, lambda one: one.route)
    # A search shows what its address needs. The bare list does too, but less.
    searches = [each for each in job.good if each.search_keys] or job.good
    constant = []
    for key in dict.fromkeys(key for each in job.good for key in each.sent):
        name, samples = key[0], [each.sent.get(key) for each in searches]
        one = next(each for each in job.good if key in each.sent)
        value = one.sent[key]
        if value and values.is_token(name, value):
            plan.hold(f"its address carries the token {name}, which a route cannot")
        elif any(key in each.search_keys for each in job.good):
            is_required = all(each.sent.get(key) for each in job.good)
            schema = {"type": "string", "description": "The words to look for."}
            plan.add(
                "query" if key == searches[0].search_keys[0] else schemas.argument_name(name),
                Argument(schema, is_required, sent_at(key), name),
            )
        elif values.plain_name(name) in values.PAGING_KEYS and values.text_of(value).isdecimal():
            plan.add(values.plain_name(name), Argument({"type": "integer"}, False, sent_at(key), name))
        elif _is_left_out(name, value, one, context):
            continue
        elif _is_constant(key, samples, one, context):
            constant += [
                (quote(name, safe="@"), quote(each, safe=",:/"))
                for each in (value if isinstance(value, list) else [value])
            ]
        else:
            _add_filter(plan, key, samples, one, context)
    plan.route = replace(plan.route, query=(*plan.route.query, *constant))


def _is_left_out(name: str, value: Any, one: Try, context: Context) -> bool:
    """Returns whether a parameter is empty, or only says where the owner came from."""
    if value in ("", "0", "undefined", "null", [""]) or is_id(name) or name.startswith("utm_"):
        return not (
            one.submission
            and name in one.submission.fields
            and one.submission.fields[name][0].type in ("select", "radio")
        )
    if values.text_of(value).isdecimal() and len(value) >= 10:
        return True  # a time, against caches
    came_from = context.routes.of(one.page.url).slots if one.page else ()
    if one.submission:
        return (name,) not in one.typed and any(slot.value == value for slot in came_from)
    is_record_page = one.route.ends_in_record and one.exchange.kind == "document" and not one.is_write
    return is_record_page and not (values.is_code(value) and context.may_show(value))


def _is_constant(key: Key, samples: list[Any], one: Try, context: Context) -> bool:
    name, value = key[0], one.sent[key]
    control = one.submission.fields.get(name) if one.submission else None
    if any(sample != value for sample in samples) or values.plain_name(name) in _FILTERS:
        return False
    if control:
        return (
            control[0].type == "hidden" and key not in one.typed and context.may_show(values.text_of(value))
        )
    if one.submission and one.submission.pressed and one.submission.pressed.name == name:
        return True
    if values.plain_name(name) in _LIMITS or value == "1":
        return True
    parts = value if isinstance(value, list) else value.split(",")
    is_chosen = any(action.value == value for action in one.actions)
    return not is_chosen and all(values.is_code(part) and context.may_show(part) for part in parts)


def _add_filter(plan: Plan, key: Key, samples: list[Any], one: Try, context: Context) -> None:
    name, value = key[0], one.sent[key]
    control = one.submission.fields.get(name) if one.submission else None
    schema: Json = schemas.value_schema([value])
    # Without its form, a box or a label would not be turned into its value.
    if control and control[0].type in ("select", "radio"):
        chosen = schemas.control_schema(control, context.session.is_signed_in(one.exchange), context.may_show)
        schema = chosen if chosen and "enum" in chosen.get("items", chosen) else schema
    is_always_sent = all(each.sent.get(key) for each in plan.job.good)
    is_usual = (
        values.is_code(value) and context.may_show(value) and all(sample == value for sample in samples)
    )
    if is_usual and key not in one.typed and schema["type"] == "string":
        schema["default"] = value
    is_required = is_always_sent and "default" not in schema and control is None
    plan.add(schemas.argument_name(name), Argument(schema, is_required, sent_at(key), name))
