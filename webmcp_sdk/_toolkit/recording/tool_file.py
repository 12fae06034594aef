"""Writes drafted tools as a file for `webmcp proxy`, or adds them to the owner's file."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._files.located_yaml import Document, Mistake
from webmcp_sdk._toolkit.recording.answers import ASK_FOR_MISTAKE, NO_REFUSAL
from webmcp_sdk._toolkit.recording.files import read_text, temporary_beside
from webmcp_sdk._toolkit.recording.matching import free_name, take_known
from webmcp_sdk._toolkit.recording.yaml_text import add_to
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal
from webmcp_sdk._toolkit.suggest.proxy_file import entry_of, proxy_file, tool_block, yaml_block
from webmcp_sdk.proxy._toolfile import ToolFile, load


def new_file(proposal: Proposal) -> str:
    """Returns a file that loads. A tool that would stop it becomes a comment."""
    while True:
        text = proxy_file(proposal, "A draft from a recording.")
        if _loads(text, Path(tempfile.gettempdir(), "tools.yaml"), proposal, proposal.drafts):
            return text


def merged_file(proposal: Proposal, path: Path) -> tuple[str, list[Draft]]:
    """Returns the file's text with the new tools in it, and the drafts that it had already."""
    old, original = load(path), read_text(path)
    tools = old.data.get("tools") or {}
    known = take_known(proposal.drafts, tools)
    fresh = [draft for draft in proposal.drafts if not any(draft is each for each in known)]
    _keep_new_settings(proposal, old, fresh)
    while True:
        known += [draft for draft in fresh if draft.held and _is_comment(draft, original)]
        fresh = [draft for draft in fresh if not (draft.held and _is_comment(draft, original))]
        text = original
        for key, value in proposal.settings.items():
            if key in ("values", "headers"):
                text = add_to(text, (key,), value, yaml_block(value)) if value else text
            else:
                text = add_to(text, (), {key: value}, yaml_block({key: value}))
        if fresh:
            live = {draft.name: entry_of(draft) for draft in fresh if not draft.held}
            text = add_to(text, ("tools",), live, "".join(f"\n{tool_block(draft)}" for draft in fresh))
        if _loads(text, path, proposal, fresh):
            break
    for draft in known:
        if draft.name in tools:
            text = _with_refusal(text, draft, tools[draft.name], path, proposal)
    with temporary_beside(path, text.encode()) as candidate:
        if not _contains(load(candidate).data, old.data):
            raise CannotRun(f"{path} is laid out in a way that cannot be added to safely.")
    return text, known


def _loads(text: str, beside: Path, proposal: Proposal, fresh: list[Draft]) -> bool:
    """True if the text loads. If not, the tool or the setting at fault is taken out of the proposal."""
    with temporary_beside(beside, text.encode()) as candidate:
        try:
            load(candidate)
        except Mistake as mistake:
            document = Document(candidate)
            places: list[tuple[str, ...]] = [(key,) for key in document.data]
            places += [("tools", name) for name in document.data.get("tools") or ()]
            above = [place for place in places if document.line(place) <= mistake.line]
            place = max(above, key=lambda place: (document.line(place), len(place)))
            live = {("tools", draft.name): draft for draft in fresh if not draft.held}
            if place in live:
                live[place].held = mistake.problem
            elif place[0] in proposal.settings.keys() - {"upstream"}:
                del proposal.settings[place[0]]
                proposal.problems.append(f"`{place[0]}` was left out: {mistake.problem}")
            else:
                raise CannotRun(f"the tools would not load: {mistake.problem}") from None
            return False
    return True


def _is_comment(draft: Draft, text: str) -> bool:
    route = re.escape(f"{draft.method} {draft.address}")
    return bool(re.search(rf"^\s*#\s+route: ['\"]?{route}['\"]?$", text, re.MULTILINE))


def _keep_new_settings(proposal: Proposal, old: ToolFile, fresh: list[Draft]) -> None:
    """Leaves in the proposal the settings that the file lacks. Where they differ, the owner's stay."""
    settings = proposal.settings
    if not fresh:
        settings.clear()
        return
    _name_values_apart(proposal, old)
    old_headers = {name.lower(): value for name, value in (old.data.get("headers") or {}).items()}
    new_headers = settings.get("headers", {})
    clashes = [
        (f"header {name}", new_headers.pop(name), old_headers[name.lower()])
        for name in list(new_headers)
        if name.lower() in old_headers
    ]
    for key in sorted(settings.keys() & old.data.keys() - {"values", "headers"}):
        clashes.append((f"`{key}`", settings.pop(key), old.data[key]))
    for name, recorded, kept in clashes:
        if recorded != kept:
            proposal.problems.append(
                f"The file's own {name} stays. The recording has {json.dumps(recorded)}."
            )


def _name_values_apart(proposal: Proposal, old: ToolFile) -> None:
    """Gives each value the name that the file has for it, or else a free one."""
    old_values, values = old.data.get("values") or {}, proposal.settings.get("values", {})
    taken = {*old_values, *(argument for tool in old.tools for argument in tool.arguments)}
    names: dict[str, str] = {}
    added: Json = {}
    for name, source in values.items():
        same = [key for key, other in old_values.items() if other == source]
        if same:
            names[name] = name if name in same else same[0]
        else:
            names[name] = free_name(name, taken | added.keys() | (values.keys() - {name}))
            added[names[name]] = source
    proposal.settings["values"] = added
    proposal.settings["headers"] = _renamed(proposal.settings.get("headers", {}), names)
    for draft in proposal.drafts:
        if "body" in draft.options:
            draft.options["body"] = _renamed(draft.options["body"], names)
        when = draft.options.get("when")
        when = when.get("not", when) if isinstance(when, dict) else None
        if isinstance(when, dict) and "value" in when:
            key = "not" if "not" in draft.options["when"] else ""
            renamed = {"value": names.get(when["value"], when["value"])}
            draft.options["when"] = {key: renamed} if key else renamed


def _renamed(template: Any, names: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _renamed(item, names) for key, item in template.items()}
    if isinstance(template, list):
        return [_renamed(item, names) for item in template]
    if isinstance(template, str):
        return re.sub(r"(?<=\{)\w+(?=[.}])", lambda found: names.get(found[0], found[0]), template)
    return template


def _with_refusal(text: str, draft: Draft, entry: Json, path: Path, proposal: Proposal) -> str:
    """Gives a tool of the owner's the `errors` and `success` that it lacks, once a refusal was recorded."""
    missing: Json = {
        key: draft.options[key] for key in ("success", "errors") if key in draft.options.keys() - entry
    }
    if not missing or not any(call.is_refused for call in draft.calls):
        return text
    longer = add_to(text, ("tools", draft.name), missing, yaml_block(missing))
    with temporary_beside(path, longer.encode()) as candidate:
        try:
            load(candidate)
        except Mistake:
            return text
    proposal.notes.append(f"{draft.name} gained {' and '.join(missing)}.")
    # The draft's own comments that asked for this recording have served.
    asking = rf"( *# {NO_REFUSAL}.*\.\n)? *# {re.escape(ASK_FOR_MISTAKE)}\n"
    return re.sub(rf"^{asking}(?=( *#.*\n)* *{draft.name}:)", "", longer, flags=re.MULTILINE)


def _contains(new: Any, old: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _contains(new[key], value) for key, value in old.items())
    return old is None or bool(new == old)
