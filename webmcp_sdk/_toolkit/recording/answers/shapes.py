"""Chooses a job's `extract` or `result`. Each is kept only if it finds something in the recorded answers."""

from collections.abc import Sequence
from typing import Any

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._toolkit.recording.answers.content import Page, record_fields
from webmcp_sdk._toolkit.recording.answers.evidence import Evidence
from webmcp_sdk._toolkit.recording.answers.json_paths import quoted
from webmcp_sdk._toolkit.recording.answers.json_results import Projection, as_hash
from webmcp_sdk._toolkit.recording.answers.lists import Rows, find_rows, rows_extract
from webmcp_sdk._toolkit.recording.answers.trails import Trail
from webmcp_sdk._toolkit.recording.answers.wanted import Wanted, json_place, page_place

Options = dict[str, Any]

_NEXT_PAGE = "a[rel~=next]"


def wanted_places(job: Evidence, wanted: Sequence[Wanted]) -> dict[str, str]:
    """Returns the place of each wanted value that a good answer holds."""
    found: dict[str, str] = {}
    for each in wanted:
        for content in (trail.last for trail in job.good):
            place = (page_place if content.is_html else json_place)(content, each, job.selectors)
            if place:
                found.setdefault(each.name, place)
    return found


def result_for(
    job: Evidence, answers: Sequence[Content], places: dict[str, str], *, signs_in: bool
) -> Options:
    """Returns the options for answers that are JSON or plain text."""
    if not answers[0].is_json:
        # Without `result`, an agent gets only the size of an attachment.
        is_attached_text = answers[0].response.is_file and answers[0].text
        return {"result": as_hash(places or {"text": "@"})} if places or is_attached_text else {}
    bodies = [answer.value() for answer in answers]
    typed = [text for trail in job.good for text in trail.attempt.typed]
    fields = Projection(job.selectors, typed, signs_in=signs_in).fields(bodies)
    if fields is None:
        if all(place == quoted(name) for name, place in places.items()):
            return {}
        return {"result": f"merge(@, {as_hash(places)})" if isinstance(bodies[0], dict) else as_hash(places)}
    return {"result": as_hash(fields | places)}


def extract_for_read(job: Evidence, places: dict[str, str]) -> Options:
    """Returns the options for a list or a record's page. With none, the agent gets the page's text."""
    tries = [(trail, Page(trail.last, job.calm)) for trail in job.good if trail.last.is_html]
    lists = [
        (rows, page)
        for trail, page in tries
        if (rows := find_rows(page, _searched(trail))) and _is_list(rows, trail, page)
    ]
    for rows, page in sorted(lists, key=lambda each: -len(each[0].nodes)):
        if results := rows_extract(rows, page, job.selectors):
            more = {"next_page": f"{_NEXT_PAGE}@href"} if page.content.shows(_NEXT_PAGE) else {}
            # The title tells a page with no rows from a page that the tool no longer fits.
            return {"extract": {"title": "title", "results": results, **more, **places}}
    fields: Options = dict(record_fields(tries[0][1], job.selectors))
    if any(page.root.css_first(field) is None for _, page in tries for field in fields.values()):
        fields = {}
    # The links of a record's parts, or of a search whose rows were not seen, are only in the page's own text.
    if not places and any(_may_list(trail, page) for trail, page in tries):
        return {}
    if any(
        field.endswith("@textContent") or "textarea" in _tag_at(tries[0][1], field)
        for field in places.values()
    ):
        fields.pop("text", None)  # the source says the same
    elif places and not fields:
        fields = {"title": "title", "text": "body"}
    return {"extract": fields | places} if fields or places else {}


def extract_for_write(job: Evidence, *, signs_in: bool) -> Options:
    """Returns the options that give the site's message, and the record if the page shows what was stored."""
    trail = job.good[0]
    if not trail.last.is_whole_page:
        return {}
    fields = {"title": "title"}
    messages = job.baseline.new_messages(trail.last)
    if said := [each for each in messages if each.tone == "success"] or messages:
        fields["message"] = said[0].selectors[0]
    if not signs_in:
        record = record_fields(Page(trail.last, job.calm), job.selectors)
        if not record:
            return {}
        fields |= record
    return {"extract": fields} if trail.last.root.css_first(fields["title"]) else {}


def _tag_at(page: Page, field: str) -> str:
    node = None if "@" in field else page.root.css_first(field)
    return (node and node.tag) or ""


def _searched(trail: Trail) -> list[str]:
    """Returns what was typed into a search box, as opposed to what names a record."""
    first = trail.steps[0]
    sent = [*first.url.params.multi_items(), *first.body.fields]
    return [
        value
        for name, value in sent
        if value in trail.attempt.typed and not value.isdigit() and not name.lower().endswith(("id", "page"))
    ]


def _is_list(rows: Rows, trail: Trail, page: Page) -> bool:
    """True if the rows are what the page is for. A record's comments or its table of facts are not."""
    if _searched(trail):
        return (
            rows.matches_search and (rows.links > 0 or len(rows.nodes) > 1 or rows.nodes[0].tag == "tr")
        ) or (rows.links > 1 and rows.share > 0.5)
    url = trail.steps[0].url
    names_record = any(
        part in trail.attempt.typed
        for part in (url.path.rstrip("/").rpartition("/")[2], *url.params.values())
    )
    has_own_links = rows.links > len(rows.nodes) / 2 or (rows.nodes[0].tag == "tr" and not names_record)
    return has_own_links and not names_record and rows.share > 0.5


def _may_list(trail: Trail, page: Page) -> bool:
    rows = find_rows(page, ())
    has_links = rows is not None and rows.links > 1 and rows.links == len(rows.nodes) and rows.share > 0.5
    return bool(_searched(trail)) or has_links
