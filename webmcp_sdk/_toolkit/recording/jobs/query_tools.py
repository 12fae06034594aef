"""Drafts the request of a job that was a GET."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.jobs import schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import referrer_of
from webmcp_sdk._toolkit.recording.jobs.page_addresses import start_from_page, without_records
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import with_constants
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import Field

_FILTERS = word_set("state status sort order direction filter")
_SORTING = word_set("sort sorting order ordering orderby sortby direction dir")
_EMPTY = ("", "0", "-1", "undefined", "null", [""])


class QueryTool:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan, self._context, self._tries = plan, context, plan.job.good
        # A search shows what its address needs. The bare list does too, but less.
        self._searches = [each for each in self._tries if each.search_keys] or self._tries

    def draft(self) -> None:
        plan, one = self._plan, self._plan.job.model
        token = next((key for key, value in one.route.rest if value and values.is_token(key, value)), None)
        if token and not one.submission:
            self._follow_link(token)
            return
        if plan.job.role:
            plan.route = without_records(plan.route, self._context)
            return
        if token and (form := one.submission):
            start_from_page(plan, self._context, lambda each: (each.submission or form).page)
        plan.add_slots(plan.route, lambda each: each.route)
        if not (plan.job.is_write or token or one.route.ends_in_record):
            self._loosen_scopes(one)
        for key in dict.fromkeys(key for each in self._tries for key in each.sent):
            self._add_parameter(key, next(each for each in self._tries if key in each.sent))

    def _loosen_scopes(self, one: Try) -> None:
        """Makes `view` optional in /tasks?project=1&view=7, if the page's address has only the project."""
        plan, page = self._plan, referrer_of(one.exchange)
        of_page = {slot.noun for slot in self._context.routes.of(page).slots} if page else set()
        scopes = [slot for slot in one.route.slots if slot.is_scope]
        if one.exchange.kind != "xhr" or all(slot.noun not in of_page for slot in scopes):
            return
        optional = {f"{{{slot.name}}}": slot.name for slot in scopes if slot.noun not in of_page}
        for key, text in plan.route.query:
            if text in optional:
                argument = plan.arguments[optional[text]]
                argument.is_required, argument.field = False, unquote(key)
        query = tuple(pair for pair in plan.route.query if pair[1] not in optional)
        slots = tuple(slot for slot in plan.route.slots if slot.name not in optional.values())
        plan.route = replace(plan.route, query=query, slots=slots)

    def _follow_link(self, token: str) -> None:
        """Starts from the page whose link has the token."""
        plan, context = self._plan, self._context
        page = context.history.linking_page(plan.job.model.exchange)
        if page is None:
            plan.add_slots(plan.route, lambda each: each.route)
            plan.hold(f"its address carries the token {token}, and no link of a page shows from where")
            return
        if not plan.job.role:
            plan.route = with_constants(plan.route, context.may_show)
        start_from_page(plan, context, lambda each: context.history.linking_page(each.exchange) or page)

    def _add_parameter(self, key: Key, one: Try) -> None:
        plan, name, value = self._plan, key[0], one.sent[key]
        if values.is_token(name, value):
            return
        if any(key in each.search_keys for each in self._tries):
            is_main = key == self._searches[0].search_keys[0]
            schema = {"type": "string"} | ({"description": "The words to look for."} if is_main else {})
            is_required = is_main and all(each.sent.get(key) for each in self._tries)
            plan.add(
                "query" if is_main else schemas.argument_name(name),
                Argument(schema, is_required, sent_at(key), name),
            )
        elif values.plain_name(name) in values.PAGING_KEYS and values.text_of(value).isdecimal():
            plan.add(values.plain_name(name), Argument({"type": "integer"}, False, sent_at(key), name))
        elif self._is_left_out(key, one):
            return
        elif self._is_constant(key, one):
            pairs = [(quote(name, safe="@"), quote(each, safe=",:/")) for each in _listed(value)]
            plan.route = replace(plan.route, query=(*plan.route.query, *pairs))
        else:
            self._add_filter(key, one)

    def _is_left_out(self, key: Key, one: Try) -> bool:
        """Returns whether a parameter is empty, or only says where the owner came from."""
        name, value, control = key[0], one.sent[key], _control(key, one)
        if value in _EMPTY:
            is_choice = control is not None and control.type in ("select", "radio") and bool(control.choices)
            return not is_choice or values.is_command(name, "any")
        is_time = isinstance(value, str) and value.isdecimal() and len(value) >= 10  # against caches
        if is_time or is_id(name) or name.startswith("utm_"):
            return True
        if one.submission:
            came_from = self._context.routes.of(one.submission.page.url).slots
            return key not in one.typed and any(slot.value == value for slot in came_from)
        is_record_page = one.route.ends_in_record and one.exchange.kind == "document" and not one.is_write
        return is_record_page and not self._is_site_word(value)

    def _is_constant(self, key: Key, one: Try) -> bool:
        name, value = key[0], one.sent[key]
        if any(each.sent.get(key) != value for each in self._searches) or values.plain_name(name) in _FILTERS:
            return False
        if control := _control(key, one):
            is_hidden = control.type == "hidden" and key not in one.typed
            return is_hidden and self._context.may_show(values.text_of(value))
        is_button = (
            one.submission is not None
            and one.submission.pressed is not None
            and one.submission.pressed.name == name
        )
        if is_button or values.plain_name(name) in values.LIMIT_KEYS or value == "1":
            return True
        is_chosen = any(action.value == value for action in one.actions)
        return not is_chosen and all(
            self._is_site_word(part) for each in _listed(value) for part in each.split(",")
        )

    def _is_site_word(self, value: Any) -> bool:
        return values.is_code(value) and self._context.may_show(value)

    def _add_filter(self, key: Key, one: Try) -> None:
        name, value, context = key[0], one.sent[key], self._context
        control = _control(key, one)
        schema: Json = schemas.value_schema([value])
        if one.submission and control and control.type in ("select", "radio"):
            is_private = context.session.is_signed_in(one.exchange)
            chosen = schemas.control_schema(one.submission.fields[name], "", is_private=is_private)
            # No form is fetched that would turn a label into its value.
            if chosen and "enum" in chosen.get("items", chosen):
                schema = chosen
            elif value in _EMPTY:
                return
        is_usual = self._is_site_word(value) and all(each.sent.get(key) == value for each in self._searches)
        if is_usual and key not in one.typed and schema["type"] == "string":
            schema["default"] = value
        is_sorting = values.plain_name(name).removesuffix("_by") in _SORTING
        is_needed = not is_sorting and (
            control is None and "default" not in schema and all(each.sent.get(key) for each in self._tries)
        )

        def value_in(each: Try) -> Any:
            return None if each.sent.get(key) in _EMPTY else each.sent.get(key)

        self._plan.add(schemas.argument_name(name), Argument(schema, is_needed, value_in, name))


def _control(key: Key, one: Try) -> Field | None:
    return one.submission.fields[key[0]][0] if one.submission and key[0] in one.submission.fields else None


def _listed(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]
