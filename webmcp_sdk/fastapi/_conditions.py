"""Evaluates `when` conditions as FastAPI dependencies, inside the host's middleware."""

from collections.abc import Callable
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import FastAPIError
from fastapi.routing import APIRoute

from webmcp_sdk._asgi import Message, Scope
from webmcp_sdk._declare.definition import Unworkable
from webmcp_sdk._faults import log_fault
from webmcp_sdk.fastapi._inputs import flattened

_VERDICT = "webmcp.verdict"


class Condition:
    def __init__(self, when: Callable[..., Any], app: FastAPI) -> None:
        async def note_verdict(request: Request, verdict: object = Depends(when)) -> Response:
            request.scope[_VERDICT] = bool(verdict)
            return Response()

        self._name = getattr(when, "__name__", repr(when))
        # A route that is in no router. It brings dependency overrides, threads and clean-up with it.
        try:
            self._route = APIRoute("/", note_verdict, dependency_overrides_provider=app)
        except FastAPIError as error:
            raise Unworkable(f"when={self._name} is no valid dependency. Check its annotations.") from error
        for dependant in flattened(self._route.dependant):
            for field in (*dependant.path_params, *dependant.query_params, *dependant.body_params):
                if field.field_info.is_required():
                    raise Unworkable(
                        f"when={self._name} needs {field.name!r}, but a condition is asked before there are "
                        "any arguments. Annotate it as Request, Depends(...), Cookie() or Header()."
                    )

    async def holds(self, scope: Scope) -> bool:
        # The same bare request whether tools are being listed or called, so that both get the same verdict.
        asked = {**scope, "method": "GET", "query_string": b"", "path_params": {}}
        try:
            # An exception that the host handles, such as HTTPException, ends here with no verdict.
            await self._route.app(asked, empty_request, discard)
        except Exception:
            log_fault("when=%s raised, so its tools are not offered.", self._name)
            return False
        return bool(asked.get(_VERDICT))


async def empty_request() -> Message:
    return {"type": "http.request", "body": b"", "more_body": False}


async def discard(message: Message) -> None:
    pass
