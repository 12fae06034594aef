"""What changed in a site's state, and whether that is exactly what a task expects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from webmcp_sdk._files.located_yaml import Spelt
from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.conformance.contrast import Contrast, contrasts
from webmcp_sdk._toolkit.conformance.phrases import absent

Record = dict[str, Any]
StateMismatch = tuple[str, str, list[Contrast]]


@dataclass
class Difference:
    added: list[Record] = field(default_factory=list)
    removed: list[Record] = field(default_factory=list)
    changed: list[tuple[Record, Record]] = field(default_factory=list)


def differences(before: Record, after: Record, ignore: Sequence[str] = ()) -> dict[str, Difference]:
    """Returns how the records of every collection differ."""
    found = {}
    for name in before | after:
        difference = found[name] = Difference()
        if name in ignore or before.get(name) == after.get(name):
            continue
        hidden = {entry.removeprefix(f"{name}.") for entry in ignore if entry.startswith(f"{name}.")}
        old, new = (_keyed(_records(name, state.get(name, [])), hidden) for state in (before, after))
        difference.added = [record for key, record in new.items() if key not in old]
        difference.removed = [record for key, record in old.items() if key not in new]
        difference.changed = [(old[key], new[key]) for key in old if new.get(key, old[key]) != old[key]]
    return found


def check_changes(expected: dict[str, Any], found: dict[str, Difference]) -> Iterator[StateMismatch]:
    for name in expected:
        if name not in found:
            yield f"a collection named {name}", f"the state has {', '.join(found) or 'none'}", []
    for name, difference in found.items():
        wanted = expected.get(name, {})
        if wanted == "any":
            continue
        for verb, actual in (("added", difference.added), ("removed", difference.removed)):
            if not _pair_up(patterns := wanted.get(verb, []), actual, fits):
                fields = contrasts(f"{verb} {name}", patterns, actual, fits)
                yield _summary(name, verb, patterns), _summary(name, verb, actual), fields
        if not _pair_up(patterns := wanted.get("changed", []), difference.changed, _edit_fits):
            edits = [{"where": old, "to": _edited(old, new)} for old, new in difference.changed]
            fields = _edit_contrasts(f"changed {name}", patterns, difference.changed)
            yield _summary(name, "changed", patterns), _summary(name, "changed", edits), fields


def fits(pattern: Any, value: Any) -> bool:
    if pattern == "*":
        return True
    if isinstance(pattern, dict) and pattern.keys() == {"says"} and not isinstance(value, dict):
        return value is not None and not absent(pattern["says"], str(value))
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(k in value and fits(v, value[k]) for k, v in pattern.items())
    if isinstance(pattern, list):
        return isinstance(value, list) and _pair_up(pattern, value, fits)
    if isinstance(pattern, Spelt) and isinstance(value, str):
        return str(pattern) == value
    if isinstance(pattern, float | Decimal) and isinstance(value, int | float):
        return abs(float(pattern) - value) < 1e-9  # 3 * 1.1, worked out in an expression
    return bool(pattern == value)


def _records(name: str, collection: Any) -> list[Record]:
    def record(value: Any) -> Record:
        return value if isinstance(value, dict) else {"value": value}

    if isinstance(collection, list):
        return [record(value) for value in collection]
    if isinstance(collection, dict):
        return [record(value) | {"id": key} for key, value in collection.items()]
    return [{"id": name, "value": collection}]


def _keyed(records: list[Record], hidden: set[str]) -> dict[tuple[str, int], Record]:
    """Records by identity. Twins are numbered, so that a duplicate row counts."""
    keyed: dict[tuple[str, int], Record] = {}
    twins: dict[str, int] = {}
    for record in records:
        record = {key: value for key, value in record.items() if key not in hidden}
        identity = compact_json(record["id"] if "id" in record else sorted(record.items()))
        twins[identity] = twins.get(identity, 0) + 1
        keyed[identity, twins[identity]] = record
    return keyed


def _edited(old: Record, new: Record) -> Record:
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}


def _edit_fits(pattern: Record, edit: tuple[Record, Record]) -> bool:
    old, new = edit
    only_those = _edited(old, new).keys() <= pattern["to"].keys()
    return only_those and fits(pattern.get("where", {}), old) and fits(pattern["to"], new)


def _edit_contrasts(place: str, patterns: list[Record], edits: list[tuple[Record, Record]]) -> list[Contrast]:
    """Compares the expected edits with those that were made.

    A field outside `to` is expected to keep its old value.
    """
    left = [edit for edit in edits if not any(_edit_fits(pattern, edit) for pattern in patterns)]
    rows = []
    for pattern in (one for one in patterns if not any(_edit_fits(one, edit) for edit in edits)):
        edit = next((edit for edit in left if fits(pattern.get("where", {}), edit[0])), None)
        if edit is None:
            rows.append(Contrast(place, [pattern], []))
            continue
        left.remove(edit)
        old, new = edit
        rows += contrasts(
            place, [{key: old.get(key) for key in _edited(old, new)} | pattern["to"]], [new], fits
        )
    others = [{"id": old.get("id")} | _edited(old, new) for old, new in left]
    return rows + contrasts(place, [], others, fits)


def _pair_up(patterns: list[Any], values: list[Any], fit: Callable[[Any, Any], bool]) -> bool:
    """Returns whether each pattern can have a value of its own, with none left over (bipartite matching)."""
    owners: dict[int, Any] = {}

    def place(pattern: Any, tried: set[int]) -> bool:
        for index, value in enumerate(values):
            if index not in tried and fit(pattern, value):
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = pattern
                    return True
        return False

    return len(patterns) == len(values) and all(place(pattern, set()) for pattern in patterns)


def _summary(name: str, verb: str, records: list[Any]) -> str:
    if not records:
        return f"nothing {verb} in {name}"
    return f"{len(records)} {verb} in {name}: {compact_json(records[:5])[:1500]}"
