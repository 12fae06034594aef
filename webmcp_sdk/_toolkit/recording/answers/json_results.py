"""Writes a lean `result` for a JSON answer. It keeps ids, versions and what was typed, but no secret."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._core.scrubbing.scrubber import Scrubber
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.json_paths import quoted
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors

_IDS = word_set("id uuid number slug key sku code")
_VERSIONS = word_set("version rev revision etag modified updated")
_NAMES = word_set("title name subject label login username owner")
_FACTS = word_set(
    "status state body content text description excerpt summary message price total amount currency quantity "
    "date due start end email count next cursor page pages link"
)
_NOISE = word_set("links embedded guid meta avatar gravatar permissions template typename class")
_FIELDS_OF_RECORD, _FIELDS_OF_ROW, _FIELDS_OF_REFERENCE = 24, 12, 4
_SMALL_CHARS = 400
_MAX_DEPTH = 5


class Projection:
    """Chooses what to keep of the answers of one job."""

    def __init__(
        self, selectors: Selectors, typed: Sequence[str], kept: Collection[str], *, signs_in: bool
    ) -> None:
        self._kept = kept
        self._selectors, self._signs_in = selectors, signs_in
        self._typed = [text for text in typed if len(text) > 2]
        self._scrubber = Scrubber()

    def fields(self, answers: Sequence[Any]) -> dict[str, str] | None:
        """Returns the keys of the result with their expressions. None if the answer is best left whole."""
        if all(isinstance(answer, list) for answer in answers):
            rows = self._of_value(answers, 0, in_record=False)
            return {"items": rows} if rows else None
        objects = [answer for answer in answers if isinstance(answer, dict)]
        if len(objects) < len(answers) or not self._is_record(objects):
            return None
        has_secret = any(self._is_secret(key, value) for key, value in leaves(objects))
        if not has_secret and len(json.dumps(objects[0])) <= _SMALL_CHARS and not self._has_rows(objects[0]):
            return None
        return self._of_objects(objects, 0, _FIELDS_OF_RECORD)

    def _has_rows(self, answer: dict[str, Any]) -> bool:
        return any(isinstance(value, list) and value for value in answer.values())

    def _of_value(self, values: Sequence[Any], depth: int, *, in_record: bool) -> str:
        """Returns what follows a value's key to trim it, or nothing to keep it whole."""
        items = [item for value in values if isinstance(value, list) for item in value[:50]]
        objects = [each for each in items or values if isinstance(each, dict)]
        if not objects or depth >= _MAX_DEPTH or not self._is_record(objects):
            return ""
        is_reference = in_record and not items and any(map(_has_id, objects))
        most = _FIELDS_OF_REFERENCE if is_reference else _FIELDS_OF_ROW if items else _FIELDS_OF_RECORD
        fields = self._of_objects(objects, depth + 1, most, is_row=bool(items))
        if fields == {key: quoted(key) for each in objects for key in each}:
            return ""
        return ("[*]." if items else ".") + as_hash(fields)

    def _of_objects(
        self, objects: Sequence[dict[str, Any]], depth: int, most: int, *, is_row: bool = False
    ) -> dict[str, str]:
        keys = list(dict.fromkeys(key for each in objects for key in each))
        values = {key: [each[key] for each in objects if key in each] for key in keys}
        allowed = [key for key in keys if not any(self._is_secret(key, value) for value in values[key])]
        ranks = {key: self._rank(key, values[key]) for key in allowed}
        worst = 1 if most == _FIELDS_OF_REFERENCE else 4 if len(keys) > most else 5
        ranked = sorted((key for key in allowed if ranks[key] <= worst), key=ranks.__getitem__)
        kept = {key for index, key in enumerate(ranked) if index < most or ranks[key] == 0}
        in_record = any(map(_has_id, objects))
        fields = {}
        for key in (key for key in keys if key in kept):
            inner = values[key][0]
            # As in `{"raw": ..., "rendered": ...}`: two forms of one text.
            if isinstance(inner, dict) and (form := next((f for f in ("raw", "rendered") if f in inner), "")):
                fields[key] = f"{quoted(key)}.{form}"
            else:
                fields[key] = quoted(key) + self._of_value(values[key], depth, in_record=in_record)
        if is_row and "excerpt" in fields:
            fields.pop("content", None)
        return fields

    def _rank(self, key: str, values: Sequence[Any]) -> int:
        """The lower, the more an agent needs the field. 0 is always kept, and 6 never."""
        if key in self._kept:
            return 0
        words = words_of(key) or [""]
        if not _NOISE.isdisjoint(words) and not (key == "meta" and any(v for _, v in leaves(list(values)))):
            return 6
        is_scalar = not any(isinstance(value, dict | list) for value in values)
        if is_scalar and (key == "__v" or words[-1] in _VERSIONS or (len(words) == 1 and words[0] in _IDS)):
            return 0
        if any(value in self._typed for _, value in leaves(list(values))):
            return 0 if is_scalar else 2
        if words[-1] in _NAMES and is_scalar:
            return 1
        if key in ("url", "html_url") or not (_FACTS | _VERSIONS | _NAMES).isdisjoint((words[0], words[-1])):
            return 2
        if words[-1] in ("url", "href", "uri"):
            return 5
        if not is_scalar or words[-1] in _IDS:
            return 3
        return 4 if any(values) else 5

    def _is_record(self, objects: Sequence[dict[str, Any]]) -> bool:
        """False for a map whose keys are data, and for items of mixed kinds. No list of keys fits those."""
        keys = {key for each in objects for key in each}
        if any(re.search(r"^\d|\d{3}|[@/ ]", key) or self._selectors.is_private(key) for key in keys):
            return False
        return min(map(len, objects)) >= 0.7 * len(keys) and not _has_own_kinds(objects)

    def _is_secret(self, key: str, value: Any) -> bool:
        if self._scrubber.is_secret_name(key):
            return True
        if not isinstance(value, str):
            return False
        is_unnamed_token = self._signs_in and looks_random(value) and words_of(key)[-1:] != ["id"]
        return is_unnamed_token or self._scrubber.data({key: value})[key] == self._scrubber.context.mask


def as_hash(fields: dict[str, str]) -> str:
    pairs = ", ".join(f"{quoted(key)}: {source}" for key, source in fields.items())
    return f"{{{pairs}}}" if fields else "{ok: `true`}"


def _has_id(record: dict[str, Any]) -> bool:
    return not {"id", "_id", "uuid"}.isdisjoint(record)


def _has_own_kinds(objects: Sequence[dict[str, Any]]) -> bool:
    """True if the items' `type` decides which fields they have."""
    return len({frozenset(each) for each in objects}) > 1 and all("type" in each for each in objects)
