"""Applies a tool's `extract` and `result` to a response, and notices when they no longer fit it."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.numbers import exact
from webmcp_sdk._core.results.plain import plain_value

_NOT_PREPARED = "The site could not prepare the result."
_NOT_JSON = "The site answered with a page, where the tool expects JSON."


@dataclass(frozen=True, slots=True)
class Shaped:
    value: Any = None
    problem: str = ""  # why there is no value. None of the response may then be given: it may hold a secret
    drift: Literal["selector", "type"] | None = None  # "selector": nothing that the options name was found
    has_gaps: bool = False  # some of what `extract` names was not found


class _Page(dict[str, Any]):
    """A page as `result` gets it. It notes which keys are read, since those show what `result` expects."""

    def __init__(self, page: dict[str, Any]) -> None:
        super().__init__(page)
        self.keys_read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.keys_read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.keys_read.add(key)
        return super().get(key, default)


def shape(content: Content, exchange: Exchange) -> Shaped | None:
    """Returns None if the tool has neither option, or the response has no body."""
    name, shaping = exchange.tool.name, exchange.tool.shaping
    if content.response.is_empty or not (shaping.extract or shaping.result):
        return None
    if not shaping.extract:
        if content.is_html:
            return _from_page(_Page(plain_value(content, exchange)), exchange)
        return _apply_result(
            content.value() if content.response.is_text else plain_value(content, exchange), exchange
        )
    if not content.is_html:
        log_fault("%s has extract=, but its endpoint did not answer with HTML.", name, traceback=False)
        return Shaped(problem=_NOT_PREPARED, drift="type")
    extracted = content.extract(shaping.extract)
    shaped = _apply_result(extracted, exchange) if shaping.result else Shaped(extracted)
    found = _matched(extracted)
    return Shaped(shaped.value, shaped.problem, None if any(found) else "selector", has_gaps=not all(found))


def _from_page(page: _Page, exchange: Exchange) -> Shaped:
    shaped = _apply_result(page, exchange)
    reads_other_keys = not page.keys_read <= page.keys()
    if reads_other_keys or (shaped.drift and not page.keys_read):
        message = "The result= of %s reads JSON, but its endpoint answered with HTML."
        log_fault(message, exchange.tool.name, traceback=False)
        return Shaped(problem=_NOT_JSON, drift="type")
    return shaped


def _apply_result(value: Any, exchange: Exchange) -> Shaped:
    result = exchange.tool.shaping.result
    assert result is not None
    try:
        shaped = exact(to_jsonable_python(result(value, exchange.arguments)))
    except Exception as error:
        # Only its class: the message may quote the answer.
        log_fault("The result= of %s raised %s.", exchange.tool.name, type(error).__name__, traceback=False)
        return Shaped(problem=_NOT_PREPARED, drift="selector" if isinstance(error, KeyError) else None)
    return Shaped(shaped, drift="selector" if _is_all_null(shaped) else None)


def _matched(extracted: Any) -> list[bool]:
    """Returns, for each value and each list that `extract` names, whether its selector matched."""
    if isinstance(extracted, dict):
        return [found for value in extracted.values() for found in _matched(value)]
    if isinstance(extracted, list):
        return [any(any(_matched(item)) for item in extracted)]
    return [extracted is not None]


def _is_all_null(value: Any) -> bool:
    """An empty list does not count: JMESPath gives one only where the response has one."""
    if isinstance(value, dict):
        return bool(value) and all(map(_is_all_null, value.values()))
    if isinstance(value, list):
        return bool(value) and all(map(_is_all_null, value))
    return value is None
