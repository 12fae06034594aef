"""Reads the descriptions of a tool and its arguments from a docstring, in any common style."""

import inspect
import re

import docstring_parser


def describe(docstring: str | None) -> tuple[str, dict[str, str]]:
    # FastAPI's convention: what follows a form feed is for developers only.
    text = inspect.cleandoc((docstring or "").split("\f")[0])
    if "\n" not in text:
        return text, {}
    try:
        parsed = docstring_parser.parse(text)
    except docstring_parser.ParseError:
        return _unwrapped(text), {}
    arguments = {
        parameter.arg_name: _unwrapped(parameter.description)
        for parameter in parsed.params
        if parameter.description
    }
    return _unwrapped(parsed.description or ""), arguments


def _unwrapped(text: str) -> str:
    """Joins lines that were broken only to fit the source file. Paragraphs and list items stay apart."""
    paragraphs = re.split(r"\n\s*\n", text.strip())
    return "\n".join(re.sub(r"\n(?! *(?:[-*]|\d+\.) ) *", " ", paragraph) for paragraph in paragraphs)
