"""Compares a redirect's target with the tool's `success` and the site's `login_path`."""

from dataclasses import replace

from webmcp_sdk._core.answer import Answer, Code, broken, failure
from webmcp_sdk._core.credentials import credentials_of
from webmcp_sdk._core.results.addresses import Address, address_of, own_address
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import sentence


def matches_success(target: Address | None, exchange: Exchange) -> bool:
    """Returns whether a redirect to `target` meets the tool's `success`."""
    shaping = exchange.tool.shaping
    if not (exchange.hop or exchange.facts.reached):
        return False  # the host's middleware answered
    if target and _login_path(target, exchange):
        return not (shaping.success_selector or shaping.success_json) and _ends_on_sign_in(target, exchange)
    if shaping.success_address:
        return target is not None and target.matches(shaping.success_address)
    return shaping.success_redirect and not exchange.is_landing


def sign_in_failure(target: Address | None, exchange: Exchange) -> Answer | None:
    """Returns the failure of a call that is redirected to `login_path`.

    A write may also end there because it worked, as a sign-up or a change of password does. So it has failed
    only if a guard turned it away, or if it is the sign-in itself.
    """
    login_path = target and _login_path(target, exchange)
    if not (target and login_path) or _ends_on_sign_in(target, exchange):
        return None
    if exchange.tool.read_only or (not exchange.hop and _was_turned_away(target, exchange)):
        reason = f"The site asks for a sign-in first, at {login_path}."
        answer = failure(401, "unauthenticated", "failed", reason)
    elif _is_refused_sign_in(exchange):
        reason = f"The sign-in was not accepted: the site led back to {login_path}."
        answer = failure(401, "unauthenticated", "failed", sentence([reason, *exchange.flashed]))
    else:
        reason = (
            f"The site led to its sign-in page, {login_path}. Either the call worked and a sign-in is next, "
            "or it was refused for want of one."
        )
        code: Code = "rejected" if credentials_of(exchange.request, exchange.settings) else "unauthenticated"
        answer = broken(422, code, sentence([reason, *exchange.flashed]), read_only=False)
    return replace(answer, rule="sign_in")


def is_on_login_path(exchange: Exchange) -> bool:
    return _login_path(own_address(exchange.request), exchange) is not None


def _login_path(address: Address, exchange: Exchange) -> str | None:
    return next(filter(address.matches, exchange.settings.login_paths), None)


def _is_refused_sign_in(exchange: Exchange) -> bool:
    """Returns whether the request was posted to the sign-in page, to which the site now leads back."""
    facts = exchange.facts
    # A sign-up may share the sign-in's address.
    was_accepted = facts.valid_form and not (facts.errors or facts.warnings)
    return exchange.request.method == "POST" and is_on_login_path(exchange) and not was_accepted


def _ends_on_sign_in(target: Address, exchange: Exchange) -> bool:
    """Returns whether the owner has named the sign-in page as the tool's end, and no guard led there."""
    tool = exchange.tool
    named = (tool.definition.get("navigate", "").partition("?")[0], tool.shaping.success_address)
    return any(path and _login_path(target, exchange) and target.matches(path) for path in named) and (
        exchange.hop > 0 or not _was_turned_away(target, exchange)
    )


def _was_turned_away(target: Address, exchange: Exchange) -> bool:
    """Returns whether a guard answered for the endpoint, or asks the visitor to return after a sign-in."""
    request, facts = exchange.request, exchange.facts
    if not facts.reached or facts.raised:
        return True
    here = own_address(request).path.rstrip("/")
    ways_back = (address_of(value, request) for _, value in target.query if value.startswith(("/", "http")))
    return any(way and way.path.rstrip("/") == here for way in ways_back)
