"""Reads the regular expression of a URL pattern."""

import re

from django.utils.regex_helper import normalize

# An escape, a character class, the start of a group, or any other character.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?|.", re.DOTALL)
_VALUE = re.compile(r"%\(\w+\)s")


def reversed_path(regex: str) -> tuple[str, list[str], set[str]]:
    """Returns the path as `reverse` would fill it, the names of its values, and those that may be left out.

    An optional part counts only if it is one whole group, with no text of its own around it.
    """
    try:
        variants = normalize(regex)
    except (NotImplementedError, ValueError):
        return "", [], set()
    shortest, required = variants[0]
    alike = [each for each in variants if _VALUE.sub("", each[0]) == _VALUE.sub("", shortest)]
    text, names = max(alike, key=lambda each: len(each[1]))
    return text, names, set(names) - set(required)


def groups_of(regex: str) -> dict[str, str]:
    """Returns the expression inside each outermost capturing group. Unnamed ones are _0, _1 and so on."""
    groups: dict[str, str] = {}
    opened: list[re.Match[str]] = []
    unnamed = 0
    for token in _TOKEN.finditer(regex):
        if token[0].startswith("("):
            opened.append(token)
        elif token[0] == ")" and opened:
            start = opened.pop()
            if start[0] == "(?" or any(outer[0] != "(?" for outer in opened):
                continue
            name = start[0][len("(?P<") : -1]
            if not name:
                name = f"_{unnamed}"
                unnamed += 1
            groups[name] = regex[start.end() : token.start()]
    return groups


def may_hold_slash(regex: str) -> bool:
    return any(_matches(token, "/") for token in _TOKEN.findall(regex))


def may_be_empty(regex: str) -> bool:
    return _matches(regex, "")


def _matches(regex: str, text: str) -> bool:
    try:
        return re.fullmatch(regex, text) is not None
    except re.error:  # it means something only as part of the whole
        return False
