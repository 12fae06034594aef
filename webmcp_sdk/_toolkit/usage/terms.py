"""What calls and journeys can be searched by. Each term is a query parameter, whose value is `:name`."""

from typing import NamedTuple


class Term(NamedTuple):
    label: str
    condition: str
    of_journeys: bool = False


_FAILED = "verdict NOT IN ('ok', 'empty', 'reported_missing')"
_NAMES = "EXISTS (SELECT 1 FROM json_each(detail, '$.{}_arguments') WHERE value = :{})"
_LINE = "instr(char(10) || {0} || char(10), char(10) || :{1} || char(10))"

# These four have a field in the search form. The others come from the count that was opened.
TYPED = ("tool", "error", "page", "journey_id")
TERMS = {
    "tool": Term("Tool", "tool = :tool"),
    "error": Term("Error", f"{_FAILED} AND instr(lower(verdict || ' ' || why), lower(:error))"),
    "page": Term("Page", "instr(page, :page)"),
    "journey_id": Term("Journey", "name >= :journey_id AND name < :journey_id || char(1114111)", True),
    "verdict": Term(
        "Result",
        f"""CASE :verdict WHEN 'failed' THEN {_FAILED} WHEN 'succeeded' THEN NOT {_FAILED}
        WHEN 'found nothing' THEN verdict = 'empty'
            OR (verdict = 'not_found' AND nature IN ('read', 'search'))
        ELSE verdict = :verdict END""",
    ),
    "why": Term("Why", "why = rtrim(:why, char(9))"),
    "argument": Term(
        "Argument at fault",
        f"""CASE :argument WHEN '(none)' THEN NOT instr(detail, '_arguments":[')
        WHEN '(invented name)' THEN instr(detail, '"unknown_arguments":[')
            AND NOT instr(detail, '"invalid_arguments":[')
        ELSE {_NAMES.format("invalid", "argument")} END""",
    ),
    "outcome": Term("Outcome", "json_extract(detail, '$.outcome') = :outcome"),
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
    "seconds": Term("Seconds", "at < strftime('%s', :from) + :seconds"),
    "replay": Term("Replays", "replay"),
    "reached": Term(
        "Journey",
        """CASE :reached WHEN 'gave up' THEN ending NOT IN ('ok', 'goal') WHEN 'any goal' THEN goal != ''
        ELSE goal = :reached END""",
        True,
    ),
    "last_tool": Term("Last tool tried", "last_tool = :last_tool", True),
    "ending": Term("Ending", "ending = :ending", True),
    "trouble": Term("Trouble", _LINE.format("troubles", "trouble"), True),
    "stopped": Term("Stopped there", ":trouble != '' AND " + _LINE.format("stopped_by", "trouble"), True),
}


def are_of_journeys(names: list[str]) -> bool:
    """Such a search has no list of calls. A journey's id narrows either list."""
    return any(TERMS[name].of_journeys for name in names if name != "journey_id")
