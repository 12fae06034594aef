"""The values of a recorded request, and what their names and shapes say about them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.model import Body
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.addresses import RETURN_KEYS
from webmcp_sdk._toolkit.testing.form_version import kind_of

# The keys that lead to a value of a JSON body, or the name of a form's field.
Key = tuple[str, ...]

SEARCH_KEYS = word_set(
    "q s query search keyword keywords term terms search_text search_query search_term searchterm text_query"
)
PAGING_KEYS = word_set("page paged offset start startwith skip page_number pagenum")
LIMIT_KEYS = word_set("limit per_page page_size pagesize size count items rows first last take")

# With these a site chooses among the jobs of one address.
_ROUTING_KEYS = word_set("controller module route r view template call option component operation_name")
_CODE = re.compile(r"[A-Za-z_][A-Za-z0-9_.:/-]{0,63}")
_TOKEN_NAME = re.compile(r"[cx]srf|nonce|token|sectok|sesskey|signature|authenticity|verification", re.I)
_PASSWORD_NAME = re.compile(r"pass(word|wd|phrase|wort|code)?\d?\b|\bpwd?\b")
_RETURN_NAME = re.compile(r"redirect|return ?(to|url)|referr?er|back ?url|came ?from")
_OPERATION = re.compile(r"\s*(query|mutation|subscription|(?=\{))\s*(\w*)[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")


def plain_name(name: str) -> str:
    """Returns `first_name` for `customer[firstName]`."""
    parts = re.findall(r"[^\[\]]+", name)
    return "_".join(words(parts[-1])) if parts else ""


def text_of(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def is_same_text(one: object, other: object) -> bool:
    """Compares two values as a person would, whatever their types and line ends."""
    return text_of(one).replace("\r\n", "\n").strip() == text_of(other).replace("\r\n", "\n").strip()


def is_code(value: object) -> bool:
    """Returns whether a value could be a word of the site's program, such as `save_page`."""
    return isinstance(value, str) and bool(_CODE.fullmatch(value)) and not looks_random(value)


def is_command(name: str, value: object) -> bool:
    """Returns whether a value tells the site which job to do, as `do=edit` does."""
    plain = "_".join(words(name))
    is_routing = plain in _ROUTING_KEYS or (plain == "page" and name == plain)
    return is_code(value) and (risks.is_action_key(name) or is_routing) and plain not in ("mode", "task")


def is_constant(name: str, value: object) -> bool:
    """Returns whether a value that a script put in a form is a switch or a command, and nobody's data."""
    return value in ("", "0", "1", "true", "false", "on") or is_command(name, value)


def is_version(name: str, value: object) -> bool:
    """Returns whether a value tells which state of a record was read. A counter may still be zero."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    return kind_of(name, "1" if value in (0, "0") else str(value)) is not None


def is_token(name: str, value: object) -> bool:
    """Returns whether a value proves who sends the request, or from which page."""
    if not isinstance(value, str) or is_password(name):
        return False
    is_named = bool(_TOKEN_NAME.search(name)) or risks.is_token(name)
    return is_named and " " not in value and (not value or len(value) >= 8)


def is_password(name: str) -> bool:
    return _PASSWORD_NAME.search(" ".join(words(name))) is not None


def is_return_address(name: str) -> bool:
    return name.lower() in RETURN_KEYS or _RETURN_NAME.search(" ".join(words(name))) is not None


def graphql_operation(body: Body) -> tuple[str, str] | None:
    """Returns the kind and the name of a GraphQL request, such as ("mutation", "AddNote")."""
    if not isinstance(body.json, dict):
        return None
    text, name = body.json.get("query"), body.json.get("operationName")
    if isinstance(text, str) and (found := _OPERATION.match(text)):
        return found[1] or "query", str(name or found[2] or found[3])
    return None


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Returns a form's values by name. A name that is repeated, or ends in `[]`, has a list."""
    lists: dict[str, list[str]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {
        name: values if len(values) > 1 or name.endswith("[]") else values[0]
        for name, values in lists.items()
    }


def body_values(body: Body) -> dict[Key, Any]:
    """Returns each value of a body. A list counts as one value."""
    if body.encoding == "json":
        return dict(walk(body.json))
    return {(name,): value for name, value in grouped(body.fields).items()}


def walk(data: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yields each value that is not an object with fields, under the keys that lead to it."""
    if isinstance(data, dict) and data and len(key) < 12:
        for name, inner in data.items():
            yield from walk(inner, (*key, name))
    else:
        yield key, data


def objects_in(data: Any, key: Key = (), depth: int = 3) -> Iterator[tuple[Key, dict[str, Any]]]:
    """Yields the objects near the top of JSON data, outside its lists."""
    if isinstance(data, dict):
        yield key, data
        for name, inner in data.items() if depth else ():
            yield from objects_in(inner, (*key, name), depth - 1)


def lists_in(data: Any) -> Iterator[tuple[Key, list[dict[str, Any]]]]:
    """Yields the lists of objects in JSON data."""
    for key, value in walk(data):
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            yield key, value


def expression(key: Iterable[str | int]) -> str:
    """Returns the JMESPath of some keys and indexes."""
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part}]"
        else:
            text += "." + (part if re.fullmatch(r"[A-Za-z_]\w*", part, re.ASCII) else json.dumps(part))
    return text.removeprefix(".") or "@"
