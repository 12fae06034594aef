"""Writes drafted tools as `expose` calls for a Python app, or adds them to the owner's module."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from webmcp_sdk._core.declare.cross_checks import check_across_tools
from webmcp_sdk._core.declare.page_values import read_page_values
from webmcp_sdk._core.declare.scripted import attach_values
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.errors import CannotRun, ToolDefinitionError
from webmcp_sdk._toolkit.recording.files import read_text
from webmcp_sdk._toolkit.recording.matching import take_known
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, comment, commented
from webmcp_sdk._toolkit.suggest.from_app import App, expose_call, keywords

# A typed signature says these itself.
_ABOUT_INPUT = ("input", "body", "send")


def check_module(path: Path) -> ast.Module:
    try:
        module = ast.parse(read_text(path))
    except (SyntaxError, ValueError) as error:
        raise CannotRun(f"{path} is not valid Python: {error}.") from None
    if not re.search(r"\bwebmcp\b", ast.unparse(module)):
        raise CannotRun(f"{path} has no `webmcp` whose `expose` could be called.")
    return module


def python_file(proposal: Proposal, app: App, path: Path | None) -> tuple[str, list[Draft]]:
    """Returns the module's text, and the drafts that the app or the module had already."""
    module = check_module(path) if path else ast.parse("")
    existing = {tool.name: _entry_of(tool) for tool in app.tools} | _exposed_in(module)
    known = take_known(proposal.drafts, existing)
    fresh = [draft for draft in proposal.drafts if not any(draft is each for each in known)]
    settings = {key: value for key, value in proposal.settings.items() if key != "upstream" and value}
    if app.framework == "django":
        settings.pop("csrf", None)
    head = read_text(path) if path else app.heading("A draft from a recording.", [], settings)
    is_made_here = app.needs_webmcp and not path
    if not is_made_here and fresh and (lacking := _lacking(settings, app, module)):
        advice = f"These tools need settings that the app lacks: {keywords(lacking).rstrip(',')}"
        head += "\n" + comment(advice)
        proposal.problems.append(advice)
        for draft in fresh:
            if any(_uses(draft, name) for name in lacking.get("values", ())):
                draft.held = draft.held or "it needs the setting `values` above"
    _hold_what_cannot_run(fresh, known, app, settings.get("values"))
    blocks = [commented(draft, expose_call(draft)) for draft in fresh]
    blocks = [block for block, draft in zip(blocks, fresh, strict=True) if not (draft.held and block in head)]
    return "\n".join([head if head.endswith("\n") else head + "\n", *blocks]), known


def _lacking(settings: Json, app: App, module: ast.Module) -> Json:
    """Returns the settings that neither the app's WebMCP has, nor one that the module makes."""
    present: Json = {}
    if given := app.settings:
        present = {"csrf": given.csrf, "login_path": given.login_paths}
        present |= {"values": given.page_values.sources, "headers": given.page_values.headers}
    for call in _calls(module, "WebMCP"):
        present |= {str(keyword.arg): True for keyword in call.keywords} | _written_out(call)
    lacking = {key: value for key, value in settings.items() if not present.get(key)}
    for key in ("values", "headers"):
        if isinstance(present.get(key), Mapping):
            names = {name.lower() for name in present[key]}
            lacking[key] = {
                name: item for name, item in settings.get(key, {}).items() if name.lower() not in names
            }
    return {key: value for key, value in lacking.items() if value}


def _uses(draft: Draft, value: str) -> bool:
    return f"{{{value}}}" in str(draft.options.get("body")) or _unnegated(draft.options.get("when")) == {
        "value": value
    }


def _hold_what_cannot_run(fresh: list[Draft], known: list[Draft], app: App, values: Json | None) -> None:
    """Defines each tool as the app would at start-up. Reads go first, since a write may name one."""
    tools = {tool.name: tool for tool in app.tools}
    for draft in sorted([*known, *fresh], key=lambda draft: draft.method != "GET"):
        if "when" in draft.options and "value" not in _unnegated(draft.options["when"]):
            del draft.options["when"]
            draft.advice.append(
                "Add `when`, a function of the request, to offer it only to those who can use it."
            )
        if draft.held or draft.name in tools:
            continue
        recorded, problems = draft.options, []
        for options in (recorded, {key: value for key, value in recorded.items() if key not in _ABOUT_INPUT}):
            draft.options = options
            try:
                tool = app.routes.define(draft)
                attach_values(tool, read_page_values(values, None))
                check_across_tools([*tools.values(), tool])
            except ToolDefinitionError as error:
                problems.append(str(error))
                continue
            if options is recorded or any(each.place != "path" for each in tool.arguments.values()):
                tools[draft.name] = tool
                break
        else:
            draft.options, draft.held = recorded, problems[0]


def _unnegated(when: Any) -> Json:
    return (_unnegated(when["not"]) if "not" in when else when) if isinstance(when, dict) else {}


def _entry_of(tool: Tool) -> Json:
    if tool.endpoint is None:
        return {}
    query = "&".join(f"{name}={value}" for name, value in tool.endpoint.query)
    return {"route": f"{tool.origin}?{query}"}


def _exposed_in(module: ast.Module) -> dict[str, Json]:
    """Returns the module's `expose` calls, with those of their options that are written out."""
    entries = {}
    for call in _calls(module, "expose"):
        entry = _written_out(call)
        if len(route := [str(each.value) for each in call.args if isinstance(each, ast.Constant)]) == 2:
            entry["route"] = "{} {}".format(*route)
        entries[entry.get("name", f"line_{call.lineno}")] = entry
    return entries


def _calls(module: ast.Module, name: str) -> list[ast.Call]:
    calls = (node for node in ast.walk(module) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == name]


def _written_out(call: ast.Call) -> Json:
    options = {}
    for keyword in call.keywords:
        with suppress(ValueError, TypeError):
            options[str(keyword.arg)] = ast.literal_eval(keyword.value)
    return options
