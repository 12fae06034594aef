"""What a model has to read: too much of it, or too little.

The limits on length are Chrome's budgets, and the limit of 40 tools is Lighthouse's.
"""

from webmcp_sdk._core.declare.schema import located
from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.check.facts import Inspection, Tool
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.words import words

# Chrome's budgets, and Lighthouse's limit.
NAME_CHARS, DESCRIPTION_CHARS, ARGUMENT_CHARS, MAX_TOOLS = 30, 500, 150, 40
CATALOG_CHARS = MAX_TOOLS * DESCRIPTION_CHARS

_VAGUE = frozenset(
    {
        "arg",
        "args",
        "data",
        "flag",
        "input",
        "item",
        "key",
        "kind",
        "mode",
        "obj",
        "option",
        "options",
        "opts",
    }
    | {"param", "params", "payload", "type", "val", "value", "values"}
)
_KNOWN_SHORT = frozenset({"q", "id", "to", "cc"})


@rule("warning", f"Shorten it to {NAME_CHARS} characters.")
def long_name(site: Inspection) -> Problems:
    """Finds a name of over 30 characters."""
    for tool in site.tools:
        if len(tool.name) > NAME_CHARS:
            yield Problem(f"Its name has {len(tool.name)} characters, over Chrome's budget.", tool.name)


@rule("warning", f"Shorten it to {DESCRIPTION_CHARS} characters: what the tool does, and when to use it.")
def long_description(site: Inspection) -> Problems:
    """Finds a description of over 500 characters."""
    for tool in site.tools:
        if (size := len(tool.description)) > DESCRIPTION_CHARS:
            yield Problem(f"Its description has {size} characters, over Chrome's budget.", tool.name)


@rule("warning", f"Shorten it to {ARGUMENT_CHARS} characters.")
def long_argument_description(site: Inspection) -> Problems:
    """Finds an argument's description of over 150 characters."""
    for tool in site.tools:
        for place, node in located(tool.schema):
            if place and (size := len(str(node.get("description", "")))) > ARGUMENT_CHARS:
                message = f"The description of {place} has {size} characters, over Chrome's budget."
                yield Problem(message, tool.name)


@rule("warning", "Say what the tool does and returns: in its docstring, description or tooldescription.")
def missing_description(site: Inspection) -> Problems:
    """Finds a tool that is not described."""
    for tool in site.tools:
        # The SDK fills in the name for a missing docstring, since the browser refuses an empty description.
        if _letters(tool.description) in ("", _letters(tool.name)):
            yield Problem("It has no description beyond its name.", tool.name)


@rule(
    "warning", "Describe it (Args: in the docstring, description, toolparamdescription), or name it better."
)
def missing_argument_description(site: Inspection) -> Problems:
    """Finds a vague argument, such as `data`, that is not described."""
    for tool in site.tools:
        for name in tool.arguments:
            if _is_vague(name) and not _is_explained(tool, name):
                yield Problem(f"Nothing says what {name!r} is, and its name does not.", tool.name)


@rule("warning", "Offer each tool only where it is of use (pages=, when=), or merge similar ones.")
def many_tools(site: Inspection) -> Problems:
    """Finds over 40 tools on one page."""
    page, tools = max(site.offers.items(), key=lambda offer: len(offer[1]), default=("", []))
    if len(tools) > MAX_TOOLS:
        yield Problem(f"Up to {len(tools)} tools are offered at once; the limit is {MAX_TOOLS}.", page=page)


@rule("warning", "Trim descriptions and long enums, and offer each tool only where it is of use.")
def large_catalog(site: Inspection) -> Problems:
    """Finds over 20,000 characters of tools on one page."""
    sizes = {
        page: len(compact_json([tool.published() for tool in tools])) for page, tools in site.offers.items()
    }
    page, size = max(sizes.items(), key=lambda entry: entry[1], default=("", 0))
    if size > CATALOG_CHARS:
        message = f"A model reads {size:,} characters of tools on every turn; the limit is {CATALOG_CHARS:,}."
        yield Problem(message, page=page)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_vague(name: str) -> bool:
    stem = name.lower().rstrip("0123456789_")
    return stem in _VAGUE or (len(stem) <= 2 and stem.isascii() and stem not in _KNOWN_SHORT)


def _is_explained(tool: Tool, name: str) -> bool:
    if len(name) > 1 and name.lower() in words(tool.description):
        return True
    keys = ("description", "enum", "const", "format", "examples", "properties", "$ref")
    return any(node.get(key) for _, node in located(tool.arguments[name]) for key in keys)
