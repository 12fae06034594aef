"""Builds a tool from an endpoint and its options, refusing whatever could not work."""

import math
import re
from copy import deepcopy
from typing import Any

from webmcp_sdk._core.declare import scripted
from webmcp_sdk._core.declare.body import before_body, body_template
from webmcp_sdk._core.declare.docstrings import describe
from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.inputs import fields_of, is_form_function, schema_of
from webmcp_sdk._core.declare.kept import published_keeps
from webmcp_sdk._core.declare.names import Arguments
from webmcp_sdk._core.declare.options import ToolOptions, listed, mapped
from webmcp_sdk._core.declare.output import output_schema, result_schema
from webmcp_sdk._core.declare.page_values import read_tool_headers
from webmcp_sdk._core.declare.request import Request
from webmcp_sdk._core.declare.saves import read_saves
from webmcp_sdk._core.declare.schema import Schema, walk
from webmcp_sdk._core.declare.secrets import (
    SECRET,
    Secrets,
    fields_in,
    holds_secret,
    is_secret,
    looks_secret,
    mentioned_names,
    secret_names,
)
from webmcp_sdk._core.declare.shaping import Shaping, checked_selector, shaping_of
from webmcp_sdk._core.declare.templates import Templates
from webmcp_sdk._core.declare.tool import TOOL_NAME, Endpoint, InputFields, RateLimit, Tool
from webmcp_sdk._core.declare.unlisted import declared_fields
from webmcp_sdk._core.declare.verbs import sign_of_writing

DEFAULT_TIMEOUT = 30
MAX_TIMEOUT = 600

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "month": 2_592_000, "year": 31_104_000}
_RATE_LIMIT = re.compile(rf"\s*([0-9]+)\s*(?:/|per)\s*([0-9]*)\s*({'|'.join(_SECONDS)})s?\s*")

_BOUND = re.compile(r"(min|max|exclusiveM).+|multipleOf|pattern|uniqueItems")


def define_client_tool(input_type: Any, options: ToolOptions) -> Tool:
    # No server fills in a handler's defaults, so the script needs the empty ones too.
    given = {"type": "object"} if input_type is None else input_type
    schema = schema_of(given, "input", keeps_empty_defaults=True)
    if schema.get("type") != "object" or "anyOf" in schema:
        raise DeclarationError(
            'its input is not an object. Pass a pydantic model, or a schema of "type": "object".'
        )
    described = fields_of({"properties": {}, **schema}, "json", None)
    assert described is not None
    # The page's handler reads the arguments by the names that the owner gave them.
    arguments = Arguments(())
    arguments.by_name = {source.wire_name: source for source in described.inputs}
    return _define(None, arguments, described.closed, None, options)


def define_tool(endpoint: Endpoint, docstring: str | None, options: ToolOptions) -> Tool:
    declared = declared_fields(endpoint, options)
    if (template := body_template(options)) is not None:
        endpoint, options = before_body(endpoint, options, template)

    def define(options: ToolOptions, complete: bool) -> Tool:
        request = Request(endpoint, options, complete)
        tool = _define(request, request.arguments, request.endpoint.closed, docstring, options)
        tool.declared_fields = declared
        return tool

    def with_form(form: InputFields) -> Tool:
        return define({**options, "input": form}, complete=False)

    if not is_form_function(options.get("input")):
        return define(options, complete=True)
    if not endpoint.takes_form_function:
        raise DeclarationError(
            "input= is a function, and this framework has no forms. Pass a model or a JSON Schema."
        )
    tool = with_form(InputFields((), is_form=True))
    tool.form_for, tool.redefine = options["input"], with_form
    return tool


def _define(
    request: Request | None, arguments: Arguments, closed: bool, docstring: str | None, options: ToolOptions
) -> Tool:
    name, endpoint = options["name"], request.endpoint if request else None
    if not (isinstance(name, str) and re.fullmatch(TOOL_NAME, name)):
        raise DeclarationError(f"the name {name!r} does not match {TOOL_NAME}. Pass another as name=.")
    body = scripted.add_body(arguments, options)
    unchanged = scripted.add_unchanged(arguments, options)
    description, notes = describe(docstring)
    schema = _input_schema(arguments, notes, closed)
    sensitive = _sensitive(schema, arguments, options)
    secrets = _secrets(schema, arguments, options)
    _make_public(schema)
    read_only = _read_only(request, options)
    once = endpoint is not None and not read_only and not options.get("idempotent")
    timeout = _timeout(options.get("timeout", DEFAULT_TIMEOUT))
    in_page = scripted.value_condition(options.get("when"))
    when: Any = None if in_page else options.get("when")
    if when is not None and not callable(when):
        raise DeclarationError(
            "when= is not callable. Pass the function itself, without Depends() or a call."
        )

    shaping = shaping_of(options)
    reshaped = options.get("result") or options.get("extract")
    declared = None if reshaped or endpoint is None else result_schema(endpoint.returns)
    templates = Templates(arguments, schema, sensitive)
    annotations = {"readOnlyHint": bool(read_only)}
    if options.get("consequential"):
        annotations["consequentialHint"] = True
    if options.get("untrusted_content"):
        annotations["untrustedContentHint"] = True
    definition = {
        "name": name,
        "title": options.get("title"),
        # The browser refuses a tool without a description.
        "description": options.get("description") or description or name.replace("_", " ").capitalize(),
        "inputSchema": schema,
        "checksBounds": endpoint is not None and endpoint.is_foreign and _has_bounds(schema),
        "outputSchema": output_schema(declared),
        "annotations": annotations,
        "pages": [templates.page_pattern(pattern) for pattern in listed("pages", options.get("pages"))],
        "navigate": templates.navigate(options.get("navigate"), declared),
        "preview": _preview(options),
        "confirm": templates.confirm(options.get("confirm"), "preview" in options),
        "formPage": templates.form_page(options.get("form_page")),
        "formSelector": _form_selector(options),
        "when": in_page,
        "lookup": options.get("lookup"),
        "unchanged": unchanged,
        "body": body and body.template,
        "headers": read_tool_headers(options.get("headers"), unchanged),
        "resultArguments": scripted.result_arguments(arguments, options, sensitive),
        "timeout": timeout,
        "once": once,
        **shaping.published(),
        "sensitive": sorted(sensitive),
        **(request.published() if request else {"client": True}),
    }
    if request:
        definition |= published_keeps(definition, arguments.by_name, options)
    if endpoint and not read_only:
        definition["unproven"] = _is_unproven(endpoint, shaping, has_form_page="form_page" in options)
    saves = read_saves(options.get("save"))
    if saves:
        definition["shaped"] = True  # a cache's copy of the answer would save nothing
    definition = {key: value for key, value in definition.items() if value}
    rate_limit = _rate_limit(options.get("rate_limit"))
    try:
        return Tool(
            name,
            endpoint,
            arguments.by_name,
            read_only,
            once,
            timeout,
            when,
            rate_limit,
            sensitive,
            definition,
            shaping,
            bool(options.get("goal")),
            declared or _extracted(options),
            secrets=secrets,
            body=body,
            saves=saves,
        )
    except (TypeError, ValueError) as error:
        raise DeclarationError(
            f"its definition is not JSON ({error}). Use text and finite numbers."
        ) from error


def _has_bounds(schema: Schema) -> bool:
    return any(_BOUND.fullmatch(keyword) for node in walk(schema) for keyword in node)


def _is_unproven(endpoint: Endpoint, shaping: Shaping, *, has_form_page: bool) -> bool:
    """Whether a write expects a page, and has nothing that could show its success. For `webmcp check`."""
    # The adapters that have form classes also see whether a form was valid.
    if shaping.has_success or endpoint.takes_form_function:
        return False
    expects_json = shaping.result or shaping.errors_json or endpoint.returns
    return bool(shaping.extract or shaping.errors_selector or (has_form_page and not expects_json))


def _read_only(request: Request | None, options: ToolOptions) -> bool:
    """Decides whether a tool is a read.

    A GET is a read, but one that looks like a write needs the owner's word: a read may be sent twice.
    """
    if options.get("read_only") is not None:
        return options["read_only"]
    if request is None or request.endpoint.method != "GET":
        return False
    fixed = [(name, value) for _, name, value in request.published()["fixed"]]
    sign = sign_of_writing(options["name"], request.endpoint.path, fixed, request.arguments.by_name.values())
    if sign:
        raise DeclarationError(
            f"it is a GET, but {sign!r} suggests that it writes. "
            "Set read_only=False if it changes anything, or read_only=True if it does not."
        )
    return True


def _input_schema(arguments: Arguments, notes: dict[str, str], closed: bool) -> Schema:
    properties = {}
    for name, source in arguments.by_name.items():
        note = notes.get(name) or notes.get(source.python_name or "") or notes.get(source.wire_name)
        properties[name] = deepcopy(source.schema)
        if note:
            properties[name].setdefault("description", note)
    schema: Schema = {"type": "object", "properties": properties}
    if required := [name for name, source in arguments.by_name.items() if source.required]:
        schema["required"] = required
    for node in walk(schema):
        for name, child in list(node.get("properties", {}).items()):
            if child.get("readOnly") and name not in node.get("required", ()):
                del node["properties"][name]
    arguments.by_name = {name: arguments.by_name[name] for name in properties}
    return {**schema, "additionalProperties": False} if closed else schema


def _sensitive(schema: Schema, arguments: Arguments, options: ToolOptions) -> frozenset[str]:
    """Returns the names of a tool's secrets, both the arguments' and their fields'."""
    declared = listed("sensitive", options.get("sensitive"))
    known = {name for node in walk(schema) for name in node.get("properties", ())}
    for name in declared:
        if name not in known and not arguments.find(name) and arguments.complete:
            raise DeclarationError(f"sensitive= names {name!r}, which is no argument. {choices(name, known)}")
    found = set(secret_names(schema, declared))
    for name, source in arguments.by_name.items():
        names = {name, source.wire_name, source.python_name}
        if name in found or is_secret(source.wire_name, source.schema) or not names.isdisjoint(declared):
            found |= {name} if source.wire_name in arguments.by_name else {name, source.wire_name}
    found |= {arguments.safer_names[name] for name in declared if name in arguments.safer_names}
    if not arguments.complete:
        for pair in mapped("rename", options.get("rename"), "").items():
            found |= set(pair) if any(looks_secret(name) or name in declared for name in pair) else set()
    return frozenset(found)


def _secrets(schema: Schema, arguments: Arguments, options: ToolOptions) -> Secrets:
    declared = {name for name, child in fields_in(schema) if holds_secret(child)}
    declared.update(listed("sensitive", options.get("sensitive")))
    for name, source in arguments.by_name.items():
        if not declared.isdisjoint((name, source.wire_name, source.python_name)):
            declared |= {name} if source.wire_name in arguments.by_name else {name, source.wire_name}
    return Secrets(
        frozenset(declared),
        mentioned_names(options.get("result"), options.get("extract")),
        tuple(mapped("fixed", options.get("fixed"), "").items()),
    )


def _make_public(schema: Schema) -> None:
    for node in walk(schema):
        node.pop(SECRET, None)


def _extracted(options: ToolOptions) -> Schema | None:
    extract = None if options.get("result") else options.get("extract")
    return {"properties": {name: {} for name in (*extract, "page")}} if extract else None


def _preview(options: ToolOptions) -> str | None:
    preview = options.get("preview")
    if preview is not None and not isinstance(preview, str):
        raise DeclarationError('preview= is the name of a read tool. Write it like "view_cart".')
    if preview is not None and not options.get("confirm"):
        raise DeclarationError(
            'preview= only fills the sentence of confirm=. Add one, such as "Pay {total}?".'
        )
    return preview


def _form_selector(options: ToolOptions) -> str | None:
    selector = options.get("form_selector")
    if selector is None:
        return None
    if not options.get("form_page"):
        raise DeclarationError("form_selector= chooses a form on form_page=. Add that page's path.")
    return checked_selector(selector, "form_selector", 'Write it like "form#edit".')


def _timeout(seconds: object) -> float:
    if not (isinstance(seconds, int | float) and math.isfinite(seconds) and 0 < seconds <= MAX_TIMEOUT):
        raise DeclarationError(
            f"timeout={seconds!r} is out of range. Give seconds above 0, up to {MAX_TIMEOUT}."
        )
    return seconds


def _rate_limit(text: str | None) -> RateLimit | None:
    if text is None:
        return None
    limit = _RATE_LIMIT.fullmatch(text.lower()) if isinstance(text, str) else None
    if limit is None:
        raise DeclarationError(f'rate_limit={text!r} is not one limit. Write it like "10/minute".')
    return RateLimit(int(limit[1]), (int(limit[2] or 1) or 1) * _SECONDS[limit[3]])
