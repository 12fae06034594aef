"""Writes a task that replays the recorded jobs under `webmcp conformance`."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

from webmcp_sdk._core.scrubbing.names import Secrecy, secrecy_of_field
from webmcp_sdk._core.settings import several
from webmcp_sdk._toolkit.conformance import taskfile
from webmcp_sdk._toolkit.conformance.expressions import is_template
from webmcp_sdk._toolkit.recording.files import has_text, read_text
from webmcp_sdk._toolkit.recording.guard import secrets_in
from webmcp_sdk._toolkit.recording.matching import free_name
from webmcp_sdk._toolkit.recording.model import Recording
from webmcp_sdk._toolkit.recording.yaml_text import add_to
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, RecordedCall, comment, identifier
from webmcp_sdk._toolkit.suggest.proxy_file import yaml_block

_HEADING = (
    "Replays recorded jobs, and makes their changes again. Run it on a test site, with its records as they "
    "were before the recording: `webmcp conformance --url URL --tasks FILE`. If the recording began signed "
    "in, add --sign-in."
)
_WRONG_SECRET = "Not-the-right-one-1"


def task_file(drafts: list[Draft], recording: Recording, path: Path) -> tuple[str, list[str]] | None:
    """Returns the file's text with one more task, and the environment variables that its secrets need."""
    script = _Script(drafts, recording)
    if not script.steps:
        return None
    taken = {task.id for task in taskfile.load(path).tasks} if has_text(path) else set()
    variables = [f"WEBMCP_{name.upper()}" for name in script.secrets.values()]
    inputs = {name: f"{{{{ env.WEBMCP_{name.upper()} }}}}" for name in script.secrets.values()}
    prompt = " ".join([*script.wishes, *(f"The {name} is {{{{ {name} }}}}." for name in inputs)])
    task: Json = {"id": free_name("recording", taken), "inputs": inputs, "prompt": prompt}
    task |= {"budget": len(script.steps) + 1, "script": [*script.steps, {"answer": "Done."}]}
    task["expect"] = {"did": script.acts, "may_repeat": True}
    if script.refusals:
        task["expect"]["assert"] = [f"calls[{index}].result.isError" for index in script.refusals]
    task = {key: value for key, value in task.items() if value}
    block = "- " + textwrap.indent(yaml_block(task), "  ").lstrip()
    text = read_text(path) if taken else comment(_HEADING) + "version: 1\ntasks:\n"
    return add_to(text, ("tasks",), [task], "\n" + block), variables


class _Script:
    """All calls in their order, since a later job may need the sign-in or the cart of an earlier one."""

    def __init__(self, drafts: list[Draft], recording: Recording) -> None:
        self.steps: list[Json] = []
        self.acts: list[Json] = []
        self.wishes: list[str] = []  # the prompt's sentences
        self.refusals: list[int] = []  # the steps that must fail
        self.secrets: dict[str, str] = {}  # the name of each one's input
        self._found = set(secrets_in(recording))
        self._passwords = {each.value for each in recording.actions if each.type == "password"}
        calls = [(call, draft) for draft in drafts if not draft.held for call in draft.calls]
        self._accepted = json.dumps([call.arguments for call, _ in calls if not call.is_refused])
        last = None
        for call, draft in sorted(calls, key=lambda pair: pair[0].time):
            if (draft.name, call.arguments) != last or call.read_from:  # the SDK refuses a duplicate
                self._add(draft, call)
            last = (draft.name, call.arguments)

    def _add(self, draft: Draft, call: RecordedCall) -> None:
        fields = draft.options.get("input", {}).get("properties", {})
        declared = {name for name, schema in fields.items() if schema.get("format") == "password"}
        declared |= {name for name, field in draft.options.get("rename", {}).items() if field in declared}
        declared.update(several(draft.options.get("sensitive")))
        arguments = {
            name: self._written(value, name, name in declared) for name, value in call.arguments.items()
        }
        told = {name: value for name, value in arguments.items() if name not in call.read_from}
        sources: dict[str, str] = {}
        for name, (source, keys) in () if _was_stale(draft, call) else call.read_from.items():
            if source.name not in sources:
                sources[source.name] = self._result_of(source, told)
            if result := sources[source.name]:
                arguments[name] = "{{ " + result + "".join(f"[{_literal(key)}]" for key in keys) + " }}"
        step: Json = {"call": draft.name} | ({"with": arguments} if arguments else {})
        failing = {"fails": True} if call.is_refused else {}
        if call.is_refused:
            self.refusals.append(len(self.steps))
        else:
            self.acts.append({"call": draft.name})
            listed = ", ".join(f"{name}: {_in_prompt(value)}" for name, value in told.items())
            self.wishes.append(draft.name.replace("_", " ").capitalize() + (f" ({listed})." if told else "."))
        self.steps.append(step | failing)

    def _result_of(self, source: Draft, arguments: Json) -> str:
        """Returns the name of a tool's latest result. A read is called for it."""
        if source.held:
            return ""
        if source.method == "GET":
            wanted = {name for call in source.calls for name in call.arguments}
            wanted.update(re.findall(r"\{(\w+)", source.address))
            shared = {name: value for name, value in arguments.items() if name in wanted}
            self.steps.append({"call": source.name} | ({"with": shared} if shared else {}))
        for step in reversed(self.steps):
            if step["call"] == source.name and "fails" not in step:
                return str(step.setdefault("as", f"{source.name.replace('-', '_')}_result"))
        return ""

    def _written(self, value: Any, name: str, is_declared: bool) -> Any:
        """Returns an argument as a task file has it: a secret is an input, and other text is no template."""
        if isinstance(value, dict):
            return {key: self._written(item, key, is_declared) for key, item in value.items()}
        if isinstance(value, list):
            return [self._written(item, name, is_declared) for item in value]
        if value in ("", None) or isinstance(value, bool):
            return value
        text = str(value)
        is_secret = is_declared or secrecy_of_field(name) >= Secrecy.CODE or text in self._passwords
        if is_secret and json.dumps(value) not in self._accepted:
            return _WRONG_SECRET  # a mistyped password is close to the real one
        if is_secret or any(secret in text for secret in self._found if not secret.isalpha()):
            if text not in self.secrets:
                plain = identifier(name) if secrecy_of_field(name) else "secret"
                self.secrets[text] = free_name(plain or "secret", set(self.secrets.values()))
            return f"{{{{ {self.secrets[text]} }}}}"
        return f"{{{{ {_literal(value)} }}}}" if isinstance(value, str) and is_template(value) else value


def _was_stale(draft: Draft, call: RecordedCall) -> bool:
    """True if a call was refused only for its version, so that it would succeed with a fresh one."""

    def rest(each: RecordedCall) -> Json:
        return {name: value for name, value in each.arguments.items() if name not in call.read_from}

    def is_spent_by(other: RecordedCall) -> bool:
        return all(other.arguments.get(name) == call.arguments.get(name) for name in call.read_from)

    accepted = (other for other in draft.calls if not other.is_refused)
    return call.is_refused and any(
        is_spent_by(other) if other.time < call.time else rest(other) == rest(call) for other in accepted
    )


def _literal(value: str | int) -> str:
    """Returns a Jinja2 literal that has no braces."""
    if isinstance(value, int):
        return str(value)
    return "'" + re.sub(r"[{}'\\\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", value) + "'"


def _in_prompt(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.startswith("{{ ") else f"{{{{ {_literal(text)} }}}}" if "{" in text else text
