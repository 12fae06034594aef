"""Every method of Django and its API frameworks that the SDK wraps.

    BaseForm.full_clean, BaseFormSet.full_clean    Django has no signal for a form's validation
    APIView.handle_exception                       REST framework turns exceptions into responses itself
    NinjaAPI.on_exception                          and so does Django Ninja

For a person's request, each wrapper only calls the original.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, Protocol

from django.forms import BaseForm, BaseFormSet

from webmcp_sdk._core.faults import log_own_fault

_MARK = "_webmcp_hook"


class Listener(Protocol):
    def before_validation(self, form: Any) -> None: ...
    def after_validation(self, form: Any) -> None: ...
    def on_exception(self, error: Exception) -> None: ...


listener: ContextVar[Listener | None] = ContextVar("webmcp_listener", default=None)


def hook_form_validation() -> None:
    for kind in (BaseForm, BaseFormSet):
        _wrap(kind, "full_clean", _reporting_validation)


def hook_exception_handler(kind: type, method: str) -> None:
    """Wraps a framework's exception handler, which takes the exception as its last argument."""
    _wrap(kind, method, _reporting_exception)


def _wrap(kind: type, name: str, make_wrapper: Callable[[Any], Any]) -> None:
    original = getattr(kind, name)
    if not hasattr(original, _MARK):
        wrapper = wraps(original)(make_wrapper(original))
        setattr(wrapper, _MARK, True)
        setattr(kind, name, wrapper)


def _reporting_validation(original: Any) -> Any:
    def full_clean(form: Any) -> None:
        active = listener.get()
        if active is None or not form.is_bound:
            original(form)
            return
        _tell(active.before_validation, form)
        original(form)
        _tell(active.after_validation, form)

    return full_clean


def _reporting_exception(original: Any) -> Any:
    def handle(*arguments: Any, **named: Any) -> Any:
        if active := listener.get():
            _tell(active.on_exception, [*arguments, *named.values()][-1])
        return original(*arguments, **named)

    return handle


def _tell(method: Callable[[Any], None], value: Any) -> None:
    try:
        method(value)
    except Exception:
        log_own_fault("The SDK could not read a %s during a tool call.", type(value).__name__)
