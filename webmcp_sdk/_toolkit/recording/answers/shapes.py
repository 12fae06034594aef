"""Chooses a job's `extract` or `result`. Each is kept only if it finds something in the recorded answers."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._toolkit.recording.answers.content import Page, has_things_to_act_on, record_fields
from webmcp_sdk._toolkit.recording.answers.evidence import Evidence
from webmcp_sdk._toolkit.recording.answers.json_paths import quoted
from webmcp_sdk._toolkit.recording.answers.json_results import Projection, as_hash
from webmcp_sdk._toolkit.recording.answers.lists import Rows, find_rows, rows_extract
from webmcp_sdk._toolkit.recording.answers.trails import Trail
from webmcp_sdk._toolkit.recording.answers.wanted import Wanted, json_place, page_place

Options = dict[str, Any]

_NAMES_RECORD = re.compile(r"(?:id|page|slug|title)$", re.IGNORECASE)
_ROW_BUTTONS = ":is(li, tr):not(:has(a[href])) :is([hx-delete], [hx-put], [hx-patch])"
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
    job: Evidence,
    answers: Sequence[Content],
    places: dict[str, str],
    kept: Collection[str],
    *,
    signs_in: bool,
) -> Options:
    """Returns the options for answers that are JSON or plain text."""
    if not answers[0].is_json:
        # Without `result`, an agent gets only the size of an attachment.
        is_attached_text = answers[0].response.is_file and answers[0].text
        return {"result": as_hash(places or {"text": "@"})} if places or is_attached_text else {}
    bodies = [answer.value() for answer in answers]
    typed = [text for trail in job.good for text in trail.attempt.typed]
    fields = Projection(job.selectors, typed, kept, signs_in=signs_in).fields(bodies)
    if fields is None:
        if all(place == quoted(name) for name, place in places.items()):
            return {}
        return {"result": f"merge(@, {as_hash(places)})" if isinstance(bodies[0], dict) else as_hash(places)}
    return {"result": as_hash(fields | places)}


def extract_for_read(job: Evidence, places: dict[str, str]) -> Options:
    """Returns the options for a list or a record's page. With none, the agent gets the page's text."""
    tries = [(trail, Page(trail.last, job.calm)) for trail in job.good if trail.last.is_html]
    if results := _list_fields(job, tries):
        return {"extract": results | places}
    # The rows of a search that found nothing, and the links of a record's parts, are in the page's own text.
    if not places and any(_searched(trail) or _has_linked_rows(page) for trail, page in tries):
        return {}
    first = tries[0][1]
    # Only that text has the addresses of a row's buttons, and so the row's id.
    if not places and first.root.css_first(_ROW_BUTTONS):
        return {}
    fields = record_fields(first, job.selectors)
    if any(page.root.css_first(field) is None for _, page in tries for field in fields.values()):
        fields = {}
    if fields and not places and has_things_to_act_on(first) and _has_short_text(first, fields["text"]):
        return {}
    success = _record_marks(fields, job)
    if any(_is_source(first, place) for place in places.values()):
        fields.pop("text", None)  # the source says the same
    elif places and not fields:
        fields = {"title": "title", "text": "body"}
    return success | {"extract": fields | places} if fields or places else {}


def _record_marks(fields: dict[str, str], job: Evidence) -> Options:
    """Returns a `success` that a page without the record lacks. One of the record's parts is enough."""
    parts = [each for each in fields.values() if each not in ("title", "body", "main", "[role=main]")]
    pages = [page for page in job.calm if page.is_whole_page]
    own = [each for each in parts if not all(page.shows(each) for page in pages)]
    # A heading that has no name of its own may be a part of the record's text, which another record lacks.
    if own == [fields.get("title")] and re.search(r"(?:^| )h\d$", own[0]):
        own = parts if len(parts) > 1 else []
    success = ", ".join(own or parts) if own or len(parts) > 1 else ""
    return (
        {"success": success} if success and not any(each.last.shows(success) for each in job.refused) else {}
    )


def extract_for_write(job: Evidence, *, signs_in: bool, is_confirmed: bool) -> Options:
    """Returns the options that give the site's message, and the record that the write led to."""
    page = job.good[0].last
    if not page.is_whole_page:
        return {}
    fields = {"title": "title"}
    messages = job.baseline.new_messages(page)
    said = [each for each in messages if each.tone == "success" or not is_confirmed]
    if said:
        fields["message"] = said[-1].selectors[0]
    if not signs_in:
        own = Page(page, job.calm)
        record = record_fields(own, job.selectors)
        # An agent needs the links of a list, and all of a page that it must judge for itself.
        if not (record and is_confirmed) or _has_linked_rows(own):
            return {}
        fields |= record
    return {"extract": fields} if page.root.css_first(fields["title"]) else {}


def _list_fields(job: Evidence, tries: Sequence[tuple[Trail, Page]]) -> Options:
    lists = [
        (rows, page)
        for trail, page in tries
        if (rows := find_rows(page, _searched(trail))) and _is_list(rows, trail)
    ]
    for rows, page in sorted(lists, key=lambda each: (not each[0].hits, -len(each[0].nodes))):
        if results := rows_extract(rows, page, job.selectors):
            # The title tells a page with no rows from a page that the tool no longer fits.
            fields = {"title": "title", "results": results}
            return fields | {"next_page": f"{_NEXT_PAGE}@href"} if page.content.shows(_NEXT_PAGE) else fields
    return {}


def _has_short_text(page: Page, selector: str) -> bool:
    """True if the text that the SDK gives of any page, with its links, is little more than this part's."""
    part = "".join(page.content.messages(selector))
    return len(page.content.page_text(set(), "")) < 2.5 * len(part)


def _is_source(page: Page, place: str) -> bool:
    node = None if "@" in place else page.root.css_first(place)
    return place.endswith("@textContent") or (node is not None and node.tag in ("textarea", "pre"))


def _searched(trail: Trail) -> list[str]:
    """Returns what was typed into a search box, as opposed to what names a record."""
    first = trail.steps[0]
    sent = [*first.url.params.multi_items(), *first.body.fields]
    return [
        value
        for name, value in sent
        if value in trail.attempt.typed and not value.isdigit() and not _NAMES_RECORD.search(name)
    ]


def _is_list(rows: Rows, trail: Trail) -> bool:
    """True if the rows are what the page is for. A record's comments, or its table of facts, are not."""
    is_table = rows.nodes[0].tag == "tr"
    is_only_table = is_table and rows.links > 1 and len(trail.last.root.css("table")) == 1
    is_most = rows.share > (0.15 if is_only_table else 0.5)
    if _searched(trail):
        has_hits = rows.hits > 0 and (rows.links > 0 or len(rows.nodes) > 1 or is_table)
        return has_hits or (rows.links > 1 and is_most)
    url = trail.steps[0].url
    ends = [value for name, value in url.params.items() if _NAMES_RECORD.search(name) and name != "page"]
    names_record = any(
        part in trail.attempt.typed for part in (url.path.rstrip("/").rpartition("/")[2], *ends)
    )
    # One element may be the record itself, or the button of a list that is empty.
    only = rows.nodes[0] if len(rows.nodes) == 1 else None
    is_no_row = only is not None and bool(
        only.css_first("h1") or (only.tag == "li" and len(list(only.iter())) < 2)
    )
    return is_most and (rows.links > len(rows.nodes) / 2 or is_table) and not (names_record or is_no_row)


def _has_linked_rows(page: Page) -> bool:
    rows = find_rows(page, ())
    return rows is not None and rows.links == len(rows.nodes) > 1 and rows.share > 0.5
