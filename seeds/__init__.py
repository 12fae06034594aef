"""The golden sites' data: for each site a YAML file, and a module that checks, varies and scales it.

Seed 0 holds the facts of the WindTunnel benchmark. Any other seed varies the facts that tasks depend on,
so that an agent cannot pass from memory.
"""

import random
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._files.located_yaml import Document, Mistake

__all__ = ["Record", "SeedError", "Topic", "dice", "read", "read_file", "with_line_feeds"]

_FIXES = {
    "missing": "is missing; add it",
    "extra_forbidden": "is not a known field; correct its spelling or remove it",
    "string_type": "must be text; put the value in quotes",
    "model_type": "must be a set of 'name: value' lines",
}


class SeedError(ValueError):
    """A data file cannot be used. The message names the file, the line and the fix."""


def with_line_feeds(value: Any) -> Any:
    """A browser sends each line break as CRLF, but counts it as one character against `maxlength`."""
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


class Record(BaseModel):
    """Base of everything in a data file. A misspelt field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def _with_line_feeds(cls, value: Any) -> Any:
        return with_line_feeds(value)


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
        document = Document(path, "data file", codes_as_text=False)
        if document.warnings:
            raise document.warnings[0]
    except Mistake as error:
        advice = " Check indentation and quotes." if "not valid YAML" in error.problem else ""
        raise SeedError(f"{path}, line {error.line}: {error.problem.rstrip('.')}.{advice}") from None
    except CannotRun as error:
        raise SeedError(f"{error} Restore the file.") from None
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        problems = (
            f"{path}, line {document.line(problem['loc'])}: "
            f"{'.'.join(map(str, problem['loc'])) or 'the file'} "
            f"{_FIXES.get(problem['type'], 'is wrong: ' + problem['msg'].removeprefix('Value error, '))}."
            for problem in error.errors()
        )
        raise SeedError("\n".join(problems)) from None
