"""Chooses which drafted tools are live, and in which order. The others become comments."""

import json
from collections import Counter
from collections.abc import Callable, Iterable

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.scrubbing.names import is_cursor
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.rules.catalog import CATALOG_CHARS
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import UNKNOWN_INPUT, Draft, identifier, literal_words

Define = Callable[[Draft], Tool]

MOST_TOOLS = 30
# So that a few tools cannot fill the catalog.
MOST_TOOL_CHARS = CATALOG_CHARS // 5

_MOST_NAME_CHARS = 64
_QUERY_NAMES = frozenset({"q", "s", "query", "search", "keyword", "keywords", "term"})
_BACKSTAGE = word_set(
    "admin dashboard settings preferences config debug internal health healthcheck healthz metrics"
)
_WORTH = {"search": 90, "write": 70, "read": 65, "click": 35}
# What each further tool of a kind is worth less, so that no kind crowds out the others.
_LIKE_THE_LAST = {"search": 7, "write": 3, "read": 3, "click": 3}


def choose(drafts: list[Draft], define: Define, taken: Iterable[str] = ()) -> list[Draft]:
    """Returns the drafts with the most useful first, and holds back those that should not be live.

    Each is defined as it would be at start-up, so that the draft loads.
    """
    sizes = {}
    for draft in drafts:
        draft.name = draft.name or identifier(f"{draft.method} {' '.join(literal_words(draft.address))}")
        sizes[id(draft)] = _judge(draft, define)
    places: Counter[str] = Counter()
    worth = {}
    for draft in sorted(drafts, key=lambda draft: (bool(draft.held), -_worth(draft))):
        worth[id(draft)] = _worth(draft) - _LIKE_THE_LAST[draft.kind] * places[draft.kind]
        places[draft.kind] += 1
    ranked = sorted(drafts, key=lambda draft: (bool(draft.held), -worth[id(draft)]))

    count, room = 0, CATALOG_CHARS
    for draft in (draft for draft in ranked if not draft.held):
        if count == MOST_TOOLS:
            draft.held = f"it is not among the {MOST_TOOLS} most useful"
        elif sizes[id(draft)] > room:
            draft.held = f"more useful tools fill the {CATALOG_CHARS:,} characters that a catalog should have"
        else:
            count, room = count + 1, room - sizes[id(draft)]
    ranked.sort(key=lambda draft: bool(draft.held))
    _name_apart(ranked, set(taken))
    return ranked


def _judge(draft: Draft, define: Define) -> int:
    """Holds a draft back if there is a reason to. Returns how many characters a model would read of it."""
    said = f"{draft.name} {PLACEHOLDER.sub('/', draft.address)}"
    draft.held = risks.reason_in_name(draft.method, said) or draft.held
    if draft.method != "GET" and risks.spends(said):
        _ask_first(draft)
    try:
        tool = define(draft)
        if _size(tool) > MOST_TOOL_CHARS and not draft.held and _drop_descriptions(draft):
            tool = define(draft)
    except ToolDefinitionError as error:
        draft.held = draft.held or str(error)
        return 0

    fields = [name for name, source in tool.arguments.items() if source.place not in ("path", "page")]
    if draft.method == "GET":
        is_search = "search" in words(said) or not _QUERY_NAMES.isdisjoint(fields)
        draft.kind = "search" if is_search and fields else "read"
    else:
        draft.kind = "write" if fields or tool.form_for else "click"
    draft.held = draft.held or _reason_in_tool(draft, tool)
    draft.bonus -= sum(1 for _ in located(tool.definition["inputSchema"])) // 3  # each costs tokens
    return _size(tool)


def _reason_in_tool(draft: Draft, tool: Tool) -> str:
    if secrets := [name for name in sorted(tool.sensitive) if not is_cursor(name)]:
        return f"it takes a secret, '{secrets[0]}'"
    if reason := risks.reason_in_arguments(draft.method, tool.definition["inputSchema"]):
        return reason
    if draft.kind == "click" and draft.needs_fields:
        return UNKNOWN_INPUT
    verbs = [*words(draft.name)[:1], *words(tool.definition["description"])[:1]]
    verbs = [verb.removesuffix("s") for verb in verbs if verb != draft.method.lower()]
    verbs += literal_words(draft.address)[-1:]
    if draft.kind == "click" and not (draft.is_vetted or risks.says_harmless(" ".join(verbs))):
        return "nothing shows what it does, so it may destroy something"
    if _size(tool) > MOST_TOOL_CHARS:
        return f"it takes {_size(tool):,} characters to describe. Keep only the arguments that agents need"
    return ""


def _ask_first(draft: Draft) -> None:
    question = draft.options.get("description", draft.name).partition(". ")[0].rstrip(".")
    question = question if len(question) <= 40 else draft.name.replace("_", " ").capitalize()
    draft.options |= {"consequential": True, "confirm": question.replace("{", "(").replace("}", ")") + "?"}


def _size(tool: Tool) -> int:
    """Counts what a model reads of a tool, with room for the longer name that it may get."""
    shown = {key: tool.definition[key] for key in ("description", "inputSchema")}
    return len(json.dumps({"name": "_" * _MOST_NAME_CHARS, **shown}, separators=(",", ":")))


def _drop_descriptions(draft: Draft) -> bool:
    """Takes the descriptions out of the objects and lists in a draft's input. False if it has none."""
    nested = [schema for place, schema in located(draft.options.get("input")) if "." in place or "[" in place]
    dropped = [schema.pop("description") for schema in nested if "description" in schema]
    if dropped:
        draft.note = f"{draft.note} Its nested fields lost their descriptions, to keep it short.".strip()
    return bool(dropped)


def _worth(draft: Draft) -> float:
    path = draft.address.partition("?")[0].strip("/")
    is_backstage = not _BACKSTAGE.isdisjoint(literal_words(draft.address))
    return _WORTH[draft.kind] + draft.bonus - 2 * path.count("/") - 60 * is_backstage


def _name_apart(ranked: list[Draft], taken: set[str]) -> None:
    for draft in ranked:
        own = words(draft.name)
        others = [word for word in reversed(literal_words(draft.address)) if word not in own]
        longer = [f"{draft.name}_{word}"[:_MOST_NAME_CHARS] for word in others if word.isalpha()]
        name, number = next((name for name in (draft.name, *longer) if name not in taken), draft.name), 1
        while name in taken:
            number += 1
            name = f"{draft.name}_{number}"
        draft.name = name
        taken.add(name)
