"""A tool while it is being drafted."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from webmcp_sdk._toolkit.recording.jobs.routes import Route, Slot
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.suggest.draft import Json, object_schema

# The SDK gives these names a meaning of its own.
_RESERVED = ("lookup", "repeat", "intent")
# Where a read has a record that is sent back whole, if it gives other values beside it.
RECORD = "record"


@dataclass
class Argument:
    schema: Json
    is_required: bool
    value_in: Callable[[Try], Any]  # what it was in a try, or None
    field: str = ""  # its name in the request, unless a placeholder puts it there
    is_version: bool = False


@dataclass(eq=False)
class Plan:
    job: Job
    route: Route
    name: str = ""
    description: str = ""
    method: str = ""  # if it is not the recorded one
    arguments: dict[str, Argument] = field(default_factory=dict)
    options: Json = field(default_factory=dict)
    held: str = ""  # why it cannot be a live tool
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    source: "Plan | None" = None  # the read that gives its versions
    # What writes need of this read. Of a page: selectors by name.
    extract: Json = field(default_factory=dict)
    # Of JSON: where the answer has the record, expressions over it by name, and whether its other fields too.
    record_at: str = ""
    returned: dict[str, str] = field(default_factory=dict)
    returns_all: bool = False
    kept: set[str] = field(default_factory=set)  # fields of its records that a lean result must not drop
    is_sent_back: bool = False  # a write starts from the record, so nothing may be added to its fields

    def add(self, name: str, argument: Argument) -> str:
        """Adds an argument, and returns the name that it got."""
        stem = re.sub(r"^(?=\d)", "_", name[:56]) or "value"
        taken = {*self.arguments, *_RESERVED, *(each.field for each in self.arguments.values())}
        name, number = stem, 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        self.arguments[name] = argument
        return name

    def add_slots(self, route: Route, route_in: Callable[[Try], Route]) -> None:
        """Makes an argument of each placeholder that has none yet."""
        for position, slot in enumerate(route.slots):

            def value_in(one: Try, position: int = position) -> Any:
                slots = route_in(one).slots
                return slot_value(slots[position]) if position < len(slots) else None

            if slot.name not in self.arguments:
                is_number = all(isinstance(value_in(each), int) for each in self.job.good)
                schema = {"type": "integer" if is_number else "string", "description": _about(slot, route)}
                self.arguments[slot.name] = Argument(schema, True, value_in)

    def depend_on(self, read: "Plan") -> None:
        """Tells the agent which read gives what this write needs."""
        self.source = read
        self.description += f" Call {read.name} first."
        versions = [each for each in self.arguments.values() if each.is_version]
        for argument in versions:
            argument.schema["description"] = f"As {read.name} gave it."
        if versions:
            self.description += " It fails if someone has saved since then."

    def hold(self, reason: str) -> None:
        self.held = self.held or reason

    def result(self) -> str:
        """Returns the JMESPath for the record, with its fields under the names that the writes take."""
        named = {name: path for name, path in self.returned.items() if name != path or not self.returns_all}
        shape = "{" + ", ".join(f"{name}: {path}" for name, path in named.items()) + "}"
        if self.is_sent_back and named:
            shape = f"{{{RECORD}: @, {shape[1:]}"
        elif self.returns_all:
            shape = f"merge(@, {shape})" if named else "@"
        return " | ".join(step for step in (self.record_at, shape) if step != "@") or "@"

    def input_options(self) -> Json:
        """Returns `input` and `rename`."""
        by_field = {each.field or name: each for name, each in self.arguments.items()}
        if not by_field:
            return {}
        required = [name for name, each in by_field.items() if each.is_required]
        options = {"input": object_schema({name: each.schema for name, each in by_field.items()}, required)}
        renames = {name: each.field for name, each in self.arguments.items() if each.field not in ("", name)}
        return options | ({"rename": renames} if renames else {})


def sent_at(key: Key) -> Callable[[Try], Any]:
    return lambda one: one.sent.get(key)


def slot_value(slot: Slot) -> str | int:
    return int(slot.value) if re.fullmatch(r"[1-9]\d{0,14}", slot.value, re.ASCII) else slot.value


def _about(slot: Slot, route: Route) -> str:
    if slot.name == "query":
        return "The words to look for."
    if slot.is_scope:
        return f"The id of the {slot.noun.replace('_', ' ')}."
    written = f"{{{slot.name}}}"
    key = next((key for key, text in route.query if text == written), None)
    if key:
        return f"The value of {key} in the {slot.noun or 'page'}'s address."
    path = next((text for _, text in route.query if written in text), route.path)
    end = max(path.find("/", path.index(written)), 0) or len(path)
    return f"As in the address {path[: max(end, path.rindex('}') + 1)]}."
