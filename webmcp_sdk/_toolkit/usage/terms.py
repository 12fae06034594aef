"""What calls and journeys can be searched by. Each term is a query parameter, whose value is `:name`."""

from typing import NamedTuple

from webmcp_sdk._drivers.usage.calls import NEUTRAL, SUCCESSES
from webmcp_sdk._drivers.usage.journeys import NOT_GIVING_UP


class Term(NamedTuple):
    label: str
    condition: str
    of_journeys: bool = False
    qualifies: str = ""  # the term without which this one means nothing


_SUCCEEDED = f"verdict IN {SUCCESSES}"
_FAILED = f"verdict NOT IN {(*SUCCESSES, *NEUTRAL)}"
_ARGUMENTS_AT_FAULT = "json_extract(detail, '$.invalid_arguments', '$.unknown_arguments')"
# search.py defines `cause_matches` and `:argument_name`. The names are searched here, since they are endless.
_ERROR = f"""NOT {_SUCCEEDED} AND (cause_matches(verdict, why) OR (
    instr(detail, '_arguments":[') AND instr(lower(detail), lower(:argument_name))
    AND instr(lower({_ARGUMENTS_AT_FAULT}), lower(:argument_name))
))"""
_NAMES = "EXISTS (SELECT 1 FROM json_each(detail, '$.{}_arguments') WHERE value = :{})"
_LINE = "instr(char(10) || {0} || char(10), char(10) || :{1} || char(10))"

NO_RULE = "(none)"
# These four have a field in the search form. The others come from the count that was opened.
TYPED = ("tool", "error", "page", "journey_id")
TERMS = {
    "tool": Term("Tool", "tool = :tool"),
    "error": Term("Error", _ERROR),
    "page": Term("Page", "instr(page, :page)"),
    "journey_id": Term("Journey", "name >= :journey_id AND name < :journey_id || char(1114111)", True),
    "verdict": Term(
        "Result",
        f"""CASE :verdict WHEN 'failed' THEN {_FAILED} WHEN 'succeeded' THEN {_SUCCEEDED}
        WHEN 'found nothing' THEN verdict = 'empty'
            OR (verdict = 'not_found' AND nature IN ('read', 'search'))
        WHEN 'found nothing or unconfirmed' THEN verdict IN ('empty', 'unconfirmed')
            OR (verdict = 'not_found' AND nature IN ('read', 'search'))
        ELSE verdict = :verdict END""",
    ),
    "why": Term("Why", "why = rtrim(:why, char(9))"),
    "rule": Term("Rule", "rule_in(why) = :rule"),
    "argument": Term(
        "Argument at fault",
        f"""CASE :argument WHEN '(none)' THEN NOT instr(detail, '_arguments":[')
        WHEN '(invented name)' THEN instr(detail, '"unknown_arguments":[')
            AND NOT instr(detail, '"invalid_arguments":[')
        ELSE {_NAMES.format("invalid", "argument")} END""",
    ),
    "outcome": Term("Outcome", "json_extract(detail, '$.outcome') = :outcome"),
    "drift": Term("Drift", "drift_in(why) != '' AND :drift IN ('any', drift_in(why))"),
    "invented": Term(
        "Invented", f"""instr(detail, '"unknown_arguments":[') AND {_NAMES.format("unknown", "invented")}"""
    ),
    "said": Term(
        "Report", "verdict = 'reported_missing' AND json_extract(detail, '$.missing_capability') = :said"
    ),
    "retried": Term("Retry after", "retried = :retried OR (:retried = 'anything' AND retried != '')"),
    "run": Term("Sequence", "run = :run OR substr(run, -length(:run) - 1) = char(9) || :run"),
    "revision": Term("Revision", "revision = :revision"),
    "from": Term("From", "at >= CAST(strftime('%s', :from) AS INTEGER)"),
    "seconds": Term("Seconds", "at < strftime('%s', :from) + :seconds", qualifies="from"),
    "replay": Term("Replays", "replay"),
    "reached": Term(
        "Journey",
        f"""CASE :reached WHEN 'gave up' THEN ending NOT IN {NOT_GIVING_UP} WHEN 'any goal' THEN goal != ''
        ELSE goal = :reached END""",
        True,
    ),
    "last_tool": Term("Last tool tried", "last_tool = :last_tool", True),
    "ending": Term("Ending", "ending = :ending", True),
    "trouble": Term("Trouble", _LINE.format("troubles", "trouble"), True),
    "stopped": Term(
        "Stopped there",
        ":trouble != '' AND " + _LINE.format("stopped_by", "trouble"),
        True,
        qualifies="trouble",
    ),
}


def are_of_journeys(names: list[str]) -> bool:
    """Returns whether a search is for journeys.

    Such a search has no list of calls. A journey's id narrows either list.
    """
    return any(TERMS[name].of_journeys for name in names if name != "journey_id")
