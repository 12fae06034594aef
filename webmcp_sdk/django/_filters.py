"""Describes a FilterSet of django-filter."""

from typing import Any

from webmcp_sdk._core.declare.tool import Input
from webmcp_sdk.django._forms import Disclosure, FormReader


def is_filter_set(kind: type) -> bool:
    return any(base.__module__ == "django_filters.filterset" for base in kind.__mro__)


def describe_filters(kind: Any, request: Any) -> list[Input]:
    if kind is None:
        return []
    model = kind._meta.model
    # A FilterSet without a model has only declared filters, and does not look at its rows.
    filter_set = kind(queryset=model._default_manager.none() if model else _NoRows(), request=request)
    form = filter_set.form
    declared = {
        name: form.fields[name]
        for name, own in filter_set.filters.items()
        if name in form.fields and _is_as_declared(own, kind.base_filters.get(name))
    }
    reader = FormReader(Disclosure.DECLARED, is_query=True, declared_in=kind)
    return list(reader.describe(form, declared).inputs)


def _is_as_declared(own: Any, declared: Any) -> bool:
    """Whether a filter still has its declared choices. AllValuesFilter gets its own from the table."""
    if declared is None:
        return False
    makes_field = next(base for base in type(own).__mro__ if "field" in vars(base))
    if not makes_field.__module__.startswith("django_filters.") or "AllValues" in makes_field.__name__:
        return False
    return bool(own.extra.get("choices") == declared.extra.get("choices"))


class _NoRows:
    model = None
