"""The options for sites that are driven by scripts: `when` with a value, `lookup`, `unchanged` and `body`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from webmcp_sdk._core.declare.body import body_template, renamed
from webmcp_sdk._core.declare.errors import DeclarationError, choices, defining
from webmcp_sdk._core.declare.expressions import arguments_in
from webmcp_sdk._core.declare.names import Arguments, is_argument_name
from webmcp_sdk._core.declare.options import ToolOptions, listed
from webmcp_sdk._core.declare.page_values import PageValues
from webmcp_sdk._core.declare.placeholders import Body, names_in
from webmcp_sdk._core.declare.schema import may_hold
from webmcp_sdk._core.declare.tool import Input, Tool
from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.scrubber import Scrubber
from webmcp_sdk._core.scrubbing.values import is_opaque

LOOKUP = "lookup"


def value_condition(when: object, wanted: bool = True) -> dict[str, Any] | None:
    """A `when` that the browser decides, as the script gets it. None for any other kind."""
    if not isinstance(when, Mapping):
        return None
    if list(when) == ["not"] and isinstance(when["not"], Mapping):
        return value_condition(when["not"], not wanted)
    if list(when) != ["value"] or not isinstance(when["value"], str):
        raise DeclarationError(
            'when= is not understood. Write {"value": "token"} or {"not": {"value": "token"}}, or a function.'
        )
    return {"value": when["value"], "wanted": wanted}


def add_unchanged(arguments: Arguments, options: ToolOptions) -> list[str]:
    """Makes each name in `unchanged` a required argument, and returns the names."""
    lookup = options.get("lookup")
    if lookup is not None and not isinstance(lookup, str):
        raise DeclarationError('lookup= is the name of a read tool. Write it like "read_post".')
    if lookup and any(
        "lookup." in source.wire_name + (source.name or "") for source in arguments.by_name.values()
    ):
        raise DeclarationError(
            "only body= can use the lookup's result. Make that part of the route an argument."
        )
    names = listed("unchanged", options.get("unchanged"))
    if names and not lookup:
        raise DeclarationError(
            "unchanged= compares with the result of a read tool. Name that tool with lookup=."
        )
    for name in names:
        if not is_argument_name(name):
            raise DeclarationError(
                f"unchanged= has {name!r}, which cannot be an argument's name. "
                f"Give that field a plain name in the result of {lookup}."
            )
        known = arguments.by_name.get(name)
        if known and (known.place == "path" or known.name):
            raise DeclarationError(
                f"unchanged= names {name!r}, which is in the route. Name a version or a date."
            )
        if known is None:
            schema = {"type": "string", "description": f"As {lookup} gave it."}
            arguments.by_name[name] = Input("page", name, schema, True)
        else:
            # A form's own version goes to the site too, which then catches an edit that follows the lookup.
            is_field = bool(options.get("form_page")) and known.wire_name != name
            arguments.by_name[name] = replace(known, place=known.place if is_field else "page", required=True)
    return names


def add_body(arguments: Arguments, options: ToolOptions) -> Body | None:
    """Takes the body's arguments out of the request, since only the template places them."""
    template = body_template(options)
    if template is None:
        return None
    body = Body(template, is_form=options.get("send") in ("form", "multipart"))
    names = dict.fromkeys(name.partition(".")[0] for name in names_in(template))
    if LOOKUP in names and not options.get("lookup"):
        raise DeclarationError("body= uses the lookup's result. Name the read tool with lookup=.")
    found = {name: own for name in names if name != LOOKUP and (own := arguments.find(name))}
    body.template = renamed(template, found)
    for name, source in list(arguments.by_name.items()):
        if source.place in ("json", "form", "body"):
            arguments.replace(name, replace(source, place="page"))
            if "input" not in options:
                body.implied.add(name)
    if "input" not in options:
        body.implied |= names.keys() - found.keys() - {LOOKUP}
    for name in names:
        if name in body.implied and name not in arguments.by_name:
            is_object = any(used.startswith(name + ".") for used in names_in(template))
            arguments.by_name[name] = Input("page", name, {"type": "object" if is_object else "string"}, True)
    return body


def result_arguments(arguments: Arguments, options: ToolOptions, sensitive: frozenset[str]) -> list[str]:
    """The arguments that the tool's `result` reads."""
    names = arguments_in(options.get("result"))
    if names is None:
        return [name for name in arguments.by_name if name not in sensitive]
    for name in names:
        if name not in arguments.by_name and arguments.complete:
            raise DeclarationError(
                f"result= uses {name!r}, which is no argument. {choices(name, arguments.by_name)}"
            )
        if name in sensitive:
            raise DeclarationError(f"result= would show the sensitive value {name!r}. Leave it out.")
    return names


def attach_values(tool: Tool, page: PageValues) -> None:
    """Checks a tool against the site's `values`. Raises ToolDefinitionError."""
    with defining(f"{tool.origin} ({tool.name})"):
        if tool.body:
            _resolve_placeholders(tool, tool.body, page)
        if clashes := tool.arguments.keys() & page.sources.keys():
            raise DeclarationError(
                f"its argument {min(clashes)!r} has the name of one of `values`. Rename one of them."
            )
        value = tool.definition.get("when", {}).get("value")
        if value is not None and value not in page.sources:
            raise DeclarationError(
                f"when= names {value!r}, which is not in `values`. {_value_fix(value, page)}"
            )


def _value_fix(name: str, page: PageValues) -> str:
    return choices(name, page.sources) if page.sources else "Say in `values` where the page has it."


def _resolve_placeholders(tool: Tool, body: Body, page: PageValues) -> None:
    for name in body.implied & page.sources.keys():
        _remove_argument(tool, name)
    body.implied -= page.sources.keys()
    for name in body.implied:
        if close := get_close_matches(name, page.sources, n=1, cutoff=0.75):
            raise DeclarationError(
                f"body= uses {name!r}. Did you mean the value {close[0]!r}? "
                "If it is an argument, declare it in input=."
            )
    for placeholder in names_in(body.template):
        name, *path = placeholder.split(".")
        if name == LOOKUP or name in page.sources:
            continue
        if name not in tool.arguments:
            fix = choices(name, [*tool.arguments, *page.sources])
            raise DeclarationError(f"body= uses {name!r}, which is no argument and not in `values`. {fix}")
        if not may_hold(tool.arguments[name].schema, path):
            raise DeclarationError(
                f"body= uses {placeholder!r}, which {name} does not have. Add it to input=."
            )
    for key, text in _literals(body.template):
        if is_opaque(text) and Scrubber().is_secret(key, text):
            raise DeclarationError(
                f"body= would publish the secret {key!r} to every visitor. "
                "Read it from the page, with `values`."
            )
    tool.publish()


def _remove_argument(tool: Tool, name: str) -> None:
    definition = tool.definition
    for option in ("confirm", "navigate"):
        if name in (used.partition(".")[0] for used in names_in(definition.get(option))):
            raise DeclarationError(f"{option}= would show the value {name!r}. Leave it out.")
    schema = definition["inputSchema"]
    del tool.arguments[name], schema["properties"][name], definition["places"][name]
    for holder, key in ((schema, "required"), (definition, "resultArguments"), (definition, "sensitive")):
        if name in holder.get(key, ()):
            holder[key] = [other for other in holder[key] if other != name]
            if not holder[key]:
                del holder[key]
    tool.sensitive -= {name}


def _literals(template: Any) -> Iterator[tuple[str, str]]:
    """The template's texts that have no placeholder, each with its key."""
    return ((key, text) for key, text in leaves(template) if isinstance(text, str) and not names_in(text))


def check_lookup(tool: Tool, read: Tool) -> None:
    """Checks that the read tool can give what `unchanged` and `body` take from it."""
    if LOOKUP in read.definition:
        raise DeclarationError(
            f"lookup= names {read.name!r}, which has a lookup of its own. Name one that has none."
        )
    if LOOKUP in tool.arguments:
        raise DeclarationError(
            "lookup= gives its result the name of the argument 'lookup'. Rename that argument."
        )
    wanted = [("unchanged", [name]) for name in tool.definition.get("unchanged", ())]
    used = (name.split(".") for name in names_in(tool.body.template if tool.body else None))
    wanted += [("body", path[1:]) for path in used if path[0] == LOOKUP]
    keys = read.shaping.result_keys
    fields = read.result if keys is None else {"properties": {key: {} for key in keys}}
    for option, path in wanted:
        if fields is not None and not may_hold(fields, path):
            fix = choices(path[0], fields.get("properties", ()))
            raise DeclarationError(
                f"{option}= uses {'.'.join(path)!r}, which {read.name} does not give. {fix}"
            )


def check_all_sent(tool: Tool, tools: Mapping[str, Tool]) -> None:
    """With `body`, an argument that nothing uses would be lost without a word."""
    assert tool.body is not None
    definition = tool.definition
    templates = [tool.body.template, definition.get("confirm"), definition.get("navigate")]
    used = {name.partition(".")[0] for name in names_in(templates)}
    used.update(definition.get("unchanged", ()), definition.get("resultArguments", ()))
    for read in (definition.get("lookup"), definition.get("preview")):
        used.update(tools[read].arguments if read else ())
    for name, source in tool.arguments.items():
        if source.place == "page" and name not in used:
            raise DeclarationError(
                f'body= never sends the argument {name!r}. Add "{{{name}}}" to it, or remove it.'
            )
