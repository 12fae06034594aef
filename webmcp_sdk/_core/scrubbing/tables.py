"""Finds the cells of tables: in a page's text, in CSV, and in JSON that lists its columns apart."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from webmcp_sdk._core.scrubbing.names import Secrecy

_PIPE_TABLE = re.compile(r"^(?:\|[^\n]*\n)+\|[^\n]*", re.MULTILINE)
_CSV_HEAD = re.compile(r'\ufeff?[\w ."-]{0,64}([,;\t])[\w ."\t,;-]{0,2000}\r?\n')
_CELLS = {sign: re.compile(rf'(?:"[^"\n]*"|[^{sign}\n])*[{sign}\n]?') for sign in "|,;\t"}
# Up to three words, which may be a link that sorts the table.
_HEADING = re.compile(r"\W*(\w[\w.-]*(?: [\w.-]+){0,2})(?:\]\(\S*\))?\W*")
_LONGEST_HEADING = 200
_COLUMN_LISTS = ("columns", "cols", "headers", "fields")
_ROW_LISTS = ("rows", "data", "values", "records", "results")


def column_names(fields: dict[Any, Any], key: Any) -> list[str]:
    """Returns the names that a JSON object gives to the columns, if that key holds its rows."""
    rows = fields[key]
    if key not in _ROW_LISTS or not isinstance(rows, list):
        return []
    for columns in map(fields.get, _COLUMN_LISTS):
        if isinstance(columns, list) and all(
            isinstance(row, list) and len(row) == len(columns) for row in rows
        ):
            return [str(column.get("name") if isinstance(column, dict) else column) for column in columns]
    return []


def cells_under_secret_headings(
    text: str, secrecy_of: Callable[[str], Secrecy]
) -> Iterator[tuple[Secrecy, int, int]]:
    """Yields the secrecy of each such cell's heading, and where the cell starts and ends, in order."""
    if text.startswith("|") or "\n|" in text:
        for table in _PIPE_TABLE.finditer(text):
            yield from _cells(_CELLS["|"].finditer(text, *table.span()), "|", secrecy_of)
    elif head := _CSV_HEAD.match(text):
        yield from _cells(_CELLS[head[1]].finditer(text), head[1], secrecy_of)


def _cells(
    cells: Iterator[re.Match[str]], separator: str, secrecy_of: Callable[[str], Secrecy]
) -> Iterator[tuple[Secrecy, int, int]]:
    headings: list[Secrecy] = []
    for cell in cells:
        heading = _HEADING.fullmatch(cell[0]) if len(cell[0]) <= _LONGEST_HEADING else None
        headings.append(secrecy_of(heading[1].replace(" ", "_")) if heading else Secrecy.NONE)
        if cell[0].endswith("\n"):
            break
    column = 0
    for cell in cells if any(headings) else ():
        if column < len(headings) and headings[column]:
            padding = f' \r\n"`{separator}'
            start = cell.end() - len(cell[0].lstrip(padding))
            yield headings[column], start, start + len(cell[0].strip(padding))
        column = 0 if cell[0].endswith("\n") else column + 1
