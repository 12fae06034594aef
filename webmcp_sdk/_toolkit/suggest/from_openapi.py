"""Drafts tools from the operations of an OpenAPI 3 or Swagger 2 description."""

import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.declare.schema import without_null
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, identifier, sentence, tidy
from webmcp_sdk._toolkit.suggest.openapi_file import Description, Unusable, flag, keyword, spelt
from webmcp_sdk._toolkit.suggest.openapi_request import RequestReader
from webmcp_sdk._toolkit.suggest.openapi_schema import SchemaReader
from webmcp_sdk._toolkit.suggest.openapi_servers import Servers
from webmcp_sdk.proxy._toolfile import check_upstream

_METHODS = ("get", "post", "put", "patch", "delete")
_OF_A_PATH = ("summary", "description", "servers", "parameters")
_GUESSED_UPSTREAM = "http://127.0.0.1:8000"


def is_openapi(data: Any) -> bool:
    return not {"openapi", "swagger"}.isdisjoint(spelt(data))


def draft_openapi(data: Any, path: Path | None, upstream: str | None, location: str = "/") -> Proposal:
    """Drafts from a description that was read from the file `path`, or else from the URL path `location`."""
    source = path or "that address"
    if not is_openapi(data):
        raise CannotRun(f"{source} is no OpenAPI file: it has no 'openapi' or 'swagger' at its top.")
    api = Description(data, path)
    version = str(api.root.get("openapi", api.root.get("swagger"))).strip()
    if version.partition(".")[0] not in ("2", "3"):
        raise CannotRun(f"{source} has the version {tidy(version, 20)}: convert it to OpenAPI 3.")
    try:
        servers, paths = Servers(api, location), api.named(api.root.get("paths"))
        schemes = _security_schemes(api)
    except Unusable as reason:
        raise CannotRun(f"{source} cannot be used, because {reason}.") from None

    drafts: list[Draft] = []
    notes: list[str] = []
    # What an API is mostly about has many paths below it.
    below = Counter(each[:end] for each in paths for end, char in enumerate(each.rstrip("/")) if char == "/")
    for template, given in paths.items():
        for method, item in _operations(api, template, given, notes):
            drafts.append(draft := _draft(api, servers, schemes, template, method, item))
            draft.bonus = 6 * math.log2(1 + below[template.removesuffix("/search").rstrip("/")])
            if method == "post":
                draft.bonus += 8
            elif method == "get" and template.endswith("}"):
                draft.bonus += 4
    if not drafts:
        raise CannotRun(" ".join([f"{source} has no operations under 'paths'.", *notes[:1]]))
    if any(keyword(scheme.get("in")) != "cookie" for scheme in schemes.values()):
        notes.append(
            "This API takes a key or a token, and a call carries only the visitor's cookies. "
            "Unless those do, the page must add its header in a webmcp:request listener."
        )
    return Proposal(drafts, {"upstream": upstream or _upstream(servers, notes)}, notes)


def _upstream(servers: Servers, notes: list[str]) -> str:
    try:
        origin = check_upstream(servers.main.origin)
    except CannotRun:
        notes.append("The file names no server. Set upstream to the site's own.")
        return _GUESSED_UPSTREAM
    if len(servers.listed) > 1:
        notes.append("The file names several servers. The upstream and the routes are those of the first.")
    return origin


def _security_schemes(api: Description) -> dict[str, Json]:
    given = api.root.get("securityDefinitions") or api.follow(api.root.get("components")).get(
        "securitySchemes"
    )
    return {name: api.follow(scheme) for name, scheme in api.named(given).items()}


def _operations(api: Description, template: str, given: Any, notes: list[str]) -> list[tuple[str, Json]]:
    """Returns each method of a path, with the path's item. What is left out goes into `notes`."""
    if template.startswith("x-"):
        return []
    try:
        item = api.follow(given)
    except Unusable as reason:
        notes.append(f"{template} was left out: {reason}.")
        return []
    for key in item:
        if key not in (*_METHODS, *_OF_A_PATH) and not str(key).startswith("x-"):
            notes.append(f"'{key}' of {template} was left out: a tool cannot have that method.")
    return [(method, item) for method in _METHODS if method in item]


def _draft(
    api: Description, servers: Servers, schemes: dict[str, Json], template: str, method: str, item: Json
) -> Draft:
    path = "/" + template.strip().partition("#")[0].lstrip("/")
    draft = Draft("", method.upper(), _quoted(path), {})
    try:
        operation = api.follow(item[method])
    except Unusable as reason:
        draft.held = str(reason)
        return draft
    description = api.text(operation.get("description")).partition("\n\n")[0]
    summary = api.text(operation.get("summary"))
    draft.name = identifier(api.text(operation.get("operationId")) or summary)
    if summary or description:
        draft.options["description"] = sentence(summary or description)
    request = RequestReader(api, item, operation)
    try:
        if not isinstance(api.resolve(item[method]), dict):
            raise Unusable("the file does not describe it")
        draft.address = _quoted(servers.base_path(item, operation) + path)
        request.fill(draft)
        _check_security(api, schemes, operation)
        _check_answer(api, operation)
    except Unusable as reason:
        draft.held = str(reason)
    draft.note = " ".join(dict.fromkeys(request.warnings))
    if flag(operation.get("deprecated")):
        draft.held = draft.held or "it is deprecated"
    draft.held = draft.held or risks.reason_in_description(draft.method, summary, description)
    return draft


def _quoted(address: str) -> str:
    """Escapes a path, apart from its placeholders."""
    return re.sub(r"(\{[^{}]+\})|[^{]+", lambda match: match[1] or quote(match[0], "/}%:@,;=?&$+"), address)


def _check_security(api: Description, schemes: dict[str, Json], operation: Json) -> None:
    """Refuses an operation that needs a key in its query.

    A page can add a header to a call, but nothing can add a key to its query.
    """
    alternatives = [
        api.named(each) for each in api.listed(operation.get("security", api.root.get("security")))
    ]
    in_query = {name for name, scheme in schemes.items() if keyword(scheme.get("in")) == "query"}
    if alternatives and all(in_query & each.keys() for each in alternatives):
        raise Unusable("it needs a key in its query, which every visitor could read")


def _check_answer(api: Description, operation: Json) -> None:
    for name, schema in _answer_fields(api, operation).items():
        if risks.is_secret(name) and without_null(schema).get("type", "string") == "string":
            raise Unusable(f"its answer holds a secret, '{name}'. Leave that out with result")


def _answer_fields(api: Description, operation: Json) -> Json:
    fields: Json = {}
    reader = SchemaReader(api, of_request=False)
    with suppress(Unusable):  # a mistake here changes no request
        for status, given in api.named(operation.get("responses")).items():
            response = api.follow(given) if status.startswith("2") else {}
            for media in (response, *api.named(response.get("content")).values()):
                schema = without_null(reader.read(api.follow(media).get("schema"), "answer"))
                fields |= schema.get("items", schema).get("properties", {})
    return fields
