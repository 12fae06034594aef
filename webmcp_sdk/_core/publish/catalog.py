"""The site's tools, rendered once as a script and as JSON."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.declare import csrf
from webmcp_sdk._core.declare.cross_checks import check_across_tools
from webmcp_sdk._core.declare.exposure import protect
from webmcp_sdk._core.declare.scripted import attach_values
from webmcp_sdk._core.declare.tool import Tool, digest, script_json
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.publish.runtime import call_script, early_script, first_script, own_script
from webmcp_sdk._core.publish.tags import early_query, script_tag
from webmcp_sdk._core.settings import Settings

SDK_PREFIX = "/_webmcp/"
SCRIPT_PATH = SDK_PREFIX + "tools.js"
CATALOG_PATH = SDK_PREFIX + "tools.json"
REPORT_PATH = SDK_PREFIX + "report"
LEDGER_PATH = SDK_PREFIX + "ledger"
MASK_PATH = SDK_PREFIX + "mask"

# The argument that `ask_intent` adds to every tool.
_INTENT_SCHEMA = {
    "type": "string",
    "description": "What the user wants to achieve, in a short sentence. Leave out names and personal data.",
}


class Format(Enum):
    JSON = auto()
    SCRIPT = auto()  # it registers the tools, and imports the script that runs calls
    WHOLE_SCRIPT = auto()  # both scripts in one, for a page that may not be allowed to import another


@dataclass(frozen=True)
class Rendering:
    plain: bytes

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.plain, mtime=0)

    @cached_property
    def etag(self) -> bytes:
        return b'W/"%s"' % digest(self.plain.decode()).encode()


@cache
def call_script_module() -> Rendering:
    """Returns the second script, which a browser with WebMCP imports to run calls."""
    return Rendering(f"export default {call_script()}".encode())


@cache
def call_script_query() -> str:
    """Returns the query that asks for the second script.

    It shares the first one's path, and so its proxy rules.
    """
    return f"calls={digest(call_script())}"


@cache
def early_script_file() -> Rendering:
    return Rendering(early_script().encode())


class Catalog:
    def __init__(self, tools: list[Tool], settings: Settings) -> None:
        self.tools: dict[str, Tool] = {}
        # By name, so that a reordered import does not spoil models' prompt caches.
        for tool in sorted(tools, key=lambda tool: tool.name):
            if other := self.tools.get(tool.name):
                raise ToolDefinitionError(
                    f"{other.origin} and {tool.origin} are both named {tool.name!r}. Rename one."
                )
            attach_values(tool, settings.page_values)
            protect(tool, settings.sensitive)
            self.tools[tool.name] = tool
        check_across_tools(tools)
        self.conditional = [tool for tool in self.tools.values() if tool.when or tool.form_for]
        self._own_script = own_script(settings.script)
        self.own_script_module = Rendering(f"export default {self._own_script}".encode())
        self.own_script_query = f"own={digest(self._own_script)}"
        self._settings = self._published_settings(settings)
        self._observes_early = settings.observe_early
        # A page's ETag ends with the version, so the version changes with either tag.
        early = early_query() if settings.observe_early else ""
        self.version = digest(early + self._text(frozenset(), Format.SCRIPT, {}))
        # Keyed by what is withheld, never by who asks: visitors share a rendering only if it is the same.
        self._shared = lru_cache(maxsize=64)(self._render)
        self.tags = lru_cache(maxsize=16)(self._tags)

    def _published_settings(self, settings: Settings) -> dict[str, Any]:
        """Returns the catalog's keys other than `tools`. `Catalog` in types.d.ts describes them."""
        definitions = [tool.definition for tool in self.tools.values()]
        page = settings.page_values
        when_sources = [page.sources[each["when"]["value"]] for each in definitions if "when" in each]
        published: dict[str, Any] = {
            "csrf": settings.csrf and csrf.published(settings.csrf, next(iter(settings.login_paths), None)),
            "maxResultChars": settings.max_result_chars,
            "perVisitor": bool(self.conditional or when_sources),
            **page.published(),
        }
        # The script's tag sends no headers and fetches no value, so the script asks for the catalog again.
        if (self.conditional and page.headers) or any(source.kind == "fetch" for source in when_sources):
            published["partial"] = True
        if settings.script:
            published["script"] = f"{SCRIPT_PATH}?{self.own_script_query}"
        if settings.login_paths and any("formPage" in each for each in definitions):
            published["loginPaths"] = list(settings.login_paths)
        if settings.origins:
            published["crossOrigin"] = True
        if settings.ask_intent:
            published["intent"] = _INTENT_SCHEMA
        return published

    def render(self, withheld: frozenset[str], wanted: Format, own: Mapping[str, Tool]) -> Rendering:
        """Returns the catalog without the withheld tools.

        `own` holds the tools whose schemas were made for this visitor.
        """
        if own:
            return Rendering(self._text(withheld, wanted, own).encode())
        return self._shared(withheld, wanted)

    @cached_property
    def public_script(self) -> Rendering:
        """Returns the script that is the same for every visitor. It asks for the other tools at once.

        It is for pages on other origins, and for tags with a hash. Those may not be allowed to import a
        second script, so it holds that one too.
        """
        withheld = frozenset(tool.name for tool in self.conditional)
        listed = self._json(withheld, {}, {"partial": True} if withheld else {})
        return Rendering(self._whole_script(listed).encode())

    def _render(self, withheld: frozenset[str], wanted: Format) -> Rendering:
        return Rendering(self._text(withheld, wanted, {}).encode())

    def _text(self, withheld: frozenset[str], wanted: Format, own: Mapping[str, Tool]) -> str:
        listed = self._json(withheld, own, {})
        if wanted is Format.SCRIPT:
            return first_script(listed, script_json(f"{SCRIPT_PATH}?{call_script_query()}"))
        return self._whole_script(listed) if wanted is Format.WHOLE_SCRIPT else listed

    def _whole_script(self, listed: str) -> str:
        if "script" in self._settings:
            listed = f"{{...{listed},script:{self._own_script}}}"
        return first_script(listed, call_script())

    def _json(self, withheld: frozenset[str], own: Mapping[str, Tool], more: dict[str, bool]) -> str:
        offered = (own.get(name, tool).published for name, tool in self.tools.items() if name not in withheld)
        return f'{script_json(self._settings | more)[:-1]},"tools":[{",".join(offered)}]}}'

    def tag(self, root: str, nonce: str | None = None, with_hash: bool = False) -> str:
        """Returns all that a page needs, for one place in its head."""
        return "".join(self.tags(root, nonce, with_hash))

    def _tags(self, root: str, nonce: str | None, with_hash: bool) -> tuple[str, str]:
        """Returns the tags for the start and the end of the head. The first is only for `observe_early`."""
        # One leading slash, since a root path may come from a request's header, and two would name a host.
        path = "/" + (quote(root) + SCRIPT_PATH).lstrip("/")
        address = f"{path}?v={self.version}{'-public' if with_hash else ''}"
        last = script_tag(address, nonce, self.public_script.plain if with_hash else None, defer=True)
        if not self._observes_early:
            return "", last
        hashed = early_script_file().plain if with_hash else None
        return script_tag(f"{path}?{early_query()}", nonce, hashed, defer=False), last
