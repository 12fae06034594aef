"""Gets the script's tag a nonce from Django's own CSP middleware, or from django-csp.

Both put a nonce in the policy only if something has read it, and a template need not.

If a nonce would switch off 'unsafe-inline' for the page's styles or scripts, the page gets no tag, and the
log says so.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk.django._private import csp_additions, csp_nonce, csp_override, csp_replacements

_SCRIPT_DIRECTIVES = ("script-src-elem", "script-src", "default-src")
_DJANGO_NONCE = "<CSP_NONCE_SENTINEL>"  # the value of django.utils.csp.CSP.NONCE
_NONCE = "'nonce'"


def lazy_nonce(request: HttpRequest | None) -> Any:
    """Returns the request's nonce, which is made when it is first read. None without such middleware."""
    return getattr(request, "csp_nonce", csp_nonce(request))


def has_nonce(request: HttpRequest) -> bool:
    return lazy_nonce(request) is not None


def request_nonce(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """Reads the nonce if the page's policy would block the script without one. Returns the response."""
    nonce = lazy_nonce(request)
    if nonce or not response.get("content-type", "").lower().startswith("text/html"):
        return response
    try:
        policy = _policy(request, response)
    except Exception:
        log_own_fault("The Content Security Policy in the settings could not be read.")
        return response
    sources = next((policy[name] for name in _SCRIPT_DIRECTIVES if name in policy), [])
    if _NONCE not in sources or ("'self'" in sources and "'strict-dynamic'" not in sources):
        return response
    if harmed := [name for name, own in policy.items() if _nonce_blocks_inline(name, own)]:
        log_fault(
            "Pages that read no CSP nonce may get no WebMCP tools, since a nonce would switch off "
            "'unsafe-inline' in %s. Use {%% webmcp_script %%} in them, or allow 'self'.",
            harmed[0],
            traceback=False,
        )
    else:
        str(nonce)
    return response


def _nonce_blocks_inline(directive: str, sources: list[str]) -> bool:
    is_blocked_already = directive.startswith("script-") and "'strict-dynamic'" in sources
    return _NONCE in sources and "'unsafe-inline'" in sources and not is_blocked_already


def _policy(request: HttpRequest, response: HttpResponseBase) -> dict[str, list[str]]:
    """Returns the enforced policy as it is configured, with what the view's decorators change."""
    config = csp_override(response)
    added: Mapping[str, Any] = {}
    if hasattr(request, "csp_nonce"):  # django-csp
        if config is None:
            config = (getattr(settings, "CONTENT_SECURITY_POLICY", None) or {}).get("DIRECTIVES", {})
        config = {**config, **csp_replacements(response)}
        added = csp_additions(response)
    elif config is None:
        config = getattr(settings, "SECURE_CSP", None) or {}
    policy = {name: _sources(config.get(name)) + _sources(added.get(name)) for name in {*config, *added}}
    return {name: sources for name, sources in sorted(policy.items()) if sources}


def _sources(configured: Any) -> list[str]:
    values = configured if isinstance(configured, list | tuple | set) else [configured]
    return [
        _NONCE if value == _DJANGO_NONCE or type(value).__name__ == "Nonce" else str(value)
        for value in values
        if value
    ]
