"""The option `body`: a template for the request's body, filled from arguments, values and the lookup."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.options import ToolOptions, mapped
from webmcp_sdk._core.declare.placeholders import REST, TOKEN, names_in, whole_name
from webmcp_sdk._core.declare.tool import Endpoint, InputFields

_CSRF = re.compile("[cx]srf|authenticity_token", re.IGNORECASE)
_EXAMPLE = '{"post": {"title": "{title}"}}'


def body_template(options: ToolOptions) -> Any:
    """The option as plain JSON data, or None."""
    given = options.get("body")
    if given is None:
        return None
    try:
        template = json.loads(json.dumps(given, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise DeclarationError(f"body= is not JSON ({error}). Write it like {_EXAMPLE}.") from None
    if not (isinstance(template, dict | list) or names_in(template)):
        raise DeclarationError(f"body= is not a mapping. Write it like {_EXAMPLE}.")
    _check_parts(template)
    return template


def _check_parts(template: Any) -> None:
    if isinstance(template, dict):
        for key, part in template.items():
            if part is None and len(template) == 1 and re.fullmatch(r"[\w.]+", key):
                raise DeclarationError(
                    f"body= has {{{key}: null}}, which is how YAML reads a placeholder without quotes. "
                    f'Write "{{{key}}}". If you mean null, give that mapping another key too.'
                )
            if key == REST and part is not None and (whole_name(part) or "").partition(".")[0] != "lookup":
                raise DeclarationError(
                    f'body= has the key "{REST}", which takes an object of the lookup. '
                    'Give it "{lookup}", a part such as "{lookup.data}", or null for none.'
                )
            if names_in(key):
                raise DeclarationError(
                    f"body= has a placeholder in the key {key!r}. Only values may have one."
                )
            _check_parts(part)
    elif isinstance(template, list):
        for part in template:
            _check_parts(part)
    elif isinstance(template, str) and re.fullmatch(r"\{[\w.]+|[\w.]+\}", template):
        raise DeclarationError(
            f"body= has the broken placeholder {template!r}. Write {{name}} or {{name.field}}."
        )


def before_body(endpoint: Endpoint, options: ToolOptions, template: Any) -> tuple[Endpoint, ToolOptions]:
    """The endpoint without the fields that the template gives, and the options with the body's encoding."""
    if endpoint.method == "GET" or options.get("send") == "query":
        raise DeclarationError(
            "body= needs a request that has one. Use POST, PUT or PATCH, without send: query."
        )
    described = options.get("input")
    if options.get("form_page") or (isinstance(described, InputFields) and described.is_form):
        raise DeclarationError(
            "body= cannot be used with a form, whose fields are its own. Use rename= and fixed=."
        )
    if endpoint.uploads:
        options = {"send": "multipart", **options}
    elif any(item.place == "form" for item in endpoint.inputs):
        options = {"send": "form", **options}
    fields = [item for item in endpoint.inputs if item.place in ("json", "form")]
    is_form = options.get("send") in ("form", "multipart")
    if not isinstance(template, dict):
        if is_form or options.get("fixed"):
            raise DeclarationError(f"body= must name its fields here. Write it like {_EXAMPLE}.")
    elif not template.get(REST):
        given = {*template, *mapped("fixed", options.get("fixed"), ""), endpoint.csrf_field}
        for item in fields:
            if item.required and item.wire_name not in given:
                raise DeclarationError(
                    f"body= lacks {item.wire_name!r}, which the endpoint requires. Add it."
                )
    used = {name.partition(".")[0] for name in names_in(template)}
    used |= set(mapped("rename", options.get("rename"), "").values())
    used = {name for name in used if not _CSRF.search(name)}  # a value fills it, never an argument
    kept = [
        item
        for item in endpoint.inputs
        if item.place in ("path", "query") or ("input" not in options and item.wire_name in used)
    ]
    return replace(endpoint, inputs=kept, needs_json_body=not is_form, reads_only_inputs=False), options


def renamed(template: Any, names: Mapping[str, str]) -> Any:
    """The template with its arguments under the agent's names."""
    if isinstance(template, dict):
        return {key: renamed(part, names) for key, part in template.items()}
    if isinstance(template, list):
        return [renamed(part, names) for part in template]
    if not isinstance(template, str):
        return template

    def present(match: re.Match[str]) -> str:
        first, dot, rest = (match[2] or "").partition(".")
        return f"{{{names[first]}{dot}{rest}}}" if first in names else match[0]

    return TOKEN.sub(present, template)
