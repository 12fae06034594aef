"""Finds the jobs that the owner did, each with its tries."""

from collections.abc import Callable, Iterable

from webmcp_sdk._core.declare.verbs import sign_of_writing
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.answers import judge
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.background import is_background
from webmcp_sdk._toolkit.recording.jobs.history import (
    History,
    first_of,
    is_html,
    json_of,
    offered_by,
    page_of,
)
from webmcp_sdk._toolkit.recording.jobs.reading import Reading
from webmcp_sdk._toolkit.recording.jobs.routes import Route, Routes
from webmcp_sdk._toolkit.recording.jobs.session import is_sign_in, is_sign_out, user_key
from webmcp_sdk._toolkit.recording.jobs.submissions import find_submission
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest.addresses import is_id

# More tries of a job show little that these do not.
_FIRST_TRIES, _LAST_TRIES = 8, 4
_SHOWS_A_FORM = word_set("signin signup edit create add new update upload confirm")


class Findings:
    """The jobs of a recording, in the order in which they were first done."""

    def __init__(self, history: History) -> None:
        self.history = history
        requests = [each for each in history.exchanges if each.method not in ("OPTIONS", "HEAD")]
        self.routes = self._learn_routes(requests)
        starts = [each for each in requests if self._is_start(each)]
        tries = [self._try_of(each) for each in _thinned(starts, self._kind_of)]

        with_body = [each for each in tries if each.exchange.method != "GET"]
        by_itself = {
            each.job_key
            for at, each in enumerate(with_body)
            if is_background(each, with_body[at + 1 : at + 20])
        }
        # Whatever its address says, as /login/validate does, the only request with the password signs in.
        sign_ins = {each.job_key for each in with_body if is_sign_in(each) and user_key(each.sent)}
        if sign_ins <= by_itself:
            by_itself -= sign_ins
        self.ignored = [each for each in with_body if each.job_key in by_itself]
        # The answer to a request that was broken off shows nothing.
        tries = [each for each in tries if each.exchange.status > 0]
        ignored = set(self.ignored)
        groups = self._grouped(each for each in tries if each not in ignored)
        writes = [job for job in groups if job.is_write]
        reads = [job for job in groups if not job.is_write]
        wanted = Reading(history, self.routes, reads, writes).jobs()
        self.jobs = [job for job in groups if job.is_write or job in wanted]

    def _learn_routes(self, requests: list[Exchange]) -> Routes:
        self.users: set[str] = set()
        typed = {action.value for action in self.history.recording.actions if action.kind == "type"}
        for exchange in (each for each in requests if each.method != "GET"):
            sent = values.body_values(exchange.body)
            named = {key: value for key, value in sent.items() if key and isinstance(value, str)}
            typed |= {
                value for key, value in named.items() if values.plain_name(key[-1]) in ("title", "name")
            }
            said = words(
                " ".join([exchange.url.path, *(text for text in named.values() if values.is_code(text))])
            )
            signs_in = "signin" in said or any(values.is_password(key[-1]) for key in named)
            if signs_in and (key := user_key(named)):
                self.users |= {named[key], named[key].partition("@")[0]} - {""}
        return Routes(self.history, self.users, typed)

    def _is_start(self, exchange: Exchange) -> bool:
        """Returns whether the owner or a script asked for an address, and no write led there."""
        if exchange.method != "GET":
            return exchange.previous is None
        first = first_of(exchange)
        if first is exchange and exchange.redirect:
            return self._acts(exchange) or self._is_search(exchange)
        if exchange.redirect or first.method != "GET":
            return False
        if first is not exchange:
            return not (self._acts(first) or self._is_search(first))
        return not any(
            _leads_to(each, exchange) for each in self.history.before(exchange, self.history.exchanges, 1)
        )

    def _is_search(self, exchange: Exchange) -> bool:
        """Returns whether a search's redirect led to what it found, and did not just tidy its address."""
        has_words = any(values.plain_name(key) in values.SEARCH_KEYS for key in exchange.url.params)
        return has_words and exchange.url.path != exchange.final.url.path

    def _acts(self, exchange: Exchange) -> bool:
        """Returns whether a GET changes something, as a link to sign out does."""
        route = self.routes.of(exchange.url)
        sign = sign_of_writing("", route.path, route.query)
        has_token = _has_token(route)
        if has_token and not exchange.redirect and _only_acknowledges(exchange, sign):
            return "signin" not in words(sign or "")
        if has_token and exchange.redirect:
            is_tidied = exchange.url.path == exchange.final.url.path and not route.commands
            return not is_tidied and "signin" not in words(sign or "")
        if sign is None or not _SHOWS_A_FORM.isdisjoint(words(sign)):
            return False
        # A page that asks "Are you sure?" has a form, or its own address with a token.
        if not has_token and is_html(exchange) and "signout" not in words(sign):
            offered = (self.routes.of(url) for url in offered_by(exchange) if url.path == exchange.url.path)
            if any(each.shape == route.shape and _has_token(each) for each in offered):
                return False
        return (
            "signout" in words(sign) or bool(exchange.redirect) or "<form" not in (exchange.text or "<form")
        )

    def _kind_of(self, exchange: Exchange) -> object:
        route = self.routes.of(exchange.url)
        sent = values.body_values(exchange.body)
        commands = [(key, value) for key, value in sent.items() if key and values.is_command(key[-1], value)]
        keys = frozenset(key for key, _ in route.rest if not is_id(key)), frozenset(sent)
        return exchange.method, route.shape, keys, tuple(commands), values.graphql_operation(exchange.body)

    def _try_of(self, exchange: Exchange) -> Try:
        history = self.history
        page = history.page_before(exchange)
        submission = find_submission(exchange, history)
        filled: set[str] = set()
        if submission and exchange.method == "GET":
            if page and any(link.url == exchange.url for link in page_of(page).links):
                submission = None
            else:
                # What a form sends names a record only if it is a hidden id.
                filled = {
                    name
                    for name, (field, *_) in submission.fields.items()
                    if field.type != "hidden"
                    or not (_is_hidden_id(field.value, page) or values.is_command(name, field.value))
                }
        actions = history.actions_between(page.started if page else 0, exchange.started + 0.05)
        one = Try(exchange, self.routes.of(exchange.url, filled), page, submission, actions)
        one.is_write = (
            self._acts(exchange) and not submission if exchange.method == "GET" else not one.seems_to_read
        )
        if one.is_write and exchange.method == "GET":
            one.linked_from = history.linking_page(exchange)
        return one

    def _grouped(self, tries: Iterable[Try]) -> list[Job]:
        jobs: dict[object, Job] = {}
        for one in tries:
            role = "sign_in" if is_sign_in(one) else "sign_out" if is_sign_out(one) else ""
            key = (role, one.method, one.route.path) if role else (one.is_write, one.job_key)
            jobs.setdefault(key, Job([], role)).tries.append(one)
        for job in jobs.values():
            # A sign-out leads to the sign-in page, as a refusal of another job does.
            if job.role != "sign_out" and (job.is_write or job.tries[0].exchange.kind == "document"):
                verdicts = judge(
                    [each.attempt for each in job.tries], self.history.recording, reads=not job.is_write
                )
            else:
                verdicts = ["good" if each.exchange.status < 400 else "refused" for each in job.tries]
            for one, verdict in zip(job.tries, verdicts, strict=True):
                one.is_refused = verdict == "refused"
            if "good" in verdicts:
                job.tries = [
                    one for one, verdict in zip(job.tries, verdicts, strict=True) if verdict != "unclear"
                ]
        return list(jobs.values())


def _has_token(route: Route) -> bool:
    return any(value and values.is_token(key, value) for key, value in route.rest)


def _only_acknowledges(exchange: Exchange, sign: str | None) -> bool:
    """Returns whether an answer has nothing to read. Its script may be told where to go next."""
    leads_on = any(name.endswith(("redirect", "location")) for name in exchange.response_headers)
    is_meant_empty = exchange.status == 204 or leads_on or (sign is not None and exchange.text == "")
    return 200 <= exchange.status < 300 and not exchange.text and is_meant_empty


def _is_hidden_id(value: str, page: Exchange | None) -> bool:
    """Returns whether a search form's hidden field names the record that it searches in."""
    return (
        is_id(value) and page is not None and value in (*page.url.path.split("/"), *page.url.params.values())
    )


def _leads_to(write: Exchange, page: Exchange) -> bool:
    """Returns whether a script opened a page because the answer to its write named it."""
    if write.method == "GET" or page.kind != "document":
        return False
    answer = json_of(write)
    named = [
        write.response_headers.get("hx-redirect"),
        *(answer.values() if isinstance(answer, dict) else ()),
    ]
    addresses = (str(page.url), page.url.raw_path.decode())
    return any(isinstance(each, str) and each.partition("#")[0] in addresses for each in named)


def _thinned(exchanges: list[Exchange], kind_of: Callable[[Exchange], object]) -> list[Exchange]:
    kinds: dict[object, list[Exchange]] = {}
    for exchange in exchanges:
        kinds.setdefault(kind_of(exchange), []).append(exchange)
    kept = {each for alike in kinds.values() for each in (*alike[:_FIRST_TRIES], *alike[-_LAST_TRIES:])}
    return [each for each in exchanges if each in kept]
