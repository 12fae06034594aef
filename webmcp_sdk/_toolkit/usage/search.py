"""Lists the calls or journeys behind a count, a page at a time. No search reads the calls more than once."""

import heapq
import json
import re
import sqlite3
from functools import lru_cache, partial
from pathlib import Path

from webmcp_sdk._drivers.usage.calls import Detail, read_why
from webmcp_sdk._drivers.usage.database import reading
from webmcp_sdk._drivers.usage.definitions import revision_of
from webmcp_sdk._toolkit.usage import wording
from webmcp_sdk._toolkit.usage.journeys import journey_at
from webmcp_sdk._toolkit.usage.report import REPORT_VERSION, Call, FoundCall, Listing
from webmcp_sdk._toolkit.usage.terms import NO_RULE, TERMS, TYPED, are_of_journeys
from webmcp_sdk._toolkit.usage.view import Scope, View

PAGE_SIZE = 50
_REMEMBERED_ERRORS = 10_000
_NAMES_LABEL = re.compile(r"^(invented|missing or wrong): +", re.IGNORECASE)
_JOURNEY_CURSOR = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?)_([0-9]{1,18})")


def read_listing(path: Path, view: View) -> Listing:
    with reading(path) as db:
        search = _Search(db, view)
        tools = {
            name
            for service, name in db.execute("SELECT service, name FROM tools")
            if service in search.services
        }
        scope = search.scope
        listing = Listing(
            REPORT_VERSION,
            scope.range_name,
            scope.traffic,
            scope.all_services,
            sorted(tools),
            0,
            [],
            [],
            None,
        )
        if view.show == "journeys" or are_of_journeys(list(view.search)):
            search.find_journeys(listing)
        else:
            search.find_calls(listing)
        return listing


class _Search:
    def __init__(self, db: sqlite3.Connection, view: View) -> None:
        self.db, self.view, self.scope = db, view, Scope(db, view)
        self.services = [view.site] if view.site in self.scope.services else self.scope.services
        self.values: dict[str, object] = dict.fromkeys(TERMS, "")
        self.values |= {name: text.strip() if name in TYPED else text for name, text in view.search.items()}
        self.values |= {"services": json.dumps(self.services), "since": self.scope.since}
        # Most calls that go wrong do so in one of a few ways, and each way is put into words only once.
        remembered = lru_cache(_REMEMBERED_ERRORS)
        error = str(self.values["error"])
        self.values["argument_name"] = _NAMES_LABEL.sub("", error)
        db.create_function("cause_matches", 2, remembered(partial(_cause_matches, error)))
        db.create_function("rule_in", 1, remembered(lambda why: read_why(why)["rule"] or NO_RULE))
        db.create_function("drift_in", 1, remembered(lambda why: read_why(why)["drift"] or ""))
        # Revisions are compared over all the days that are kept.
        in_view = ["true" if "revision" in view.search else "at >= :since"]
        if self.services != self.scope.all_services:
            in_view.append("+service IN (SELECT value FROM json_each(:services))")
        if len(self.scope.samples) == 1:
            in_view.append(f"sample = {int(self.scope.samples[0])}")
        terms = [TERMS[name] for name in view.search]
        self.has_call_terms = any(not term.of_journeys for term in terms)
        of_calls = [term.condition for term in terms if not term.of_journeys]
        if "replay" not in view.search:
            of_calls.insert(0, "NOT replay")
        self.of_calls = _all([*in_view, *of_calls])
        self.of_journeys = _all([*in_view, *(term.condition for term in terms if term.of_journeys)])

    def find_calls(self, listing: Listing) -> None:
        matching = f"calls NOT INDEXED WHERE {self.of_calls}"
        if "journey_id" in self.view.search:
            named = f"SELECT id FROM journeys WHERE {TERMS['journey_id'].condition}"
            matching = f"calls WHERE journey IN ({named}) AND {self.of_calls}"
        before = int(self.view.before) if re.fullmatch("[0-9]{1,18}", self.view.before) else 2**62
        found = self.db.execute(
            f"SELECT id FROM {matching} AND id < {before} ORDER BY id DESC LIMIT {PAGE_SIZE + 1}", self.values
        ).fetchall()
        listing.calls = [self._call(number) for (number,) in found[:PAGE_SIZE]]
        listing.total = len(found) + self._count(f"{matching} AND id >= {before}")
        if len(found) > PAGE_SIZE:
            listing.next = str(found[-2][0])
            listing.total += self._count(f"{matching} AND id < {found[-1][0]}")

    def find_journeys(self, listing: Listing) -> None:
        having = f"+id IN (SELECT journey FROM calls NOT INDEXED WHERE {self.of_calls})"
        found = self.db.execute(
            f"""SELECT +at, id FROM journeys NOT INDEXED WHERE {self.of_journeys}
            AND {having if self.has_call_terms else "ending != ''"} ORDER BY id DESC""",
            self.values,
        ).fetchall()
        listing.total = len(found)
        if cursor := _JOURNEY_CURSOR.fullmatch(self.view.before):
            before = (float(cursor[1]), int(cursor[2]))
            found = [row for row in found if row < before]
        latest = heapq.nlargest(PAGE_SIZE, found)
        listing.journeys = [journey_at(self.db, number) for _, number in latest]
        if len(found) > PAGE_SIZE:
            listing.next = "{!r}_{}".format(*latest[-1])

    def _count(self, matching: str) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {matching}", self.values).fetchone()[0])

    def _call(self, number: int) -> FoundCall:
        service, journey, at, revision, tool, verdict, replay, *detail = self.db.execute(
            """SELECT calls.service, name, calls.at, revision, tool, verdict, replay, page, why, detail
            FROM calls JOIN journeys ON journeys.id = journey WHERE calls.id = ?""",
            (number,),
        ).fetchone()
        call = Call(tool, verdict, bool(replay), 0, Detail.from_columns(*detail))
        return FoundCall(service, journey, wording.timestamp(at), revision_of(revision), call)


def _cause_matches(words: str, verdict: str, why: str) -> bool:
    """Returns whether these words are in what a list shows of a call's cause, or in the facts behind that."""
    shown = [verdict, wording.verdict(verdict), *wording.causes(verdict, Detail(**read_why(why))), why]
    return words.casefold() in " ".join(shown).casefold()


def _all(conditions: list[str]) -> str:
    return " AND ".join(f"({condition})" for condition in conditions)
