"""Proposes `success` and `errors` for a job that is answered with JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.names import Secrecy, secrecy_of_field, words_of
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.json_paths import (
    Path,
    expression,
    is_sentence,
    literal,
    places,
    value_at,
)
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors
from webmcp_sdk._toolkit.recording.answers.trails import Trail
from webmcp_sdk._toolkit.recording.answers.verdicts import SUCCESS_FLAGS, names_errors

_MESSAGE_KEYS = word_set("message messages msg detail reason description")


def json_successes(good: Sequence[Trail], refused: Sequence[Trail], selectors: Selectors) -> Iterator[str]:
    """Yields expressions that may be true of every success. A 4xx needs none to tell it apart."""
    body = good[0].own.value()
    if isinstance(body, dict):
        yield from (key for key, value in body.items() if key.lower() in SUCCESS_FLAGS and value is True)
    rivals = [trail.own.value() for trail in refused if trail.status < 300 and not trail.own.is_html]
    if not rivals:
        return
    for path in _switches(good, rivals, selectors):
        yield f"{expression(path)} == {literal(value_at(body, path))}"
    present = [
        path
        for path, value in places(body)
        if value
        and _is_plain(path, selectors)
        and not is_sentence(value, selectors.typed)
        and not any(value_at(rival, path) for rival in rivals)
    ]
    # A record may lack any other field.
    present.sort(key=lambda path: (words_of(str(path[-1]))[-1:] != ["id"], len(path)))
    yield from map(expression, present[:5])


def json_errors(
    good: Sequence[Trail], refused: Sequence[Trail], selectors: Selectors
) -> dict[str, Any] | None:
    """Returns an `errors` that finds the message of each refusal, and cannot find a success's."""
    successes = [trail.own.value() for trail in good]
    parts: dict[str, None] = {}
    statuses = set()
    needs_status = False
    for trail in refused:
        body = trail.own.value()
        path = _message_path(body, successes, selectors)
        is_client_error = 400 <= trail.status < 500
        # The SDK reads a 4xx's report about fields by itself, and names the arguments.
        if is_client_error and not (path and isinstance(value_at(body, path), str) and _is_flat(path)):
            continue
        message = expression(path, every_item=True) if path is not None else "`true`"
        if condition := _condition(body, good, selectors):
            parts[f"{condition} && {message}"] = None
        elif path is None:
            continue
        elif any(map(names_errors, path)) or trail.status >= 400:
            parts[message] = None
            needs_status = needs_status or not any(map(names_errors, path))
        elif success := next(json_successes(good, refused, selectors), None) if good else None:
            parts[f"!({success}) && {message}"] = None
        statuses.add(trail.status)
    if not parts:
        return None
    errors: dict[str, Any] = {"json": " || ".join(parts)}
    return errors | {"status": sorted(statuses)} if needs_status or max(statuses) >= 500 else errors


def _condition(body: Any, good: Sequence[Trail], selectors: Selectors) -> str | None:
    """Returns an expression for the flag or the code by which this answer refuses."""
    if isinstance(body, dict):
        for key, value in body.items():
            if key.lower() in SUCCESS_FLAGS and value is False:
                return f"{key} == `false`"
    for path in _switches(good, [body], selectors) if good else ():
        place, value = expression(path), value_at(body, path)
        if isinstance(value, int) and not isinstance(value, bool):  # each kind of refusal has its own number
            return f"{place} != {literal(value_at(good[0].own.value(), path))} && {place} != `null`"
        if _is_switch(value):
            return f"{place} == {literal(value)}"
    return None


def _switches(good: Sequence[Trail], rivals: Sequence[Any], selectors: Selectors) -> Iterator[Path]:
    """Yields the places that have one short value in all successes, and another in each refusal."""
    bodies = [trail.own.value() for trail in good]
    sent = {
        name for trail in good for name, _ in [*trail.steps[0].body.fields, *leaves(trail.steps[0].body.json)]
    }
    if isinstance(bodies[0], dict) and not {"id", "_id"}.isdisjoint(bodies[0]):
        return  # a record's `status` is its own, and not the answer's
    for path, value in sorted([((), bodies[0]), *places(bodies[0])], key=lambda place: len(place[0])):
        if (
            len(path) <= 3
            and _is_switch(value)
            and str(value) not in selectors.typed * isinstance(value, str)
            and _is_plain(path, selectors)
            and sent.isdisjoint(path[-1:])
            and not (path and {"id", "count", "total", *_MESSAGE_KEYS} & {*words_of(str(path[-1]))})
            and all(value_at(body, path) == value for body in bodies)
            and all(value_at(rival, path) not in (None, value) for rival in rivals)
        ):
            yield path


def _is_switch(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"[A-Za-z_]{1,16}|[01]|200", value))
    return isinstance(value, int) and (value in (0, 1, 200, 201, 1000, 10000, 20000))


def _message_path(body: Any, successes: Sequence[Any], selectors: Selectors) -> Path | None:
    """Returns the place that holds a refusal's messages, whichever fields they are about."""
    if isinstance(body, str):
        return ()
    texts = [
        path
        for path, value in places(body)
        if isinstance(value, str)
        and value.strip()
        and (is_sentence(value, selectors.typed) or path[-1] in _MESSAGE_KEYS or names_errors(path[-1]))
        and not {"stack", "trace", "traceback"} & {*path}
    ]
    if not texts:
        return None

    def rank(path: Path) -> tuple[bool, bool, bool]:
        is_list_of_errors = any(map(names_errors, path[:-1]))
        return not is_list_of_errors, not is_sentence(value_at(body, path), ()), path[-1] not in _MESSAGE_KEYS

    path = min(texts, key=rank)
    for end in range(1, len(path)):
        holder = path[:end]
        is_own = not any(value_at(success, holder) for success in successes) and holder != ("data",)
        if names_errors(holder[-1]) or (is_own and successes):
            rest = [key for key in path[end:] if isinstance(key, str)]
            path = path if len(rest) == 1 and rest[0] in _MESSAGE_KEYS else holder
            break
    return None if any(isinstance(key, str) and selectors.is_private(key) for key in path) else path


def _is_flat(path: Path) -> bool:
    return all(isinstance(key, str) for key in path)


def _is_plain(path: Path, selectors: Selectors) -> bool:
    """True if every record has this place, and it names no secret."""
    return all(
        isinstance(key, str)
        and not (selectors.is_private(key) or re.search(r"\d\d", key))
        and secrecy_of_field(key) < Secrecy.LIKELY
        for key in path
    )
