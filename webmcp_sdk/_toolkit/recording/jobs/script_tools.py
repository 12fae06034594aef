"""Drafts the request of a job whose body a script built: it becomes a `body` template."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.results.document import is_hidden, parse
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.jobs import records, schemas, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.edits import Edit, point_to_search
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of
from webmcp_sdk._toolkit.recording.jobs.plan import Argument, Plan, sent_at
from webmcp_sdk._toolkit.recording.jobs.routes import with_constants
from webmcp_sdk._toolkit.recording.jobs.session import password_keys, user_key
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.recording.model import Exchange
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
        may_edit = plan.job.is_write and not plan.job.role and not self._one.fills_new_record
        record = records.find_record(self._one, context) if may_edit else None
        self._edit = Edit(plan, context, record) if record else None
        # An edit's values are those of one record, so none of them is a default for another.
        self._takes_defaults = not (record or (may_edit and self._one.may_be_edit))
        self._names: dict[str, str] = {}  # of the arguments, by the text that they had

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
        if body.encoding == "text" or (body.encoding == "json" and not isinstance(body.json, dict | list)):
            plan.hold("its body is neither a form nor JSON with fields")
        elif any(file.filename for file in body.files):
            plan.hold("a script uploads a file with it. Describe the file in `input`, with `send: multipart`")
        elif isinstance(body.json, list):
            self._add_list(body.json)
        elif any(self._one.sent):
            if body.encoding != "json":
                plan.options["send"] = body.encoding
            if template := self._template():
                plan.options["body"] = template
            if self._edit and not plan.held:
                self._edit.add_read()
            elif plan.job.is_write and self._one.may_be_edit and not (plan.held or plan.job.role):
                point_to_search(plan, self._context)
        elif self._edit and not plan.held:
            self._edit.add_read()

    def _add_query(self) -> None:
        plan = self._plan
        plan.route = with_constants(plan.route, self._context.may_show)
        kept = dict(plan.route.query)
        for key, value in plan.route.rest:
            if value and values.is_token(key, value):
                plan.hold(f"its address carries the token {key}, which a route cannot")
            elif value and quote(key, safe="@") not in kept:
                argument = Argument({"type": "string"}, True, partial(_parameter, key))
                placeholder = f"{{{plan.add(schemas.argument_name(key), argument)}}}"
                plan.route = replace(plan.route, query=(*plan.route.query, (quote(key), placeholder)))

    def _add_list(self, items: list[Any]) -> None:
        if any(isinstance(item, dict) and {"query", "method"} & item.keys() for item in items):
            self._plan.hold("it is a batch of commands, and a list as its argument could run any")
        self._plan.options["body"] = f"{{{self._add((), 'items', schemas.value_schema([items]))}}}"

    def _template(self) -> Json:
        sent = dict(self._one.sent)
        for other in self._plan.job.good:
            # Another try may have had more fields, or null in the place of an object.
            overlaps = {key for key in other.sent for own in sent if key[: len(own)] == own[: len(key)]}
            sent |= {key: value for key, value in other.sent.items() if key not in overlaps}
        template: Json = {}
        for key, value in sent.items():
            if any(map(is_id, (part for part in records.nested(key) if len(part) > 1))):
                self._plan.hold("the names of its fields hold the ids of records")
            elif (part := self._part(key, value)) is not _OMITTED:
                holder = template
                for name in key[:-1]:
                    holder = holder.setdefault(name, {})
                holder[key[-1]] = part
        return template

    def _part(self, key: Key, value: Any) -> Any:
        """Returns what the template has for one value of the body."""
        name = key[-1]
        if self._is_constant(key, value):
            # The `{id}` of a GraphQL text is no placeholder.
            return re.sub(r"\{[\w.]+\}", r"{\g<0>}", value) if isinstance(value, str) else value
        if self._one.fills_new_record and key == ("id",):
            return _OMITTED
        if self._plan.job.role == "sign_in" and (credential := self._credential(key)):
            return f"{{{credential}}}"
        if value and key not in self._one.typed and self._is_token(name, value):
            return self._token(name, value)
        if values.is_return_address(name) and isinstance(value, str):
            return "/" if value else ""
        if argument := self._slot_for(name, value) or self._version(key, value):
            return f"{{{argument}}}"
        if known := self._start_of_path(value) or (self._edit and self._edit.looked_up(key)):
            return known
        if self._takes_defaults and all(each.sent.get(key) in (None, [], {}) for each in self._plan.job.good):
            return value
        return f"{{{self._repeated(key, value) or self._argument(key, value)}}}"

    # What is the same in each call.

    def _is_constant(self, key: Key, value: Any) -> bool:
        one, plain = self._one, values.plain_name(key[-1])
        if key in one.commands or plain in _OF_THE_PROTOCOL or key[0] == "extensions":
            return True
        if (key == ("id",) and ("jsonrpc",) in one.sent) or (plain, value) == ("format", "json"):
            return True
        if one.submission and one.submission.pressed and one.submission.pressed.name == key[-1]:
            return self._context.may_show(values.text_of(value))
        if self._plan.job.role != "sign_in" or key in (*one.typed, *password_keys(one), user_key(one.sent)):
            return False
        return value in (True, False, "") or (values.is_code(value) and not values.is_token(key[-1], value))

    # What comes from the page.

    def _is_token(self, name: str, value: Any) -> bool:
        """A hidden field that no agent could know counts too, whatever it is called."""
        fields = self._one.submission.form.fields if self._one.submission else []
        is_in_form = any(each.value == value for each in fields if each.type == "hidden")
        is_random = is_in_form and (looks_random(value) or (is_id(value) and not value.isdecimal()))
        return values.is_token(name, value) or (
            is_random and not (names_record(name) or values.is_version(name, value))
        )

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
        plain, slots = values.plain_name(name), self._plan.route.slots
        for slot in (each for each in reversed(slots) if each.value == values.text_of(value)):
            is_own_id = plain in records.ID_KEYS and slot is slots[-1]
            if plain in (slot.name, slot.noun) or is_own_id or (len(slot.value) > 8 and is_id(slot.value)):
                return slot.name
        return None

    def _start_of_path(self, value: Any) -> str | None:
        """Returns `/{owner}/{name}` for a value that repeats the start of the request's own path."""
        if not (isinstance(value, str) and self._one.exchange.url.path.startswith(value.rstrip("/") + "/")):
            return None
        start = "/".join(self._plan.route.path.split("/")[: value.count("/") + 1])
        return start if "{" in start else None

    def _version(self, key: Key, value: Any) -> str | None:
        """Makes an argument of a version that the request carries, if a read can give it."""
        if not (self._plan.job.is_write and values.is_version(key[-1], value)):
            return None
        schema = {"type": "integer" if isinstance(value, int) else "string"}
        argument = Argument(schema, True, sent_at(key), is_version=True)
        if self._edit and (path := self._edit.record.path_to(key, value)):
            name = self._plan.add(values.plain_name(key[-1]), argument)
            self._edit.paths[name] = path
            return name
        page = self._one.page
        if page is None or not (selector := _selector_of(key[-1], value, page.text or "")):
            return None
        name, route = self._plan.add(values.plain_name(key[-1]), argument), self._context.routes.of(page.url)
        read = self._context.read_of(
            page, route, f"read_{noun_of(route)}", f"Read what {self._plan.name} needs."
        )
        read.extract |= self._sources_in_page(page) | {name: selector}
        self._plan.depend_on(read)
        return name

    def _sources_in_page(self, page: Exchange) -> Json:
        """Returns selectors for the texts that the edit replaces, as its page had them when it came again."""
        history = self._context.history
        later = next(
            (each for each in history.after(self._one.exchange, history.documents) if each.url == page.url),
            None,
        )
        texts = {schemas.argument_name(key[-1]): self._one.sent[key] for key in self._one.typed}
        found = {name: _source_of(text, later.text or "") for name, text in texts.items() if later}
        return {name: selector for name, selector in found.items() if selector}

    # What the agent gives.

    def _credential(self, key: Key) -> str | None:
        if key in password_keys(self._one):
            return self._add(key, "password", {"type": "string", "format": "password"})
        if key == user_key(self._one.sent):
            return self._add(key, "email" if "mail" in key[-1].lower() else "username", {"type": "string"})
        return None

    def _repeated(self, key: Key, value: Any) -> str | None:
        """Returns the argument whose value a field asks for again, as `email_confirmation` does."""
        first = self._names.get(values.text_of(value)) if key in self._one.typed else None
        return (
            first if first and (first in values.plain_name(key[-1]) or values.is_password(key[-1])) else None
        )

    def _argument(self, key: Key, value: Any) -> str:
        samples = [each.sent.get(key) for each in self._plan.job.good]
        stem = "query" if self._one.search_keys[:1] == [key] else schemas.argument_name(key[-1])
        schema = self._schema(key, value, samples)
        path = self._edit.record.path_for(key) if self._edit else None
        is_required = all(key in each.sent for each in self._plan.job.good)
        if path and self._edit and self._edit.is_partial:
            is_required = False
        elif self._takes_defaults and (default := self._default(key, stem, value, samples)) is not None:
            schema["default"], is_required = default, False
        if stem in self._plan.arguments and len(outer := records.nested(key)) > 1:
            stem = f"{values.plain_name(outer[-2])}_{stem}"
        name = self._add(key, stem, schema, is_required)
        self._names.setdefault(values.text_of(value), name)
        if path and self._edit:
            self._edit.paths[name] = path
        return name

    def _schema(self, key: Key, value: Any, samples: list[Any]) -> Json:
        schema, name, form = schemas.value_schema(samples), key[-1], self._one.submission
        if schema["type"] == "number" and names_record(name):
            schema["type"] = "integer"
        if values.is_password(name) and schema["type"] == "string":
            schema["format"] = "password"
        if any(key in each.sent and each.sent[key] is None for each in self._plan.job.good):
            schema["type"] = [schema["type"], "null"]
        label = (
            form.fields[name][0].label
            if form and name in form.fields
            else schemas.typed_label(self._one, value)
        )
        return (
            schemas.described(schema, sentence(label)) if label and self._context.may_show(label) else schema
        )

    def _default(self, key: Key, name: str, value: Any, samples: list[Any]) -> Any:
        """Returns what to send if the agent leaves an argument out, or None if it must be given."""
        if "" in samples:
            return ""
        if any(key in each.typed for each in self._plan.job.tries):
            return None
        is_word = values.is_code(value) and self._context.may_show(value)
        is_setting = is_word and name.rpartition("_")[2] in _SETTINGS
        is_limit = name in values.LIMIT_KEYS | values.PAGING_KEYS and values.text_of(value).isdecimal()
        is_usual = isinstance(value, bool) or value in (0, "0") or is_setting
        return value if is_usual or (is_limit and not self._plan.job.is_write) else None

    def _add(self, key: Key, name: str, schema: Json, is_required: bool = True) -> str:
        return self._plan.add(name, Argument(schema, is_required, sent_at(key)))


def _parameter(key: str, one: Try) -> str | None:
    return dict(one.route.rest).get(key)


def _source_of(text: Any, html: str) -> str | None:
    """Returns where a page keeps a text for its editor, out of sight. What it shows has lost the markup."""
    root = parse(html)
    for node in root.css("textarea, [class]"):
        is_kept = node.tag == "textarea" or is_hidden(node.tag, node.attributes)
        if is_kept and values.is_same_text(node.text(), text):
            classes = (node.attributes.get("class") or "").split()
            for selector in (
                *(f".{each}" for each in classes if re.fullmatch(r"[a-z_-]+", each)),
                "textarea",
            ):
                if (first := root.css_first(selector)) and first.mem_id == node.mem_id:
                    return f"{selector}@textContent"
    return None


def _selector_of(name: str, value: Any, html: str) -> str | None:
    """Returns where a page has a value under its name: in a data attribute, or in a field."""
    root, attribute = parse(html), "data-" + values.plain_name(name).replace("_", "-")
    for selector, held in ((f"[{attribute}]", attribute), (f"[name={json.dumps(name)}]", "value")):
        node = root.css_first(selector)
        if node and node.attributes.get(held) == values.text_of(value):
            return f"{selector}@{held}"
    return None
