"""Finds where the owner signed in and out, and how a tool's `when` can tell."""

import json
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import httpx

from webmcp_sdk._core.results.document import is_shown, parse
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import History, first_of, page_of
from webmcp_sdk._toolkit.recording.jobs.routes import Routes
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.jobs.values import Key
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest import risks

_SIGNING_IN = word_set("signin auth authenticate token tokens session sessions oauth jwt")
_OTHER_USES = word_set("signup register registration join reset forgot delete change invite")
_USER_WORDS = word_set("user username login email mail name account identifier identity log u usr uname")
_SIGN_OUT = re.compile(r"(log|sign)[_-]?(out|off)", re.IGNORECASE)
_MARKED_ATTRIBUTES = ("href", "action", "data-url", "value", "hx-post", "id", "class")
_MOST_PAGES = 12


def password_keys(one: Try) -> list[Key]:
    fields = one.submission.fields if one.submission else {}
    typed = {action.value for action in one.actions if action.type == "password" and action.value}
    return [
        key
        for key, value in one.sent.items()
        if key and isinstance(value, str)
        if (fields[key[0]][0].type == "password" if key[0] in fields else values.is_password(key[-1]))
        or (value in typed and key not in one.commands)
    ]


def user_key(sent: Mapping[Key, Any]) -> Key | None:
    """Returns the value of a sign-in that says who signs in."""
    for key, value in sent.items():
        is_text = bool(key) and isinstance(value, str) and not values.is_token(key[-1], value)
        if is_text and not values.is_password(key[-1]) and not values.is_command(key[-1], value):
            said = words(key[-1])
            if said and (said[-1] in _USER_WORDS or "user" in said) and said[-2:] != ["operation", "name"]:
                return key
    # Beside a password, the only other text is the account's name, whatever the site calls it.
    texts = {key: value for key, value in sent.items() if key and isinstance(value, str)}
    others = [
        key
        for key, value in texts.items()
        if not (values.is_password(key[-1]) or values.is_token(key[-1], value) or key[-1] == "submit")
        if not (values.is_constant(key[-1], value) or values.is_return_address(key[-1]))
    ]
    return others[0] if len(others) == 1 and any(values.is_password(key[-1]) for key in texts) else None


def is_sign_in(one: Try) -> bool:
    if one.exchange.method == "GET" or len(password_keys(one)) != 1:
        return False
    said = {*one.path_words, *one.command_words, *words(one.label)}
    if "signin" in {*one.last_words, *one.command_words, *words(one.label)}:
        return True
    if not said.isdisjoint(_OTHER_USES):
        return False
    form = one.submission
    if form is None:
        return not said.isdisjoint(_SIGNING_IN)
    texts = [field for field in form.form.fields if field.is_settable and field.type in ("text", "email")]
    return len(texts) <= 1 and not form.is_edit and not risks.says_harmless(one.label)


def is_sign_out(one: Try) -> bool:
    said = " ".join([*one.last_words, *one.command_words])
    ends_session = one.method == "DELETE" or "delete" in one.command_words or "revoke" in one.last_words
    is_of_session = not {"session", "auth"}.isdisjoint(one.path_words) and not one.route.slots
    return one.is_write and (risks.signs_out(said) or (ends_session and is_of_session))


class Session:
    """When the owner was signed in."""

    def __init__(self, history: History, routes: Routes, jobs: list[Job]) -> None:
        self._history, self._routes = history, routes
        self.sign_ins = [
            each for job in jobs if job.role == "sign_in" for each in job.tries if not each.is_refused
        ]
        sign_outs = [each for job in jobs if job.role == "sign_out" for each in job.tries]
        changes = [
            (history.position(each.exchange), each in self.sign_ins) for each in (*self.sign_ins, *sign_outs)
        ]
        self._changes = sorted(changes)
        if self._changes:
            self._starts_signed_in = not self._changes[0][1]
        else:
            self._starts_signed_in = bool(history.documents and _sign_out_marks(history.documents[0]))
        self.is_checked = True  # whether the recording shows that the condition holds

    def is_signed_in(self, exchange: Exchange) -> bool:
        earlier = bisect_right(self._changes, (self._history.position(exchange) - 1, True))
        return self._changes[earlier - 1][1] if earlier else self._starts_signed_in

    def condition(self) -> Any:
        """Returns a `when` that holds while the visitor is signed in, or None if nothing shows one."""
        return self._guarded_address() or self._marked_page()

    def _guarded_address(self) -> str | None:
        """Finds an address that the site refused to a stranger, and answered after the sign-in."""
        reads = [each for each in self._history.exchanges if each.method == "GET"]
        refused = {
            each.url.path
            for each in reads
            if not self.is_signed_in(each)
            if each.status in (401, 403) or (each.redirect and "signin" in words(str(each.redirect)))
        }
        answered = [each for each in reads if each.url.path in refused and each.status == 200]
        return next(filter(None, (self._probe(each) for each in answered if self.is_signed_in(each))), None)

    def _marked_page(self) -> dict[str, str] | None:
        """Finds a page and what it has only for those who are signed in, such as a link to sign out."""
        pages = [each for each in self._history.documents if each.status == 200 and each.method == "GET"]
        inside = [each for each in pages if self.is_signed_in(each)]
        outside = [each for each in pages if not (self.is_signed_in(each) or _SIGN_OUT.search(str(each.url)))]
        if not inside:
            return None
        probes = [each for each in inside[:100] if self._probe(each)]
        probes.sort(key=lambda each: len(each.url.raw_path))
        sample = probes[0] if probes else inside[0]
        marks = _sign_out_marks(sample) or (self._own_links(inside[:_MOST_PAGES]) if outside else [])
        strangers = [parse(each.text or "") for each in outside[:_MOST_PAGES]]
        mark = next((each for each in marks if not any(root.css_first(each) for root in strangers)), None)
        address = self._probe(sample)
        if address is None:
            self.is_checked = False
            address = self._probe(pages[0]) if pages[0].status == 200 else None
        if mark is None or address is None:
            return None
        is_visible = self.is_checked and is_shown(parse(sample.text or ""), mark)
        return {"page": address, "selector": mark if is_visible else f"body:has({mark})"}

    def _own_links(self, pages: list[Exchange]) -> list[str]:
        """Returns selectors for the menu links that all of these pages have, and that name no record."""
        menus = [{link.url for link in page_of(page).links if not link.listing} for page in pages]
        plain = [url for url in set.intersection(*menus) if not (url.query or self._routes.of(url).slots)]
        return sorted(f"a[href$={json.dumps(url.path)}]" for url in plain if len(url.path) > 1)

    def _probe(self, page: Exchange) -> str | None:
        """Returns a page's address, if the proxy can ask for it to learn who is signed in."""
        route = self._routes.of(page.url)
        if route.slots and page.url == self._home():
            route = replace(route, path=page.url.raw_path.decode(), query=(), slots=(), rest=())
        said = set(words(str(route)))
        if route.slots or not said.isdisjoint({"signin", "signout", "new", "edit", "add", "create"}):
            return None
        if "authorization" in page.request_headers or (route.rest and page.previous is None):
            return None
        # The proxy's request has only the cookies whose path is /.
        paths = self._cookie_paths()
        if any(path != "/" and page.url.path.startswith(path) for path in paths):
            return None
        if any(_needs_own_cookie(each.exchange, page) for each in self.sign_ins):
            return None
        return None if self.has_narrow_cookies else str(route)

    def _home(self) -> httpx.URL | None:
        """Returns where the site's root leads. That is no visitor's record, whatever it looks like."""
        first = next(iter(self._history.documents), None)
        is_home = first and first_of(first).url.raw_path == b"/" and not self.is_signed_in(first)
        return first.url if first and is_home else None

    @property
    def has_narrow_cookies(self) -> bool:
        """Whether the sign-in's cookies are only for a part of the site, so that no `when` would get them."""
        paths = self._cookie_paths()
        return bool(paths) and "/" not in paths

    def _cookie_paths(self) -> set[str]:
        lines = [
            line for each in self.sign_ins for line in each.exchange.response_headers.get_list("set-cookie")
        ]
        return {
            found[1] for line in lines if (found := re.search(r";\s*path=([^;\s]+)", line, re.IGNORECASE))
        }


def _needs_own_cookie(sign_in: Exchange, page: Exchange) -> bool:
    """Returns whether a sign-in led to a part of the site that got a cookie which its own address did not."""
    landing = sign_in.final
    section = "/".join(landing.url.path.split("/")[:2])
    is_new = landing.cookies.keys() - sign_in.cookies.keys() - sign_in.set_cookies.keys()
    return bool(sign_in.next is landing and is_new) and section != "/" and page.url.path.startswith(section)


def _sign_out_marks(page: Exchange) -> list[str]:
    """Returns selectors for a page's ways to sign out."""
    marks = []
    for node in parse(page.text or "").css("a, form, button, input")[:3000]:
        for name in _MARKED_ATTRIBUTES:
            if found := _SIGN_OUT.search(node.attributes.get(name) or ""):
                marks.append(f'{node.tag}[{name}*="{found[0]}"]')
    return list(dict.fromkeys(marks))
