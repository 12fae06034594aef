"""Finds the origin and the base path that an OpenAPI operation is sent to."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.openapi_file import Description, Unusable, keyword
from webmcp_sdk._toolkit.suggest.openapi_request import VARIABLE

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_STARTS_WITH_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)*\.[a-z]{2,}|\d+(\.\d+){3})(:\d+)?(/|$)", re.I)


@dataclass(frozen=True)
class Server:
    origin: str  # empty if it is that of the file
    path: str  # without a slash at its end


class Servers:
    """The servers of a description. `location` is its own path, if it came from a URL."""

    def __init__(self, api: Description, location: str) -> None:
        self._api, self._location = api, location
        self.listed = self._of_swagger() if api.is_swagger else self._named_by(api.root)
        self.main = self.listed[0] if self.listed else Server("", "")

    def base_path(self, path_item: Json, operation: Json) -> str:
        """Returns what goes before an operation's path. A tool file has only one upstream."""
        own = self._named_by(operation) or self._named_by(path_item) or [self.main]
        server = next((each for each in own if each.origin in ("", self.main.origin)), None)
        if server is None:
            raise Unusable(f"it has a server of its own, {own[0].origin}. Serve it from another tool file")
        if missing := VARIABLE.search(server.path):
            raise Unusable(f"its server's variable '{missing[1]}' has no default")
        schemes = [keyword(each) for each in self._api.listed(operation.get("schemes"))]
        if schemes and self.main.origin and self.main.origin.partition(":")[0] not in schemes:
            raise Unusable(f"it is served only over {schemes[0]}. Serve it from another tool file")
        return server.path

    def _of_swagger(self) -> list[Server]:
        root = self._api.root
        schemes = [keyword(each) for each in self._api.listed(root.get("schemes"))]
        host, base = (self._api.text(root.get(key)) for key in ("host", "basePath"))
        if host and "://" not in host:
            host = f"{'https' if 'https' in schemes else 'http'}://{host}"
        return [self._server(f"{host.rstrip('/')}/{base.lstrip('/')}")]

    def _named_by(self, level: Json) -> list[Server]:
        return [self._server(self._url(each)) for each in self._api.listed(level.get("servers"))]

    def _url(self, given: object) -> str:
        server = {"url": given} if isinstance(given, str) else self._api.follow(given)
        variables = self._api.named(server.get("variables"))

        def default(match: re.Match[str]) -> str:
            variable = self._api.follow(variables.get(match[1]))
            values = [variable.get("default"), *self._api.listed(variable.get("enum"))]
            return next((str(value) for value in values if value is not None), match[0])

        return VARIABLE.sub(default, self._api.text(server.get("url")))

    def _server(self, url: str) -> Server:
        if _STARTS_WITH_HOST.match(url):
            url = f"//{url}"
        try:
            parts = urlsplit(url)
        except ValueError:
            raise Unusable(f"the server {url} is no URL") from None
        if not parts.netloc:
            return Server("", urljoin(self._location, parts.path or "/").rstrip("/"))
        scheme = parts.scheme or "https"
        host = parts.netloc.rpartition("@")[2].lower().removesuffix(_DEFAULT_PORTS.get(scheme, ""))
        return Server(f"{scheme}://{host}", parts.path.rstrip("/"))
