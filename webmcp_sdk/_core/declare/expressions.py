"""Compiles the JMESPath expressions of a tool's options. In `result`, `{name}` is the call's argument."""

import inspect
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from webmcp_sdk._core.declare.errors import DeclarationError, library

# JMESPath's three kinds of quotes, or an argument. A hash needs a colon, so `{name}` means nothing else.
_QUOTED_OR_ARGUMENT = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|\{([A-Za-z_]\w*)\}""", re.ASCII | re.DOTALL
)


def arguments_in(result: object) -> list[str] | None:
    """The arguments that a tool's `result` reads. None for a function that is given them all."""
    if isinstance(result, str):
        return list(dict.fromkeys(filter(None, _QUOTED_OR_ARGUMENT.findall(result))))
    return None if callable(result) and takes_arguments(result) else []


def takes_arguments(function: Callable[..., Any]) -> bool:
    """Whether a function needs the call's arguments as a second parameter."""
    return not accepts(function, 1) and accepts(function, 2)


def accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        pass  # a built-in with no signature, such as dict
    return True


class Expression:
    """A checked JMESPath expression. `option` is the one that it was given to."""

    def __init__(self, source: str, option: str) -> None:
        plain = _QUOTED_OR_ARGUMENT.sub(_as_function, source) if option == "result" else source
        self._compiled, self._option = _compile(plain, source, option), option
        self._without_arguments = _options({}, option)
        self.parsed: dict[str, Any] = self._compiled.parsed

    def search(self, value: Any, arguments: Mapping[str, Any] | None = None) -> Any:
        options = _options(arguments, self._option) if arguments else self._without_arguments
        return self._compiled.search(value, options)

    def keys(self) -> tuple[str, ...] | None:
        """The keys of its value, if it always builds an object."""
        last = self.parsed
        while last["type"] in ("subexpression", "pipe"):
            last = last["children"][-1]
        return (
            tuple(pair["value"] for pair in last["children"]) if last["type"] == "multi_select_dict" else None
        )


def _as_function(match: re.Match[str]) -> str:
    return f"argument('{match[1]}')" if match[1] else match[0]


def _options(arguments: Mapping[str, Any], option: str) -> Any:
    jmespath = library("jmespath", option)
    from webmcp_sdk._core.declare.expression_functions import Functions

    return jmespath.Options(custom_functions=Functions(arguments))


def _compile(plain: str, source: str, option: str) -> Any:
    jmespath = library("jmespath", option)
    try:
        expression = jmespath.compile(plain)
    except jmespath.exceptions.JMESPathError as error:
        reason = str(error).splitlines()[0].removesuffix(", for expression:").rstrip(":. ")
        raise DeclarationError(
            f'{option}={source!r} is not JMESPath ({reason}). Write it like "items[].{{id: id, name: name}}".'
        ) from None
    # The library looks functions up only when an answer reaches them.
    known, nodes = _options({}, option).custom_functions.FUNCTION_TABLE, [expression.parsed]
    for node in nodes:
        nodes += [child for child in node["children"] if isinstance(child, dict)]
        if node["type"] != "function_expression":
            continue
        name, given = node["value"], len(node["children"])
        if name not in known:
            choices = ", ".join(get_close_matches(name, known, n=1) or known)
            raise DeclarationError(
                f"{option}={source!r} calls {name}(), which JMESPath lacks. Use {choices}."
            )
        takes = known[name]["signature"]
        if given < len(takes) or (given > len(takes) and not takes[-1].get("variadic")):
            raise DeclarationError(
                f"{option}={source!r} gives {name}() {given} arguments. Give it {len(takes)}."
            )
    return expression
