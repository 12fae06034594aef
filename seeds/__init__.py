"""The golden sites' data: for each site a YAML file, and a module that checks, varies and scales it.

Seed 0 holds the facts of the WindTunnel benchmark. Any other seed varies the facts that tasks depend on,
so that an agent cannot pass from memory.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

__all__ = ["Record", "SeedError", "Topic", "dice", "read", "read_file"]

_FIXES = {
    "missing": "is missing; add it",
    "extra_forbidden": "is not a known field; correct its spelling or remove it",
    "string_type": "must be text; put the value in quotes",
    "model_type": "must be a set of 'name: value' lines",
}


class SeedError(ValueError):
    """A data file cannot be used. The message names the file, the line and the fix."""


class Record(BaseModel):
    """Base of everything in a data file. A misspelt field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Topic(Record):
    """A policy or help text. Keywords are other words that people use when they ask about it."""

    title: str
    text: str
    keywords: str = ""


R = TypeVar("R", bound=Record)


def dice(site: str, seed: int) -> random.Random:
    """Random choices that are the same for this site and seed in every process."""
    return random.Random(f"{site}:{seed}")


def read(site: str, model: type[R]) -> R:
    """A fresh, checked copy of the site's data file."""
    return read_file(Path(__file__).with_name(f"{site}.yaml"), model)


def read_file(path: Path, model: type[R]) -> R:
    try:
        document = YAML().load(path.read_bytes())
    except OSError as error:
        raise SeedError(f"{path}: {error.strerror}. Restore the file.") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise SeedError(f"{path}, line {line}: {error.problem}. Check indentation and quotes.") from None
    except (YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise SeedError(f"{path}: {cause}. Save it as UTF-8, and check its dates.") from None
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = (
            f"{path}, line {_line(document, problem['loc'])}: "
            f"{'.'.join(map(str, problem['loc'])) or 'the file'} "
            f"{_FIXES.get(problem['type'], 'is wrong: ' + problem['msg'].removeprefix('Value error, '))}."
            for problem in error.errors()
        )
        raise SeedError("\n".join(problems)) from None


def _line(node: Any, location: Sequence[int | str]) -> int:
    """The line of the deepest part of the location that the file has."""
    line = 0
    for step in location:
        try:
            line, node = node.lc.data[step][0], node[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1
