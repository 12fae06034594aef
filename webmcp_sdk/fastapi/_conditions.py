"""Evaluates `when` conditions as FastAPI dependencies, inside the host's middleware."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_origin

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import FastAPIError
from fastapi.routing import APIRoute

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._drivers.asgi.messages import Message, bodiless
from webmcp_sdk.fastapi._inputs import flattened
from webmcp_sdk.starlette._gate import HANDLERS

_VERDICT = "webmcp.verdict"


class Condition:
    def __init__(self, when: Callable[..., Any], app: FastAPI) -> None:
        async def note_verdict(request: Request, verdict: object = Depends(when)) -> Response:
            request.scope[_VERDICT] = bool(verdict)
            return Response()

        self._name = getattr(when, "__name__", repr(when))
        _check_can_hold(when, self._name)
        # A route that is in no router. It brings dependency overrides, threads and clean-up with it.
        try:
            self._route = APIRoute("/", note_verdict, dependency_overrides_provider=app)
        except FastAPIError as error:
            raise DeclarationError(
                f"when={self._name} is no valid dependency. Check its annotations."
            ) from error
        for dependant in flattened(self._route.dependant):
            for field in (*dependant.path_params, *dependant.query_params, *dependant.body_params):
                if field.field_info.is_required():
                    raise DeclarationError(
                        f"when={self._name} needs {field.name!r}, but a condition is asked before there are "
                        "any arguments. Annotate it as Request, Depends(...), Cookie() or Header()"
                        + (", in a def." if self._name == "<lambda>" else ".")
                    )

    async def holds(self, request: Request) -> bool:
        scope = request.scope
        # The same bare request whether tools are being listed or called, so that both get the same verdict.
        asked = {**scope, "method": "GET", "query_string": b"", "path_params": {}}
        # An exception that the host handles, such as HTTPException, means no. Its handler must not run:
        # it may flash "Please sign in", or use up messages on an error page that nobody sees.
        asked[HANDLERS] = [dict.fromkeys(table, _no_verdict) for table in scope.get(HANDLERS, ({}, {}))]
        await self._route.app(asked, bodiless(), _discard)
        return bool(asked.get(_VERDICT))


async def _no_verdict(request: Request, error: Exception) -> Response:
    return Response()


def _check_can_hold(when: Callable[..., Any], name: str) -> None:
    if get_origin(when) is Annotated:
        raise DeclarationError("when= is an Annotated type. Pass the function that is inside its Depends().")
    if inspect.isfunction(when) and when.__annotations__.get("return", ...) in (None, "None"):
        raise DeclarationError(
            f"when={name} returns None, so the tool would never be offered. "
            "Pass a dependency that returns a true value, such as the user."
        )


async def _discard(message: Message) -> None:
    pass
