"""Converts a project's URL patterns in one language to path templates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from django.conf import settings
from django.urls import LocalePrefixPattern, Resolver404, ResolverMatch, URLResolver, get_resolver, resolve
from django.urls.resolvers import RoutePattern
from django.utils import translation

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk.django._regexes import groups_of, may_be_empty, may_hold_slash, reversed_path
from webmcp_sdk.django._view_kinds import view_of
from webmcp_sdk.django._views import View

_INTEGER: Schema = {"type": "integer", "minimum": 0}
_CONVERTER = re.compile(r"<(?:\w+:)?(\w+)>")
# Stand-ins for a path's placeholders, one for each kind of converter.
_SAMPLES = ("sample-{:03}", "90807{:03}", "00000000-0000-4000-8000-{:012}")


@dataclass(frozen=True)
class Route:
    patterns: list[Any]  # the resolvers that lead to it, and then its own
    names: frozenset[str]
    path: str
    schemas: dict[str, Schema]  # of the path's placeholders
    is_localized: bool
    optional: frozenset[str] = frozenset()  # the placeholders that may be empty
    assumes_post: bool = False  # neither the view nor the owner states the tool's method

    @cached_property
    def view(self) -> View:
        return view_of(self.patterns[-1].callback)

    def is_chosen(self, match: ResolverMatch | None) -> bool:
        return bool(match and match.tried and match.tried[-1] == self.patterns)


class Routes:
    def __init__(self, language: str) -> None:
        self.language = language
        self._prefix = ""
        with translation.override(language):
            self.all = list(self._walk(get_resolver(), Route([], frozenset({""}), "/", {}, False)))
        self._by_name: dict[str, list[Route]] = {}
        self._by_shape: dict[str, Route] = {}
        for route in self.all:
            self._by_shape.setdefault(_shape(route.path), route)
            for name in route.names:
                self._by_name.setdefault(name, []).append(route)
        self._by_patterns = {tuple(route.patterns): route for route in self.all}
        self._unlocalized = {route.path.split("/")[1] for route in self.all if not route.is_localized}

    def localized(self, path: str) -> str:
        """Adds this language's prefix to a path that the owner wrote without one."""
        first = re.split("[/?]", path + "/")[1]
        if (
            not self._prefix
            or not path.startswith("/")
            or first in self._unlocalized
            or first.startswith("*")
        ):
            return path
        return path if translation.get_language_from_path(path) else f"/{self._prefix}{path[1:]}"

    def find(self, target: str) -> Route:
        """Finds a route by its name or its path."""
        if not target.startswith("/"):
            if named := self._by_name.get(target):
                # REST framework adds a copy with a suffix, such as `.json`.
                return self.serving(min(named, key=lambda route: "format" in route.schemas))
            raise DeclarationError(f"no URL has that name.{_nearest(target, self._by_name)}")
        path = self.localized(re.sub(r"\{(\w+):(?!path\})\w+\}", r"{\1}", target))
        spellings = [path, path + "/"] if settings.APPEND_SLASH and not path.endswith("/") else [path]
        for spelling in spellings:
            if route := self._by_shape.get(_shape(spelling)):
                names = [match[1] for match in PLACEHOLDER.finditer(spelling)]
                return _with_names(self.serving(route), names)
        for spelling in spellings:
            for wider, values in self._resolved(spelling):
                schemas = {name: wider.schemas.get(own, {"type": "string"}) for name, own in values.items()}
                return replace(wider, path=spelling, schemas=schemas, optional=frozenset())
        raise DeclarationError(f"no URL has that path.{_nearest(path, [route.path for route in self.all])}")

    def serving(self, route: Route) -> Route:
        """Returns the route that gets this one's requests.

        Django Ninja lists a path once for each of its methods.
        """
        reached = [each for each, _ in self._resolved(route.path)]
        if not reached or any(each.patterns == route.patterns for each in reached):
            return route
        earlier = reached[0]
        if earlier.view.owner is route.view.owner and earlier.path == route.path:
            return earlier
        if _shape(earlier.path) == _shape(route.path) or not route.schemas:
            raise DeclarationError(f"the earlier URL {earlier.path} takes its requests. List this one first.")
        return route

    def _resolved(self, path: str) -> Iterator[tuple[Route, dict[str, str]]]:
        """Yields the route that each sample of the path leads to, with its names for the placeholders."""
        for sample in _SAMPLES:
            values = {
                match[1]: sample.format(number) for number, match in enumerate(PLACEHOLDER.finditer(path))
            }
            with suppress(Resolver404, KeyError):
                with translation.override(self.language):
                    match = resolve(PLACEHOLDER.sub(r"{\1}", path).format_map(values))
                names_by_value = {str(value): name for name, value in match.kwargs.items()}
                yield (
                    self._by_patterns[tuple(match.tried[-1])],
                    {name: names_by_value.get(value, "") for name, value in values.items()},
                )

    def _walk(self, resolver: URLResolver, parent: Route) -> Iterator[Route]:
        for entry in resolver.url_patterns:
            path, schemas, optional = _template(entry.pattern)
            is_prefix = isinstance(entry.pattern, LocalePrefixPattern)
            self._prefix = path if is_prefix else self._prefix
            is_resolver = isinstance(entry, URLResolver)
            if is_resolver:
                own = {f"{name}:" for name in (entry.namespace, entry.app_name) if name} or {""}
            else:
                own = {entry.name} - {None}
            names = frozenset(start + end for start in parent.names for end in own)
            is_localized = parent.is_localized or is_prefix
            route = Route(
                [*parent.patterns, entry],
                names,
                parent.path + path,
                parent.schemas | schemas,
                is_localized,
                parent.optional | optional,
            )
            yield from self._walk(entry, route) if is_resolver else [route]


def _template(pattern: Any) -> tuple[str, dict[str, Schema], frozenset[str]]:
    """Returns a pattern as a path with placeholders, their schemas, and those of them that may be empty."""
    if isinstance(pattern, LocalePrefixPattern):
        return pattern.language_prefix, {}, frozenset()
    optional: set[str] = set()
    if isinstance(pattern, RoutePattern):
        groups = {name: converter.regex for name, converter in pattern.converters.items()}
        text, names = _CONVERTER.sub(r"%(\1)s", str(pattern).replace("%", "%%")), list(groups)
    else:
        groups = groups_of(pattern.regex.pattern)
        text, names, optional = reversed_path(pattern.regex.pattern)
        if pattern.regex.pattern.endswith("/?$") and settings.APPEND_SLASH:
            text += "/"
    regexes = {name: groups.get(name, "[^/]+") for name in names}
    optional |= {name for name, regex in regexes.items() if may_be_empty(regex)}
    path = text % {
        name: f"{{{name}:path}}" if may_hold_slash(regex) else f"{{{name}}}"
        for name, regex in regexes.items()
    }
    return path, {name: _schema(regex) for name, regex in regexes.items()}, frozenset(optional)


def _with_names(route: Route, names: list[str]) -> Route:
    """Returns the route with the owner's names for its placeholders."""
    new = dict(zip(route.schemas, names, strict=True))
    return replace(
        route,
        path=PLACEHOLDER.sub(lambda match: f"{{{new[match[1]]}{match[2] or ''}}}", route.path),
        schemas={new[name]: schema for name, schema in route.schemas.items()},
        optional=frozenset(new[name] for name in route.optional),
    )


def _schema(regex: str) -> Schema:
    if regex in ("[0-9]+", r"\d+"):
        return _INTEGER
    if regex.startswith("[0-9a-f]{8}-"):
        return {"type": "string", "format": "uuid"}
    if re.fullmatch(r"[\w-]+(\|[\w-]+)+", regex):
        return {"type": "string", "enum": regex.split("|")}
    return {"type": "string"}


def _shape(path: str) -> str:
    return PLACEHOLDER.sub("{}", path)


def _nearest(wrong: str, known: Any) -> str:
    nearest = get_close_matches(wrong, list(known), n=3, cutoff=0.5)
    nearest += [name for name in known if name.endswith(f":{wrong}") and name not in nearest]
    return f" The nearest are {', '.join(nearest)}." if nearest else ""
