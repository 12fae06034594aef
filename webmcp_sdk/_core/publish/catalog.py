"""The site's tools, rendered once as a script and as JSON."""

import gzip
from dataclasses import dataclass
from functools import lru_cache

from webmcp_sdk._core.declare import csrf
from webmcp_sdk._core.declare.tool import Tool, digest, script_json
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.publish.runtime import runtime_for
from webmcp_sdk._core.settings import Settings

SDK_PREFIX = "/_webmcp/"
SCRIPT_PATH = SDK_PREFIX + "tools.js"
CATALOG_PATH = SDK_PREFIX + "tools.json"
REPORT_PATH = SDK_PREFIX + "report"


@dataclass(frozen=True, slots=True)
class Rendering:
    plain: bytes
    gzipped: bytes
    etag: bytes


class Catalog:
    def __init__(self, tools: list[Tool], settings: Settings) -> None:
        self.tools: dict[str, Tool] = {}
        # By name, so that a reordered import does not spoil models' prompt caches.
        for tool in sorted(tools, key=lambda tool: tool.name):
            if rival := self.tools.get(tool.name):
                raise ToolDefinitionError(
                    f"{_origin(rival)} and {_origin(tool)} are both named {tool.name!r}. Rename one."
                )
            self.tools[tool.name] = tool
        self.conditional = [tool for tool in self.tools.values() if tool.when]
        self._runtime, lacks = runtime_for(tools, settings.csrf)
        self._settings = script_json(
            {
                "csrf": settings.csrf and csrf.published(settings.csrf, settings.login_path),
                "maxResultChars": settings.max_result_chars,
                "perVisitor": bool(self.conditional),
                "lacks": lacks,
            }
        )
        self.version = digest(self._runtime + self._json(frozenset()))
        # Keyed by what is withheld, never by who asks: visitors share a rendering only if it is the same.
        self.render = lru_cache(maxsize=64)(self._render)

    def _json(self, withheld: frozenset[str]) -> str:
        offered = ",".join(tool.published for name, tool in self.tools.items() if name not in withheld)
        return f'{self._settings[:-1]},"tools":[{offered}]}}'

    def _render(self, withheld: frozenset[str], as_script: bool) -> Rendering:
        text = self._json(withheld)
        if as_script:
            text = f"(INITIAL_CATALOG=>{{{self._runtime}}})({text})"
        plain = text.encode()
        return Rendering(plain, gzip.compress(plain, mtime=0), f'W/"{digest(text)}"'.encode())


def _origin(tool: Tool) -> str:
    return f"{tool.endpoint.method} {tool.endpoint.path}" if tool.endpoint else "a client tool"
