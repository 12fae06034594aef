"""What a redirect says about a call: success, a demand to sign in, or nothing yet."""

import re

from webmcp_sdk._core.answer import Answer, Flag, broken, compact, failure
from webmcp_sdk._core.credentials import credentials_of
from webmcp_sdk._core.results.addresses import Address, address_of, own_address
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import reported_failure

# Jobs that end on the sign-in page when they succeed, and may need no session.
_ENDS_SIGNED_OUT = re.compile(
    r"(sign|log)[_-]?(up|out|off)|regist|reset|forgot|recover|verif|activat|(confirm|create)[_/-]?(e?mail|account)",
    re.IGNORECASE,
)


def redirect_answer(status: int, location: str, exchange: Exchange) -> Answer:
    target, keeps_method = address_of(location, exchange.request), status >= 307
    shaping, evidence = exchange.tool.shaping, exchange.evidence
    # A 307 of a write only says where to send it.
    moved = keeps_method and exchange.request.method != "GET"
    settled = exchange.settled or (not moved and shows_success(target, exchange))
    if not settled and (refused := reported_failure(exchange) or sign_in_failure(target, exchange)):
        return refused
    flags: tuple[Flag, ...] = ("redirect",)
    if settled:
        flags += ("settled",)
    elif shaping.judged_by_landing:
        flags += ("open",)
    # As a real redirect, it would carry this tool's headers to another route, or hide another site's address.
    body: dict[str, object] = {"redirect": location, "keepMethod": keeps_method}
    if not exchange.hop and (messages := evidence.flashed):
        body["extra"] = {"messages": messages}
    return Answer(200, compact(body), flags=flags)


def shows_success(target: Address | None, exchange: Exchange) -> bool:
    """Whether a redirect to `target` meets the tool's `success`."""
    shaping = exchange.tool.shaping
    if not (exchange.hop or exchange.evidence.reached):
        return False  # the host's middleware answered
    if target and _login_path(target, exchange):
        return not shaping.success_selector and _ends_on_sign_in(target, exchange)
    if shaping.success_address:
        return target is not None and target.matches(shaping.success_address)
    return shaping.success_redirect and (not exchange.hop or exchange.request.method != "GET")


def sign_in_failure(target: Address | None, exchange: Exchange) -> Answer | None:
    login_path = target and _login_path(target, exchange)
    if not (target and login_path) or _ends_on_sign_in(target, exchange):
        return None
    message = f"The site asks for a sign-in first, at {login_path}."
    if _is_sign_in(exchange):
        message = f"The sign-in was not accepted: the site led back to {login_path}."
    elif may_have_signed_out(exchange) and (exchange.hop or not _was_turned_away(target, exchange)):
        message = (
            f"The site led to its sign-in page, {login_path}. Either the call worked and a sign-in is next, "
            "or it was refused for want of one."
        )
        return broken(422, "rejected", message, read_only=False)
    return failure(401, "unauthenticated", "failed", message)


def may_have_signed_out(exchange: Exchange) -> bool:
    """Whether a demand to sign in may be what follows the write, rather than its refusal."""
    if exchange.tool.read_only:
        return False
    # By a later hop, a change of password has already ended the session that would have told.
    ended_session = exchange.hop > 0 and re.search("passw|account", _job(exchange), re.IGNORECASE)
    return bool(
        ended_session
        or _ENDS_SIGNED_OUT.search(_job(exchange))
        or credentials_of(exchange.request, exchange.settings)
    )


def _job(exchange: Exchange) -> str:
    tool = exchange.tool
    return f"{tool.name} {tool.endpoint.path if tool.endpoint else ''}"


def _login_path(address: Address, exchange: Exchange) -> str | None:
    return next(filter(address.matches, exchange.settings.login_paths), None)


def _is_sign_in(exchange: Exchange) -> bool:
    request = exchange.request
    # A sign-up may share the sign-in's address.
    return (
        request.method == "POST"
        and _login_path(own_address(request), exchange) is not None
        and not _ENDS_SIGNED_OUT.search(exchange.tool.name)
    )


def _ends_on_sign_in(target: Address, exchange: Exchange) -> bool:
    """The owner has named the sign-in page as where the tool ends, and this is no guard's redirect."""
    tool = exchange.tool
    named = (tool.definition.get("navigate", "").partition("?")[0], tool.shaping.success_address)
    return any(path and _login_path(target, exchange) and target.matches(path) for path in named) and (
        exchange.hop > 0 or not _was_turned_away(target, exchange)
    )


def _was_turned_away(target: Address, exchange: Exchange) -> bool:
    """A guard answered in the endpoint's place, or asks the visitor to come back after signing in."""
    request, evidence = exchange.request, exchange.evidence
    if not evidence.reached or evidence.raised:
        return True
    here = own_address(request).path.rstrip("/")
    ways_back = (address_of(value, request) for _, value in target.query if value.startswith(("/", "http")))
    return any(way and way.path.rstrip("/") == here for way in ways_back)
