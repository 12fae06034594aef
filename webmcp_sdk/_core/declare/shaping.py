"""Checks and compiles the options `success`, `errors`, `extract` and `result`."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.declare.errors import DeclarationError, library
from webmcp_sdk._core.declare.expressions import Expression, accepts, takes_arguments
from webmcp_sdk._core.declare.options import ToolOptions

_GATEWAY_STATUSES = frozenset({502, 503, 504})
_ATTRIBUTE = re.compile(r"@([\w:.-]+)\Z")
_PLACEHOLDER = re.compile(r"\{[\w.]+(:path)?\}", re.ASCII)
# Any word parses as a selector, so a misspelt "redirect" would wait for an element that never comes.
_ELEMENT = re.compile(
    "a|article|aside|b|blockquote|body|button|code|dd|details|dialog|div|dl|dt|em|fieldset|figure|footer|form"
    "|h[1-6]|header|i|img|input|ins|label|li|main|mark|nav|ol|option|output|p|pre|section|select|small|span"
    "|strong|table|tbody|td|textarea|th|time|tr|ul"
)


@dataclass(frozen=True, slots=True)
class Pick:
    """Selects the text or an attribute of the first match, or with no selector of the current element."""

    selector: str
    attribute: str | None


@dataclass(frozen=True, slots=True)
class InlineJson:
    """The JSON that follows a text in an inline script, or what an expression takes of it."""

    marker: str
    expression: Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Group:
    """Extracts an object, or with `each` a list that has an item for each match."""

    each: str | None
    fields: dict[str, "Pick | InlineJson | Group"]


@dataclass(frozen=True, slots=True)
class Shaping:
    success_redirect: bool = False
    success_address: str | None = None
    success_selector: str | None = None
    success_json: Callable[[Any], Any] | None = None
    errors_selector: str | None = None
    errors_json: Callable[[Any], Any] | None = None
    errors_statuses: frozenset[int] = frozenset()  # if any, `errors_json` applies to these and no others
    result: Callable[[Any, Mapping[str, Any]], Any] | None = None  # of the answer and the arguments
    result_keys: tuple[str, ...] | None = None  # of what `result` gives, if they are known
    extract: Group | None = None

    @property
    def has_success(self) -> bool:
        return bool(
            self.success_redirect or self.success_address or self.success_selector or self.success_json
        )

    @property
    def decided_by_landing(self) -> bool:
        """Whether the page that a redirect leads to may decide the outcome."""
        reads_normal_answers = not self.errors_statuses or min(self.errors_statuses) < 300
        return bool(self.has_success or self.errors_selector or (self.errors_json and reads_normal_answers))

    def published(self) -> dict[str, Any]:
        """Returns what the script must know."""
        return {"shaped": self != Shaping(), "errors": self.errors_selector}


def shaping_of(options: ToolOptions) -> Shaping:
    result, extract = options.get("result"), options.get("extract")
    return Shaping(
        **_success(options.get("success")),
        **_errors(options.get("errors")),
        **_result(result),
        extract=None if extract is None else _group(extract, "extract"),
    )


def _success(success: object) -> dict[str, Any]:
    if success is None:
        return {}
    fix = (
        'Use "redirect", a landing path such as "/thank-you/", a CSS selector such as ".alert-success", '
        'or {"json": "saved"} with a JMESPath expression.'
    )
    if isinstance(success, Mapping) and list(success) == ["json"] and isinstance(success["json"], str):
        return {"success_json": Expression(success["json"], "success").search}
    if not isinstance(success, str):
        raise DeclarationError(f"success={success!r} is not text. {fix}")
    success = success.strip()
    if success == "redirect":
        return {"success_redirect": True}
    if not success.startswith("/"):
        return {"success_selector": _marker(success, "success", fix)}
    if success.startswith("//") or re.search("[{}#]", _PLACEHOLDER.sub("", success)):
        raise DeclarationError(
            f'success={success!r} is not a landing path. Write it like "/orders/{{number}}".'
        )
    return {"success_address": success}


def _errors(errors: object) -> dict[str, Any]:
    if errors is None:
        return {}
    fix = 'Use a CSS selector such as ".errorlist", or {"json": "errorMessage"} with a JMESPath expression.'
    if isinstance(errors, str):
        return {"errors_selector": _marker(errors.strip(), "errors", fix)}
    if not (
        isinstance(errors, Mapping)
        and set(errors) <= {"json", "status"}
        and isinstance(errors.get("json"), str)
    ):
        raise DeclarationError(f"errors={errors!r} is not understood. {fix}")
    statuses = _statuses(errors["status"]) if "status" in errors else frozenset()
    return {"errors_json": Expression(errors["json"], "errors").search, "errors_statuses": statuses}


def _statuses(given: object) -> frozenset[int]:
    statuses: list[Any] = list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
    if not (statuses and all(isinstance(status, int) and 200 <= status < 600 for status in statuses)):
        raise DeclarationError(
            f"the status {given!r} in errors= is not a list of HTTP statuses. Write it like [500]."
        )
    if gateways := _GATEWAY_STATUSES.intersection(statuses):
        raise DeclarationError(
            f"errors= names the status {min(gateways)}, which a gateway also sends after a call has run. "
            "It cannot show a refusal, so leave it out."
        )
    return frozenset(statuses)


def _result(result: object) -> dict[str, Any]:
    if result is None:
        return {}
    if isinstance(result, str):
        expression = Expression(result, "result")
        return {"result": expression.search, "result_keys": expression.keys()}
    fix = 'Use a JMESPath expression such as "{id: id}", or a plain function of the parsed answer.'
    if not callable(result) or inspect.iscoroutinefunction(result):
        raise DeclarationError(f"result={result!r} cannot shape an answer. {fix}")
    if takes_arguments(result):
        return {"result": result}
    if not accepts(result, 1):
        raise DeclarationError(
            f"the function in result= does not take one argument, or two with the call's arguments. {fix}"
        )
    return {"result": lambda answer, _: result(answer)}


def _group(fields: object, label: str) -> Group:
    if not (isinstance(fields, Mapping) and fields and all(isinstance(name, str) for name in fields)):
        raise DeclarationError(
            f"{label}={fields!r} is not understood. Give names and CSS selectors, such as "
            '{"title": "h1", "issues": {"each": ".issue", "url": "a@href"}}.'
        )
    each = checked_selector(fields["each"], f"{label}.each") if "each" in fields else None
    return Group(
        each,
        {name: _field(field, f"{label}.{name}") for name, field in fields.items() if name != "each"},
    )


def _field(field: Any, label: str) -> Pick | InlineJson | Group:
    if isinstance(field, str):
        return _pick(field, label)
    marker = field.get("script") if isinstance(field, Mapping) else None
    # Without these signs, it is a group that has a field named "script".
    if not (isinstance(marker, str) and ("json" in field or marker.rstrip().endswith(("=", ":", "(", ",")))):
        return _group(field, label)
    source = field.get("json", "@")
    if not (marker.strip() and isinstance(source, str) and set(field) <= {"script", "json"}):
        raise DeclarationError(
            f"{label}={field!r} is not understood. Give the text before the JSON, and a JMESPath expression, "
            'as in {"script": "const vars =", "json": "services"}.'
        )
    return InlineJson(marker, Expression(source, f"{label}.json").search)


def _pick(field: Any, label: str) -> Pick:
    field = field.strip()
    attribute = _ATTRIBUTE.search(field)
    selector = field[: attribute.start()].strip() if attribute else field
    if selector == "." or (attribute and not selector):
        selector = ""
    else:
        checked_selector(
            selector, label, 'Write it like "h1" or "a@href"; "." and "@href" read the item itself.'
        )
    return Pick(selector, attribute[1].lower() if attribute else None)


def _marker(selector: str, option: str, fix: str) -> str:
    if re.fullmatch(r"\w+", selector) and not _ELEMENT.fullmatch(selector):
        raise DeclarationError(f"{option}={selector!r} names no HTML element. {fix}")
    return checked_selector(selector, option, fix)


def checked_selector(selector: object, label: str, fix: str = 'Write it like ".issue" or "table tr".') -> str:
    lexbor = library("selectolax.lexbor", label)
    if isinstance(selector, str):
        try:
            lexbor.LexborHTMLParser("<p>").css(selector)
        except lexbor.SelectolaxError:
            pass
        else:
            return selector
    raise DeclarationError(f"{label}={selector!r} is not a CSS selector. {fix}")
