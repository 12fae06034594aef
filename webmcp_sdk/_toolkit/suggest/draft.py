"""A drafted tool, and the choice of those that a draft offers."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.results.document import names
from webmcp_sdk._toolkit.check.safety import names_secret
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks

Json = dict[str, Any]

MOST_TOOLS = 30
UNKNOWN_INPUT = "its code does not show which arguments it takes. Describe them with input"

_QUERY_NAMES = frozenset({"q", "s", "query", "search", "keyword", "keywords", "term"})
_BACKSTAGE = names(
    "admin dashboard settings preferences config debug internal health healthcheck healthz metrics"
)
_WORTH = {"search": 90, "write": 70, "read": 65, "click": 35}
# What each further tool of a kind is worth less, so that no kind crowds out the others.
_LIKE_THE_LAST = {"search": 7, "write": 3, "read": 3, "click": 3}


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
    kind: str = "read"


@dataclass
class Proposal:
    drafts: list[Draft]
    settings: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def tidy(text: object, most: int = 200) -> str:
    """One printable line."""
    line = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    return line if len(line) <= most else line[:most].rsplit(" ", 1)[0] + "…"


def sentence(text: str) -> str:
    text = tidy(text, 400).rstrip(":")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "…")) else ".")


def comment(text: str) -> str:
    """For YAML and Python alike."""
    return "".join(f"# {line}\n" for line in textwrap.wrap(tidy(text, 600), 104, break_on_hyphens=False))


def commented(draft: Draft, code: str) -> str:
    """A tool's lines, under its note. If it is held back, they are comments too."""
    if not draft.held:
        return comment(draft.note) + code
    return comment(sentence(f"Left out: {draft.held}")) + comment(draft.note) + textwrap.indent(code, "# ")


def identifier(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "_".join(words(letters))[:56].strip("_0123456789")
    return name.replace("signin", "sign_in").replace("signout", "sign_out").replace("signup", "sign_up")


def literal_words(address: str) -> list[str]:
    return words(re.sub(r"\.\w+$", "", PLACEHOLDER.sub("/", address.partition("?")[0])))


def object_schema(properties: Json, required: Iterable[str]) -> Json:
    needed = [name for name in dict.fromkeys(required) if name in properties]
    return {"type": "object", "properties": properties} | ({"required": needed} if needed else {})


def choose(drafts: list[Draft], define: Callable[[Draft], Tool], taken: Iterable[str] = ()) -> list[Draft]:
    """The most useful first. Each is defined as it would be at start-up, so that the draft loads."""
    for draft in drafts:
        draft.name = draft.name or identifier(f"{draft.method} {' '.join(literal_words(draft.address))}")
        _judge(draft, define)
    places: Counter[str] = Counter()
    worth = {}
    for draft in sorted(drafts, key=lambda draft: (bool(draft.held), -_worth(draft))):
        worth[id(draft)] = _worth(draft) - _LIKE_THE_LAST[draft.kind] * places[draft.kind]
        places[draft.kind] += 1
    ranked = sorted(drafts, key=lambda draft: (bool(draft.held), -worth[id(draft)]))
    for draft in ranked[MOST_TOOLS:]:
        draft.held = draft.held or f"it is not among the {MOST_TOOLS} most useful"
    _name_apart(ranked, set(taken))
    return ranked


def _judge(draft: Draft, define: Callable[[Draft], Tool]) -> None:
    said = f"{draft.name} {PLACEHOLDER.sub('/', draft.address)}"
    draft.held = risks.reason_to_hold(draft.method, said) or draft.held
    if draft.method != "GET" and risks.spends(said):
        question = draft.options.get("description", draft.name).partition(". ")[0].rstrip(".")
        question = question if len(question) <= 40 else draft.name.replace("_", " ").capitalize()
        draft.options |= {
            "consequential": True,
            "confirm": question.replace("{", "(").replace("}", ")") + "?",
        }
    try:
        tool = define(draft)
    except ToolDefinitionError as error:
        draft.held = draft.held or str(error)
        return
    # `page_token` counts as sensitive in telemetry, but is no reason to hold a tool back.
    cursors = {name for name in tool.sensitive if "token" in words(name) and not names_secret(name)}
    if secrets := sorted(tool.sensitive - cursors):
        draft.held = draft.held or f"it takes a secret, '{secrets[0]}'"
    fields = [name for name, source in tool.arguments.items() if source.place not in ("path", "page")]
    if draft.method == "GET":
        is_search = "search" in words(said) or not _QUERY_NAMES.isdisjoint(fields)
        draft.kind = "search" if is_search and fields else "read"
    else:
        draft.kind = "write" if fields or tool.form_for else "click"
        if draft.needs_fields and draft.kind == "click":
            draft.held = draft.held or UNKNOWN_INPUT
    draft.bonus -= sum(1 for _ in located(tool.definition["inputSchema"])) // 3  # each costs tokens


def _worth(draft: Draft) -> float:
    path = draft.address.partition("?")[0].strip("/")
    is_backstage = not _BACKSTAGE.isdisjoint(literal_words(draft.address))
    return _WORTH[draft.kind] + draft.bonus - 2 * path.count("/") - 60 * is_backstage


def _name_apart(ranked: list[Draft], taken: set[str]) -> None:
    for draft in ranked:
        own = words(draft.name)
        others = [word for word in reversed(literal_words(draft.address)) if word not in own]
        longer = [f"{draft.name}_{word}"[:64] for word in others if word.isalpha()]
        name, number = next((name for name in (draft.name, *longer) if name not in taken), draft.name), 1
        while name in taken:
            number += 1
            name = f"{draft.name}_{number}"
        draft.name = name
        taken.add(name)
