"""Tells the reads that the owner came for from those that lead somewhere, or that a page makes itself."""

import re
from itertools import pairwise

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.results.document import parse, text_of
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import (
    History,
    is_fragment,
    is_html,
    json_of,
    page_of,
    referrer_of,
)
from webmcp_sdk._toolkit.recording.jobs.routes import Routes
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest.page import Link, resolved

_FORM_WORDS = word_set(
    "new add create edit change update delete remove confirm signin signup register compose reply"
)
_PLUMBING = word_set(
    "config configuration settings preferences locale locales i18n lang translations theme themes icons"
    " plugins manifest health ping heartbeat poll version csrf nonce token session auth me whoami count"
    " features flags keymap autocomplete suggest suggestions typeahead preview widgets notifications"
)
_SHELL_CHARS = 200  # a page with less text than this is drawn by its scripts
_LOAD_SECONDS = 5
_CLICK_SECONDS = 2
_FEW, _MANY = 3, 6


class Reading:
    """Judges the reads of one recording.

    Args:
        reads: The groups of reads that may be jobs.
        writes: The jobs that write.
    """

    def __init__(self, history: History, routes: Routes, reads: list[Job], writes: list[Job]) -> None:
        self._history, self._routes, self._reads = history, routes, reads
        self._writes = [each for job in writes for each in job.tries]
        tries = [each for job in reads for each in job.tries]
        self._searches = {each.exchange.final: each for each in tries if each.search_keys}
        self._used_ids = {slot.value for each in (*tries, *self._writes) for slot in each.route.slots}
        self._shells: dict[Exchange, bool] = {}

    def jobs(self) -> list[Job]:
        return [job for job in self._reads if any(map(self._is_wanted, job.good)) and not _is_polled(job)]

    def _is_wanted(self, one: Try) -> bool:
        answer = one.exchange.final
        if one.is_refused or not 200 <= answer.status < 300:
            return False
        if one.search_keys:
            return not self._is_typeahead(one)
        if answer.kind == "xhr" and self._is_dialog(answer):
            return False
        if one.exchange.kind == "document" or self._is_navigation(one):
            return self._is_wanted_page(one)
        return self._is_wanted_data(one)

    def _is_dialog(self, answer: Exchange) -> bool:
        """Returns whether a script fetched a part of a page only for the form or the question in it."""
        return any(each.start is answer for each in self._writes) and is_fragment(answer)

    def _is_typeahead(self, one: Try) -> bool:
        """Returns whether a script searched while the owner typed, before the real search or the write."""
        if one.exchange.kind != "xhr":
            return False
        text = one.sent[one.search_keys[0]]
        return any(
            other.page is one.page and other.sent[other.search_keys[0]].startswith(text)
            for other in self._searches.values()
            if other.exchange.kind == "document"
        ) or not {"autocomplete", "typeahead", "suggest"}.isdisjoint(one.last_words)

    def _is_navigation(self, one: Try) -> bool:
        """Returns whether a script fetched a link of the page in the browser's place."""
        if not (is_html(one.exchange) and one.page):
            return False
        return any(link.url == one.exchange.url for link in page_of(one.page).links)

    # Pages.

    def _is_wanted_page(self, one: Try) -> bool:
        page = one.exchange.final
        if not is_html(page):
            return bool(page.text) and page.request_headers.get("sec-fetch-dest", "document") == "document"
        if self._is_shell(page) or page.request_headers.get("sec-fetch-dest") == "iframe":
            return False
        named = words(" ".join(slot.value for slot in one.route.slots))
        if not _FORM_WORDS.isdisjoint([*one.last_words, *one.command_words]) or {"signin", "signout"} & {
            *named
        }:
            return False
        following = next(iter(self._history.after(page, self._history.documents, 1)), None)
        link = next((each for each in page_of(page).links if following and each.url == following.url), None)
        if link and self._is_listed(link, one):
            return True
        if one.page in self._searches and one.route.slots:
            return True
        forms = [each.submission for each in self._writes if each.submission and each.submission.page is page]
        if not one.route.ends_in_record:
            # The ids that those writes need are on this page.
            if any(
                each.page is page and len(each.route.slots) > len(one.route.slots) for each in self._writes
            ):
                return True
            if any(form.changed for form in forms) or page is self._history.documents[0]:
                return False
            if self._lists_records(one):
                return True
        if link is None or forms:
            return bool(one.route.slots or one.path_words or one.command_words)
        # It leads up to the next page if that was linked only from here.
        was_in_reach = one.page is not None and any(each.url == link.url for each in page_of(one.page).links)
        is_below = link.url.path.startswith(page.url.path.rstrip("/") + "/")
        if one.route.ends_in_record:
            return not is_below or not _FORM_WORDS.isdisjoint(words(link.url.path)[-1:])
        return was_in_reach and bool(one.path_words)

    def _is_listed(self, link: Link, one: Try) -> bool:
        """Returns whether a link is one of several to records of a kind, on a page that lists them."""
        route = self._routes.of(link.url)
        is_home = not (one.path_words or one.command_words or one.route.slots)
        if not (link.listing and route.slots) or (is_home and self._searches):
            return False
        links = page_of(one.exchange.final).links
        alike = {each.url for each in links if each.listing == link.listing}
        return sum(self._routes.of(url).shape == route.shape for url in alike) > 1

    def _lists_records(self, one: Try) -> bool:
        """Returns whether a page links to records below its own address, as /issues does to /issues/1."""
        page = one.exchange.final
        start = page.url.path.rstrip("/")
        below = [link for link in page_of(page).links if link.listing and link.url.path.startswith(start)]
        count = len(one.route.slots)
        return bool(start) and any(len(self._routes.of(link.url).slots) > count for link in below[:50])

    def _is_shell(self, page: Exchange) -> bool:
        if page not in self._shells:
            body = parse(page.text or "").css_first("body")
            is_bare = body is None or len(text_of(body)) < _SHELL_CHARS
            following = self._history.after(page, self._history.exchanges, 1)
            self._shells[page] = is_bare and any(
                each.kind == "xhr" and not _is_offered(each, page) for each in following
            )
        return self._shells[page]

    # What scripts fetch.

    def _is_wanted_data(self, one: Try) -> bool:
        data = json_of(one.exchange.final)
        said = [*one.last_words, *one.command_words]
        if not _PLUMBING.isdisjoint(said) or not _PLUMBING.isdisjoint(one.path_words[:1]):
            return False
        if data is None:
            return is_html(one.exchange) and self._follows_click(one) and _FORM_WORDS.isdisjoint(said)
        is_record = one.route.ends_in_record or (one.exchange.method == "POST" and isinstance(data, dict))
        if not (is_record or any(values.lists_in(data))):
            return False
        if one.page is None or self._follows_click(one):
            return True
        referrer = referrer_of(one.exchange)
        has_moved = referrer is not None and referrer.path not in (one.page.url.path, "/")
        if not (self._is_shell(one.page) or has_moved):
            return False
        if is_record or has_moved or not self._is_in_burst(one):
            return True
        # An application loads much when it starts. What the owner went on to use was a job.
        if any(each.exchange.url.path.startswith(one.exchange.url.path) for each in self._writes):
            return True
        ids = (values.text_of(value) for key, value in leaves(data) if re.fullmatch("_?id|slug", key))
        return not self._used_ids.isdisjoint(ids) or not set(said).isdisjoint(words(one.page.url.path))

    def _follows_click(self, one: Try) -> bool:
        """Returns whether the owner's click caused this request, and few others."""
        last = one.actions[-1] if one.actions else None
        if last is None or last.kind == "type" or one.exchange.started - last.time > _CLICK_SECONDS:
            return False
        caused = [each for each in self._near(one) if 0 <= each.started - last.time <= _CLICK_SECONDS]
        return len(caused) < _FEW and all(each.method == "GET" and each.kind == "xhr" for each in caused)

    def _is_in_burst(self, one: Try) -> bool:
        """Returns whether a request is one of the many with which an application starts."""
        return (
            sum(abs(each.started - one.exchange.started) < _LOAD_SECONDS for each in self._near(one)) > _MANY
        )

    def _near(self, one: Try) -> list[Exchange]:
        history = self._history
        return [
            *history.before(one.exchange, history.exchanges),
            *history.after(one.exchange, history.exchanges),
        ]


def _is_offered(exchange: Exchange, page: Exchange) -> bool:
    """Returns whether a page has a button or a link that makes a request through htmx."""
    name = f"hx-{exchange.method.lower()}"
    return any(
        resolved(page.url, node.attributes.get(name) or node.attributes.get(f"data-{name}") or "")
        == exchange.url
        for node in parse(page.text or "").css(f":is(a, button):is([{name}], [data-{name}])")
    )


def _is_polled(job: Job) -> bool:
    """Returns whether a script asked for one address at a steady pace."""
    first = job.tries[0].exchange
    times = [each.exchange.started for each in job.tries if each.exchange.url.path == first.url.path]
    gaps = [later - earlier for earlier, later in pairwise(times)][:4]
    if first.kind != "xhr" or len(gaps) < 3 or any(each.search_keys for each in job.tries):
        return False
    return (
        min(gaps) > 0.2 and max(gaps) < 1.15 * min(gaps) and not any(each.actions for each in job.tries[1:])
    )
