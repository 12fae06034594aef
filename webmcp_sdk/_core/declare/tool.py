"""A checked tool definition, and what the script is told about it."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.shaping import Shaping

# "body" is a JSON body that is one argument; "json" is one field of a JSON object.
Place = Literal["path", "query", "json", "form", "body"]

PLACEHOLDER = re.compile(r"\{([\w.]+)(:path)?\}", re.ASCII)
TOOL_NAME = r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$"


@dataclass(frozen=True, slots=True)
class Input:
    """One value that an endpoint takes."""

    place: Place
    wire_name: str
    schema: Schema
    required: bool
    python_name: str | None = None  # what the docstring calls it, if that differs


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An HTTP endpoint, as a framework's adapter describes it."""

    method: str
    path: str  # with {name} and {name:path} placeholders
    inputs: list[Input]
    needs_json_body: bool = False  # even when no field is given
    csrf_place: Place | None = None  # where the endpoint takes the CSRF field
    commits_late: bool = False  # it may still fail after its response, as a yielding dependency can
    builtin: bool = False  # the SDK answers it, not the host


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
    revision: str = field(init=False)
    published: str = field(init=False)
    binding: Any = field(init=False, default=None)  # the adapter's note of where the tool lives

    def __post_init__(self) -> None:
        self.revision = digest(script_json(self.definition))
        self.published = script_json({**self.definition, "revision": self.revision})

    @cached_property
    def path_pattern(self) -> re.Pattern[str]:
        assert self.endpoint is not None
        return compile_path(self.endpoint.path)

    @property
    def has_own_body(self) -> bool:
        """The body holds more than the agent's arguments: a form's other values, or a person's file."""
        return "formPage" in self.definition or "uploads" in self.definition

    def argument_at(self, in_body: bool, wire_name: object) -> str | None:
        """The argument that carries a value of the request."""
        for name, source in self.arguments.items():
            if (source.place in ("json", "form")) == in_body and source.wire_name == wire_name:
                return name
        return None


def compile_path(template: str) -> re.Pattern[str]:
    """Matches the paths of a route or a page pattern, with a group for each placeholder."""
    pattern, end = "", 0
    for match in PLACEHOLDER.finditer(template):
        pattern += re.escape(template[end : match.start()]) + ("(.+)" if match[2] else "([^/]+)")
        end = match.end()
    return re.compile((pattern + re.escape(template[end:])).replace(r"\*", ".*"), re.DOTALL)


def script_json(value: object) -> str:
    """JSON that is also safe as JavaScript, even inside an inline script."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
