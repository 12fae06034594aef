"""How the golden tools shape a result, so that it fits in the 1,500 characters that Chrome advises.

People write text of any length, so pages are cut by size. A page that is not the last has `next_page`.

A result is longer only if one record is. If a write's record is too long, `more` names the tool that has the
rest.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import HTTPException, Query

from webmcp_sdk.demo_sites.kit import answers
from webmcp_sdk.seeds import Topic

Json = dict[str, Any]
Page = Annotated[int, Query(ge=1)]

MAX_CHARS = 1450  # leaves room for next_page or more
PAGE_SIZE = 8  # the most rows in a page of a listing
TEXT_PER_PAGE = 1000


def only(row: Mapping[str, Any], *names: str) -> Json:
    """These fields, without the empty ones."""
    return {name: row[name] for name in names if row[name] not in (None, "", [])}


def listing(name: str, rows: Sequence[Any], page: int, total: int | None = None, **extra: Any) -> Json:
    """One page of the rows. Given a `total`, only the first `page * PAGE_SIZE` of them are needed."""
    total = len(rows) if total is None else total
    pages: list[Json] = [{"total": total, name: [], **extra}]
    for row in rows[: page * PAGE_SIZE]:
        shown = pages[-1][name]
        if len(shown) == PAGE_SIZE or (shown and not _fits(pages[-1] | {name: [*shown, row]})):
            pages.append({"total": total, name: [], **extra})
        pages[-1][name].append(row)
    return _turn_to(page, pages, "list", has_more=total > page * PAGE_SIZE)


def record(what: str, details: Json, page: int, **lists: Sequence[Any]) -> Json:
    """A record with lists, such as an invoice with its items. Later pages hold the rest of the lists."""
    pages: list[Json] = [details | {name: [] for name in lists}]
    for name, rows in lists.items():
        for row in rows:
            longer = pages[-1] | {name: [*pages[-1].get(name, []), row]}
            if _fits(longer):
                pages[-1] = longer
            else:
                pages.append({name: [row]})
    return _turn_to(page, pages, what)


def stored(first_page: Json, reader: str) -> Json:
    """A record as a write's answer. It names the tool that reads on, so that no agent repeats the write."""
    if first_page.pop("next_page", None):
        first_page["more"] = f"{reader} has the rest."
    return first_page


def reading(what: str, details: Json, page: int, text: str) -> Json:
    """One page of a long text. A page ends after a paragraph if it can, or else after a word."""
    pages: list[Json] = []
    while text or not pages:
        end = TEXT_PER_PAGE
        while end > 100 and not _fits(details | {"text": text[:end]}):
            end -= 100
        if end < len(text):
            end = text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1 or end
        pages.append(details | {"text": text[:end]})
        text = text[end:]
    return _turn_to(page, pages, what)


def help_on(question: str, topics: Sequence[Topic]) -> Json:
    """The best answers, and what else there is, so that an agent can tell when the site does not say."""
    found = answers(question, topics)
    return {
        "answers": [{"topic": topic.title, "text": topic.text} for topic in found],
        "other_topics": [topic.title for topic in topics if topic not in found],
    }


def _fits(result: Json) -> bool:
    return len(json.dumps(result, ensure_ascii=False, default=str)) <= MAX_CHARS


def _turn_to(page: int, pages: list[Json], what: str, *, has_more: bool = False) -> Json:
    if page > len(pages):
        raise HTTPException(404, f"This {what} ends on page {len(pages)}.")
    return pages[page - 1] | ({"next_page": page + 1} if has_more or page < len(pages) else {})
