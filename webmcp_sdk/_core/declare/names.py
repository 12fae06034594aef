"""Gives a request's values one flat set of names that every model provider takes.

The script may add the arguments `repeat`, `continue_from` and `intent`, which never reach the endpoint. If a
tool has an argument of the same name, the script's gets the prefix `webmcp_`.
"""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping

from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.tool import Input

_SAFE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
RENAME_EXAMPLE = '{"subject": "subj"}'


def is_argument_name(name: str) -> bool:
    return bool(_SAFE.fullmatch(name))


class Arguments:
    """A tool's inputs by the agent's names. Options may also call one by its wire or its Python name."""

    def __init__(self, inputs: Iterable[Input], complete: bool = True) -> None:
        self.complete = complete  # false if a visitor's form decides which fields there are
        self.by_name: dict[str, Input] = {}
        self._by_unsafe_name: dict[str, Input] = {}
        flat = _flatten(list(inputs))
        taken = set(flat)
        for name, source in flat.items():
            if not _SAFE.fullmatch(name):
                self._by_unsafe_name[name] = source
                name = _safer(name, source, taken)
                taken.add(name)
            self.by_name[name] = source

    @property
    def safer_names(self) -> dict[str, str]:
        """Maps each name that a provider would refuse, such as `$filter`, to the agent's name for it."""
        names = {id(source): name for name, source in self.by_name.items()}
        return {old: names[id(source)] for old, source in self._by_unsafe_name.items() if id(source) in names}

    def find(self, name: str) -> str | None:
        if name in self.by_name:
            return name
        others = (
            own for own, source in self.by_name.items() if name in (source.wire_name, source.python_name)
        )
        return self.safer_names.get(name) or next(others, None)

    def named_by(self, option: str, name: str) -> str | None:
        found = self.find(name)
        if found is None and self.complete:
            raise DeclarationError(
                f"{option}= names {name!r}, which is no argument. {choices(name, self.by_name)}"
            )
        return found

    def replace(self, name: str, source: Input) -> None:
        """Changes an argument, and keeps its other names."""
        before, self.by_name[name] = self.by_name[name], source
        self._by_unsafe_name = {
            old: source if each is before else each for old, each in self._by_unsafe_name.items()
        }

    def rename(self, renames: Mapping[str, str]) -> None:
        new_names: dict[str, str] = {}
        for new, field in renames.items():
            if not (isinstance(field, str) and _SAFE.fullmatch(new)):
                raise DeclarationError(
                    f"rename= has {new!r}: {field!r}. Put the agent's name first, in letters, digits and _, "
                    f"and then the field's, as in {RENAME_EXAMPLE}."
                )
            if self.find(new) and not self.find(field) and self.complete:
                if not is_argument_name(field):
                    raise DeclarationError(
                        f"rename= names the field {field!r}, which the endpoint does not take. "
                        f"Describe the fields with input=. {choices(field, self.by_name)}"
                    )
                raise DeclarationError(
                    f"rename= takes the agent's name first. Write {{{field!r}: {new!r}}}. "
                    f"If the site's field is {field!r}, call it that in input= instead."
                )
            if (old := self.named_by("rename", field)) and new_names.setdefault(old, new) != new:
                raise DeclarationError(f"rename= gives {field!r} two names. Keep one.")
        for old, new in new_names.items():
            if new in self.by_name and new not in new_names:
                raise DeclarationError(
                    f"rename= calls {old!r} {new!r}, as another argument is. Choose another name."
                )
        self.by_name = {new_names.get(name, name): source for name, source in self.by_name.items()}


def _flatten(inputs: list[Input]) -> dict[str, Input]:
    """Gives each input a name of its own.

    Path and query values come first, so they keep their names in a clash.
    """
    arguments: dict[str, Input] = {}
    taken = {source.name or source.wire_name for source in inputs}
    for source in sorted(inputs, key=lambda source: (source.place != "path", source.place != "query")):
        name = own = source.name or source.wire_name
        while name in arguments or (name != own and name in taken):
            name = f"{'query' if source.place == 'query' else 'body'}_{name}"
        arguments[name] = source
    return arguments


def _safer(name: str, source: Input, taken: Container[str]) -> str:
    if not name.isascii() and source.python_name and source.python_name.isascii():
        name = source.python_name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", letters).strip("_")[:58] or "value"
    stem = "_" + stem if stem[0].isdigit() else stem
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
