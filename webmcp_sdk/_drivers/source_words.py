"""Tells a form's choices that are written in the site's code from those that an import read from a table.

Once a module has run, both are plain lists. So this reads the field's declaration, and follows the names in
it to their definitions. Choices count as written only if each of their words is found on that way.
"""

import ast
import inspect
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from enum import EnumType
from functools import lru_cache
from importlib.util import resolve_name
from types import ModuleType
from typing import Any, NamedTuple

# Their source is not followed. Their lists, such as the months or Django's settings, are taken as they are.
_LIBRARIES = sys.stdlib_module_names | {"django", "flask", "rest_framework", "sqlalchemy", "wtforms"}
_MOST_NAMES = 300
_MOST_DIGITS = 4  # of a choice that code may well compute, such as a year or a time
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")

Path = tuple[str, ...]


class _Name(NamedTuple):
    """A dotted name, and the classes and functions around the place that uses it."""

    module: str
    scope: Path
    path: Path


@dataclass(frozen=True)
class _Definition:
    words: frozenset[str] = frozenset()
    uses: tuple[Path, ...] = ()
    imported: _Name | None = None


_Index = Mapping[Path, list[_Definition]]  # by scope and name


def are_written_in_code(texts: Iterable[str], *fields: tuple[type | None, str]) -> bool:
    """Returns whether these values and labels come from one of these fields, each a class and a name.

    It is also true if there is no declaration to read, as for a class that `type()` made.
    """
    words = frozenset(word for text in texts for word in _telling_words(text))
    places = tuple((base, name) for owner, name in fields if owner for base in owner.__mro__)
    return not words or _are_reached(words, places)


def _telling_words(text: str) -> list[str]:
    words = [word for word in _LETTERS.findall(text.casefold()) if len(word) > 1 or not word.isascii()]
    numbers = _DIGITS.findall(text)
    return words + numbers if len("".join(numbers)) > _MOST_DIGITS else words


def _words_in(text: str) -> set[str]:
    return {*_LETTERS.findall(text.casefold()), *_DIGITS.findall(text)}


@lru_cache(maxsize=1024)
def _are_reached(words: frozenset[str], places: tuple[tuple[type, str], ...]) -> bool:
    waiting: deque[_Name] = deque()
    for owner, field in places:
        scope = tuple(part for part in owner.__qualname__.split(".") if part != "<locals>")
        if not _is_library(owner.__module__) and (*scope, field) in _index_of(owner.__module__):
            waiting.append(_Name(owner.__module__, scope, (field,)))
    if not waiting:
        return True
    missing, seen = set(words), set(waiting)
    while waiting and missing and len(seen) < _MOST_NAMES:
        found, used = _follow(waiting.popleft())
        missing -= found
        waiting.extend(name for name in dict.fromkeys(used) if name not in seen)
        seen.update(used)
    return not missing


def _follow(name: _Name) -> tuple[set[str], list[_Name]]:
    """Returns the words in a name's definitions, and the names that those use."""
    if _is_library(name.module):
        return _words_in_library(name), []
    if not name.path:
        return set(), []
    first, rest, index = name.path[0], name.path[1:], _index_of(name.module)
    words: set[str] = set()
    used = [_Name(f"{name.module}.{first}", (), rest)] if f"{name.module}.{first}" in sys.modules else []
    for depth in range(len(name.scope) + 1):
        scope = name.scope[:depth]
        for definition in index.get((*scope, first), ()):
            words |= definition.words
            used += [_Name(name.module, scope, path) for path in definition.uses]
            if origin := definition.imported:
                used.append(origin._replace(path=origin.path + rest))
    if (first,) not in index:
        used += [each.imported._replace(path=name.path) for each in index.get(("*",), ()) if each.imported]
    return words, used


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES and module != "__main__"


def _words_in_library(name: _Name) -> set[str]:
    value: Any = sys.modules.get(name.module)
    with suppress(Exception):  # a proxy may raise anything outside its context
        for attribute in name.path:
            value = getattr(value, attribute)
            if isinstance(value, Mapping | str):
                return _words_in(str(value))
            is_calendar_names = type(value).__module__ == "calendar"
            if is_calendar_names or isinstance(value, Sequence | Set | EnumType):
                return _words_in(str(list(value)))
    return set()


def _index_of(module: str) -> _Index:
    return _read(sys.modules[module]) if module in sys.modules else {}


@lru_cache(maxsize=256)
def _read(module: ModuleType) -> _Index:
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError, ValueError):
        return {}
    index = defaultdict(list)
    for place, definition in _definitions(tree, (), module.__package__):
        index[place].append(definition)
    return dict(index)


def _definitions(parent: ast.AST, scope: Path, package: str | None) -> Iterator[tuple[Path, _Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield (*scope, node.name), _summary(node)
            yield from _definitions(node, (*scope, node.name), package)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package
                for name, origin in _imports(node, package):
                    yield (*scope, name), _Definition(imported=origin)
        elif names := _assigned(node):
            summary = _summary(node)
            yield from (((*scope, name), summary) for name in names)
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, scope, package)


def _imports(node: ast.Import | ast.ImportFrom, package: str | None) -> Iterator[tuple[str, _Name]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield alias.asname or alias.name, _Name(module, (), (alias.name,))
        else:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or module, _Name(module, (), ())


def _assigned(node: ast.AST) -> list[str]:
    """Returns the names to which a statement gives a value, or more items."""
    match node:
        case ast.Assign(targets=targets):
            return [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "append" | "extend" | "insert" | "update"))):
            return [name]
    return []


def _summary(definition: ast.AST) -> _Definition:
    texts: list[str] = []
    uses: dict[Path, None] = {}
    waiting = [definition]
    while waiting:
        match node := waiting.pop():
            case ast.Constant(value=value):
                texts.append(str(value))
            case ast.Name(id=name, ctx=ast.Store()):  # an enumeration makes its labels from these
                texts.append(name)
            case ast.Name() | ast.Attribute() if path := _dotted(node):
                uses[path] = None
            case ast.keyword(arg=str(name)) | ast.ClassDef(name=name):
                texts.append(name)
                waiting.extend(ast.iter_child_nodes(node))
            case _:
                waiting.extend(ast.iter_child_nodes(node))
    return _Definition(frozenset(_words_in(" ".join(texts))), tuple(uses))


def _dotted(node: ast.AST) -> Path:
    if isinstance(node, ast.Attribute):
        start = _dotted(node.value)
        return start and (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()
