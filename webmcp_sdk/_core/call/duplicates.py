"""Tells the script whether a new call is a duplicate of an earlier one, and what that one's result was.

The browser remembers only the earlier call's id. It asks with `WebMCP-Lookup` at the tool's own address, so
that the request has the cookies that the call would have. Such a request never reaches the app. It has no
`WebMCP-Revision`, so a server that does not know the header refuses it too.
"""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin, urlsplit

from webmcp_sdk._core.answer import Answer, compact, refusal
from webmcp_sdk._core.call.keys import CallKeys, identity_from_digest
from webmcp_sdk._core.call.ledger import log_changed_credentials, peek
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call.store import use_store
from webmcp_sdk._core.call_headers import CALL_ID, CallHeaders
from webmcp_sdk._core.credentials import Credential, changes_since_answer
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.steps import Flow, StoreDown

LOOKUP_HEADER = b"webmcp-lookup"

_MAX_HOPS = 9


def answer_lookup(services: Services, request: Request) -> Flow[Reply]:
    """Replies with a `verdict`: "same", with `earlier`; "other_arguments"; "other_visitor"; or "unknown"."""
    earlier_id, call_id, tool, digest, ledger = (
        request.header(b"webmcp-" + name).decode("latin-1")
        for name in (b"lookup", b"call", b"tool", b"digest", b"ledger")
    )
    if not (re.fullmatch(CALL_ID, earlier_id) and re.fullmatch(CALL_ID, call_id)):
        return refusal(400, "rejected", "The webmcp-lookup or webmcp-call header is malformed.").reply()
    earlier_call = CallHeaders(tool, "", earlier_id, "", 0, "", ledger=ledger or None, digest=digest or None)
    try:
        answer = yield from _compare(services, earlier_call, request)
    except StoreDown:
        answer = _verdict("unknown")
    return answer.reply(call_id)


def _compare(services: Services, earlier_call: CallHeaders, request: Request) -> Flow[Answer]:
    keys = CallKeys(earlier_call, identity_from_digest(earlier_call))
    tool = services.catalog.tools.get(earlier_call.tool)
    entry = yield from peek(keys)
    if entry is None:
        answer = _verdict("unknown")
        if earlier_call.ledger and earlier_call.ledger != (
            yield from use_store(lambda store: store.identity())
        ):
            answer.flags = ("elsewhere",)
        return answer
    stored = keys.decrypt(entry)
    if stored is None or stored.visitor is None:
        return _verdict("unknown")

    answers = yield from _with_later_hops(earlier_call, stored.answer)
    headers = [pair for answer in answers for pair in answer.headers]
    changed = changes_since_answer(
        stored.visitor, headers, request, services.settings, may_revert=not _may_be_sign_in(tool)
    )
    if changed:
        if earlier_call.digest:
            log_changed_credentials(tool.name if tool else "a tool", changed)
        changes = [_change_id(keys, name, value) for name, value in changed.items()]
        return _verdict("other_visitor", changes=changes)
    if earlier_call.digest and not (yield from services.ledger.may_compare(keys, tool)):
        return _verdict("unknown")
    if not keys.is_same_request(entry):
        return _verdict("other_arguments")
    return _verdict("same", earlier=_result(answers, request))


def _with_later_hops(earlier_call: CallHeaders, first: Answer) -> Flow[list[Answer]]:
    """Returns the write's own answer, and then those of the pages that it redirected to."""
    answers = [first]
    while "redirect" in answers[-1].flags and len(answers) <= _MAX_HOPS:
        keys = CallKeys(replace(earlier_call, hop=len(answers)))
        entry = yield from peek(keys)
        stored = keys.decrypt(entry)
        if not stored:
            break
        answers.append(stored.answer)
    return answers


def _may_be_sign_in(tool: Tool | None) -> bool:
    """True if the tool may sign in. After it, a cookie that is back at its old value means a sign-out."""
    return (
        tool is not None
        and bool(tool.sensitive)
        and "consequentialHint" not in tool.definition["annotations"]
    )


def _result(answers: list[Answer], request: Request) -> dict[str, Any]:
    """Puts the result together as the script did when it followed the redirects."""
    extra: dict[str, Any] = {}
    result: dict[str, Any] = {}
    for answer in answers:
        body = json.loads(answer.text)
        if "redirect" in answer.flags:
            extra |= body.get("extra", {})
            result = _landing(body["redirect"], request) | body.get("fallback", {})
        elif not (result and answer.code):  # a broken landing page does not undo the write
            result = body
    return result | extra


def _landing(location: str, request: Request) -> dict[str, Any]:
    """Returns all that is known of a page that the SDK does not serve."""
    if urlsplit(location).netloc not in ("", request.header(b"host").decode("latin-1")):
        return {"redirect": location}
    return {"page": urlsplit(urljoin(request.root + request.path, location)).path}


def _change_id(keys: CallKeys, name: str, value: Credential | None) -> str:
    """Lets the script see whether a credential changes again, without showing it."""
    text = f"{name}={value and value.content}".encode()
    return hashlib.blake2b(text, key=keys.key, digest_size=4).hexdigest()


def _verdict(verdict: str, **more: object) -> Answer:
    return Answer(200, compact({"verdict": verdict, **more}))
