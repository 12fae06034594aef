"""Sets the SDK up when Django loads it from INSTALLED_APPS."""

from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.core.signals import setting_changed

from webmcp_sdk.django._checks import check_middleware, check_tools
from webmcp_sdk.django._hooks import hook_form_validation
from webmcp_sdk.django._settings import GATE, MIDDLEWARE, READ_AT_START
from webmcp_sdk.django._webmcp import webmcp


class WebMCPConfig(AppConfig):
    name = "webmcp_sdk.django"
    label = "webmcp"
    verbose_name = "WebMCP"

    def ready(self) -> None:
        _add_gate()
        hook_form_validation()
        setting_changed.connect(_follow_tests)
        checks.register(check_middleware, "webmcp")
        checks.register(check_tools, "webmcp")


def _add_gate() -> None:
    """Puts the gate last in MIDDLEWARE.

    The owner lists the outer half of the middleware. This half must follow all others.
    """
    if MIDDLEWARE in settings.MIDDLEWARE:
        settings.MIDDLEWARE = [*(name for name in settings.MIDDLEWARE if name != GATE), GATE]


def _follow_tests(setting: str, enter: bool, **_: Any) -> None:
    """Makes `override_settings` work on the tools as on the rest of a project."""
    if setting == "MIDDLEWARE" and enter:
        _add_gate()
    if setting.startswith(READ_AT_START):
        webmcp._forget()
