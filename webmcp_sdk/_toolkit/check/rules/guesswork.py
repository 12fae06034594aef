"""What a model has to guess, because a tool does not say it."""

import re
from typing import Any

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._toolkit.check.facts import Inspection, Json, Tool
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.safety import is_secret
from webmcp_sdk._toolkit.check.schemas import members, types
from webmcp_sdk._toolkit.check.words import first_word, words

_ID_WORDS = frozenset({"id", "ids", "pk", "uuid"})
_MONEY_WORDS = frozenset({"amount", "price", "cost", "fee", "balance", "subtotal"})
_ACKNOWLEDGEMENTS = frozenset({"ok", "success", "saved", "message", "detail"})
_EDIT_VERBS = frozenset({"update", "edit", "change", "modify", "patch"})
_REMOVAL_VERBS = frozenset({"delete", "remove", "clear", "empty", "unsubscribe"})

_SIGNS_IN = re.compile(r"(sign|log) ?(in|on)\b|authenticate\b")
_SIGNS_OUT = re.compile(r"(sign|log) ?(out|off)\b")
_TELLS_OF_TOOLS = re.compile(r"\b(tools?|unlocks?|appears?)\b", re.IGNORECASE)
_TELLS_SOURCE = re.compile(
    r"\b(from|shown|shows|given|gives|listed|returned|returns|printed)\b", re.IGNORECASE
)
_TELLS_CURRENCY = re.compile(r"[$€£¥₹₩₽₺]|\b[A-Z]{3}\b|(?i:currency|cents|pence|dollar|euro|pound|yen)")
_TELLS_UNIT = re.compile(r"\bin \w", re.IGNORECASE)  # as in "In grams": the amount is no money
_TELLS_DEFAULT = re.compile(
    r"default|omit|\b(leave|left) (it )?out|\b(unless|without|otherwise|stays?|if)\b", re.IGNORECASE
)
_BARE_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


@rule("info", "Return the record as it was stored, with its id, state and total (result=, extract=).")
def write_returns_nothing(site: Inspection) -> Problems:
    """Finds a write that does not return what it stored."""
    for tool in site.tools:
        name = " ".join(words(tool.name))
        stores_nothing = first_word(name) in _REMOVAL_VERBS or _SIGNS_IN.match(name) or _SIGNS_OUT.match(name)
        if not (tool.read_only or stores_nothing) and _only_acknowledges(tool):
            yield Problem("Its result says that it worked, and nothing of what it stored.", tool.name)


@rule(
    "info", 'Name the currency: "In EUR." for an argument, and "12.50 EUR" or a currency field in a result.'
)
def amount_without_currency(site: Inspection) -> Problems:
    """Finds a price with no currency."""
    for tool in site.tools:
        fields = [field for _, node in located(tool.schema) for field in members(node, "properties").items()]
        if _TELLS_CURRENCY.search(" ".join([tool.description, *(name for name, _ in fields)])):
            continue
        for name, schema in fields:
            text = _description(schema)
            is_stated = _TELLS_CURRENCY.search(text) or _TELLS_UNIT.search(text)
            if _last_word(name) in _MONEY_WORDS and _takes_a_figure(schema) and not is_stated:
                yield Problem(f"Nothing says in which currency {name!r} is.", tool.name)
        for probe in site.probes:
            if probe.tool == tool.name and not probe.failed and (bare := _bare_amount(probe.result)):
                yield Problem(f"Its result has {bare!r}, with no currency.", tool.name)


@rule("info", 'Say where the agent gets it, as in "From list_orders.", or take a name in its place.')
def id_without_source(site: Inspection) -> Problems:
    """Finds an id that no tool is said to give."""
    for tool in site.tools:
        others = [other for other in site.tools if other.name != tool.name]
        if not any(other.read_only for other in others):
            continue
        for name in _ids(tool):
            own = _description(tool.arguments[name])
            text = f"{own} {tool.description}"
            names_a_tool = any(re.search(rf"\b{re.escape(other.name)}\b", text) for other in others)
            if not (names_a_tool or _TELLS_SOURCE.search(own) or _is_always_filled(tool, name)):
                yield Problem(f"Nothing says which tool gives {name!r}.", tool.name)


@rule("info", 'Give it a default, make it required, or say what happens without it: "Default: today."')
def unstated_default(site: Inspection) -> Problems:
    """Finds an optional argument with no stated default."""
    for tool in site.tools:
        # A read's optional arguments are filters, and an edit's leave a value as it is.
        is_edit = tool.sdk.get("method") == "PATCH" or first_word(tool.name) in _EDIT_VERBS
        if tool.read_only or tool.form or is_edit or _TELLS_DEFAULT.search(tool.description):
            continue
        for name, schema in tool.arguments.items():
            is_stated = schema.get("default") is not None or _TELLS_DEFAULT.search(_description(schema))
            if not (name in tool.required or is_stated or is_secret(tool, name)) and _cannot_be_blank(schema):
                yield Problem(f"{name!r} is optional, and nothing says what happens without it.", tool.name)


@rule("info", 'Say what it unlocks, as in "Sign in. Tools for orders then appear."')
def silent_sign_in(site: Inspection) -> Problems:
    """Finds a sign-in that does not mention the tools it unlocks."""
    for tool in site.tools if site.has_conditional_tools else ():
        if _SIGNS_IN.match(" ".join(words(tool.name))) and not _TELLS_OF_TOOLS.search(tool.description):
            yield Problem(
                "The site's tools depend on the visitor, and it does not say that others appear.", tool.name
            )


@rule("info", "Name the record in the sentence, with fields from a read tool in preview=.")
def confirmation_without_name(site: Inspection) -> Problems:
    """Finds a `confirm` that names only an id."""
    for tool in site.tools:
        if "confirm" not in tool.sdk or "preview" in tool.sdk:
            continue
        named = {name for name, _ in PLACEHOLDER.findall(tool.sdk["confirm"])}
        ids = [name for name in _ids(tool) if not _is_always_filled(tool, name)]
        if ids and named <= set(ids):
            yield Problem(f"The person cannot tell from its question what {ids[0]!r} stands for.", tool.name)


def _only_acknowledges(tool: Tool) -> bool:
    fields = members(tool.returns, "properties")
    is_none = fields == {"result": {"type": "null"}}
    return tool.has_constant_result or is_none or (bool(fields) and fields.keys() <= _ACKNOWLEDGEMENTS)


def _description(schema: Any) -> str:
    return str(schema.get("description", "")) if isinstance(schema, dict) else ""


def _last_word(name: str) -> str:
    return "".join(words(name)[-1:])


def _arms(schema: Any) -> list[Json]:
    """Returns the schema, and the arms of its union."""
    return [node for place, node in located(schema) if not place]


def _takes_a_figure(schema: Any) -> bool:
    kinds = [kind for arm in _arms(schema) if "enum" not in arm for kind in types(arm)]
    return any(kind in ("number", "integer", "string") for kind in kinds)


def _cannot_be_blank(schema: Json) -> bool:
    """Returns whether the schema is of a choice, a number or a date.

    Left out, those may be anything, while a text is plainly empty.
    """
    return any(
        "enum" in arm
        or arm.get("format") in ("date", "date-time", "time")
        or any(kind in ("number", "integer") for kind in types(arm))
        for arm in _arms(schema)
    )


def _ids(tool: Tool) -> list[str]:
    """Returns the arguments that take an id, and offer no choices."""
    return [
        name
        for name, schema in tool.arguments.items()
        if _last_word(name) in _ID_WORDS and not any("enum" in node for _, node in located(schema))
    ]


def _is_always_filled(tool: Tool, name: str) -> bool:
    patterns = tool.sdk.get("pages", ["*"])
    return all(name in dict(PLACEHOLDER.findall(pattern)) for pattern in patterns)


def _bare_amount(result: Any) -> str | None:
    """Returns the name of an amount that is only a figure, in a result that names no currency anywhere."""
    fields = list(leaves(result))
    if any(_TELLS_CURRENCY.search(f"{name} {value}") for name, value in fields):
        return None
    amounts = ((name, value) for name, value in fields if _last_word(name) in _MONEY_WORDS)
    return next((name for name, value in amounts if _BARE_NUMBER.fullmatch(str(value))), None)
