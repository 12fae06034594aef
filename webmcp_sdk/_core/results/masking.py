"""Masks the secrets in a call's result. The page still gets the real one."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.results.addresses import own_address
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.json_checks import echoed_credentials
from webmcp_sdk._core.results.notes import note_key, with_note
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.results.saving import Saving
from webmcp_sdk._core.results.truncation import first_part
from webmcp_sdk._core.scrubbing.scrubber import RESULT, Scrubber
from webmcp_sdk._core.scrubbing.values import is_opaque

_MOST_KNOWN = 100  # each is searched for in every text. Of more, only whole values are found
_SHORTEST_ISSUED = 8
_MOST_PLACES = 5
_LONGEST_PLACE = 60
_MAX_RESPONSE_BYTES = 16_384


class Masking:
    """The masking of one response's answer.

    A success is masked before it is cut to size, through `Exchange.mask`: a secret that was cut in two would
    not be recognised. A failure or a redirect is masked once it is made.
    """

    def __init__(
        self, response: Response, exchange: Exchange, read_arguments: Callable[[], dict[str, Any]]
    ) -> None:
        self._response, self._exchange, self._read_arguments = response, exchange, read_arguments
        self._real: dict[str, Any] | None = None  # the result, if it had secrets
        self._values = list(exchange.sent_values)  # the texts of the site's `values`
        self._tokens: list[tuple[str, str]] = []  # that a tool with `save` got, each with its key
        self._save_note = ""

    def answer(self, make_answer: Callable[[Response, Exchange], Answer]) -> Answer:
        """Makes the answer, without secrets."""
        exchange = self._exchange
        saving = Saving.of(self._response, exchange) if exchange.tool.saves else None
        if saving:
            self._values += saving.secrets()
            self._tokens, self._save_note = _unnamed(saving.tokens(), exchange), saving.note()
        unset, exchange.mask = exchange.mask, self._mask_success
        try:
            answer = make_answer(self._response, exchange)
        finally:
            exchange.mask = unset  # the cycle would leave every call to the garbage collector
        if "redirect" in answer.flags:
            self._mask_redirect(answer)
        elif answer.code:
            self._mask_failure(answer)
        elif self._real is not None:
            self._give_to_page(answer, self._real)
        if saving:
            saving.add_to(answer)
        return answer

    def _mask_success(self, result: dict[str, Any], text: str) -> dict[str, Any]:
        if self._save_note and not (note_key(result) and result.get("outcome") == "unconfirmed"):
            result = with_note(result, self._save_note)
        scrubber = self._scrubber(text, is_success=True)
        if self._exchange.tool.shaping.result:
            self._learn_from_unshaped(scrubber)
        if not scrubber.skim(text) or (masked := masked_result(result, scrubber)) is None:
            return result
        self._real = result
        return masked

    def _mask_failure(self, answer: Answer) -> None:
        scrubber, real = self._scrubber(answer.text, is_success=False), json.loads(answer.text)
        masked = scrubber.data(real)
        if scrubber.masked:
            answer.text = compact(_with_own_note(masked, scrubber))
            self._give_to_page(answer, real)

    def _mask_redirect(self, answer: Answer) -> None:
        """The script needs the real address to follow it. If it does not, the agent gets `fallback`."""
        scrubber, body = self._scrubber(answer.text, is_success=False), json.loads(answer.text)
        location, fallback = body["redirect"], scrubber.data(body["fallback"])
        if "//" in location and not fallback.get("isError"):
            shown = scrubber.data(location, name="redirect")
            fallback |= {"redirect": shown} if shown != location else {}
        body["fallback"] = _with_own_note(fallback, scrubber)
        if "extra" in body:
            scrubber.masked.clear()
            # Its keys join the landing page's result, whose note must stay.
            body["extra"] = _with_own_note(scrubber.data(body["extra"]), scrubber, "webmcp_note")
        answer.text = compact(body)

    def _give_to_page(self, answer: Answer, real: dict[str, Any]) -> None:
        limit, text = self._exchange.max_result_chars, compact(real)
        if len(text) > limit and not answer.code:
            if self._exchange.request.header(b"webmcp-continue"):
                return
            text = compact(first_part(real, limit, None, unread=False).result)
        own = None if answer.code else answer.for_page or self._own_json()
        answer.for_page = f'{{"result":{text},"response":{own}}}' if own else f'{{"result":{text}}}'
        answer.flags += ("masked",)

    def _own_json(self) -> str | None:
        response = self._response
        if (
            response.complete
            and response.size <= _MAX_RESPONSE_BYTES
            and response.media_type.endswith("json")
        ):
            content = Content(response)
            return None if content.json() is None else content.text
        return None

    def _scrubber(self, text: str, *, is_success: bool) -> Scrubber:
        """A scrubber that knows the request's secrets, which the site may repeat in `text`."""
        exchange, keys = self._exchange, {key for key, _ in self._tokens if key}
        scrubber = _new_scrubber(exchange, heeds_owner=is_success, token_keys=keys)
        _learn(scrubber, (token for _, token in self._tokens))
        if exchange.hop:
            query = own_address(exchange.request).query
            _learn(scrubber, (item for name, item in query if scrubber.is_secret(name, item, in_url=True)))
        elif exchange.tool.sensitive or not is_success:
            _learn(scrubber, scrubber.secrets_in(self._read_arguments()))
        scrubber.learn_values(self._values[:_MOST_KNOWN])
        for name, value in echoed_credentials(text, exchange.request.headers, self._response.headers):
            if scrubber.secrecy(name):
                scrubber.learn_values([value])
        return scrubber

    def _learn_from_unshaped(self, scrubber: Scrubber) -> None:
        """`result` may keep a secret and drop its name, as `values(@)` and `{t: access_token}` do."""
        content = Content(self._response)
        if content.is_html or not scrubber.skim(content.text) or (data := content.json()) is None:
            return
        unnamed = set(scrubber.secrets_in(data))
        _learn(scrubber, (found for found in unnamed if len(found) >= _SHORTEST_ISSUED))
        scrubber.spare(set(_new_scrubber(self._exchange, heeds_owner=False).secrets_in(data)) - unnamed)


def masked_result(
    result: dict[str, Any], scrubber: Scrubber, known: Iterable[str] = ()
) -> dict[str, Any] | None:
    """Returns the result without its secrets and the `known` ones, and with a note. None if it has none."""
    _learn(scrubber, known)
    masked = scrubber.data(result)
    if not scrubber.masked:
        return None
    # The site may repeat a secret outside its field, as in a sentence.
    if repeated := {found for found in scrubber.secrets_in(result) if len(found) >= _SHORTEST_ISSUED}:
        _learn(scrubber, repeated)
        masked = scrubber.data(result)
    return with_note(masked, _note(scrubber))


def _unnamed(tokens: Iterable[tuple[str, str]], exchange: Exchange) -> list[tuple[str, str]]:
    """Returns the tokens whose keys the owner has not given to the agent."""
    named, rules = {name for name, _ in exchange.tool.secrets.mentioned}, exchange.settings.sensitive
    return [(key, token) for key, token in tokens if key not in named and not rules.says_public(key)]


def _new_scrubber(exchange: Exchange, *, heeds_owner: bool, token_keys: Iterable[str] = ()) -> Scrubber:
    """With `heeds_owner`, it leaves the secrets that the tool's `result` or `extract` names."""
    secrets, rules, csrf = exchange.tool.secrets, exchange.settings.sensitive, exchange.settings.csrf
    declared = secrets.declared.union(filter(None, (csrf.field, csrf.hidden))) if csrf else secrets.declared
    declared = declared.union(token_keys)
    scrubber = Scrubber(RESULT, rules, secret=declared)
    shown = {key for name, key in secrets.mentioned if scrubber.secrecy(name)} if heeds_owner else ()
    return Scrubber(RESULT, rules, secret=declared, shown=shown) if shown else scrubber


def _learn(scrubber: Scrubber, secrets: Iterable[str]) -> None:
    """A secret that is an ordinary word is not searched for: that would blot the word out of real data."""
    distinct = {secret for secret in secrets if is_opaque(secret) or (" " in secret and len(secret) > 12)}
    if len(distinct) <= _MOST_KNOWN:
        scrubber.learn_values(distinct)
    else:
        scrubber.learn_whole_values(distinct)


def _with_own_note(fields: dict[str, Any], scrubber: Scrubber, key: str = "note") -> dict[str, Any]:
    """Lists what was masked, in an object whose keys are all the SDK's."""
    if not scrubber.masked:
        return fields
    return fields | {key: " ".join(filter(None, (fields.get(key), _note(scrubber))))}


def _note(scrubber: Scrubber) -> str:
    places = [place[-_LONGEST_PLACE:] for place in scrubber.masked]
    listed = ", ".join(places[:_MOST_PLACES])
    if len(places) > _MOST_PLACES:
        listed += f" and {len(places) - _MOST_PLACES} more"
    return f"Secrets are masked in: {listed}. Never send a mask back."
