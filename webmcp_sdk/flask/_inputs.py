"""Turns an `input` that is a WTForms class, or a function that gives a form, into fields."""

import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

from flask import Flask, session

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.form_fields import depends_on_language, has_fixed_class, with_passwords
from webmcp_sdk._core.declare.inputs import is_form_function
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.tool import InputFields


def with_form(app: Flask, options: ToolOptions) -> ToolOptions:
    """Reads a form class that is a tool's `input`.

    A class is built once, for a stranger, unless it asks who the visitor is or has a localized number.
    """
    given: Any = options.get("input")
    if is_form_function(given):
        return {**options, "input": _describing(given, shows_instance=callable(options.get("when")))}
    wtforms = sys.modules.get("wtforms")
    if not (wtforms and isinstance(given, wtforms.form.FormMeta)):
        return options
    describe = _describing(lambda request: given(meta={"csrf": False}), shows_instance=False)
    # Its own app context, so that what it leaves in `g` reaches no visitor.
    with app.app_context(), app.test_request_context():
        strangers_session = session._get_current_object()  # type: ignore[attr-defined]
        strangers_session.accessed = False
        try:
            described = describe(None)
        except Exception as error:
            raise DeclarationError(
                f"{given.__name__} cannot be built without a visitor ({error!r}). "
                f"Give input= a function of the request that returns the form."
            ) from error
        is_per_visitor = strangers_session.accessed or depends_on_language(described)
    if is_per_visitor:
        return cast(ToolOptions, {**options, "input": describe, **with_passwords(described, options)})
    return {**options, "input": described}


def _describing(make_form: Callable[[Any], Any], *, shows_instance: bool) -> Callable[[Any], InputFields]:
    @wraps(make_form)
    def describe(request: Any) -> InputFields:
        from webmcp_sdk.flask._forms import FormReader

        form = make_form(request)
        is_fixed = shows_instance or has_fixed_class(form, partial(make_form, request))
        return FormReader(shows_instance, is_fixed).describe(form)

    return describe
