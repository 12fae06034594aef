"""Reports mistakes in the settings and tools as Django system checks."""

from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning

from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk.django._languages import default_language
from webmcp_sdk.django._settings import GATE, MIDDLEWARE
from webmcp_sdk.django._webmcp import webmcp

# These change a page's body or headers, or would turn away a copy of a call before the ledger sees it.
_BELONG_INSIDE = (
    "GZip",
    "Cache",
    "Conditional",
    "Common",
    "CSP",
    "ContentSecurity",
    "Csrf",
    "Session",
    "Locale",
)


def check_middleware(**_: Any) -> list[CheckMessage]:
    names = list(settings.MIDDLEWARE)
    hint = f'Write MIDDLEWARE.insert(0, "{MIDDLEWARE}") in your settings.'
    if MIDDLEWARE not in names:
        return [Error("WebMCP's middleware is missing, so no page has tools.", hint, id="webmcp.E001")]
    before = [
        name for name in names[: names.index(MIDDLEWARE)] if any(word in name for word in _BELONG_INSIDE)
    ]
    return [Warning(f"{name} comes before WebMCP's middleware.", hint, id="webmcp.W001") for name in before]


def check_tools(**_: Any) -> list[CheckMessage]:
    if GATE not in settings.MIDDLEWARE or not getattr(settings, "ROOT_URLCONF", None):
        return []
    try:
        made = webmcp._make()
    except ToolDefinitionError as mistake:
        return [Error(str(mistake), id="webmcp.E002")]
    mistakes = []
    for define in made._discovery(default_language()).definitions():
        try:
            define()
        except ToolDefinitionError as mistake:
            mistakes.append(str(mistake))
    if not mistakes:
        try:
            made._site()  # for what only shows among several tools
        except ToolDefinitionError as mistake:
            mistakes.append(str(mistake))
    return [Error(text, id="webmcp.E003") for text in mistakes]
