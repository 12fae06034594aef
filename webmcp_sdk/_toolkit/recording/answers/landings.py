"""Turns the address that a good try led to into a pattern for `success`."""

import re
from collections.abc import Iterator, Sequence

import httpx

from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors
from webmcp_sdk._toolkit.recording.answers.trails import Trail, address_at

_WORD = re.compile(r"[A-Za-z_-]{1,24}(?:\.[a-z]{2,4})?")


def landing_patterns(trail: Trail, selectors: Selectors) -> Iterator[str]:
    """Yields patterns for the try's landing page, the widest first. None matches the page of its form."""
    target = trail.target
    if target is None or target.netloc != trail.steps[0].url.netloc:
        return
    path = _path_pattern(target, trail, selectors)
    before = trail.attempt.page.url.params if trail.attempt.page else httpx.QueryParams()
    added = [(name, value) for name, value in target.params.items() if _is_word(name, selectors) and value]
    patterns = [path]
    patterns += [f"{path}?{name}={{value}}" for name, _ in added if name not in before]
    patterns += [
        f"{path}?{name}={value}"
        for name, value in added
        if (_is_word(value, selectors) or value in ("0", "1")) and before.get(name) != value
    ]
    for pattern in patterns:
        if not any(address_at(url).matches(pattern) for url in _starts(trail)):
            yield pattern


def names_new_record(trail: Trail, earlier: Sequence[httpx.URL]) -> bool:
    """True if the try led to a number or an id that was nowhere before. A refusal has none to lead to."""
    target = trail.target
    if target is None or any(url.path == target.path and url.query == target.query for url in earlier):
        return False
    body = trail.steps[0].body
    known = {part for url in _starts(trail) for part in (*url.path.split("/"), *url.params.values())}
    known.update(value for _, value in body.fields)
    is_new_path = all(url.path != target.path for url in earlier)
    return is_new_path and any(
        re.search(r"\d", part) and part not in known for part in target.path.split("/")
    )


def _starts(trail: Trail) -> list[httpx.URL]:
    return [each.url for each in (trail.attempt.page, trail.steps[0]) if each]


def _path_pattern(target: httpx.URL, trail: Trail, selectors: Selectors) -> str:
    """A part stays only if it is the first, or the job's own address has it. Any other may be a record's."""
    known = {part for url in _starts(trail) for part in url.path.split("/")}
    typed_words = {word for text in trail.attempt.typed for word in words_of(text)}
    parts, count = [], 0
    for index, part in enumerate(target.path.split("/")):
        is_slug = bool(part) and typed_words.issuperset(words_of(part))
        if not part or (_is_word(part, selectors) and (part in known or (index == 1 and not is_slug))):
            parts.append(part)
        else:
            count += 1
            parts.append("{id}" if count == 1 else f"{{id{count}}}")
    return "/".join(parts)


def _is_word(text: str, selectors: Selectors) -> bool:
    return bool(_WORD.fullmatch(text)) and not selectors.is_private(text)
