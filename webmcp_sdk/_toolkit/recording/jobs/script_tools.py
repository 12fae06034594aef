"""Drafts the request of a job whose body a script built: it becomes a `body` template."""

import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.declare.placeholders import TOKEN
from webmcp_sdk._core.results.document import parse
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.jobs import records, schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import json_of
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import with_constants
from webmcp_sdk._toolkit.recording.jobs.session import password_keys, user_key
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.suggest.addresses import is_id, names_record
from webmcp_sdk._toolkit.suggest.draft import Json, sentence

# A word under such a name is a setting of the request, and the usual one is a good default.
_SETTINGS = word_set(
    "type kind status state format locale lang language mode context source currency visibility sort order"
    " direction priority role"
)
_OF_THE_PROTOCOL = word_set("jsonrpc operation_name typename formatversion")
_OMITTED = object()


class ScriptTool:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan, self._context, self._one = plan, context, plan.job.model
        is_edit = plan.job.is_write and not plan.job.role and not self._one.fills_new_record
        self._record = records.find_record(self._one, context) if is_edit else None
        self._names: dict[str, str] = {}  # of the arguments, by the text that they had
        self._looks_up = False
        self._returned: dict[str, str] = {}  # what the read must give, by the argument's name

    def draft(self) -> None:
        plan, body = self._plan, self._one.exchange.body
        if self._one.fills_new_record:
            plan.route, plan.method = plan.route.collection(), "POST"
            plan.notes.append(
                "The page saved into an empty record that the site had made for it. A call has none, so it "
                "posts to the list of records, which the recording does not show. Try it once."
            )
        plan.add_slots(plan.route, lambda one: one.route)
        self._add_query()
        if body.encoding == "text":
            plan.hold("its body is neither a form nor JSON")
        elif any(file.filename for file in body.files):
            plan.hold("a script uploads a file with it. Describe the file in `input`, with `send: multipart`")
        elif body.encoding == "json" and isinstance(body.json, list):
            self._add_list(body.json)
        elif self._one.sent and body.json != {}:
            if body.encoding != "json":
                plan.options["send"] = body.encoding
            if template := self._template():
                plan.options["body"] = template
            self._add_read()

    def _add_query(self) -> None:
        """Keeps the parameters that the script always adds."""
        plan, kept = self._plan, []
        for key, value in plan.route.rest:
            if value and values.is_token(key, value):
                plan.hold(f"its address carries the token {key}, which a route cannot")
            elif value == "1" or (values.is_code(value) and self._context.may_show(value)):
                kept.append((quote(key), quote(value)))
            elif value:
                argument = Argument(
                    {"type": "string"}, True, lambda one, key=key: dict(one.route.rest).get(key)
                )  # type: ignore[misc]
                kept.append((quote(key), f"{{{plan.add(schemas.argument_name(key), argument)}}}"))
        plan.route = replace(plan.route, query=(*plan.route.query, *kept))

    def _add_list(self, items: list[Any]) -> None:
        if any(isinstance(item, dict) and {"query", "method"} & item.keys() for item in items):
            self._plan.hold("it is a batch of commands, and a list as its argument could run any")
        name = self._plan.add("items", Argument(schemas.value_schema([items]), True, sent_at(())))
        self._plan.options["body"] = f"{{{name}}}"

    def _template(self) -> Json:
        template: Json = {}
        sent = {
            key: value for each in self._plan.job.good for key, value in each.sent.items()
        } | self._one.sent
        for key, value in sent.items():
            is_shadowed = key not in self._one.sent and any(
                key[: len(own)] == own or own[: len(key)] == key for own in self._one.sent
            )
            if not all(
                values.is_code(part.lstrip("@$"))
                or (re.fullmatch(r"[\w\[\]@$.-]+", part) and not re.search(r"\d{2}", part))
                for part in key
            ):
                self._plan.hold("the names of its fields hold the ids of records")
            elif not is_shadowed and (part := self._part(key, value)) is not _OMITTED:
                holder = template
                for name in key[:-1]:
                    holder = holder.setdefault(name, {})
                holder[key[-1]] = part
        return template

    def _part(self, key: Key, value: Any) -> Any:
        """Returns what the template has for one value of the body."""
        one, name = self._one, key[-1]
        plain = values.plain_name(name)
        is_envelope = (
            isinstance(one.exchange.body.json, dict)
            and "jsonrpc" in one.exchange.body.json
            and key == ("id",)
        )
        if key in one.commands or plain in _OF_THE_PROTOCOL or is_envelope or key[0] == "extensions":
            return _literal(value)
        if one.fills_new_record and key == ("id",):
            return _OMITTED
        button = one.submission.pressed if one.submission else None
        if (plain == "format" and value == "json") or (
            button and button.name == name and self._context.may_show(value)
        ):
            return _literal(value)
        if self._plan.job.role == "sign_in" and (part := self._sign_in_part(key, value)) is not None:
            return part
        if value and key not in one.typed and (values.is_token(name, value) or self._is_opaque(name, value)):
            return self._token(name, value)
        if values.is_return_address(name) and isinstance(value, str):
            return "/" if value else ""
        if slot := self._slot_for(name, value):
            return f"{{{slot}}}"
        if path := self._start_of_path(value):
            return path
        if self._plan.job.is_write and values.is_version(name, value) and (part := self._version(key, value)):
            return part
        if self._record and (part := self._from_record(key)):
            return part
        return self._argument(key, value)

    def _sign_in_part(self, key: Key, value: Any) -> Any:
        one = self._one
        if key in password_keys(one):
            return self._add(key, "password", {"type": "string", "format": "password"}, True)
        if key == user_key(one.sent):
            return self._add(
                key, "email" if "mail" in key[-1].lower() else "username", {"type": "string"}, True
            )
        is_setting = (
            isinstance(value, bool)
            or value == ""
            or (values.is_code(value) and not values.is_token(key[-1], value))
        )
        return value if is_setting and key not in one.typed else None

    def _token(self, name: str, token: str) -> Any:
        tokens, is_form = self._context.tokens, self._one.exchange.body.encoding != "json"
        if is_form and tokens.use_csrf(token, self._one, "field", name):
            return _OMITTED
        if value := tokens.name_of(token, self._one, name):
            return f"{{{value}}}"
        self._plan.hold(f"the recording does not show where the page gets {name}. Add it to `values`")
        return _OMITTED

    def _slot_for(self, name: str, value: Any) -> str | None:
        """Returns the placeholder of the route that a value of the body repeats."""
        plain = values.plain_name(name)
        for slot in reversed(self._plan.route.slots):
            is_named = plain in (slot.name, slot.noun) or (
                plain in records.ID_KEYS[:4] and slot is self._plan.route.slots[-1]
            )
            if values.text_of(value) == slot.value and (
                is_named or (len(slot.value) > 8 and is_id(slot.value))
            ):
                return slot.name
        return None

    def _start_of_path(self, value: Any) -> str | None:
        """Returns `/{owner}/{name}` for a value that repeats the start of the request's own path."""
        if not (isinstance(value, str) and self._one.exchange.url.path.startswith(value.rstrip("/") + "/")):
            return None
        start = "/".join(self._plan.route.path.split("/")[: value.count("/") + 1])
        return start if "{" in start else None

    def _is_opaque(self, name: str, value: Any) -> bool:
        """Returns whether a value is a hidden field's that no agent could know, whatever it is called."""
        form = self._one.submission
        is_hidden = form is not None and any(
            each.value == value for each in form.form.fields if each.type == "hidden"
        )
        is_random = is_hidden and (looks_random(value) or (is_id(value) and not value.isdecimal()))
        return is_random and not names_record(name) and not values.is_version(name, value)

    def _version(self, key: Key, value: Any) -> str | None:
        """Makes an argument of a version that the site checks, if a read can give it."""
        path = self._record.path_to(key, value) if self._record else None
        selector = None if path else self._version_in_page(key[-1], value)
        if not (path or selector):
            return None
        schema = {"type": "integer" if isinstance(value, int) else "string"}
        name = self._plan.add(
            values.plain_name(key[-1]), Argument(schema, True, sent_at(key), is_version=True)
        )
        if path:
            self._returned[name] = values.expression(path)
        elif page := self._one.page:
            route = self._context.routes.of(page.url)
            read = self._context.read_of(
                page, route, f"read_{noun_of(route)}", f"Read what {self._plan.name} needs."
            )
            read.extract[name] = selector
            self._plan.depend_on(read)
        return f"{{{name}}}"

    def _version_in_page(self, name: str, value: Any) -> str | None:
        root = parse(self._one.page.text or "") if self._one.page else None
        attribute = "data-" + values.plain_name(name).replace("_", "-")
        for selector, held in ((f"[{attribute}]", attribute), (f"[name={json.dumps(name)}]", "value")):
            node = root.css_first(selector) if root else None
            if node and node.attributes.get(held) == values.text_of(value):
                return f"{selector}@{held}"
        return None

    def _from_record(self, key: Key) -> str | None:
        """Returns the lookup's placeholder for a field that each try sent back as it was read."""
        assert self._record is not None
        tries = [each for each in self._plan.job.good if key in each.sent]
        found = [
            self._record if each is self._one else records.find_record(each, self._context) for each in tries
        ]
        paths = [
            record.path_to(key, each.sent[key]) for each, record in zip(tries, found, strict=True) if record
        ]
        is_id_of_record = (
            key[-1] in records.ID_KEYS[:2] and not self._plan.route.slots and paths[:1] == [(key[-1],)]
        )
        if not paths or not all(paths) or is_id_of_record:
            return None
        path = paths[0] or ()
        if not TOKEN.fullmatch("{" + ".".join(path) + "}") or any("." in part for part in path):
            return None
        self._looks_up = True
        return "{lookup." + ".".join(path) + "}"

    def _argument(self, key: Key, value: Any) -> Any:
        one, tries = self._one, self._plan.job.good
        samples = [each.sent.get(key) for each in tries]
        plain = "query" if one.search_keys[:1] == [key] else schemas.argument_name(key[-1])
        is_typed = any(key in each.typed for each in self._plan.job.tries)
        is_edited = self._record is not None and self._record.path_for(key) is not None
        if all(sample in (None, [], {}) for sample in samples) and not is_edited:
            return value
        text = values.text_of(value)
        if is_typed and len(text) > 5 and text in self._names and self._is_repetition(key, self._names[text]):
            return f"{{{self._names[text]}}}"
        schema = schemas.value_schema(samples)
        if schema["type"] == "number" and names_record(key[-1]):
            schema["type"] = "integer"
        if values.is_password(key[-1]):
            schema["format"] = "password"
        form = one.submission
        label = (
            form.fields[key[-1]][0].label
            if form and key[-1] in form.fields
            else schemas.typed_label(one, value)
        )
        if label and self._context.may_show(label):
            schema = schemas.described(schema, sentence(label))
        is_required = all(sample is not None for sample in samples)
        if is_edited:
            is_required = is_required and not self._is_partial()
        elif self._has_default(plain, value, is_typed):
            schema["default"], is_required = value, False
        elif any(sample == "" for sample in samples):
            schema["default"], is_required = "", False
        if plain in self._plan.arguments and len(outer := records.nested(key)) > 1:
            plain = f"{values.plain_name(outer[-2])}_{plain}"
        part = self._add(key, plain, schema, is_required)
        self._names.setdefault(text, part[1:-1])
        if is_edited and self._record:
            self._returned[part[1:-1]] = values.expression(self._record.path_for(key) or ())
        return part

    def _is_repetition(self, key: Key, first: str) -> bool:
        """Returns whether a field asks for another's value again, as `email_confirmation` does."""
        return first in values.plain_name(key[-1]) or values.is_password(key[-1])

    def _has_default(self, name: str, value: Any, is_typed: bool) -> bool:
        if is_typed:
            return False
        is_setting = (
            name.rpartition("_")[2] in _SETTINGS and values.is_code(value) and self._context.may_show(value)
        )
        is_limit = (
            name in values.LIMIT_KEYS | values.PAGING_KEYS
            and not self._plan.job.is_write
            and values.text_of(value).isdecimal()
        )
        return isinstance(value, bool) or value in (0, "0") or is_setting or is_limit

    def _is_partial(self) -> bool:
        """Returns whether the site keeps the fields that an edit leaves out."""
        assert self._record is not None
        sent = {records.nested(key)[len(self._record.in_body) :][:1] for key in self._one.sent}
        left_out = [name for name in self._record.fields if (name,) not in sent]
        return len(sent) > 1 and (
            self._one.method == "PATCH"
            or (self._one.exchange.method == "POST" and len(left_out) > 2 * len(sent))
        )

    def _add(self, key: Key, name: str, schema: Json, is_required: bool) -> str:
        return f"{{{self._plan.add(name, Argument(schema, is_required, sent_at(key)))}}}"

    # The read that goes with an edit.

    def _add_read(self) -> None:
        plan, record = self._plan, self._record
        if record is None or plan.held:
            return
        is_checked = any(each.is_version for each in plan.arguments.values())
        replaces = [
            name for name in self._returned if plan.arguments[name].schema["type"] in ("string", "array")
        ]
        version = (
            records.version_expression(record, json_of(self._one.exchange))
            if replaces and not is_checked
            else None
        )
        if not (self._looks_up or version or is_checked):
            return
        read = self._read_of(record)
        if read is None:
            plan.hold("it sends back a whole record, and no recorded read gives that record by its id")
            return
        returned = dict(self._returned)
        if version:
            schema = {"type": "string"}
            name = plan.add("version", Argument(schema, True, lambda one: None, is_version=True))
            returned[name] = version
            plan.options["unchanged"] = [name]
        if version or self._looks_up:
            plan.options["lookup"] = read.name
        read.result = self._result(record, read, returned)
        self._plan.depend_on(read)
        for name in replaces:
            argument = plan.arguments[name]
            if (
                argument.schema["type"] == "array"
                and argument.schema.get("items", {}).get("type") == "object"
            ):
                note = f"All from {read.name}, with your changes. One that you leave out is deleted."
                argument.schema = {"type": "array", "items": {"type": "object"}, "description": note}
                argument.is_required = True
                if not plan.route.slots:
                    plan.options["confirm"] = (
                        f"Replace all {name.replace('_', ' ')} with these {{{name}.length}}?"
                    )

    def _read_of(self, record: records.Record) -> Plan | None:
        """Returns the read that gives a record for this tool's own arguments, or None if none can."""
        plan, context = self._plan, self._context
        route = context.routes.of(record.answer.url)
        names = {slot.name: self._argument_with(slot.value, slot.name) for slot in route.slots}
        picked = self._argument_with(record.fields[record.id_key]) if record.id_key else ""
        if not all(names.values()) or (record.id_key and not picked):
            return None
        route = with_constants(route.renamed(names), context.may_show)
        noun = noun_of(route, "record")
        is_shared = not picked and all(old == new for old, new in names.items())
        about = f"Read what {plan.name} would change."
        read = context.read_of(record.answer, route, f"read_{noun}", about, is_shared)
        if picked:
            read.arguments[picked] = replace(plan.arguments[picked], value_in=lambda _: None)
        return read

    def _argument_with(self, value: Any, preferred: str = "") -> str:
        """Returns the name of the argument that had this value, or ""."""
        names = [
            name
            for name, each in self._plan.arguments.items()
            if each.is_required and values.text_of(each.value_in(self._one)) == values.text_of(value)
        ]
        return preferred if preferred in names else "".join(names[:1])

    def _result(self, record: records.Record, read: Plan, returned: dict[str, str]) -> str:
        """Returns the read's `result`: the record, with the fields under the names that the edit takes."""
        start = values.expression(record.key)
        if record.id_key:
            name = list(read.arguments)[-1]
            test = f"to_string({values.expression([record.id_key])}) == to_string({{{name}}})"
            start = f"{start.removeprefix('@')}[?{test}] | [0]"
        # A second edit of the record may need more of it.
        is_whole = self._looks_up or bool(read.result)
        own = {name: path for name, path in returned.items() if name != path or not is_whole}
        if not is_whole:
            own = {name: name for name in records.ID_KEYS[:1] if name in record.fields} | own
        fields = "{" + ", ".join(f"{name}: {path}" for name, path in own.items()) + "}"
        shape = fields if not is_whole else f"merge(@, {fields})" if own else "@"
        return shape if start == "@" else start if shape == "@" else f"{start} | {shape}"


def _literal(value: Any) -> Any:
    """Returns a constant as a template has it, where a GraphQL text's `{id}` is no placeholder."""
    return re.sub(r"\{[\w.]+\}", r"{\g<0>}", value) if isinstance(value, str) else value
