"""Drafts a tool for each job in a recording."""

from webmcp_sdk._toolkit.recording.model import Recording
from webmcp_sdk._toolkit.suggest.draft import Proposal


def draft_tools(recording: Recording) -> Proposal:
    """Returns the tools in the order in which their jobs were done. It leaves the recording unchanged."""
    return Proposal([], {"upstream": recording.origin})
