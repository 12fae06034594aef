"""Finds the earlier answer that showed the record which a script's request edits."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.history import json_of
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest.vocabulary import singular

ID_KEYS = ("id", "_id", "uuid", "pk", "slug", "key")
_MOST_ANSWERS = 60


@dataclass
class Record:
    """A record as the page had read it."""

    answer: Exchange
    key: Key  # where the answer has it, or has the list that it is in
    fields: dict[str, Any]
    in_body: Key  # where the request's body has it
    id_key: str = ""  # the field that tells it from the others, if it is in a list

    def path_to(self, key: Key, value: Any) -> Key | None:
        """Returns where the record has a value of the request, if it was sent back as it was."""
        for path in self._counterparts(key):
            held = _at(self.fields, path)
            is_plain = not isinstance(value, dict | list) and not isinstance(held, dict | list)
            if held is not _MISSING and (held == value or (is_plain and values.is_same_text(held, value))):
                return path
        return None

    def path_for(self, key: Key) -> Key | None:
        """Returns where the record has a field of the request, whatever its value."""
        paths = (path for path in self._counterparts(key) if _at(self.fields, path) is not _MISSING)
        return next((path for path in paths if not isinstance(_at(self.fields, path), dict)), None)

    def is_all_in(self, sent: dict[Key, Any]) -> bool:
        """Returns whether a JSON body has every field of the record, at any depth."""
        paths = ((*self.in_body, *path) for path, _ in values.walk(self.fields))
        return all(any(key[: len(path)] == path for key in sent) for path in paths)

    def _counterparts(self, key: Key) -> Iterator[Key]:
        key = nested(key)
        if key[: len(self.in_body)] != self.in_body or key == self.in_body:
            return
        *outer, last = key[len(self.in_body) :]
        yield *outer, last
        yield *outer, last, "raw"
        for id_key in ID_KEYS[:2]:
            yield *outer, re.sub(r"_id$|Id$", "", last), id_key


_MISSING = object()


def nested(key: Key) -> Key:
    """Returns the keys that a form's name such as `post[title]` stands for."""
    return tuple(part for name in key for part in re.findall(r"[^\[\]]+", name) or [name])


def find_record(one: Try, context: Context) -> Record | None:
    """Returns the record that a request edits, or None if it adds one, or none was read."""
    history = context.history
    reads = [
        each for each in history.before(one.exchange, history.data, _MOST_ANSWERS) if each.method == "GET"
    ]
    return record_in([*reads, *_preloaded(one)], one, context)


def record_in(answers: Iterable[Exchange], one: Try, context: Context) -> Record | None:
    """Returns the record that a request edits, if one of these answers has it."""
    sent = {nested(key): value for key, value in one.sent.items() if key}
    ids = _ids_of(one, sent)
    nouns = set(map(singular, one.path_words)) - {"api"}
    found = []
    for answer in (each for each in answers if each.status == 200):
        has_same_path = answer.url.path == one.exchange.url.path
        is_same_address = has_same_path and context.routes.of(answer.url).shape == one.route.shape
        if not is_same_address and nouns.isdisjoint(map(singular, words(answer.url.path))):
            continue
        for record in _records_in(answer, ids, is_same_address):
            count, record.in_body = _overlap(sent, record.fields)
            is_edited = count and (ids or one.says_edit or count * 2 > len(sent))
            if is_edited or (ids and not sent and matched_version(record, one)):
                found.append(((not record.id_key, count), record))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _ids_of(one: Try, sent: dict[Key, Any]) -> list[str]:
    """Returns what may name the record. The 3 of POST /posts/3/comments names another."""
    if one.route.slots and (one.says_edit or one.route.ends_in_record):
        return [one.route.slots[-1].value]
    return [
        values.text_of(value)
        for key, value in sent.items()
        if key[-1] in ID_KEYS[:2] and len(key) < 3 and value
    ]


def _records_in(answer: Exchange, ids: list[str], is_same_address: bool) -> Iterator[Record]:
    data = json_of(answer)

    def id_key_of(fields: dict[str, Any]) -> str:
        return next((name for name in ID_KEYS if name in fields and values.text_of(fields[name]) in ids), "")

    for key, fields in values.objects_in(data):
        if (is_same_address and not key) or id_key_of(fields) or (is_same_address and not ids):
            yield Record(answer, key, fields, ())
    for key, items in values.lists_in(data):
        yield from (Record(answer, key, item, (), name) for item in items if (name := id_key_of(item)))


def _overlap(sent: dict[Key, Any], fields: dict[str, Any]) -> tuple[int, Key]:
    """Returns the part of a body that has most of a record's fields, and how many."""
    parts: dict[Key, set[str]] = {}
    for key in sent:
        for depth in range(min(len(key), 3)):
            if key[depth] in fields and key[depth] not in ID_KEYS[:2]:
                parts.setdefault(key[:depth], set()).add(key[depth])
    return max(((len(names), key) for key, names in parts.items()), key=lambda pair: pair[0], default=(0, ()))


def _preloaded(one: Try) -> Iterator[Exchange]:
    """Yields the read of a request's address whose answer came inside the page, under that address."""
    page, url = one.page, one.exchange.url
    if page is None or not one.route.slots:
        return
    # JSON in a page often has its slashes escaped.
    tail = r"\\?/".join(map(re.escape, [*one.route.segments[-2:-1], one.route.slots[-1].value]))
    for found in re.finditer(rf'{tail}(?:\?([^"]*))?"\s*:\s*(?=\{{)', page.text or ""):
        with suppress(ValueError, RecursionError):
            data = json.JSONDecoder().raw_decode(page.text or "", found.end())[0]
            records = (fields for _, fields in values.objects_in(data, depth=1) if "id" in fields)
            if record := next(records, None):
                kept = [(key, value) for key, value in url.params.items() if value.startswith("/")]
                address = url.copy_with(params=[*kept, *httpx.QueryParams(found[1] or "").multi_items()])
                read = Exchange("GET", address, "xhr", one.exchange.started, one.exchange.request_headers)
                read.response_headers["content-type"], read.text = "application/json", json.dumps(record)
                yield read


def matched_version(record: Record, one: Try) -> tuple[Key, str, str] | None:
    """Returns where a record has the version in a request's If-Match, and the header's text around it."""
    header = one.exchange.request_headers.get("if-match", "")
    for path, value in values.walk(record.fields):
        is_named = 0 < len(path) < 3 and ("etag" in path[-1].lower() or values.is_version(path[-1], value))
        if is_named and isinstance(value, str | int) and value != "":
            found = re.fullmatch(rf'((?:W/)?"|){re.escape(str(value))}("?)', header)
            if found:
                return path, found[1], found[2]
    return None


def version_expression(record: Record, after: Any) -> str | None:
    """Returns the JMESPath of what changes with each save of a record. `after` is the write's answer."""
    saved = next(
        (
            fields
            for _, fields in values.objects_in(after)
            if fields.keys() & record.fields.keys() & set(ID_KEYS)
        ),
        {},
    )
    own = [name for name, value in record.fields.items() if values.is_version(name, value)]
    changed = [name for name in own if saved.get(name) != record.fields[name]] or own
    counters = [name for name in changed if isinstance(record.fields[name], int)]
    if counters or not changed:
        return values.expression(counters[:1]) if counters else None
    # A time alone would miss a second edit within one second.
    later = dict(_counters(saved))
    grown = [path for path, value in _counters(record.fields) if later.get(path, value) != value]
    count = min(grown, key=lambda path: path[-1] != "count", default=None)
    time = values.expression(changed[:1])
    return f"join('/', [to_string({time}), to_string({values.expression(count)})])" if count else time


def _counters(data: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], int]]:
    """Yields the whole numbers that are somewhere under a version's name."""
    if isinstance(data, dict | list) and len(path) < 5:
        for key, inner in data.items() if isinstance(data, dict) else enumerate(data[:1]):
            yield from _counters(inner, (*path, key))
    elif isinstance(data, int) and any(isinstance(key, str) and values.is_version(key, 1) for key in path):
        yield path, data


def _at(data: Any, path: Key) -> Any:
    for key in path:
        if not isinstance(data, dict) or key not in data:
            return _MISSING
        data = data[key]
    return data
