"""Every use of a private attribute of Django, REST framework or django-csp. Check these on a new release.

`Model._meta`, `Model._default_manager` and a message storage's `_get` are documented, and are not listed.
"""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from django.http import HttpRequest, HttpResponseBase


def is_body_read(request: HttpRequest) -> bool:
    return hasattr(request, "_body")


def is_form_parsed(request: HttpRequest) -> bool:
    return hasattr(request, "_post")


def body_stream(request: HttpRequest) -> Any:
    return request._stream


def set_body_stream(request: HttpRequest, stream: Any) -> None:
    request._stream = stream


def message_storage(request: HttpRequest) -> Any:
    """Returns the request's message storage, or None without the messages middleware."""
    return getattr(request, "_messages", None)


def set_message_storage(request: HttpRequest, storage: Any) -> None:
    request._messages = storage


def load_messages(storage: Any) -> None:
    """Makes a storage read its stored messages now."""
    storage._loaded_messages  # noqa: B018 (a property that caches them)


def header_items(response: HttpResponseBase) -> Iterable[tuple[str, str]]:
    """Returns the same as `response.items()`, which looks each header up again."""
    items: Iterable[tuple[str, str]] = response.headers._store.values()
    return items


def update_headers(response: HttpResponseBase, headers: dict[str, str]) -> None:
    """Sets headers whose names are in lower case. Printable ASCII needs none of Django's costly checks."""
    text = "".join([*headers, *headers.values()])
    if text.isascii() and text.isprintable():
        response.headers._store.update(zip(headers, headers.items(), strict=True))
    else:
        for name, value in headers.items():
            response.headers[name] = value


def is_logged(response: HttpResponseBase) -> bool:
    return bool(getattr(response, "_has_been_logged", False))


def mark_logged(response: HttpResponseBase) -> None:
    """Keeps Django from logging an error status, and from mailing it to the admins."""
    response._has_been_logged = True


def close_with(response: HttpResponseBase, replaced: HttpResponseBase) -> None:
    """Makes `response` close the files and streams of the response that it replaces."""
    response._resource_closers += replaced._resource_closers


def non_atomic_databases(view: Any) -> Container[str]:
    """Returns the aliases for which a view has `non_atomic_requests`."""
    aliases: Container[str] = getattr(view, "_non_atomic_requests", ())
    return aliases


def csp_nonce(request: HttpRequest | None) -> Any:
    """Returns the lazy nonce of Django's own CSP middleware, or None."""
    return getattr(request, "_csp_nonce", None)


def csp_override(response: HttpResponseBase) -> Mapping[str, Any] | None:
    """Returns the policy that a view's decorator puts in place of the site's."""
    return getattr(response, "_csp_config", None)


def csp_replacements(response: HttpResponseBase) -> Mapping[str, Any]:
    """Returns the directives of django-csp's `csp_replace`."""
    return getattr(response, "_csp_replace", None) or {}


def csp_additions(response: HttpResponseBase) -> Mapping[str, Any]:
    """Returns the directives of django-csp's `csp_update`."""
    return getattr(response, "_csp_update", None) or {}


def declared_fields(serializer: Any) -> Mapping[str, Any]:
    """Returns the fields that a REST framework serializer's class declares."""
    return getattr(serializer, "_declared_fields", {})


def declared_choices(field: Any) -> Any:
    """Returns the `choices` that a REST framework `ChoiceField` was made with."""
    return field._kwargs.get("choices", field._args[0] if field._args else None)
