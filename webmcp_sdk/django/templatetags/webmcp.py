"""`{% webmcp_script %}`, to place the script's tag by hand."""

from django import template
from django.utils.safestring import SafeString

from webmcp_sdk.django._csp import lazy_nonce
from webmcp_sdk.django._webmcp import webmcp

register = template.Library()


@register.simple_tag(takes_context=True)
def webmcp_script(context: template.Context, nonce: object = None, integrity: bool = False) -> SafeString:
    """The nonce defaults to that of Django's own CSP middleware, or of django-csp."""
    request = getattr(context, "request", None) or context.get("request")
    if nonce is None:
        nonce = context.get("csp_nonce", lazy_nonce(request))
    # Such a nonce is false until it has been read.
    return SafeString(webmcp._current()._tag_for(request, None if nonce is None else str(nonce), integrity))
