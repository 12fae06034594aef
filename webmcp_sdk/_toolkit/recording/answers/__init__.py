"""Drafts what a job's answers mean: `success`, `errors`, `extract` and `result`.

`verdicts.py` tells good tries from refused ones. `rules.py` and `shapes.py` choose the options, and try them
on the recorded answers with the server's own code.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from webmcp_sdk._toolkit.recording.answers.evidence import Evidence, evidence_of
from webmcp_sdk._toolkit.recording.answers.flags import differing_flag
from webmcp_sdk._toolkit.recording.answers.json_paths import expression
from webmcp_sdk._toolkit.recording.answers.rules import SIGN_IN_ERRORS, rules_for_read, rules_for_write
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors
from webmcp_sdk._toolkit.recording.answers.shapes import (
    extract_for_read,
    extract_for_write,
    result_for,
    wanted_places,
)
from webmcp_sdk._toolkit.recording.answers.trails import Attempt, content_of, replay
from webmcp_sdk._toolkit.recording.answers.verdicts import Verdict
from webmcp_sdk._toolkit.recording.answers.wanted import Wanted, json_place, page_place
from webmcp_sdk._toolkit.recording.model import Exchange, Recording

__all__ = ["Answers", "Attempt", "Wanted", "can_return", "draft_answers", "judge", "place_in_page"]

NO_REFUSAL = "No refused try of this job was recorded"
ASK_FOR_MISTAKE = "Submit this form once with a mistake."


@dataclass
class Answers:
    options: dict[str, Any] = field(default_factory=dict)  # for the tool's entry
    comments: list[str] = field(default_factory=list)  # for the file
    advice: list[str] = field(default_factory=list)  # what the owner could do while recording
    returned: set[str] = field(default_factory=set)  # the names of the wanted values that the result has


def judge(attempts: Sequence[Attempt], recording: Recording, *, reads: bool | None = None) -> list[Verdict]:
    """Returns, for each try of one job, whether the site accepted it. By default, only a GET reads."""
    if reads is None:
        reads = all(attempt.exchange.method == "GET" for attempt in attempts)
    return evidence_of(attempts, recording, reads=reads).verdicts


def can_return(exchange: Exchange, value: str, name: str = "") -> bool:
    """True if the answer holds the value where a stable selector or expression reaches it."""
    content = content_of(exchange.final)
    find = page_place if content.is_html else json_place
    return find(content, Wanted(name, value), Selectors(())) is not None


def place_in_page(page: Exchange, value: str) -> str | None:
    """Returns a field of `extract` that gives a value of this page, if there is a stable one."""
    content = content_of(page)
    place = page_place(content, Wanted("", value), Selectors([value]))
    node = content.root.css_first(place) if place and "@" not in place else None
    # Another record's text may have line ends, which most elements would lose.
    return f"{place}@textContent" if node and node.tag not in ("textarea", "script") else place


def draft_answers(
    attempts: Sequence[Attempt],
    recording: Recording,
    *,
    reads: bool,
    wanted: Sequence[Wanted] = (),
    others: Sequence[Sequence[Attempt]] = (),
    kept: Collection[str] = (),
    signs_in: bool = False,
) -> Answers:
    """Drafts the options that judge and shape one job's answers.

    Args:
        wanted: Values that this read must return.
        others: The tries of the site's other jobs, whose refusals show how the site marks an error.
        kept: Names of fields that a JSON result keeps wherever they are.
        signs_in: The job is the sign-in, so its answer may hold a token under any name.
    """
    typed_elsewhere = [text for tries in others for each in tries for text in each.typed]
    job = evidence_of(attempts, recording, typed_elsewhere, reads=reads)
    if reads:
        rules = rules_for_read(job)
    else:
        writes = [tries for tries in others if any(each.exchange.method != "GET" for each in tries)]
        neighbours = [evidence_of(tries, recording, reads=False) for tries in writes]
        rules = rules_for_write(job, neighbours, signs_in=signs_in)
    places = wanted_places(job, wanted)
    shape = _shape(job, rules, places, kept, reads=reads, signs_in=signs_in)
    answers = Answers(rules | shape, returned=set(places))
    if reads or ("extract" in shape and not signs_in):
        answers.options["untrusted_content"] = True
    _explain_gaps(answers, job, reads=reads)
    return answers


def _shape(
    job: Evidence,
    rules: dict[str, Any],
    places: dict[str, str],
    kept: Collection[str],
    *,
    reads: bool,
    signs_in: bool,
) -> dict[str, Any]:
    if not job.good:
        return {}
    first = job.good[0]
    # A redirect that the page's script follows is followed by the tool only if `success` names it.
    success = rules.get("success")
    follows = first.steps[0].redirect or (isinstance(success, str) and success.startswith(("/", "redirect")))
    answers = [trail.last if follows else trail.own for trail in job.good]
    if answers[0].is_html and reads:
        shape = extract_for_read(job, places)
    elif answers[0].is_html:
        shape = extract_for_write(job, signs_in=signs_in, is_confirmed=success is not None)
    else:
        shape = result_for(job, answers, places, kept, signs_in=signs_in) if answers[0].text else {}
    for trail in job.good:
        plain, shaped = replay(trail, rules, reads=reads), replay(trail, rules | shape, reads=reads)
        has_new_note = "note" in shaped.result and "note" not in plain.result
        if shaped.outcome != plain.outcome or (has_new_note and not places):
            return {}
    return shape


def _explain_gaps(answers: Answers, job: Evidence, *, reads: bool) -> None:
    def outcomes(verdict: Verdict) -> set[str]:
        trails = job.good if verdict == "good" else job.refused
        return {replay(trail, answers.options, reads=reads).outcome for trail in trails}

    if not job.good:
        answers.comments.append("No try of this job succeeded, so nothing says what a success looks like.")
        answers.advice.append("Do this once so that it succeeds.")
        return
    if reads:
        return
    is_unconfirmed = outcomes("good") != {"ok"}
    flag = differing_flag(job.good)
    if flag and not any(isinstance(key, str) and job.selectors.is_private(key) for key in flag.path):
        answers.comments.append(
            f"The answers differ in `{expression(flag.path)}`, and nothing shows whether one of them is a "
            "refusal, so both count as a success. If one is, add `success` with the other's value."
        )
    elif not job.refused:
        is_borrowed = answers.options.get("errors") not in (None, SIGN_IN_ERRORS)
        borrowed = " `errors` is how the site refused other jobs." if is_borrowed else ""
        so = ", so its calls are unconfirmed" if is_unconfirmed else ""
        answers.comments.append(f"{NO_REFUSAL}{so}.{borrowed}")
        answers.advice.append(ASK_FOR_MISTAKE)
    elif is_unconfirmed:
        answers.comments.append(
            "Nothing in the markup tells a success from a refusal, so calls are unconfirmed. Add `success`."
        )
    elif outcomes("refused") != {"failed"}:
        answers.comments.append("The refusal had no message that could be found. Add `errors`.")
