"""Restores the redirects that Safari leaves out of a HAR file.

Safari has one entry for a form and its redirect. That has the form's body, but the address, the headers and
the response of the page at the end. The form's own address is in the page that it came from.
"""

from dataclasses import replace

import httpx

from webmcp_sdk._toolkit.recording.model import Body, Exchange
from webmcp_sdk._toolkit.suggest.page import Page


def restore_redirects(exchanges: list[Exchange]) -> tuple[list[Exchange], list[str]]:
    """Returns the exchanges, and a warning if a form's address could not be found."""
    restored: list[Exchange] = []
    lost = 0
    for exchange in sorted(exchanges, key=lambda each: each.started):
        if _hides_a_redirect(exchange):
            was_followed = bool(restored) and any(each.redirect == exchange.url for each in restored[-20:])
            if not was_followed and (action := _action_of(exchange, restored)):
                location = httpx.Headers({"location": str(exchange.url)})
                sent = replace(exchange, method="POST", url=action, status=302, redirect=exchange.url)
                restored.append(replace(sent, response_headers=location, text=None, set_cookies={}))
            elif not was_followed:
                lost += 1
            exchange.method, exchange.body = "GET", Body()
        restored.append(exchange)
    warning = (
        f"The HAR file does not say where {lost} of its forms were sent, so they have no tools. Safari "
        "leaves redirects out. Use another browser, or `webmcp record`."
    )
    return restored, [warning] if lost else []


def _hides_a_redirect(exchange: Exchange) -> bool:
    """True for a form's body in a request that has none: a GET, or one whose headers name no type."""
    headers = exchange.request_headers
    has_no_body = exchange.method == "GET" or ("user-agent" in headers and "content-type" not in headers)
    return bool(exchange.body.fields) and has_no_body and not exchange.redirect


def _action_of(exchange: Exchange, earlier: list[Exchange]) -> httpx.URL | None:
    """Returns the action of the one form that sends these fields, with these hidden values."""
    pages = [each for each in earlier if each.media_type == "text/html" and each.text]
    referred = [each for each in pages if str(each.url) == exchange.request_headers.get("referer")]
    if not pages:
        return None
    source = (referred or pages)[-1]
    sent = dict(exchange.body.fields)
    actions = {
        form.action
        for form in Page(source.url, source.text or "").forms
        if form.method == "POST" and sent.keys() <= {each.name for each in (*form.fields, *form.buttons)}
        if all(each.name in sent for each in form.fields if each.type == "hidden")
    }
    return actions.pop() if len(actions) == 1 else None
