"""Chooses the `View` class for a URL's callback. The API frameworks are imported only if a view uses them."""

from typing import Any

from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk.django._views import AdminView, ClassView, View


def view_of(callback: Any) -> View:
    if hasattr(callback, "cls") and hasattr(callback, "initkwargs"):
        from webmcp_sdk.django._rest_framework import RestView

        return RestView(callback)
    if getattr(innermost(callback), "__module__", "") == "ninja.operation":
        from webmcp_sdk.django._ninja import NinjaView

        return NinjaView(callback)
    if hasattr(callback, "model_admin") and callback.__name__ in ("add_view", "change_view"):
        return AdminView(callback)
    return ClassView(callback) if hasattr(callback, "view_class") else View(callback)
