"""Drafts tools from the operations of an OpenAPI 3 or Swagger 2 description."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from webmcp_sdk._core.declare.schema import without_null
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.check.safety import names_secret
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, identifier, object_schema, sentence, tidy
from webmcp_sdk._toolkit.suggest.openapi_file import Description, Unusable, mapping, sequence

_METHODS = ("get", "post", "put", "patch", "delete")
_SENDS = {
    "application/json": "json",
    "*/*": "json",
    "application/x-www-form-urlencoded": "form",
    "multipart/form-data": "multipart",
}
_SEPARATORS = {"csv": "commas", "form": "commas", "ssv": "spaces", "spaceDelimited": "spaces", "tsv": "tabs"}
_VARIABLE = re.compile(r"\{([^{}]+)\}")
_ORIGIN = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?")
_GUESSED_UPSTREAM = "http://127.0.0.1:8000"


def is_openapi(data: Any) -> bool:
    return not {"openapi", "swagger"}.isdisjoint(mapping(data))


def draft_openapi(data: Any, path: Path | None, upstream: str | None) -> Proposal:
    source = path or "that address"
    if not is_openapi(data):
        raise CannotRun(f"{source} is no OpenAPI file: it has no 'openapi' or 'swagger' at its top.")
    version = str(data.get("openapi", data.get("swagger")))
    if version.partition(".")[0] not in ("2", "3"):
        raise CannotRun(f"{source} has the version {tidy(version, 20)}: convert it to OpenAPI 3.")
    api, drafts, notes = Description(data, path), [], []
    paths = mapping(data.get("paths"))
    # What an API is mostly about has many paths below it.
    below = Counter(each[:end] for each in paths for end, char in enumerate(each.rstrip("/")) if char == "/")
    for template, given in paths.items():
        try:
            item = api.follow(given) if template.startswith("/") else {}
        except Unusable as reason:
            notes.append(f"{template} was left out: {reason}.")
            continue
        for method in (method for method in _METHODS if method in item):
            drafts.append(draft := _draft(api, template, method, item))
            draft.bonus = 6 * math.log2(1 + below[template.removesuffix("/search").rstrip("/")])
            draft.bonus += 8 * (method == "post") + 4 * (method == "get" and template.endswith("}"))
    if not drafts:
        raise CannotRun(" ".join([f"{source} has no operations under 'paths'.", *notes[:1]]))
    named = _ORIGIN.match(_server(data))
    if not (upstream or named):
        notes.append("The file names no server. Set upstream to the site's own.")
    schemes = mapping(
        data.get("securityDefinitions") or mapping(data.get("components")).get("securitySchemes")
    )
    if any(mapping(scheme).get("in") != "cookie" for scheme in schemes.values()):
        notes.append(
            "This API takes a key or a token, and a call carries only the visitor's cookies. "
            "Unless those do, the page must add its header in a webmcp:request listener."
        )
    return Proposal(drafts, {"upstream": upstream or (named[0] if named else _GUESSED_UPSTREAM)}, notes)


def _server(*levels: Json) -> str:
    """The base address that the innermost level names."""
    root = levels[0]
    if "swagger" in root:
        scheme = next(iter(sequence(root.get("schemes"))), "http")
        return (f"{scheme}://{root['host']}" if root.get("host") else "") + str(root.get("basePath") or "")
    servers = [server for level in reversed(levels) for server in sequence(level.get("servers"))] or [{}]
    variables = mapping(mapping(servers[0]).get("variables"))
    url = str(mapping(servers[0]).get("url") or "")
    return _VARIABLE.sub(lambda match: str(mapping(variables.get(match[1])).get("default", "")), url)


def _draft(api: Description, template: str, method: str, item: Json) -> Draft:
    operation = mapping(item[method])
    summary = operation.get("summary") or str(operation.get("description") or "").strip().partition("\n\n")[0]
    name = identifier(str(operation.get("operationId") or operation.get("summary") or ""))
    draft = Draft(name, method.upper(), template, {"description": sentence(str(summary))} if summary else {})
    try:
        base = urlsplit(_server(api.root, item, operation)).path.strip("/.")
        draft.address = quote((f"/{base}" if base else "") + template.partition("#")[0], safe="/{}%:@,;=?&$+")
        _add_arguments(draft, api, item, operation)
        _check_answer(api, operation)
    except (Unusable, ValueError) as reason:
        draft.held = str(reason)
    if operation.get("deprecated"):
        draft.held = draft.held or "it is deprecated"
    if word := risks.destructive_word(str(summary).strip().partition(" ")[0].removesuffix("s")):
        draft.held = draft.held or f"'{word}' suggests that it destroys"
    return draft


def _add_arguments(draft: Draft, api: Description, item: Json, operation: Json) -> None:
    listed = [api.follow(each) for level in (item, operation) for each in sequence(level.get("parameters"))]
    parameters = {(str(each.get("in")), str(each.get("name"))): each for each in listed}
    send, body = _body(api, operation, parameters) if draft.method != "GET" else (None, None)
    is_whole = body is not None and "properties" not in body  # such as a list, which is one argument
    properties: Json = dict(mapping(body).get("properties", {}))
    required: list[str] = list(mapping(body).get("required", ()))

    def add(parameter: Json, place: str, name: str) -> str:
        name = f"{place}_{name}" if name in properties else name
        properties[name] = _parameter_schema(api, parameter)
        if parameter.get("required") or place == "path":
            required.append(name)
        return f"{{{name}}}"

    def in_path(match: re.Match[str]) -> str:
        parameter = parameters.get(("path", match[1]), {"type": "string"})
        return add(parameter, "path", _plain(match[1]))

    draft.address = _VARIABLE.sub(in_path, draft.address)
    for (place, name), parameter in parameters.items():
        is_required = bool(parameter.get("required"))
        if place == "header" and is_required and name.lower() not in ("accept", "content-type"):
            raise Unusable(f"it needs the header {name}, which a call does not send")
        if place != "query" or (not is_required and (is_whole or names_secret(name))):
            continue
        if _parameter_schema(api, parameter).get("type") == "object":
            if is_required:
                raise Unusable(f"its query's '{name}' is an object. Give input its fields")
        elif draft.method == "GET" and name not in properties:
            add(parameter, place, name)
        else:
            placeholder = add(parameter, place, _plain(name))
            draft.address += f"{'&' if '?' in draft.address else '?'}{quote(name)}={placeholder}"
    if is_whole or properties:
        draft.options["input"] = body if is_whole else object_schema(properties, required)
    if send not in (None, "json"):
        draft.options["send"] = send


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "value"


def _parameter_schema(api: Description, parameter: Json) -> Json:
    schema = without_null(api.schema(parameter.get("schema", parameter))) or {"type": "string"}
    description = tidy(parameter.get("description") or schema.get("description", ""))
    if "swagger" in api.root:
        style = str(parameter.get("collectionFormat", "csv"))
    else:
        style = str(parameter.get("style", "form"))
        style = "multi" if parameter.get("explode", style == "form") else style
    if schema.get("type") == "array" and style != "multi":
        choices = ", ".join(map(str, schema.get("items", {}).get("enum", ())))
        description = f"{description and sentence(description)} Separated by {_SEPARATORS.get(style, '|')}."
        schema, description = (
            {"type": "string"},
            description.strip() + (f" Of: {choices}." if choices else ""),
        )
    return schema | ({"description": description} if description else {})


def _body(api: Description, operation: Json, parameters: dict[tuple[str, str], Json]) -> tuple[Any, Any]:
    """How the body is sent, and its schema."""
    given = api.follow(operation.get("requestBody"))
    content = mapping(given.get("content"))
    consumes = [str(kind) for kind in sequence(operation.get("consumes") or api.root.get("consumes"))]
    if fields := {name: each for (place, name), each in parameters.items() if place == "formData"}:
        properties = {name: _parameter_schema(api, each) for name, each in fields.items()}
        required = [name for name, each in fields.items() if each.get("required")]
        is_multipart = "multipart/form-data" in consumes or any(
            each.get("type") == "file" for each in fields.values()
        )
        return "multipart" if is_multipart else "form", object_schema(properties, required)
    for (place, _), parameter in parameters.items():
        if place == "body":
            content = dict.fromkeys(consumes or ["application/json"], parameter)
    if not content:
        return None, None
    kinds = {kind.partition(";")[0].strip().lower(): media for kind, media in content.items()}
    kind = next((kind for kind in _SENDS if kind in kinds), None)
    if kind is None:
        raise Unusable(f"its body is {', '.join(kinds)}, and a call sends only JSON or a form")
    return _SENDS[kind], without_null(api.schema(mapping(kinds[kind]).get("schema"))) or {"type": "object"}


def _check_answer(api: Description, operation: Json) -> None:
    for status, given in mapping(operation.get("responses")).items():
        response = api.follow(given) if status.startswith("2") else {}
        for media in (response, *mapping(response.get("content")).values()):
            schema = api.schema(mapping(media).get("schema"), of_request=False)
            for name, child in schema.get("items", schema).get("properties", {}).items():
                if names_secret(name) and without_null(child).get("type", "string") == "string":
                    raise Unusable(f"its answer holds a secret, '{name}'. Leave that out with result")
