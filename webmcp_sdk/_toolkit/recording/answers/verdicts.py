"""Tells a job's good tries from its refused ones, by their answers and never by their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.results import signs
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.sign_in_pages import is_sign_in_page
from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.recording.answers.flags import differing_flag
from webmcp_sdk._toolkit.recording.answers.json_paths import is_sentence, places
from webmcp_sdk._toolkit.recording.answers.messages import ERROR_WORDS, Baseline, texts_in
from webmcp_sdk._toolkit.recording.answers.trails import Trail, content_of, request_of

Verdict = Literal["good", "refused", "unclear"]

SUCCESS_FLAGS = word_set("success successful succeeded ok erfolg succes exito sucesso successo")
_YES = word_set("ok success true done saved")
_NO = word_set("error err fail failed failure invalid false ko nok denied declined refused")
_NOTHING_FOUND = re.compile(r"empty|no-?_?(?:results?|match|hits|data)|nothing", re.IGNORECASE)
_SURE = 3


@dataclass(frozen=True)
class _Weight:
    score: float  # at `-_SURE` or less, the try was refused whatever the others show
    complains: bool = False  # it has what a refusal has, so it is one if another try did better
    is_silent: bool = False  # nothing shows that anything happened


def verdicts_of(trails: Sequence[Trail], baseline: Baseline, *, reads: bool) -> list[Verdict]:
    weights = [_weigh(trail, trails, baseline, reads=reads) for trail in trails]
    best = max((weight.score for weight in weights if weight), default=0)
    verdicts: list[Verdict] = []
    for weight in weights:
        if weight is None:
            verdicts.append("unclear")
        elif weight.score <= -_SURE or (weight.complains and weight.score < min(best, 1)):
            verdicts.append("refused")
        else:
            verdicts.append("unclear" if weight.is_silent and weight.score < best else "good")
    if reads:
        return verdicts
    by_flag = _verdicts_by_flag(
        [
            (trail, weight)
            for trail, weight in zip(trails, weights, strict=True)
            if weight and weight.score > -_SURE
        ]
    )
    return [by_flag.get(id(trail), verdict) for trail, verdict in zip(trails, verdicts, strict=True)]


def _verdicts_by_flag(weighed: list[tuple[Trail, _Weight]]) -> dict[int, Verdict]:
    """Judges tries that little but an unfamiliar flag tells apart. The keys are the ids of their trails."""
    flag = differing_flag([trail for trail, _ in weighed])
    scores = [weight.score for _, weight in weighed]
    if flag is None or max(scores) >= _SURE:
        return {}
    refusing = flag.refusing_value()
    if refusing is None:
        if max(scores) - min(scores) >= 1:
            return {}
        blank = [value for value, trails in flag.trails.items() if all(map(_blanks, trails))]
        has_sentence = any(weight.complains for _, weight in weighed)
        refusing = blank[0] if len(blank) == 1 and has_sentence else None
    return {
        id(trail): "refused" if value is refusing else "good"
        for value, trails in flag.trails.items()
        for trail in trails
    }


def _weigh(trail: Trail, trails: Sequence[Trail], baseline: Baseline, *, reads: bool) -> _Weight | None:
    """Returns None if the answer cannot tell, as a crash or a lost connection cannot."""
    is_crash = trail.status in (502, 503, 504) or (trail.status >= 500 and not trail.is_json)
    if not trail.status or is_crash:
        return None
    if trail.status >= 400:
        return _Weight(-_SURE)
    if trail.steps[-1].status >= 400:
        return None
    if reads:
        return _weigh_read(trail, trails, baseline)
    if trail.is_json and not trail.target:
        return _weigh_json(trail)
    if trail.target or trail.own.is_html:
        return _weigh_page(trail, baseline)
    word = trail.own.text.strip().lower()
    return _Weight(-_SURE if word in _NO else 2 if word in _YES or not word else 0, complains=" " in word)


def _weigh_read(trail: Trail, trails: Sequence[Trail], baseline: Baseline) -> _Weight:
    """A search that finds nothing has not been refused, though some sites answer it much as a refusal."""
    page = trail.last
    if not page.is_html:
        body = page.json()
        has_no_rows = isinstance(body, dict) and any(
            value == [] and not names_errors(key) for key, value in body.items()
        )
        return _Weight(-_SURE if _json_refuses(body) and not has_no_rows else 0)
    if any(other.status == 200 and other.last.text and not other.last.is_html for other in trails):
        return _Weight(-_SURE)  # a page in place of the data
    if len(trail.steps) > 1 and is_sign_in_page(page, request_of(trail.steps[-1].url)):
        return _Weight(-_SURE)
    # A warning counts if the site has led away from the record that was asked for.
    tones = ("error", "warning") if len(trail.steps) > 1 else ("error",)
    errors = [
        message
        for message in baseline.new_messages(page)
        if message.tone in tones and not _NOTHING_FOUND.search(" ".join(message.selectors))
    ]
    return _Weight(-1 if errors else 0, complains=bool(errors))


def names_errors(key: object) -> bool:
    return isinstance(key, str) and not ERROR_WORDS.isdisjoint(words_of(key))


def _json_refuses(body: Any) -> bool:
    """The SDK's own signs, and a list of errors further in, as GraphQL has."""
    if not isinstance(body, dict):
        return body is False
    flags = [value for key, value in body.items() if key.lower() in SUCCESS_FLAGS]
    return any(flag is False or flag == 0 for flag in flags) or any(
        names_errors(path[-1]) and value and value != "0" and not any(isinstance(key, int) for key in path)
        for path, value in places(body)
        if len(path) == 1 or (len(path) <= 3 and isinstance(value, list))
    )


def _weigh_json(trail: Trail) -> _Weight:
    body, typed = trail.own.json(), trail.attempt.typed
    top = body if isinstance(body, dict) else {"": body}
    if any(key.lower() in SUCCESS_FLAGS and value is True for key, value in top.items()):
        return _Weight(_SURE)
    words = {value.lower() for value in top.values() if isinstance(value, str) and value not in typed}
    has_record = any(words_of(key)[-1:] in (["id"], ["uuid"]) and value for key, value in leaves(body))
    # A record may well have the status "failed".
    has_own_id = bool(top.get("id") or top.get("_id"))
    if _json_refuses(body) or (not has_own_id and (signs.shows_refusal(trail.own) or words & _NO)):
        return _Weight(-_SURE)
    values = [value for _, value in leaves(body)]
    echoes = any(value in typed for value in values if value)
    complains = any(is_sentence(value, typed) for value in values)
    score = 2 * bool(has_record or words & _YES) + 1.5 * echoes - 0.5 * complains
    has_flag = any(isinstance(value, bool) for value in top.values())
    return _Weight(score - 0.25 * (has_flag and _blanks(trail)), complains)


def _weigh_page(trail: Trail, baseline: Baseline) -> _Weight:
    page, target = trail.last, trail.target
    tones = {message.tone for message in baseline.new_messages(page)}
    has_error_in_address = target is not None and any(
        (names_errors(name) and value.lower() not in ("", "0", "false"))
        or (value.lower() in _NO - {"false"} and value not in trail.attempt.typed)
        for name, value in [*target.params.multi_items(), ("", target.path.rpartition("/")[2])]
    )
    if "success" in tones and "error" not in tones:
        return _Weight(_SURE)
    if "error" in tones or has_error_in_address or baseline.marks_a_field(page):
        return _Weight(-1, is_silent=True) if "success" in tones else _Weight(-_SURE)
    texts = texts_in(page)
    before = content_of(trail.attempt.page) if trail.attempt.page else None
    fresh = texts.difference(*(texts_in(each) for each in [*baseline.calm, *filter(None, [before])]))
    is_stored = _repeats_typed(fresh - _kept_in_fields(page), trail.attempt.typed)
    is_back = leads_back(trail)
    score = (
        (0 if target else -1)
        + (0 if is_back else 2)
        + 0.5 * is_stored
        - 0.25 * bool(tones and _blanks(trail))
    )
    score -= "warning" in tones
    # A page that only says no, where a good try is redirected.
    if not target and not is_back and page.is_whole_page:
        score -= 1
    complains = (
        bool(tones) or (not target and page.is_whole_page) or (is_back and bool(fresh) and not is_stored)
    )
    return _Weight(score, complains, is_silent=is_back and not is_stored)


def leads_back(trail: Trail) -> bool:
    """True if the try ends where it began, or on a page that has its form again."""
    page, target = trail.attempt.page, trail.target
    if target is not None and page is not None and trail.steps[-1].url == page.url:
        return True
    if not trail.last.is_html:
        return False
    sent = {name for name, _ in trail.steps[0].body.fields}
    for form in trail.last.root.css("form"):
        controls = {node.attributes["name"] for node in form.css("[name]:not([type=hidden], button)")}
        action = form.attributes.get("action") or trail.steps[-1].url.path
        is_same_action = action.partition("?")[0].endswith(trail.steps[0].url.path.rpartition("/")[2])
        if is_same_action and len(controls & sent) > len(controls) / 2:
            return True
    return False


def _repeats_typed(lines: set[str], typed: Sequence[str]) -> bool:
    """Only letters and digits count, since a site may format what was typed, or show only its start."""
    shown = [letters for line in lines if len(letters := _letters(line)) > 3]
    texts = [letters for text in typed if len(letters := _letters(text)) > 3]
    return any(text in line or line in text for line in shown for text in texts)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _kept_in_fields(page: Content) -> set[str]:
    return {" ".join(node.text().split()) for node in page.root.css("textarea")} if page.is_html else set()


def _blanks(trail: Trail) -> bool:
    """True if a field was left empty, which is the commonest way to make a mistake on purpose."""
    body = trail.steps[0].body
    return any(value == "" for _, value in [*body.fields, *leaves(body.json)])
