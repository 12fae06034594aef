"""Where the records that a task expects differ from those that it found, field by field."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

_MOST_RECORDS = 20
_MOST_ROWS = 12
_ABSENT: Any = object()


@dataclass(frozen=True)
class Contrast:
    """Each side holds one value, or none if there is no such record or field."""

    field: str
    expected: list[Any]
    found: list[Any]


Fits = Callable[[Any, Any], bool]


def contrasts(place: str, patterns: list[Any], records: list[Any], fits: Fits) -> list[Contrast]:
    return list(_of_lists(place, patterns, records, fits))[:_MOST_ROWS]


def _of_lists(place: str, patterns: list[Any], values: list[Any], fits: Fits) -> Iterator[Contrast]:
    """Compares a list of patterns with a list of values.

    Those that fit are set aside. Each other pattern is held against the value most like it.
    """
    left, unmet = list(values), []
    for pattern in patterns:
        index = next((index for index, value in enumerate(left) if fits(pattern, value)), None)
        if index is None:
            unmet.append(pattern)
        else:
            del left[index]
    del left[_MOST_RECORDS:]
    for pattern in unmet[:_MOST_RECORDS]:
        if not left:
            yield Contrast(place, [pattern], [])
            continue
        rows = [list(_of_values(place, pattern, value, fits)) for value in left]
        nearest = min(rows, key=len)
        del left[rows.index(nearest)]
        yield from nearest
    yield from (Contrast(place, [], [value]) for value in left)


def _of_values(place: str, pattern: Any, value: Any, fits: Fits) -> Iterator[Contrast]:
    if value is _ABSENT:
        yield Contrast(place, [pattern], [])
    elif isinstance(pattern, dict) and isinstance(value, dict):
        for key, item in pattern.items():
            yield from _of_values(f"{place}.{key}", item, value.get(key, _ABSENT), fits)
    elif isinstance(pattern, list) and isinstance(value, list):
        yield from _of_lists(place, pattern, value, fits)
    elif not fits(pattern, value):
        yield Contrast(place, [pattern], [value])
