"""What in a request may tell the site who the visitor is."""

import re

from webmcp_sdk._core.http import Request
from webmcp_sdk._core.settings import Settings

# Cookies of trackers, consent banners, balancers and CDNs. They change by themselves, and sign nobody in.
_ANONYMOUS = re.compile(
    r"_ga(_\w+)?|_gat(_[\w-]+)?|_gid|_gcl_\w+|__utm[a-z]|_fb[pc]|_uet[sv]id|_cl[cs]k|_hj\w+|_pk_[\w.]+|_dd_s"
    r"|__hs\w+|hubspotutk|ajs_anonymous_id|ph_\w+_posthog|mp_\w+_mixpanel|AMP_\w+|__stripe_[ms]id"
    r"|Optanon\w+|CookieConsent|cookieyes-consent|cc_cookie|euconsent-v2"
    r"|__cf_bm|_cfuvid|__cflb|cf_clearance|AWSALB(TG)?(CORS)?|ak_bmsc|bm_s[vz]|_abck|datadome"
    r"|messages|csrftoken|XSRF-TOKEN"
)


def credentials_of(request: Request, settings: Settings) -> dict[str, str]:
    """Cookies by name, and headers by name and a colon. Whatever is not known to be harmless counts."""
    found: dict[str, str] = {}
    csrf = settings.csrf
    for key, raw in request.headers:
        name, text = key.decode("latin-1"), raw.decode("latin-1")
        if name == "cookie":
            for pair in text.split(";"):
                cookie, _, value = pair.strip().partition("=")
                if value and not _ANONYMOUS.fullmatch(cookie) and not (csrf and cookie == csrf.cookie):
                    found[cookie] = f"{found[cookie]};{value}" if cookie in found else value
        elif name == "authorization":
            found[name + ":"] = text
    return found
