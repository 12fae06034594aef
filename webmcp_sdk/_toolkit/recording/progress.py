"""Tells the owner, in the terminal, which jobs a recording has."""

import sys
from contextlib import suppress

from webmcp_sdk._toolkit.recording.guard import guarded
from webmcp_sdk._toolkit.recording.model import Recording
from webmcp_sdk._toolkit.recording.tools import draft_tools
from webmcp_sdk._toolkit.suggest.draft import Draft, Proposal, sentence, tidy


class Progress:
    """Shows each job when it is recognised, and again when its advice changes."""

    def __init__(self) -> None:
        self._shown: dict[tuple[str, str, str], list[str]] = {}
        self.latest: Proposal | None = None

    def update(self, recording: Recording) -> None:
        # A fault must not end the recording. If it lasts, it is reported when the file is written.
        with suppress(Exception):
            self.latest = guarded(draft_tools(recording), recording)
            self.show(self.latest.drafts, is_recording=True)

    def show(self, drafts: list[Draft], is_recording: bool = False) -> None:
        for draft in drafts:
            advice = [sentence(f"Left out: {draft.held}")] if draft.held else list(draft.advice)
            if is_recording and draft.held and all(call.is_refused for call in draft.calls) and draft.calls:
                advice = ["The site refused it. Do it once so that it succeeds."]
            job = (draft.name, draft.method, draft.address)
            if self._shown.get(job) != advice:
                say(f"{draft.name}: {draft.method} {draft.address}")
                for line in advice or ["It needs nothing more."] * (job in self._shown):
                    say(line, indent="    ")
                self._shown[job] = advice

    def show_withdrawn(self, drafts: list[Draft]) -> None:
        """Names the tools that were shown while recording, and that the finished draft lacks."""
        kept = {draft.name for draft in drafts}
        if names := dict.fromkeys(name for name, _, _ in self._shown if name not in kept):
            say(f"These turned out to be steps of other jobs, or got other names: {', '.join(names)}.")


def say(text: str, indent: str = "") -> None:
    """Prints one line on standard error. A site's text loses its control characters."""
    with suppress(OSError):  # the terminal was closed
        print(indent + tidy(text, 600), file=sys.stderr, flush=True)
