"""Writes what `webmcp record` and `webmcp suggest FILE.har` give: the tools, and perhaps a task file."""

import copy
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.conformance import taskfile
from webmcp_sdk._toolkit.recording.files import has_text, replace_text
from webmcp_sdk._toolkit.recording.guard import guarded
from webmcp_sdk._toolkit.recording.model import Recording
from webmcp_sdk._toolkit.recording.progress import Progress, say
from webmcp_sdk._toolkit.recording.python_file import check_module, python_file
from webmcp_sdk._toolkit.recording.replay import task_file
from webmcp_sdk._toolkit.recording.tool_file import merged_file, new_file
from webmcp_sdk._toolkit.recording.tools import draft_tools
from webmcp_sdk._toolkit.suggest.draft import Draft, Proposal
from webmcp_sdk._toolkit.suggest.from_app import App, load_app
from webmcp_sdk.proxy._toolfile import check_upstream, load


@dataclass
class Output:
    tools: Path | None  # None is standard output
    tasks: Path | None
    app: App | None
    upstream: str | None

    @classmethod
    def checked(
        cls, tools: Path | None, tasks: Path | None, app: str | None, upstream: str | None
    ) -> "Output":
        """Finds every problem that can be found before the owner spends time on a recording."""
        is_python = tools.suffix == ".py" if tools else bool(app)
        if is_python and not app:
            raise CannotRun("`expose` calls need the app that they are for: add --app main:app.")
        if app and (upstream or not is_python):
            raise CannotRun("--app is for `expose` calls: write to a .py file, and leave out --upstream.")
        if tools and tasks and tools.resolve() == tasks.resolve():
            raise CannotRun("--tasks names the file of the tools: choose another file.")
        try:
            if tools and has_text(tools):
                (check_module if is_python else load)(tools)
            if tasks and has_text(tasks):
                taskfile.load(tasks)
        except CannotRun as error:
            raise CannotRun(f"{error}\nThe file is unchanged. Mend it, or choose another file.") from None
        return cls(tools, tasks, load_app(app) if app else None, upstream and check_upstream(upstream))

    def write(self, recording: Recording, progress: Progress) -> None:
        proposal = _drafted(recording, progress)
        proposal.settings["upstream"] = self.upstream or recording.origin
        proposal.problems += recording.problems
        progress.show(proposal.drafts)
        path, spare = self.tools, copy.deepcopy(proposal)
        try:
            text, known = self._text(proposal, path)
        except CannotRun as error:
            if path is None or not has_text(path):
                raise
            # The file changed during the recording, or cannot take the tools. Neither may be lost.
            proposal, path = spare, _beside(path)
            proposal.problems.append(f"{error} That file is unchanged.")
            text, known = self._text(proposal, path)
        if path:
            replace_text(path, text)
        else:
            print(text, end="")
        progress.show([draft for draft in proposal.drafts if draft.held])  # some are found only by loading
        progress.show_withdrawn(proposal.drafts)
        _report(proposal, known, path)
        if self.tasks:
            _write_tasks(proposal, recording, self.tasks)

    def _text(self, proposal: Proposal, path: Path | None) -> tuple[str, list[Draft]]:
        existing = path if path and has_text(path) else None
        if self.app:
            return python_file(proposal, self.app, existing)
        return merged_file(proposal, existing) if existing else (new_file(proposal), [])


def _drafted(recording: Recording, progress: Progress) -> Proposal:
    try:
        return guarded(draft_tools(recording), recording)
    except Exception as error:
        if progress.latest is None:
            raise
        # A live recording is kept nowhere, so the jobs that were recognised must not go with it.
        problem = f"Drafting failed with {type(error).__name__}, so only the jobs shown above were written."
        progress.latest.problems.append(problem)
        return guarded(progress.latest, recording)


def _beside(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in count(2))
    return next(each for each in numbered if not each.exists())


def _report(proposal: Proposal, known: list[Draft], path: Path | None) -> None:
    fresh = [draft for draft in proposal.drafts if not any(draft is each for each in known)]
    held = sum(bool(draft.held) for draft in fresh)
    for note in proposal.notes:
        say(note)
    for problem in proposal.problems:
        say(f"Warning: {problem}")
    if not proposal.drafts:
        say("No job was found. Search, open a record or submit a form while you record.")
    if known:
        say(f"Already there: {', '.join(dict.fromkeys(draft.name for draft in known))}.")
    say(f"Tools drafted: {len(fresh) - held}. Left as comments: {held}." + (f" See {path}." if path else ""))


def _write_tasks(proposal: Proposal, recording: Recording, path: Path) -> None:
    try:
        written = task_file(proposal.drafts, recording, path)
    except CannotRun as error:
        say(f"Warning: {error} That file is unchanged.")
        path = _beside(path)
        written = task_file(proposal.drafts, recording, path)
    if written is None:
        say(f"No task was written to {path}, because there is no job to replay.")
        return
    text, variables = written
    replace_text(path, text)
    say(
        f"{path} replays the jobs."
        + (f" Before you run it, set {' and '.join(variables)}." if variables else "")
    )
