"""A checked tool definition, and what the script is told about it."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from webmcp_sdk._core.declare.placeholders import Body
from webmcp_sdk._core.declare.saves import Save
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.secrets import Secrets
from webmcp_sdk._core.declare.shaping import Shaping

# "body" is a JSON body that is one argument; "json" is one field of a JSON object.
# A "page" argument has no place of its own in the request. It is for `form_page`, `body` or `unchanged`.
Place = Literal["path", "query", "json", "form", "body", "page"]

PLACEHOLDER = re.compile(r"\{([\w.]+)(:path)?\}", re.ASCII)
TOOL_NAME = r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$"


@dataclass(frozen=True, slots=True)
class Format:
    """Says how a person types a form field's value. The agent gives a JSON number, or an ISO date or time."""

    decimal: str | None = None  # the decimal separator
    pattern: str | None = None  # for strftime, with any of %Y %y %m %d %H %I %M %S %f %p %b %B %z %%
    false: str | None = None  # what false goes as, for a boolean that is no checkbox. True goes as "true"


@dataclass(frozen=True, slots=True)
class Rows:
    """Says how a form names the rows of a list. The argument is an array of values or of objects.

    Without `key`, the array replaces all the rows. With it, an item that has a key edits the row that has
    that key, an item without one is a new row, and the other rows stay as they are.
    """

    name: str  # such as "tags-{index}" or "items-{index}-{field}"
    count: str | None = None  # the field that holds the number of rows
    saved: str | None = None  # the field that holds the number of stored rows, which new rows follow
    key: str | None = None  # the field of a row that identifies it
    formats: Mapping[str, Format] = field(default_factory=dict)  # by a row's field; "" for plain values


@dataclass(frozen=True, slots=True)
class Input:
    """One value that an endpoint takes."""

    place: Place
    wire_name: str
    schema: Schema
    required: bool
    python_name: str | None = None  # what the docstring calls it, if that differs
    name: str | None = None  # what the route's query calls it, as in `?id={page}`
    format: Format | None = None
    rows: Rows | None = None
    around: tuple[str, str] | None = None  # the text before and after it, as in `?route=/posts/{id}`


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that an endpoint takes. The person chooses it, if it is required."""

    wire_name: str
    label: str
    required: bool = True
    multiple: bool = False
    accept: str | None = None


@dataclass(frozen=True, slots=True)
class InputFields:
    """The fields of an `input`. Adapters make one from a form class or a serializer."""

    inputs: Sequence[Input]
    uploads: Sequence[Upload] = ()
    is_form: bool = False
    closed: bool = False  # it refuses other fields
    starts_empty: bool = False  # the form is known to add a record, so its required fields stay required


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An HTTP endpoint, as a framework's adapter describes it."""

    method: str
    path: str  # with {name} and {name:path} placeholders; `define_tool` moves a query out of it
    inputs: list[Input]  # with no typed signature, only the path's
    needs_json_body: bool = False  # even when no field is given
    csrf_place: Place | None = None  # where the endpoint takes the CSRF field; `define_tool` works it out
    commits_late: bool = False  # it may still fail after its response, as a yielding dependency can
    builtin: bool = False  # the SDK answers it, not the host
    csrf_field: str | None = None
    query: tuple[tuple[str, str], ...] = ()  # literal pairs that are part of the route's match
    uploads: Sequence[Upload] = ()
    media_type: str | None = None  # of the body, if not application/json
    closed: bool = False  # it refuses other fields
    reads_only_inputs: bool = False  # it has no way to see other fields
    returns: Schema | None = None  # of its JSON, if it declares a type
    takes_form_function: bool = False  # the adapter can run an `input` that is a function of the request
    answers_get: bool = False  # the same view takes GET, and so may show the form with its present values
    is_foreign: bool = False  # another program's, which does not know the bounds and patterns in `input`


@dataclass(frozen=True, slots=True)
class RateLimit:
    calls: int
    seconds: int


@dataclass(eq=False)
class Tool:
    name: str
    endpoint: Endpoint | None  # None for a client tool
    arguments: dict[str, Input]
    read_only: bool
    once: bool  # goes through the call ledger
    timeout: float
    when: Callable[..., Any] | None
    rate_limit: RateLimit | None
    sensitive: frozenset[str]
    definition: dict[str, Any]
    shaping: Shaping
    goal: bool
    result: Schema | None = None  # of what the agent gets, where that is known
    form_for: Callable[..., Any] | None = None  # an `input` that is a function of the request
    redefine: "Callable[[InputFields], Tool] | None" = None
    secrets: Secrets = field(default_factory=Secrets, kw_only=True)
    body: Body | None = field(default=None, kw_only=True)
    saves: tuple[Save, ...] = field(default=(), kw_only=True)
    declared_fields: Mapping[str, Schema] = field(init=False, default_factory=dict)  # of the endpoint's JSON
    revision: str = field(init=False)
    published: str = field(init=False)
    binding: Any = field(init=False, default=None)  # the adapter's note of where the tool lives

    def __post_init__(self) -> None:
        self.publish()

    def publish(self) -> None:
        """Works out the revision and the published JSON from the definition."""
        self._publish(digest(script_json(self.definition)))

    def _publish(self, revision: str) -> None:
        self.revision = revision
        self.published = script_json({**self.definition, "revision": revision})

    def for_visitor(self, described: InputFields) -> "Tool":
        """Returns this tool with the fields of the form that `form_for` gave one visitor, at the same
        revision.
        """
        assert self.redefine is not None
        tool = self.redefine(described)
        tool.form_for, tool.redefine, tool.binding = self.form_for, self.redefine, self.binding
        tool.definition["perVisitor"] = True  # so the script keeps it out of browser storage
        tool._publish(self.revision)
        return tool

    @cached_property
    def path_pattern(self) -> re.Pattern[str]:
        assert self.endpoint is not None
        optional = [
            item.wire_name for item in self.endpoint.inputs if item.place == "path" and not item.required
        ]
        return compile_path(self.endpoint.path, optional)

    @cached_property
    def is_search(self) -> bool:
        """Whether the tool is a read with free text among its arguments."""
        schemas = (argument.schema for argument in self.arguments.values() if argument.place != "path")
        arms = (arm for schema in schemas for arm in schema.get("anyOf") or (schema,))
        return self.read_only and any(arm.get("type") == "string" and "enum" not in arm for arm in arms)

    @property
    def inner_reads(self) -> list[str]:
        """Returns the read tools that the script runs as a part of this tool's calls."""
        return [self.definition[option] for option in ("preview", "lookup") if option in self.definition]

    @property
    def origin(self) -> str:
        return f"{self.endpoint.method} {self.endpoint.path}" if self.endpoint else "a client tool"

    @property
    def has_own_body(self) -> bool:
        """The body holds more than the agent's arguments: a form's or a lookup's values, or a file."""
        return not self.definition.keys().isdisjoint(("formPage", "uploads", "lookup"))

    def argument_at(self, in_body: bool, wire_name: object) -> str | None:
        """Returns the argument that carries a value of the request."""
        places = ("json", "form") if in_body else ("path", "query")
        placed = {name: source for name, source in self.arguments.items() if source.place in places}
        found = [name for name, source in placed.items() if source.wire_name == wire_name]
        # A model that is filled by its Python names reports errors by them.
        found += [name for name, source in placed.items() if source.python_name == wire_name]
        return found[0] if found else None


def compile_path(template: str, may_be_empty: Sequence[str] = ()) -> re.Pattern[str]:
    """Matches the paths of a route or a page pattern, with a group for each placeholder."""
    pattern, end = "", 0
    for match in PLACEHOLDER.finditer(template):
        character, count = "." if match[2] else "[^/]", "*" if match[1] in may_be_empty else "+"
        pattern += re.escape(template[end : match.start()]) + f"({character}{count})"
        end = match.end()
    return re.compile((pattern + re.escape(template[end:])).replace(r"\*", ".*"), re.DOTALL)


def script_json(value: object) -> str:
    """Returns JSON that is also safe as JavaScript, even inside an inline script."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
