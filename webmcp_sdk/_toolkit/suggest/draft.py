"""A drafted tool, and helpers for its text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.check.words import words

Json = dict[str, Any]

UNKNOWN_INPUT = "its code does not show which arguments it takes. Describe them with input"


@dataclass
class RecordedCall:
    """One time that the owner did a job, as a call of its tool. It goes into a task file, never the draft."""

    time: float
    arguments: Json  # with real values. Those that the tool marks as secret are not written
    is_refused: bool = False
    # The arguments that have to be read first, such as a version: the read tool, and the keys in its result.
    read_from: dict[str, tuple["Draft", tuple[str | int, ...]]] = field(default_factory=dict, repr=False)


@dataclass
class Draft:
    name: str
    method: str
    address: str
    options: Json
    held: str = ""  # why it is commented out
    note: str = ""
    bonus: float = 0  # what its source knows of its use
    needs_fields: bool = False
    is_vetted: bool = False  # its source has looked for signs of what it does
    kind: str = "read"
    # What would improve a recorded tool, such as "Submit this form once with a mistake."
    advice: list[str] = field(default_factory=list)
    calls: list[RecordedCall] = field(default_factory=list, compare=False)


@dataclass
class Proposal:
    drafts: list[Draft]
    settings: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # For the terminal and not for the draft, because they may name a private page.
    problems: list[str] = field(default_factory=list)


def tidy(text: object, most: int = 200) -> str:
    """Returns the text as one printable line."""
    line = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    return line if len(line) <= most else line[:most].rsplit(" ", 1)[0] + "…"


def sentence(text: str) -> str:
    text = tidy(text, 400).rstrip(":")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "…")) else ".")


def comment(text: str) -> str:
    """Returns the text as comment lines, for YAML and Python alike."""
    return "".join(f"# {line}\n" for line in textwrap.wrap(tidy(text, 2000), 104, break_on_hyphens=False))


def commented(draft: Draft, code: str) -> str:
    """Returns a tool's lines, under its note. If it is held back, they are comments too."""
    notes = "".join(map(comment, [draft.note, *draft.advice]))
    if not draft.held:
        return notes + code
    return comment(sentence(f"Left out: {draft.held}")) + notes + textwrap.indent(code, "# ")


def identifier(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "_".join(words(letters))[:56].strip("_0123456789")
    return name.replace("signin", "sign_in").replace("signout", "sign_out").replace("signup", "sign_up")


def literal_words(address: str) -> list[str]:
    return words(re.sub(r"\.\w+$", "", PLACEHOLDER.sub("/", address.partition("?")[0])))


def object_schema(properties: Json, required: Iterable[str]) -> Json:
    needed = [name for name in dict.fromkeys(required) if name in properties]
    return {"type": "object", "properties": properties} | ({"required": needed} if needed else {})
