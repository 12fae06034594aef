"""Proposes `success` and `errors` for a job that is answered with pages and redirects."""

from collections.abc import Iterator, Sequence

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._toolkit.recording.answers.evidence import Evidence
from webmcp_sdk._toolkit.recording.answers.landings import landing_patterns, names_new_record
from webmcp_sdk._toolkit.recording.answers.messages import texts_at, unmarked_messages
from webmcp_sdk._toolkit.recording.answers.selectors import shown_elements
from webmcp_sdk._toolkit.recording.answers.trails import Trail
from webmcp_sdk._toolkit.recording.answers.verdicts import leads_back

_SIGN_OUT = [
    f"[{attribute}*={word}]"
    for word in ("logout", "signout", "sign_out", "sign-out", "log-out", "logoff")
    for attribute in ("href", "action", "data-url", "hx-post")
]
_MAX_MARKERS = 40


def error_selectors(job: Evidence, *, marked_only: bool = False) -> list[str]:
    """Returns selectors for the messages of the refusals. None matches a page of a good try."""
    innocent = [trail.last for trail in job.good] + job.form_pages
    chosen: list[str] = []
    for trail in job.refused:
        page = trail.last
        if not page.is_html or (trail.is_json and not trail.target):
            continue
        messages = job.baseline.new_messages(page)
        for tones in [("error",)] if marked_only else [("error",), ("warning",), ("neutral",)]:
            for message in (each for each in messages if each.tone in tones):
                # A word such as "message" also marks what people write, which other pages show.
                others = [*innocent, *job.calm] if message.tone == "neutral" else innocent
                if not any(message.text in text for text in _found(page, chosen)):
                    chosen += [each for each in message.selectors if is_absent(each, others)][:1]
            if _found(page, chosen):
                break
        if not (_found(page, chosen) or marked_only or trail.status >= 400) and job.good:
            chosen += _unmarked(trail, job, innocent)
    return list(dict.fromkeys(chosen))


def _unmarked(trail: Trail, job: Evidence, innocent: Sequence[Content]) -> list[str]:
    page, others = trail.last, [*innocent, *job.calm]
    for selector in unmarked_messages(page, others, job.selectors):
        if is_absent(selector, others):
            return [selector]
    # Both outcomes use one kind of message, but on different pages.
    messages = [each for each in job.baseline.new_messages(page) if each.tone == "neutral"]
    good_pages = [each.last for each in job.good]
    for marker in _markers(page, job, good_pages) if messages else ():
        selector = f"body:has({marker}) {messages[-1].selectors[0]}"
        if is_absent(selector, others):
            return [selector]
    return []


def is_absent(selector: str, pages: Sequence[Content]) -> bool:
    return not any(texts_at(page, selector) for page in pages)


def _found(page: Content, selectors: Sequence[str]) -> list[str]:
    return list(texts_at(page, ", ".join(selectors))) if selectors else []


def page_successes(job: Evidence, errors: str, *, signs_in: bool, redirect_may_refuse: bool) -> Iterator[str]:
    """Yields what may mark a success, the best first. The caller tries each on all the recorded answers.

    Args:
        errors: The selector that is drafted as `errors`, if any.
        redirect_may_refuse: This job or another of the site has refused with a redirect.
    """
    trail = job.good[0]
    page = trail.last
    for message in job.baseline.new_messages(page):
        if message.tone == "success":
            yield from (each for each in message.selectors if not any(p.shows(each) for p in job.calm))
    # Where a sign-in leads depends on the user.
    if signs_in:
        if job.refused and trail.target and not any(each.target for each in job.refused):
            yield "redirect"
        yield from (each for each in _SIGN_OUT if not any(form.shows(each) for form in job.form_pages))
    earlier = [each.url for each in job.recording.exchanges if each.started < trail.steps[0].started]
    is_new_record = names_new_record(trail, earlier)
    if not (job.refused or is_new_record):
        return
    patterns = list(landing_patterns(trail, job.selectors))
    # A query that a good try gains may depend on the record, so it is used only where nothing else tells.
    yield from (
        pattern for pattern in patterns if "?" not in pattern and (is_new_record or redirect_may_refuse)
    )
    if job.refused and trail.target and not redirect_may_refuse:
        yield "redirect"
    if any(each.target for each in job.refused):
        yield from (pattern for pattern in patterns if "?" in pattern)
    unless_refused = f":not(:has({errors}))" if errors and "body" not in errors else ""
    if not leads_back(trail) and page.is_whole_page:
        unlike = [*job.form_pages, *(() if job.refused else job.calm)]
        for marker in _markers(page, job, unlike + [each.last for each in job.refused]):
            yield f"body:has({marker}){unless_refused}" if unless_refused else marker
    if not job.refused:
        return
    # Both end on one page, and only the refusal has a message.
    if unless_refused and any(each.last.messages(errors) for each in job.refused):
        for marker in _markers(page, job, []):
            yield f"body:has({marker}){unless_refused}"
    if not page.is_whole_page:
        yield from _markers(page, job, [each.last for each in job.refused])
        # A refusal shows the form again, and a success shows the record in its place.
        outer = page.root.css_first("body > *") if page.is_html else None
        if outer and all(each.last.is_html and each.last.shows("form") for each in job.refused):
            yield f"body:not(:has(form)){unless_refused} > {outer.tag}"


def _markers(page: Content, job: Evidence, unlike: Sequence[Content]) -> Iterator[str]:
    """Yields names of the page's parts that `unlike` lack, the outermost and the least common first."""
    if not page.is_html:
        return
    names = (name for node in shown_elements(page.root) for name in job.selectors.of_element(node)[:1])
    parts = [name for name in dict.fromkeys(names) if name.startswith((".", "#", "[name="))]
    own = [name for name in parts if not any(other.shows(name) for other in unlike)][:_MAX_MARKERS]
    if not unlike:  # it must not be a part that only this record has
        own = [name for name in own if all(form.shows(name) for form in job.form_pages)] or own
    yield from sorted(own, key=lambda name: sum(other.shows(name) for other in job.calm))[:5]
