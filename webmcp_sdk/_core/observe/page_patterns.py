"""Names the page that a call came from by its route pattern, such as `/patients/{email}/results`.

A page's path can identify a visitor, so telemetry gets only a pattern that the owner wrote, or nothing.
The patterns are matched here, because a framework's own matching runs the app's converters, which may query.

The most specific pattern wins. They come from the framework's routes, `login_path` and the paths in the
tools' options. The proxy knows no routes but its tools', and a front end on another origin has only `pages`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from urllib.parse import unquote

from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool
from webmcp_sdk._core.origins import OTHER_ORIGINS
from webmcp_sdk._core.settings import PageRoute, Settings


@dataclass
class _Pattern:
    text: str
    schemas: Mapping[str, Mapping[str, object]]
    start: str = field(init=False)  # the literal text before the first placeholder
    literal_chars: int = field(init=False)

    def __post_init__(self) -> None:
        self.start = re.split(r"[{*]", self.text)[0].rstrip("/")
        self.literal_chars = len(PLACEHOLDER.sub("", self.text).replace("*", ""))

    def matches(self, path: str) -> bool:
        return path.startswith(self.start) and self._expression.fullmatch(path) is not None

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        text, expression, end = self.text.rstrip("/"), "", 0
        for placeholder in PLACEHOLDER.finditer(text):
            expression += re.escape(text[end : placeholder.start()]) + self._values_of(placeholder)
            end = placeholder.end()
        expression += re.escape(text[end:])
        return re.compile(expression.replace(r"\*", ".*") + "/?", re.DOTALL)

    def _values_of(self, placeholder: re.Match[str]) -> str:
        schema = self.schemas.get(placeholder[1], {})
        if placeholder[2]:
            return ".*"
        if schema.get("type") == "integer":
            return "-?[0-9]+"
        if schema.get("format") == "uuid":
            return "[0-9a-fA-F-]{32,36}"
        if isinstance(choices := schema.get("enum"), list):
            return f"(?:{'|'.join(re.escape(str(choice)) for choice in choices)})"
        return "[^/]+"


class PagePatterns:
    def __init__(self, settings: Settings, tools: Iterable[Tool]) -> None:
        tools = list(tools)
        offered_on = [PageRoute(page, {}) for tool in tools for page in tool.definition.get("pages", ())]
        paths = [*(path for tool in tools for path in _paths_of(tool)), *settings.login_paths]
        named = [PageRoute(re.split("[?#]", path)[0], {}) for path in paths]
        home = PageRoute("/", {})
        self._of_site = _most_specific_first([*settings.page_routes, *offered_on, *named, home])
        # A front end on another origin has routes of its own, of which only `pages` tells.
        self._of_front_end = _most_specific_first([*offered_on, home])
        self.find = lru_cache(maxsize=256)(self._find)  # an agent makes many calls from one page

    def _find(self, page: str, root: str, fetch_site: bytes) -> str:
        """Returns a page's pattern, or "" if none matches. `fetch_site` is the request's Sec-Fetch-Site."""
        path = unquote(re.sub("%2[Ff]", "%252F", page))  # an encoded slash stays inside its segment
        if fetch_site in OTHER_ORIGINS:
            patterns = self._of_front_end
        elif f"{path}/".startswith(f"{root}/"):
            patterns, path = self._of_site, path.removeprefix(root) or "/"
        else:
            return ""
        return next((pattern.text for pattern in patterns if pattern.matches(path)), "")


def _paths_of(tool: Tool) -> Iterator[str]:
    if tool.endpoint:
        yield tool.endpoint.path
    for option in ("formPage", "navigate"):
        if isinstance(path := tool.definition.get(option), str):
            yield path


def _most_specific_first(routes: list[PageRoute]) -> list[_Pattern]:
    """Sorts the patterns. Among equals the earlier wins, as in routing. "*" alone is left out."""
    patterns: dict[str, _Pattern] = {}
    for route in routes:
        if route.path != "*" and route.path not in patterns:
            patterns[route.path] = _Pattern(route.path, route.schemas)
    return sorted(patterns.values(), key=lambda pattern: (-pattern.literal_chars, pattern.text != "/"))
