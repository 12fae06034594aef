"""Forms that fail to be tools, and forms that no tool covers."""

import re

from webmcp_sdk._core.declare.tool import compile_path
from webmcp_sdk._toolkit.check.facts import Inspection, Page, Tool
from webmcp_sdk._toolkit.check.forms import Form
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.safety import is_secret
from webmcp_sdk._toolkit.check.words import READ_VERBS, words

_BROWSER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_CSRF = re.compile("csrf|xsrf|token", re.IGNORECASE)
_SEARCH_WORDS = frozenset({"q", "s", "query", "search", "keyword", "keywords", "term"})
_FILLER = frozenset({"id", "to", "the", "a", "of", "for", "in"})


@rule("error", "Give the form a tooldescription, and a toolname of its own from A-Z a-z 0-9 _ -.")
def invalid_form_tool(site: Inspection) -> Problems:
    """Finds a bad `toolname` or `tooldescription`."""
    for page in site.pages:
        taken = {tool.name for tool in site.offers.get(page.path, ()) if not tool.form}
        for form in page.forms:
            if form.tool_name is None:
                flaw = "has no toolname" if form.tool_description else None
            elif not _BROWSER_NAME.fullmatch(form.tool_name):
                flaw = "has a toolname that the browser refuses"
            elif not form.tool_description:
                flaw = "has no tooldescription"
            else:
                flaw = "has the name of another tool" if form.tool_name in taken else None
                taken.add(form.tool_name)
            if flaw:
                yield Problem(f"The form {form} {flaw}, so it is no tool.", form.tool_name or None, page.path)


@rule("info", "Make a tool of its endpoint, or give the form a toolname and a tooldescription.")
def uncovered_form(site: Inspection) -> Problems:
    """Finds a form that has no tool."""
    reported = set()
    for page in site.pages if site.tools else ():
        for form in page.forms:
            is_declared = form.tool_name is not None or form.tool_description
            does_nothing = form.method == "DIALOG" or (form.method == "GET" and not form.fields)
            if not (is_declared or does_nothing or str(form) in reported):
                reported.add(str(form))
                if not any(_fills_in(tool, form, page) or _covers(tool, form) for tool in site.tools):
                    yield Problem(f"No tool seems to do what the form {form} does.", page=page.path)


def _fills_in(tool: Tool, form: Form, page: Page) -> bool:
    """Returns whether it is the form of the tool's `form_page`."""
    if "formPage" not in tool.sdk:
        return False
    if not compile_path(tool.sdk["formPage"].partition("?")[0]).fullmatch(page.path):
        return False
    if selector := tool.sdk.get("formSelector"):
        chosen = {node.mem_id for node in page.document.css(selector)}
        return page.document.css("form")[page.forms.index(form)].mem_id in chosen
    places = tool.sdk.get("places", {})
    sent = {tool.names_of(name)[1] for name in tool.arguments if places.get(name) not in ("path", "page")}
    return bool(sent) and sent <= {*form.hidden, *(field.name for field in form.fields)}


def _covers(tool: Tool, form: Form) -> bool:
    if tool.sdk.get("method") == form.method and compile_path(tool.sdk["path"].partition("?")[0]).fullmatch(
        form.path
    ):
        return True
    if form.method == "GET" and (
        form.is_search or not _SEARCH_WORDS.isdisjoint(one.name for one in form.fields)
    ):
        named = {word for name in (tool.name, *tool.arguments) for word in words(name)}
        return bool(tool.arguments) and not named.isdisjoint(_SEARCH_WORDS | {"find"})
    return _has_same_action(tool, form) or _has_same_fields(tool, form)


def _has_same_action(tool: Tool, form: Form) -> bool:
    """Returns whether the tool is named after what the form does, as `sign_out` is for a "Log out" button."""
    said = set(words(f"{form.buttons} {form.path}"))
    said |= {word.removesuffix("s") for word in said}
    verb, *rest = words(tool.name) or [""]
    if form.method == "POST" and verb in READ_VERBS:
        return False
    return verb in said and (not rest or not form.fields or not said.isdisjoint(set(rest) - _FILLER))


def _has_same_fields(tool: Tool, form: Form) -> bool:
    """Returns whether the tool takes at least half of the form's fields, and the form has half of what the
    tool needs.
    """
    asks_password = any(field.type == "password" for field in form.fields)
    takes_password = any(
        is_secret(tool, name) and "pass" in str(tool.names_of(name)).lower() for name in tool.arguments
    )
    fields = [field.name for field in form.fields] or [one for one in form.hidden if not _CSRF.search(one)]
    if not fields or asks_password != takes_password:
        return False
    names = [one for name in tool.arguments for one in tool.names_of(name)]
    taken = [name for name in fields if _is_among(name, names)]
    if form.method == "GET" and taken == fields:
        return True  # it may be the first step of several, which the tool does in one
    supplied = [
        name
        for name in tool.required
        if any(_is_among(one, [*fields, *form.hidden]) for one in tool.names_of(name))
    ]
    return 2 * len(taken) >= len(fields) and 2 * len(supplied) >= len(tool.required)


def _is_among(name: str, others: list[str]) -> bool:
    own = set(words(name)) - _FILLER
    return any(name == other or not own.isdisjoint(words(other)) for other in others)
