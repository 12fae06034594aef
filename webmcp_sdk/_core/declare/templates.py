"""Checks the options that have placeholders, and updates those that name a renamed argument."""

import re
from collections.abc import Callable

from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.names import Arguments
from webmcp_sdk._core.declare.schema import Schema, located, may_hold
from webmcp_sdk._core.declare.tool import PLACEHOLDER

_MAX_PAGE_WILDCARDS = 2  # more would let a long URL stall the page in the pattern's backtracking
_OWN_PATH = re.compile(r"/(?![/\\])")


class Templates:
    def __init__(self, arguments: Arguments, schema: Schema, sensitive: frozenset[str]) -> None:
        self._arguments, self._schema, self._sensitive = arguments, schema, sensitive

    def page_pattern(self, pattern: str) -> str:
        literal = PLACEHOLDER.sub("\0", pattern)
        wildcards = pattern.count("*") + pattern.count(":path}")
        crowded = any(segment.count("\0") > 1 for segment in literal.split("/"))
        # Express's /:id and Flask's /<id> would match no page, and so hide the tool without a word.
        if not pattern.startswith(("/", "*")) or re.search(r"[{}?#<>]|/:\w+(/|$)", literal):
            raise DeclarationError(
                f'the page pattern {pattern!r} is no path. Write it like "/products/{{handle}}".'
            )
        if crowded or wildcards > _MAX_PAGE_WILDCARDS:
            raise DeclarationError(
                f"the page pattern {pattern!r} is ambiguous. "
                f"Use one placeholder to a segment, and at most {_MAX_PAGE_WILDCARDS} wildcards."
            )
        # Never by a Python name: a pattern's placeholder need not mean an argument at all.
        known = {source.wire_name: name for name, source in reversed(self._arguments.by_name.items())}
        known |= self._arguments.safer_names | {name: name for name in self._arguments.by_name}
        return _renamed(pattern, known.get)

    def navigate(self, template: str | None, result: Schema | None) -> str | None:
        if template is None:
            return None
        _check_path("navigate", template, "/orders/{id}")
        template = self._checked("navigate", template, self._arguments.safer_names.get)
        if result and self._arguments.complete:
            check_filled("navigate", template, self._schema, result, "the return type")
        return template

    def confirm(self, template: str | None, has_preview: bool) -> str | None:
        if template is None:
            return None
        if not isinstance(template, str) or not template.strip():
            raise DeclarationError('confirm= is the sentence to show. Write it like "Cancel order {id}?".')
        # With a preview, another name may be a field of its result.
        find = self._arguments.safer_names.get if has_preview else self._arguments.find
        template = self._checked("confirm", template, find)
        if not has_preview and self._arguments.complete:
            check_filled("confirm", template, self._schema)
        return template

    def form_page(self, template: str | None) -> str | None:
        if template is None:
            return None
        _check_path("form_page", template, "/tickets/{id}/edit")
        template = self._checked("form_page", template, self._arguments.find)
        check_filled("form_page", template, self._schema)
        return template

    def _checked(self, option: str, template: str, find: Callable[[str], str | None]) -> str:
        if re.search("[{}]", PLACEHOLDER.sub("", template)):
            raise DeclarationError(
                f"{option}={template!r} has a broken placeholder. Write {{name}} or {{name.field}}."
            )
        template = _renamed(template, find)
        parts = (part for match in PLACEHOLDER.finditer(template) for part in match[1].split("."))
        if shown := self._sensitive.intersection(parts):
            raise DeclarationError(f"{option}= would show the sensitive value {min(shown)!r}. Leave it out.")
        return template


def check_filled(
    option: str, template: str, arguments: Schema, result: Schema | None = None, of: str = ""
) -> None:
    sources = [arguments] if result is None else [arguments, result]
    for match in PLACEHOLDER.finditer(template):
        if not any(may_hold(source, match[1].split(".")) for source in sources):
            known = {
                place for source in sources for place, _ in located(source) if place and "[" not in place
            }
            nor = f" and no field of {of}" if of else ""
            raise DeclarationError(
                f"{option}= uses {match[1]!r}, which is no argument{nor}. {choices(match[1], known)}"
            )


def _check_path(option: str, template: object, example: str) -> None:
    if not (isinstance(template, str) and _OWN_PATH.match(template)):
        raise DeclarationError(f'{option}={template!r} is no path of this site. Write it like "{example}".')


def _renamed(template: str, find: Callable[[str], str | None]) -> str:
    def present(match: re.Match[str]) -> str:
        first, dot, rest = match[1].partition(".")
        name = find(match[1]) or (find(first) or first) + dot + rest
        return f"{{{name}{match[2] or ''}}}"

    return PLACEHOLDER.sub(present, template)
