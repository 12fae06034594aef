"""The option `save`: what the page stores of a successful call's answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.expressions import Expression
from webmcp_sdk._core.declare.page_values import STORES

_FIX = 'Write it like {"local_storage": "token", "value": "access_token"}.'


@dataclass(frozen=True, slots=True)
class Save:
    store: str  # one of STORES
    key: str
    value: Callable[[Any], Any] | None  # of the answer. None always removes the key


def read_saves(given: object) -> tuple[Save, ...]:
    if given is None:
        return ()
    return tuple(map(_save, given if isinstance(given, list | tuple) else [given]))


def _save(given: object) -> Save:
    if not isinstance(given, Mapping):
        raise DeclarationError(f"save= is not a mapping, or a list of mappings. {_FIX}")
    for key in given:
        if key not in (*STORES, "value"):
            raise DeclarationError(f"save= takes no {key!r}. {choices(key, (*STORES, 'value'))}")
    stores = [store for store in STORES if store in given]
    if len(stores) != 1 or not (isinstance(given[stores[0]], str) and given[stores[0]]):
        raise DeclarationError(f"save= needs one key, in one of {', '.join(STORES)}. {_FIX}")
    store, key = stores[0], given[stores[0]]
    if store == "cookie" and not (key.isascii() and set(key).isdisjoint('=;, \t\r\n"')):
        raise DeclarationError(f"save= has {key!r}, which is no cookie's name. Use letters, digits, - and _.")
    if "value" not in given or not isinstance(given["value"], str | None):
        raise DeclarationError(
            f"save= needs a value: a JMESPath expression in quotes, or null to remove the key. {_FIX}"
        )
    source = given["value"]
    return Save(store, key, None if source in (None, "`null`") else Expression(source, "save").search)
