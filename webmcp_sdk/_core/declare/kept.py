"""Works out where a tool's `lookup` has the arguments that an agent may leave out of an edit.

The script reads them there, in lookup.js.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.placeholders import REST, whole_name
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Input, InputFields, Tool

Path = tuple[str, ...]


def published_keeps(
    definition: Mapping[str, Any], arguments: Mapping[str, Input], options: ToolOptions
) -> dict[str, Any]:
    """Returns what the script needs in order to fill in what was left out.

    `keeps` pairs the path of each such argument, or part of one, with the paths at which the lookup may have
    it. For a PUT, a lookup that has none of the paths in `recordFields` is not the record that it replaces.
    """
    if not definition["lookup"]:
        return {}
    if definition["formPage"] or definition.get("ownPage"):  # the form has the record's values
        return {"keeps": [([name], [[name]]) for name in definition.get("defaults", ())]}
    is_put, defaulted = definition.get("method") == "PUT", _with_defaults(definition, arguments, options)
    places = list(_places(definition["body"]))
    # `phone: "{lookup.data.phone}"` shows that the lookup has the body's other fields in `data` too.
    shifts = [_shift(path[1:], place) for path, place in places if path[0] == "lookup"]
    keeps, record_fields = [], []
    for name, item in arguments.items():
        if item.place == "path" or name in definition["unchanged"]:
            continue
        own = [(path, place) for path, place in places if path[0] == name]
        if item.place != "page":
            own.append(((name,), () if item.place == "body" else (item.wire_name,)))
        parts: dict[Path, bool] = {(name,): not item.required and (is_put or name in defaulted)}
        parts |= _parts((name,), item.schema, is_put)
        parts |= {path: is_put for path, _ in own if path not in parts}
        for path, is_kept in parts.items():
            sent_at = [(*place, *path[len(used) :]) for used, place in own if path[: len(used)] == used]
            sources = list(dict.fromkeys(filter(None, [path, *sent_at, *_shifted(sent_at, shifts)])))
            keeps += [(path, sources)] if is_kept else []
            record_fields += sources if is_put and item.place != "query" else []
    if any(REST in place for _, place in places):
        record_fields = []
    return {"keeps": keeps, "recordFields": record_fields if keeps else []}


def publish_unread(tool: Tool, read: Tool) -> None:
    """Leaves no source for each part of a PUT that the lookup's `result` hides, since it cannot be kept."""
    keys = read.shaping.result_keys
    if keys is None or tool.definition.get("method") != "PUT":
        return
    for _, sources in tool.definition.get("keeps", ()):
        sources[:] = [source for source in sources if source[0] in keys]
    tool.publish()


def _with_defaults(
    definition: Mapping[str, Any], arguments: Mapping[str, Input], options: ToolOptions
) -> set[str]:
    """Returns the arguments that have a default. The published schema lacks the empty ones."""
    given = options.get("input")
    is_model = not (
        isinstance(given, dict | InputFields) or (isinstance(given, type) and issubclass(given, dict))
    )
    if is_model and definition["method"] != "PATCH":
        return set(arguments)  # in a signature or a model, only a default makes a field optional
    fields = given.get("properties", {}) if isinstance(given, dict) else {}
    declared = {name for name, field in fields.items() if isinstance(field, dict) and "default" in field}
    return {
        name
        for name, item in arguments.items()
        if "default" in item.schema or declared & {name, item.wire_name}
    }


def _parts(path: Path, schema: Schema, is_put: bool) -> Iterator[tuple[Path, bool]]:
    """Yields the fields of an object, at any depth, and whether each is kept if it is left out."""
    for key, inner in schema.get("properties", {}).items():
        if isinstance(inner, dict):
            yield (*path, key), key not in schema.get("required", ()) and (is_put or "default" in inner)
            yield from _parts((*path, key), inner, is_put)


def _places(template: Any, place: Path = ()) -> Iterator[tuple[Path, Path]]:
    """Yields the path that each whole placeholder names, and its place in the body."""
    if isinstance(template, dict):
        for key, part in template.items():
            yield from _places(part, (*place, key))
    elif name := whole_name(template):
        yield tuple(name.split(".")), place


def _shift(source: Path, place: Path) -> tuple[Path, Path] | None:
    """Returns an object of the body and the lookup's object that it stands for, if a placeholder shows it."""
    if place[-1:] == (REST,):
        return place[:-1], source
    return (place[:-1], source[:-1]) if place and place[-1:] == source[-1:] else None


def _shifted(places: list[Path], shifts: list[tuple[Path, Path] | None]) -> Iterator[Path]:
    """Yields where the lookup has these places. Neighbours that come from different objects show nothing."""
    known = set(filter(None, shifts))
    for in_body, in_lookup in sorted(known):
        if sum(other == in_body for other, _ in known) == 1:
            inside = (place for place in places if place[: len(in_body)] == in_body)
            yield from ((*in_lookup, *place[len(in_body) :]) for place in inside)
