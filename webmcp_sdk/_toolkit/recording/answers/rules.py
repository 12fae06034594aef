"""Chooses a job's `success` and `errors`. Each is kept only if it judges every recorded try rightly."""

from collections.abc import Iterator, Sequence
from typing import Any

from webmcp_sdk._toolkit.recording.answers.evidence import Evidence
from webmcp_sdk._toolkit.recording.answers.json_rules import json_errors, json_successes
from webmcp_sdk._toolkit.recording.answers.page_rules import error_selectors, is_absent, page_successes
from webmcp_sdk._toolkit.recording.answers.trails import Trail, outcome_of

Options = dict[str, Any]

SIGN_IN_ERRORS = "body:has([type=password]) :is([id*=error], [class*=error], .alert-danger, [role=alert])"


def rules_for_write(job: Evidence, others: Sequence[Evidence], *, signs_in: bool) -> Options:
    rules = _first_errors(job, _errors(job, others), reads=False)
    if not job.good:
        return rules
    for success in _successes(job, others, rules.get("errors"), signs_in=signs_in):
        tried = {"success": success, **(rules or _usual_sign_in_errors(job, signs_in=signs_in))}
        if all(_is_ok(trail, tried) for trail in job.good) and not any(
            _is_ok(trail, tried) for trail in job.refused + job.unclear
        ):
            return tried
    return rules


def rules_for_read(job: Evidence) -> Options:
    """A read borrows nothing: an error on its page may be a stale flash, or in a quoted text."""
    return _first_errors(job, _errors(job, ()), reads=True)


def _usual_sign_in_errors(job: Evidence, *, signs_in: bool) -> Options:
    """A sign-in that misses its `success`, and asks for the password again beside a message, has failed."""
    pages = [trail.last for trail in job.good] + job.form_pages
    fits = signs_in and _has_password(job) and is_absent(SIGN_IN_ERRORS, pages)
    return {"errors": SIGN_IN_ERRORS} if fits and not job.good[0].is_json else {}


def _is_ok(trail: Trail, rules: Options) -> bool:
    return outcome_of(trail, rules, reads=False) == "ok"


def _first_errors(job: Evidence, candidates: Iterator[Any], *, reads: bool) -> Options:
    """Returns the candidate that makes most refusals fail, among those that make no good try fail."""
    safe = [
        {"errors": errors}
        for errors in candidates
        if not any(outcome_of(trail, {"errors": errors}, reads=reads) == "failed" for trail in job.good)
    ]

    def failures(rules: Options) -> int:
        return sum(outcome_of(trail, rules, reads=reads) == "failed" for trail in job.refused)

    return max(safe, key=failures, default={})


def _errors(job: Evidence, others: Sequence[Evidence]) -> Iterator[Any]:
    """Yields the job's own, then those of other jobs whose answers are of the same kind."""
    own_json, own_selectors = _json_errors(job), error_selectors(job)
    innocent = [trail.last for each in (job, *others) for trail in each.good] + job.form_pages
    borrowed = [
        selector
        for other in others
        for selector in error_selectors(other, marked_only=True)
        if is_absent(selector, innocent) and not job.selectors.is_private(selector)
    ]
    has_pages = any(not trail.is_json and (trail.target or trail.own.is_html) for trail in job.trails)
    if own_json:
        yield own_json
    if own_selectors or (borrowed and has_pages):
        yield ", ".join(dict.fromkeys(own_selectors + borrowed))
    if not job.refused and any(trail.is_json for trail in job.good):
        # A site that refuses a sign-in with 200 may refuse its other jobs with 500.
        yield from sorted(filter(None, map(_json_errors, others)), key=lambda each: "status" not in each)


def _json_errors(job: Evidence) -> Options | None:
    def has_data(trail: Trail) -> bool:
        return trail.is_json or (trail.own.response.media_type == "text/plain" and trail.status < 300)

    refused = [trail for trail in job.refused if has_data(trail) and not trail.target]
    return json_errors(list(filter(has_data, job.good)), refused, job.selectors)


def _successes(job: Evidence, others: Sequence[Evidence], errors: Any, *, signs_in: bool) -> Iterator[Any]:
    first = job.good[0]
    if not (first.own.is_html or first.steps[0].redirect or first.own.response.is_empty):
        yield from ({"json": each} for each in json_successes(job.good, job.refused, job.selectors))
        if not first.target:
            for other in (each for each in others if each.good and each.good[0].is_json):
                # Only the site's way to say yes carries over, and not a field of another kind of record.
                borrowed = json_successes(other.good, other.refused, job.selectors)
                yield from ({"json": each} for each in borrowed if " == " in each and not job.refused)
            return
        # Unlike "redirect", this is not met by a refusal that comes as a real redirect.
        if not any(trail.target for trail in job.refused) and job.refused:
            yield {"json": "redirect"}
    # A refused sign-in leads back to its form on many sites whose other forms do not.
    neighbours = [] if signs_in else [each for each in others if not _has_password(each)]
    redirect_may_refuse = any(trail.target for each in (job, *neighbours) for trail in each.refused)
    selector = errors if isinstance(errors, str) else ""
    yield from page_successes(job, selector, signs_in=signs_in, redirect_may_refuse=redirect_may_refuse)
    if first.target and job.refused and not any(trail.target for trail in job.refused):
        yield "redirect"


def _has_password(job: Evidence) -> bool:
    return any(page.shows("input[type=password]") for page in job.form_pages)
