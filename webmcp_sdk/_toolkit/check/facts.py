"""What was seen of a site. Rules read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.publish.catalog import SCRIPT_PATH
from webmcp_sdk._toolkit.check.forms import Form, read_forms

Json = dict[str, Any]


@dataclass
class Tool:
    name: str
    description: str
    schema: Any  # as the site gave it, so it may be anything
    annotations: Json
    sdk: Json = field(default_factory=dict)  # its entry in the SDK's catalog, if it has one
    form: Form | None = None  # if it is declarative
    given_hints: Json = field(default_factory=dict)  # the annotations before the browser cleaned them
    has_constant_result: bool = False  # its `result` reads nothing of the response. Known only of an app

    @property
    def read_only(self) -> bool:
        return self.annotations.get("readOnlyHint") is True

    @property
    def consequential(self) -> bool:
        return bool(self.annotations.get("consequentialHint"))

    @property
    def arguments(self) -> dict[str, Json]:
        properties = self.schema.get("properties") if isinstance(self.schema, dict) else None
        if not isinstance(properties, dict):
            return {}
        return {name: child if isinstance(child, dict) else {} for name, child in properties.items()}

    @property
    def required(self) -> list[str]:
        names = self.schema.get("required") if isinstance(self.schema, dict) else None
        return [name for name in self.arguments if name in names] if isinstance(names, list) else []

    @property
    def returns(self) -> Any:
        """The schema of what the agent gets, if the SDK knows it."""
        return self.sdk.get("outputSchema")

    def names_of(self, argument: str) -> tuple[str, str]:
        """Returns the agent's name for it, and the site's."""
        return argument, self.sdk.get("renamed", {}).get(argument, argument)

    def published(self) -> Json:
        """Returns the part that every host shows to a model."""
        return {"name": self.name, "description": self.description, "inputSchema": self.schema}


@dataclass(frozen=True)
class Rejection:
    """A `registerTool` that the browser refused."""

    tool: str | None
    reason: str
    in_frame: bool


@dataclass
class Rendering:
    """What only a browser can tell about a page."""

    secure: bool
    tool_names: list[str]
    rejections: list[Rejection]
    script_errors: list[str]
    blocked_scripts: list[str]  # by a Content Security Policy
    sought_old_api: bool
    had_early_hints: bool = False
    has_tag_in_comment: bool = False


@dataclass
class Page:
    url: str
    headers: Mapping[str, str]  # lower-case names; repeated headers are joined by commas
    html: str
    rendering: Rendering | None = None
    cookies: list[str] = field(default_factory=list)  # the names of those that a script can read
    lacks_script: bool = False  # its server has the SDK's tools, and it does not load them

    @property
    def path(self) -> str:
        return urlsplit(self.url).path or "/"

    @cached_property
    def document(self) -> LexborHTMLParser:
        return LexborHTMLParser(self.html)

    @cached_property
    def forms(self) -> list[Form]:
        return read_forms(self.document, self.url)

    @cached_property
    def sdk_script(self) -> str | None:
        """The `src` of the SDK's tag."""
        sources = (node.attributes.get("src") or "" for node in self.document.css("script[src]"))
        return next((source for source in sources if source.partition("?")[0].endswith(SCRIPT_PATH)), None)

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        return host == "::1" or host.startswith("127.") or f".{host}".endswith(".localhost")

    @property
    def trial_tokens(self) -> list[str]:
        listed = ",".join([self.headers.get("origin-trial", ""), *self.meta("origin-trial")])
        return [token for part in listed.split(",") if (token := part.strip(" \t\r\n\"'"))]

    def meta(self, header: str) -> list[str]:
        """Returns the values of a header that the page gives as `<meta http-equiv>`."""
        tags = (node.attributes for node in self.document.css("meta[http-equiv]"))
        return [tag.get("content") or "" for tag in tags if (tag["http-equiv"] or "").lower() == header]


@dataclass
class Probe:
    """One call of a read-only tool."""

    tool: str
    arguments: Json
    flaw: str | None  # what was made wrong on purpose
    result: Any
    failed: bool
    stopped: list[str] = field(default_factory=list)  # what it tried to send that could have been a write
    drift: str | None = None  # how the SDK's server found that the site no longer fits the tool


@dataclass(frozen=True)
class FormMismatch:
    """A form page that does not fit its tool."""

    tool: str
    page: str
    reason: str = ""  # why the form was not found
    lacks: tuple[str, ...] = ()  # the arguments that have no field


@dataclass
class Inspection:
    tools: list[Tool] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    offers: dict[str, list[Tool]] = field(default_factory=dict)  # the tools offered together, by page
    csrf: Json = field(default_factory=dict)  # the SDK's scheme, as its script is told
    catalog: Json = field(default_factory=dict)  # the SDK's, for its `values` and `headers`
    token_pages: list[Page] = field(default_factory=list)  # fetched only to look for the CSRF token
    probes: list[Probe] = field(default_factory=list)
    form_mismatches: list[FormMismatch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was left unchecked, and why
    expects_script: bool = False  # an app that has a WebMCP with tools, switched on
    unseen_cookies: dict[str, str] = field(
        default_factory=dict
    )  # name: a Path that `when` is not asked under
    has_conditional_tools: bool = False  # some are offered only to some visitors
    why_no_tools: str | None = None
    definition_error: str | None = None

    def add(self, tool: Tool) -> bool:
        """Adds a tool, and returns whether it is new. One that is the same on several pages counts once."""
        is_new = all(
            (known.published(), known.annotations) != (tool.published(), tool.annotations)
            for known in self.tools
        )
        if is_new:
            self.tools.append(tool)
        return is_new
