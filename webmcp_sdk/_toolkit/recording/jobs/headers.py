"""Drafts the setting `headers` from those that the site's own scripts sent."""

import re

from webmcp_sdk._core.declare.placeholders import names_in
from webmcp_sdk._core.scrubbing.values import is_uuid, looks_random
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.plan import Plan
from webmcp_sdk._toolkit.recording.jobs.tokens import Tokens
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.suggest.addresses import is_id

# The browser or the SDK sets these, or they are about one request only.
_LEFT_OUT = re.compile(
    r"accept-.*|cache-control|connection|content-.*|cookie|dnt|host|if-.*|origin|pragma|priority|purpose|range"
    r"|referer|te|upgrade.*|user-agent|(proxy|sec|webmcp|x-datadog|x-b3)-.*|x-http-method.*|baggage|newrelic"
    r"|.*trace.*|.*(request|correlation|socket)-?id|.*idempotency.*|hx-(?!request).*|x-client-data|turbo-frame|x-inertia.*"
)
_CREDENTIAL = re.compile(r"(?:([A-Za-z]+) )?(\S+)")


def draft_headers(plans: list[Plan], tokens: Tokens) -> dict[str, str]:
    """Returns the site's headers, and gives each tool those constants that not all of them send."""
    wanted = {plan: _headers_of(plan, tokens) for plan in plans if not plan.held}
    live = {plan: own for plan, own in wanted.items() if not plan.held}
    shared: dict[str, str] = {}
    for plan, own in live.items():
        for name, template in own.items():
            spelled = "-".join(map(str.capitalize, name.split("-")))
            is_everyones = len(live) > 2 and all(other.get(name) == template for other in live.values())
            # `Accept` would also go with the request that lists the tools.
            if not names_in(template) and (name == "accept" or not is_everyones):
                plan.options.setdefault("headers", {})[spelled] = template
            elif shared.setdefault(spelled, template) != template:
                plan.hold(f"it needs another value in the header {name} than the other tools do")
    return shared


def _headers_of(plan: Plan, tokens: Tokens) -> dict[str, str]:
    one = plan.job.model
    if one.exchange.kind != "xhr":
        return {}
    if "next-action" in one.exchange.request_headers:
        plan.hold("it is a server action, whose id changes with each build. Write it as a client tool")
        return {}
    if "if-match" in one.exchange.request_headers and "unchanged" not in plan.options:
        plan.hold("it sends a version in If-Match, and no recorded read has that version in its body")
    headers: dict[str, str] = {}
    for name, text in one.exchange.request_headers.items():
        is_plain_accept = name == "accept" and text.startswith(("*/*", "text/html"))
        if text.strip() and not (_LEFT_OUT.fullmatch(name) or is_plain_accept):
            template = _template(name, text, one, plan, tokens)
            headers |= {name: template} if template else {}
    return headers


def _template(name: str, text: str, one: Try, plan: Plan, tokens: Tokens) -> str | None:
    found = _CREDENTIAL.fullmatch(text)
    scheme, token = (found[1], found[2]) if found else (None, text)
    if token in ("null", "undefined"):
        return None
    is_own = name == "authorization" or values.is_token(name, token) or looks_random(token)
    if not (is_own or is_uuid(token) or (is_id(token) and name.endswith("id")) or "@" in token):
        return text if text.isascii() and set(text).isdisjoint("{}") else None
    has_own_token = "form_page" in plan.options and any(
        key and value and values.is_token(key[-1], value) for key, value in one.sent.items()
    )
    if name != "authorization" and has_own_token and values.is_token(name, token):
        return None
    if not scheme and tokens.use_csrf(token, one, "header", name):
        return None
    if value := tokens.name_of(token, one, name):
        return f"{scheme} {{{value}}}" if scheme else f"{{{value}}}"
    if scheme != "Basic":  # the browser sends that by itself
        plan.hold(f"the recording does not show where the page gets its header {name}. Add it to `values`")
        plan.advice.append("Record this again, and begin with the sign-in.")
    return None
