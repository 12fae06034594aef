"""Writes what `webmcp call` says on standard error. Secrets are masked in all of it."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from webmcp_sdk._core.declare.placeholders import names_in
from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.results.document import matches_of, parse
from webmcp_sdk._core.results.explanation import Explanation, SiteAnswer
from webmcp_sdk._core.scrubbing.issued import issued_tokens
from webmcp_sdk._core.scrubbing.scrubber import structure_in
from webmcp_sdk._core.scrubbing.values import is_opaque, is_uuid, looks_random
from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.call.browser_call import SESSION_STORAGE, Json, MadeCall
from webmcp_sdk._toolkit.call.traffic import Sent
from webmcp_sdk._toolkit.masking import Masker
from webmcp_sdk._toolkit.recording.bodies import parse_body

_MAX_CHARS = 400
_BROWSERS_HEADERS = ("webmcp-", "sec-", "accept", "cache-", "content-", "user-agent", "referer", "origin")
_RULES = {
    "success": "`success` matched",
    "success_missed": "the tool has `success`, and it did not match",
    "errors": "`errors` matched",
    "status": "the response's status decided",
    "valid_form": "the framework saw a valid form, and then a redirect with no error",
    "form_errors": "the framework saw an invalid form",
    "validation": "the response reports invalid fields",
    "rollback": "the framework rolled the transaction back",
    "error_message": "the site flashed an error, and nothing was written",
    "not_reached": "the site's middleware redirected the write, so its endpoint did not run",
    "sign_in": "the site led to its sign-in page",
    "refusal_sign": "the response has a sign of refusal, and no `success` or `errors` settles it",
    "no_evidence": "the response proves nothing, and the tool has no `success`",
    "wrong_type": "the response is not of the type that `result` or `extract` reads",
    "incomplete": "the response was cut short",
}
_REFUSERS = {
    "when": "the tool's `when` does not hold",
    "policy": "the site's `policy` refused the call",
    "rate_limit": "the tool's `rate_limit` was reached",
    "sdk": "the SDK refused the call before the site got it",
}
_NOT_HERE = (
    "The server gave no explanation, so the selectors and the rule are not shown. It gives one only to a "
    "command that its own user runs on its own machine or in its container."
)


def masker_for(made: MadeCall, sign_in: Json | None) -> Masker:
    masker = Masker(made.sensitive)
    masker.learn_given(made.call.arguments)
    masker.learn_sign_in(sign_in)
    masker.learn_sign_in(made.state)
    for state in (sign_in or {}, made.state):
        masker.learn_values((str(value) for _, value in leaves(state.get(SESSION_STORAGE, {}))), shortest=8)
    given = {str(value) for _, value in leaves(made.call.arguments)}
    for sent in made.requests:
        # A token that came from the page may have any name, and so may the header that carries it.
        fields = [str(value) for _, value in leaves(_body_of(sent))]
        headers = [part for value in _own_headers(sent).values() for part in value.split()]
        tokens = [text for text in fields if text not in given and not is_uuid(text) and "/" not in text[:8]]
        masker.learn_values([*filter(looks_random, tokens), *headers], shortest=8)
        masker.learn_found(_body_of(sent))
    answers = [entry["site"]["body"] for entry in made.explanations if entry["site"]]
    for answer in answers:
        masker.learn_found(answer)
    # A token may have any name in an answer, and may be stored inside JSON. The agent's result has none.
    matched = [match.get("value") for entry in made.explanations for match in entry["matches"]]
    stored = [structure_in(text) for _, text in leaves(made.state)]
    withheld = [text for _, text in issued_tokens([answers, matched])]
    withheld += [text for _, text in leaves(stored) if isinstance(text, str) and is_opaque(text)]
    shown = compact_json([made.call.arguments, made.call.result])
    masker.learn_values(text for text in withheld if text not in shown)
    return masker


def remarks(made: MadeCall, masker: Masker) -> Iterator[str]:
    """Yields what the owner must know even without `--explain`."""
    if made.is_sign_in_foreign:
        yield "The saved sign-in holds nothing for this host."
    for asked in made.call.confirmations:
        yield f"{'Confirmed' if asked['accepted'] else 'Declined'}: {_line(masker.text(asked['text']))}"


def explained(made: MadeCall, masker: Masker) -> Iterator[str]:
    """Yields each request with its answer and what the tool's options found there, and then the outcome."""
    waiting, deciding = list(made.explanations), None
    for sent in made.requests:
        if not (role := _role(sent, made)):
            continue
        yield from _request(sent, role, masker)
        if sent.tool and not sent.hop and made.catalog:
            yield from _left_out(sent, made.catalog)
        entry = next((each for each in waiting if _is_about(each, sent)), None)
        if entry:
            waiting.remove(entry)
        deciding = entry if sent is made.last_request else deciding
        yield from _answer(sent, entry, made, masker)
    yield f"Outcome: {made.outcome}. {_reason(made, deciding)}"


def _role(sent: Sent, made: MadeCall) -> str | None:
    """Returns what a request is to the call. None for one that the page made by itself."""
    if sent.tool:
        return f"{sent.tool}, after a redirect" if sent.hop else sent.tool
    if "webmcp-form" in sent.headers:
        return "form_page"
    for name, source in (made.catalog or {}).get("values", {}).items():
        if source["kind"] == "fetch" and sent.url.endswith(source["key"]):
            return f"the value {name}"
    return None


def _is_about(entry: Explanation, sent: Sent) -> bool:
    return (entry["call"], entry["hop"]) == (sent.headers.get("webmcp-call", "")[:8], sent.hop)


def _request(sent: Sent, role: str, masker: Masker) -> Iterator[str]:
    address = urlsplit(sent.url)._replace(scheme="", netloc="").geturl()
    yield f"> {sent.method} {_line(masker.text(address))}  ({role})"
    if headers := _own_headers(sent):
        yield f"  headers: {', '.join(headers)}"
    if (body := _body_of(sent)) is not None:
        yield f"  {_value(body, masker, 4 * _MAX_CHARS)}"


def _left_out(sent: Sent, catalog: Json) -> Iterator[str]:
    """Yields what the site's settings would have added to a request, if the page had had it."""
    templates = catalog.get("headers", {})
    found = names_in([text for header, text in templates.items() if header.lower() in sent.headers])
    for header, template in templates.items():
        lacking = [name for name in names_in(template) if name not in found]
        if lacking and header.lower() not in sent.headers:
            values = " or ".join(f"{name} ({_source(catalog['values'][name])})" for name in lacking)
            yield f"  header {header} was left out: the value {values} was not found"
    csrf = catalog.get("csrf")
    if csrf and sent.method != "GET":
        body = _body_of(sent)
        fields = {*(body if isinstance(body, dict) else ()), *parse_qs(urlsplit(sent.url).query)}
        if csrf.get("header", "").lower() not in sent.headers and csrf.get("field") not in fields:
            where = next(f"{kind} `{csrf[kind]}`" for kind in ("cookie", "meta", "hidden") if kind in csrf)
            yield f"  csrf found no token ({where})"


def _source(source: Json) -> str:
    path = f", json `{'.'.join(source['path'])}`" if source.get("path") else ""
    if "inner" in source:
        return f"{_source(source['inner'])}, page `{source['key']}`"
    return f"{source['kind']} `{source['key']}`{path}"


def _answer(sent: Sent, entry: Explanation | None, made: MadeCall, masker: Masker) -> Iterator[str]:
    if entry and entry["site"]:
        yield from _site_answer(entry["site"], masker)
        for match in entry["matches"]:
            rule = f" `{match['rule']}`" if match["rule"] else ""
            name = match["option"].rpartition(".")[2] if "." in match["option"] else ""
            value = f": {_value(match['value'], masker, name=name)}" if "value" in match else ""
            yield f"  {match['option']}{rule} {match['found']}{value}"
    elif sent.answer:
        yield f"< {sent.status} from the SDK: {' '.join(sent.answer)}"
    else:
        yield f"< {sent.status or 'no response'}" + (", not through the SDK" if sent.tool else "")
    if sent.form_page is not None:
        tools = {tool["name"]: tool for tool in (made.catalog or {}).get("tools", ())}
        selector = tools.get(made.call.tool, {}).get("formSelector")
        count = len(matches_of(parse(sent.form_page), selector or "form"))
        yield f"  form_selector `{selector}` matches {count}" if selector else f"  forms in the page: {count}"


def _site_answer(site: SiteAnswer, masker: Masker) -> Iterator[str]:
    if site["location"]:
        yield f"< {site['status']} to {_line(masker.text(site['location']))}"
    else:
        yield f"< {site['status']} {site['media_type']}, {site['size']} bytes"
    if site["body"] is not None:
        yield f"  {_value(site['body'], masker)}"


def _reason(made: MadeCall, entry: Explanation | None) -> str:
    last = made.last_request
    if last is None:
        listed = {tool["name"]: tool for tool in (made.catalog or {}).get("tools", ())}
        if made.call.tool not in listed or listed[made.call.tool].get("client"):
            return "The page's own code ran the tool, so its result decided."
        return "The script decided, and did not send the tool's request."
    if not last.answer:
        return "The script decided, because the last response did not come through the SDK."
    if entry is None:
        return _NOT_HERE
    if "open" in last.answer or entry["outcome"] != made.outcome:
        return "The script decided, because the call did not end with the server's last answer."
    if rule := _RULES.get(entry["rule"] or ""):
        raised = f", after the site raised {entry['exception']}" if entry["exception"] else ""
        return f"Rule `{entry['rule']}`: {rule}{raised}."
    cause = _REFUSERS.get(entry["refused_by"] or "", "the site failed, or its answer could not be read")
    return f"{cause[0].upper()}{cause[1:]}" + (f" ({entry['exception']})." if entry["exception"] else ".")


def _own_headers(sent: Sent) -> dict[str, str]:
    return {name: value for name, value in sent.headers.items() if not name.startswith(_BROWSERS_HEADERS)}


def _body_of(sent: Sent) -> Any:
    body = parse_body(sent.headers.get("content-type", ""), sent.body)
    if body.encoding in ("json", "text"):
        return body.json if body.encoding == "json" else body.text
    fields: dict[str, list[str]] = {}
    for name, value in body.fields:
        fields.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in fields.items()} or None


def _value(value: Any, masker: Masker, most: int = _MAX_CHARS, name: str = "") -> str:
    """It is masked before it is cut, since half of a secret would not be recognised."""
    masked = masker.data({name: value})[name] if name else masker.data(value)
    return _line(compact_json(masked), most)


def _line(text: str, most: int = _MAX_CHARS) -> str:
    """The site's text must not act on the terminal."""
    printable = "".join(char if char.isprintable() else " " for char in text[: most + 1])
    return printable if len(printable) <= most else printable[:most] + "…"
