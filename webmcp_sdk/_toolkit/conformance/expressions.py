"""The sandboxed Jinja2 of task files."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, meta
from jinja2.environment import TemplateExpression
from jinja2.sandbox import ImmutableSandboxedEnvironment

from webmcp_sdk._files.located_yaml import Source
from webmcp_sdk._toolkit.conformance import phrases

_WHOLE_EXPRESSION = re.compile(r"\s*\{\{((?:(?!\{\{).)*)\}\}\s*", re.DOTALL)


class ExpressionError(Exception):
    """An expression could not be worked out from the values at hand."""


class Variables(dict[str, str]):
    """The environment variables, as `env`."""


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Mapping) and attribute in obj:  # cart.items is data, not dict.items
            return obj[attribute]
        if isinstance(obj, Variables) and not hasattr(obj, attribute):
            return self.undefined(f"the environment variable {attribute} is not set")
        return super().getattr(obj, attribute)


def _matches(text: Any, pattern: str) -> list[str]:
    return [found[min(1, found.re.groups)] for found in re.finditer(pattern, str(text))]


def _match(text: Any, pattern: str) -> str:
    if found := _matches(text, pattern):
        return found[0]
    raise ValueError(f"/{pattern}/ is not in {str(text)[:300]!r}")


def _numbers(text: Any) -> list[int | float]:
    text = str(text)
    in_digits = [value for value, (start, _) in phrases.numbers_in(text) if text[start].isdigit()]
    return [int(value) if value == int(value) else float(value) for value in in_digits]


def _number(text: Any) -> int | float:
    if found := _numbers(text):
        return found[0]
    raise ValueError(f"there is no number in {str(text)[:300]!r}")


_sandbox = _Sandbox(undefined=StrictUndefined)
_sandbox.filters.update(
    match=_match,
    matches=_matches,
    number=_number,
    numbers=_numbers,
    lines=lambda text: [line.strip() for line in str(text).splitlines() if line.strip()],
    add_days=lambda day, days: str(date.fromisoformat(str(day)[:10]) + timedelta(days)),
)
_sandbox.tests["named_in"] = lambda phrase, text: not phrases.absent(phrase, str(text))


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def names_in(text: str, *, bare: bool = False) -> set[str]:
    """Returns the variables that a template or a bare expression reads. A malformed one raises."""
    return meta.find_undeclared_variables(_sandbox.parse(_keep_backslashes(_braced(text) if bare else text)))


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    """Returns the value of a bare expression."""
    return _work_out(_braced(expression), expression, names)


def fill(value: Any, names: Mapping[str, Any]) -> Any:
    """Returns a copy of the value with its templates worked out.

    What they give is never read as a template.
    """
    if isinstance(value, dict):
        return {fill(key, names): fill(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, names) for item in value]
    if isinstance(value, str):
        return _work_out(value, value, names) if is_template(value) else str(value)
    return value


def fill_in_order(values: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    """Fills named values, each of which may use those before it."""
    filled: dict[str, Any] = {}
    for name, value in values.items():
        filled[str(name)] = fill(value, {**names, **filled})
    return filled


def _braced(expression: str) -> str:
    return expression if _WHOLE_EXPRESSION.fullmatch(expression) else f"{{{{ {expression} }}}}"


def _keep_backslashes(template: str) -> str:
    r"""Escapes the backslashes in a template's strings.

    Jinja2 has no raw strings, and would read a regular expression's \b as a backspace.
    """

    def escape(found: re.Match[str]) -> str:
        return found[0] if found[1] in "\\'\"ntu" else "\\" + found[0]

    tokens = _sandbox.lex(template)
    return "".join(re.sub(r"\\(.)", escape, text) if kind == "string" else text for _, kind, text in tokens)


@cache
def _compiled(text: str) -> Template | TemplateExpression:
    text = _keep_backslashes(text)
    if whole := _WHOLE_EXPRESSION.fullmatch(text):
        return _sandbox.compile_expression(whole[1], undefined_to_none=False)
    return _sandbox.from_string(text)


def _work_out(template: str, source: str, names: Mapping[str, Any]) -> Any:
    try:
        compiled = _compiled(template)
        return compiled.render(names) if isinstance(compiled, Template) else _settled(compiled(names))
    except Exception as error:  # an expression can raise whatever Python can
        place = f"{source.where}: " if isinstance(source, Source) else ""
        raise ExpressionError(f"{place}{source.strip()}: {error}") from None


def _settled(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, list | tuple | Iterator | range | type({}.keys()) | type({}.values())):
        return [_settled(item) for item in value]
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return value
