"""A tool call's request, as drivers and adapters see it.

A driver runs the app inside `running()`, the adapter's gate asks `admit`, and the driver then gives the
app's response to `finish`. There are two kinds, and the tool's plan (`plan.py`) chooses between them:

    PlainRead   a read with no rule to check (`plain_read.py`)
    FullCall    a write, a read with a rule, or a request that follows a redirect (`full_call.py`)
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from webmcp_sdk._core.answer import Answer, Code, refusal
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.gate import Gate
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.steps import Flow

# In this last share of the timeout, a read's unfinished stream is no longer waited for.
LAST_SHARE_OF_TIMEOUT = 0.1


class Call(ABC):
    tool: Tool
    request: Request
    headers: CallHeaders
    hop: int  # how many redirects the script has followed
    record: CallRecord
    facts: FrameworkFacts  # for the adapter to add to
    framework_request: Any = None  # from the gate, for the owner's hooks
    refusal: Answer | None = None  # if set, it replaces the app's response

    @property
    @abstractmethod
    def awaits_admission(self) -> bool:
        """True until the request has been admitted or refused at its gate."""

    @property
    @abstractmethod
    def is_admitted(self) -> bool:
        """True if the tool's own endpoint may run."""

    @abstractmethod
    def running(self) -> AbstractContextManager[None]:
        """Surrounds the app's work, so that `current_call()` answers and the endpoint's spans nest."""

    @abstractmethod
    def admit(self, gate: Gate) -> Flow[bool]:
        """Returns whether the request may go on. If not, any response will do, since it is replaced."""

    def admit_at_once(self, gate: Gate) -> bool:
        """Admits the request if that takes no waiting. After False, the gate must run `admit`."""
        return False

    @abstractmethod
    def finish(self, response: Response | None) -> Flow[Reply]:
        """Makes the reply and records the call. `response` is None if the app broke.

        A driver passes a write's response only once no commit can fail any more.
        """

    def finish_at_once(self, response: Response | None) -> Reply | None:
        """Does the same if that takes no waiting. After None, the driver must run `finish`."""
        return None

    @abstractmethod
    def abandon(self, code: Code) -> Flow[None]:
        """Records that the agent has stopped waiting. A write runs on, so that a retry can get its answer."""

    def was_not_delivered(self) -> None:
        """Notes that the endpoint is on another server, and that nothing was sent to it."""
        if not self.hop:  # after a redirect, the call itself has run
            message = "The site cannot be reached right now. Try again later."
            self.refusal = refusal(502, "unavailable", message, by="sdk")
            self.facts.reached = False
