"""Keeps the secrets in a call's URL out of what the host itself records: its server span and its log."""

import re
from urllib.parse import quote

from opentelemetry import trace

from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool
from webmcp_sdk._core.scrubbing.rules import Rules
from webmcp_sdk._core.scrubbing.scrubber import Context, Scrubber

# OpenTelemetry's own word for a value that it leaves out of a URL.
_HOST = Context("REDACTED", "REDACTED")
_URL_ATTRIBUTES = ("url.path", "url.full", "http.url", "http.target")
_PAIR = re.compile(r"(?<=[?&])([^=&\s]+)=[^&\s]+")


class UrlSecrets:
    """The secret arguments in one tool's URL."""

    def __init__(self, tool: Tool) -> None:
        assert tool.endpoint is not None
        secret = [source for name, source in tool.arguments.items() if name in tool.sensitive]
        in_query = {source.wire_name for source in secret if source.place == "query"}
        self._in_query = in_query | {quote(name, safe="") for name in in_query}
        in_path = {source.wire_name for source in secret if source.place == "path"}
        self._route = _route_pattern(tool.endpoint.path, in_path)
        self.exist = bool(in_query or in_path)

    def remove_from(self, text: str) -> str:
        """Masks them in a text that has a URL of the tool's route, such as a line of an access log."""
        match = self._route.search(text)
        if match is None:
            return text
        for group in range(self._route.groups, 0, -1):
            text = text[: match.start(group)] + _HOST.mask + text[match.end(group) :]
        return self.remove_from_query(text)

    def remove_from_query(self, text: str) -> str:
        return _PAIR.sub(
            lambda pair: f"{pair[1]}={_HOST.mask}" if pair[1] in self._in_query else pair[0], text
        )


def scrub_server_span(tool: Tool, rules: Rules) -> None:
    """Rewrites the URL in the current span, if the host's instrumentation has made one for the request."""
    span = trace.get_current_span()
    attributes = getattr(span, "attributes", None)
    if not attributes or not span.is_recording():
        return
    secrets, scrubber = UrlSecrets(tool), Scrubber(_HOST, rules)
    for key in (*_URL_ATTRIBUTES, "url.query"):
        if isinstance(url := attributes.get(key), str):
            if key == "url.query":
                scrubbed = scrubber.text(secrets.remove_from_query(f"?{url}"))[1:]
            else:
                scrubbed = scrubber.text(secrets.remove_from(url))
            if scrubbed != url:
                span.set_attribute(key, scrubbed)


def _route_pattern(path: str, secret: set[str]) -> re.Pattern[str]:
    """Matches the route's path, encoded or not, with a group for each secret in it."""
    pattern, end = "", 0
    for placeholder in PLACEHOLDER.finditer(path):
        # A span has the decoded path, which may hold spaces. A request line ends with the protocol.
        value = r"(?:(?! HTTP/)[^?])*" if placeholder[2] else r"(?:(?! HTTP/)[^/?])*"
        pattern += _literal(path[end : placeholder.start()])
        pattern += f"({value})" if placeholder[1] in secret else value
        end = placeholder.end()
    return re.compile(pattern + _literal(path[end:]) + r"(?=[?\s]|\Z)")


def _literal(text: str) -> str:
    return f"(?:{re.escape(text)}|{re.escape(quote(text))})"
