"""Gives a script's edit the read that it needs for its version, and for the fields that it sends back."""

from dataclasses import replace
from typing import Any

from webmcp_sdk._core.declare.placeholders import REST, TOKEN
from webmcp_sdk._toolkit.recording.jobs import records, values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import json_of
from webmcp_sdk._toolkit.recording.jobs.naming import noun_of
from webmcp_sdk._toolkit.recording.jobs.plan import RECORD, Argument, Plan
from webmcp_sdk._toolkit.recording.jobs.routes import with_constants
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.suggest.draft import Json


class Edit:
    """A job that changes a record which the page had read as JSON."""

    def __init__(self, plan: Plan, context: Context, record: records.Record) -> None:
        self._plan, self._context, self._one, self.record = plan, context, plan.job.model, record
        self._records = {each: records.find_record(each, context) for each in plan.job.good}
        self._looks_up = False
        # Where the record has each argument.
        self.paths: dict[str, Key] = {}

    @property
    def is_partial(self) -> bool:
        """Whether the site keeps the fields that the request leaves out."""
        depth = len(self.record.in_body)
        sent = {records.nested(key)[depth : depth + 1] for key in self._one.sent}
        left_out = [name for name in self.record.fields if (name,) not in sent]
        is_small_post = self._one.exchange.method == "POST" and len(left_out) > 2 * len(sent)
        return len(sent) > 1 and (self._one.method == "PATCH" or is_small_post)

    @property
    def is_whole(self) -> bool:
        """Whether each try sent back every field of the record that the page had read."""
        if self._one.exchange.body.encoding != "json" or self._one.method == "PATCH":
            return False
        if self._one.method != "PUT" and self.record.fields.keys().isdisjoint(records.ID_KEYS):
            return False  # only an envelope, such as a list with its version
        return all(record.is_all_in(each.sent) for each, record in self._records.items() if record)

    def looked_up(self, key: Key) -> str | None:
        """Returns the lookup's placeholder for a field that each try sent back as it was read."""
        unread = (each for each, record in self._records.items() if record is None)
        if self.is_partial and any(key in each.typed for each in unread):
            return None
        pairs = ((each, record) for each, record in self._records.items() if record and key in each.sent)
        paths = [record.path_to(key, each.sent[key]) for each, record in pairs]
        path = paths[0] if paths and all(paths) else None
        # Without an id in its address, that in its body chooses the record.
        if path is None or (path[0] in records.ID_KEYS[:2] and not self._plan.route.slots):
            return None
        placeholder = "{" + ".".join(("lookup", *path)) + "}"
        if not TOKEN.fullmatch(placeholder) or any("." in part for part in path):
            return None
        self._looks_up = True
        return placeholder

    def add_read(self) -> None:
        plan = self._plan
        sent_versions = [name for name in self.paths if plan.arguments[name].is_version]
        replaced = [name for name in self.paths if plan.arguments[name].schema["type"] in ("string", "array")]
        version = None
        matched = records.matched_version(self.record, self._one)
        if matched and all(self.paths[name] != matched[0] for name in sent_versions):
            version = values.expression(matched[0])
        elif replaced and not sent_versions:
            version = records.version_expression(self.record, json_of(self._one.exchange))
        is_whole = self.is_whole
        if not (self._looks_up or version or sent_versions or is_whole):
            return
        given = sent_versions if is_whole else self.paths
        returned = {name: values.expression(self.paths[name]) for name in given}
        adds_fields = bool(version) or any(name != path for name, path in returned.items())
        read = self._read(is_whole, adds_fields)
        if read is None and not (self._looks_up or version or sent_versions):
            plan.notes.append(
                "It sends only these fields, since no recorded read gives the whole record by its id."
            )
            return
        if read is None:
            plan.hold("it needs its record as it is, and no recorded read gives that by the record's id")
            return
        read.returned |= returned
        if is_whole:
            read.is_sent_back = self._looks_up = True
            self._start_from_record(f"lookup.{RECORD}" if adds_fields else "lookup")
        read.returns_all |= self._looks_up or read.job in self._context.findings.jobs
        # A page that sends back all that it read sends the version too, whether or not the site checks it.
        unchanged = sent_versions if self._looks_up else []
        if version:
            name = plan.add("version", Argument({"type": "string"}, True, lambda _: None, is_version=True))
            read.returned[name], unchanged = version, [name]
        if matched:
            path, before, after = matched
            name = (
                unchanged[0] if version else next(each for each in sent_versions if self.paths[each] == path)
            )
            unchanged = list(dict.fromkeys([*unchanged, name]))
            plan.options["headers"] = {"If-Match": f"{before}{{{name}}}{after}"}
        if unchanged or self._looks_up:
            plan.options |= {"lookup": read.name} | ({"unchanged": unchanged} if unchanged else {})
        plan.depend_on(read)
        for name in replaced:
            self._describe_list(name, read)

    def _start_from_record(self, source: str) -> None:
        """Makes the body start from the lookup's record, so that it keeps fields that this record lacked."""
        holder, key = self._plan.options, "body"
        for name in self.record.in_body:
            holder, key = holder[key], name
        holder[key] = {REST: f"{{{source}}}"} | _changes(holder[key], (), source)

    def _describe_list(self, name: str, read: Plan) -> None:
        """Says that a list of objects replaces the record's own."""
        argument = self._plan.arguments[name]
        if argument.schema.get("items", {}).get("type") != "object":
            return
        note = f"All from {read.name}, with your changes. One that you leave out is deleted."
        argument.schema = {"type": "array", "items": {"type": "object"}, "description": note}
        if not self._plan.route.slots:
            self._plan.options["confirm"] = (
                f"Replace all {name.replace('_', ' ')} with these {{{name}.length}}?"
            )

    def _read(self, is_whole: bool, adds_fields: bool) -> Plan | None:
        """Returns the read that gives the record for this tool's own arguments, or None if none can."""
        plan, context, record = self._plan, self._context, self.record
        route = context.routes.of(record.answer.url)
        names = {slot.name: self._argument_with(slot.value, slot.name) for slot in route.slots}
        picked = self._argument_with(record.fields[record.id_key]) if record.id_key else ""
        if not all(names.values()) or (record.id_key and not picked):
            return None
        route = with_constants(route.renamed(names), context.may_show)
        is_shared = not picked and all(old == new for old, new in names.items())
        # What one write adds to a read's result must not get into the record that another sends back.
        for other in (each for each in context.plans if each.route.shape == route.shape):
            has_added = any(name != path for name, path in other.returned.items())
            if (is_whole and has_added) or (other.is_sent_back and (adds_fields or has_added)):
                is_shared = False
        about = f"Read what {plan.name} would change."
        read = context.read_of(record.answer, route, f"read_{noun_of(route, 'record')}", about, is_shared)
        read.record_at = values.expression(record.key)
        if picked:
            read.arguments[picked] = replace(plan.arguments[picked], value_in=lambda _: None)
            test = f"to_string({values.expression([record.id_key])}) == to_string({{{picked}}})"
            read.record_at = f"{read.record_at.removeprefix('@')}[?{test}] | [0]"
        if "id" in record.fields:
            read.returned["id"] = "id"
        return read

    def _argument_with(self, value: Any, preferred: str = "") -> str:
        """Returns the name of the argument that had this value, or ""."""
        names = [
            name
            for name, each in self._plan.arguments.items()
            if each.is_required and values.text_of(each.value_in(self._one)) == values.text_of(value)
        ]
        return preferred if preferred in names else "".join(names[:1])


def point_to_search(plan: Plan, context: Context) -> None:
    """Makes the search that showed an edit's record give each field that the edit replaces.

    No read gives this record by its id, so the agent itself has to send back what it wants to keep.
    """
    one = plan.job.model
    for read in (each for each in context.plans if not each.job.is_write):
        answers = [each.exchange for each in read.job.good if each.exchange.started < one.exchange.started]
        if record := records.record_in(reversed(answers), one, context):
            read.kept |= {name for key in one.sent for name in record.path_for(key) or ()}
            plan.depend_on(read)
            plan.description += " Each value replaces the present one. To keep that, send it back."
            if one.exchange.body.encoding != "json":
                plan.description += " For null, send an empty text."
            plan.notes.append(
                "No recorded read gives one record by its id, so a call cannot see another person's edit."
            )
            return


def _changes(template: Json, path: Key, source: str) -> Json:
    """Returns a record's template without the fields that only repeat the lookup's."""
    changes: Json = {}
    for name, part in template.items():
        if isinstance(part, dict) and part:
            if inner := _changes(part, (*path, name), source):
                changes[name] = inner
        elif part != "{" + ".".join(("lookup", *path, name)) + "}":
            is_looked_up = isinstance(part, str) and part.startswith("{lookup.")
            changes[name] = part.replace("lookup", source, 1) if is_looked_up else part
    return changes
