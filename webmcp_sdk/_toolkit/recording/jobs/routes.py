"""Finds the parts of a recorded address that name a record, and puts placeholders there."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

import httpx

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import History, json_of, page_of
from webmcp_sdk._toolkit.suggest.addresses import is_collection, is_id, names_record, with_query
from webmcp_sdk._toolkit.suggest.draft import identifier
from webmcp_sdk._toolkit.suggest.page import Page, spaced_words
from webmcp_sdk._toolkit.suggest.vocabulary import VERBS, is_ordinary, singular

Path = tuple[str, ...]

_ANY = "*"
_MOST_PAGES, _MOST_PAGES_OF_A_KIND = 120, 4
_SCRIPT = re.compile(r".+\.(php|aspx?|jsp|cgi|pl|cfm|do)")
_EXTENSION = re.compile(r"\.(json|html?|xml|txt|md|csv|js)$")
_NUMBERED = re.compile(r"([a-z]{3,}[_-]?)(\d+)")  # as `issue12`
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")
_CODE_WITH_NUMBER = re.compile(r"[A-Z][A-Z0-9]*-[A-Z0-9-]*\d[A-Z0-9-]*|\d+-.+")  # as `INV-12`, `12-bird-seed`
_NAMING_KEYS = word_set("id uuid uid slug handle key code sku username login number")
_SITE_WORDS = word_set("me self current all new login logout signin signout count mine v1 v2 v3")
_NOT_RECORDS = word_set("v version ver t ts timestamp") | values.PAGING_KEYS | values.LIMIT_KEYS


@dataclass(frozen=True)
class Slot:
    """A placeholder, and the value that it had."""

    name: str
    value: str
    noun: str  # what kind of record it names, if the address says
    is_scope: bool = False  # it only says where the path's records are, as in /tasks?project=3


@dataclass(frozen=True)
class Route:
    path: str
    query: tuple[tuple[str, str], ...]  # what chooses the job or the record: encoded, or placeholders
    slots: tuple[Slot, ...]
    rest: tuple[tuple[str, str], ...]  # the other parameters, as they were sent

    def __str__(self) -> str:
        return with_query(self.path, self.query)

    @property
    def shape(self) -> tuple[object, ...]:
        """Equal for the addresses of one job."""
        return PLACEHOLDER.sub(_ANY, self.path), frozenset(self.query)

    @property
    def segments(self) -> list[str]:
        """The path's parts, and those of a path in the query."""
        paths = [self.path, *(text for _, text in self.query if text.startswith("/"))]
        return [part for path in paths for part in path.split("/") if part]

    @property
    def commands(self) -> list[str]:
        return [unquote(text) for _, text in self.query if "{" not in text and not text.startswith("/")]

    @property
    def ends_in_record(self) -> bool:
        scopes = [f"{{{slot.name}}}" for slot in self.slots if slot.is_scope]
        own = (text for _, text in self.query if text not in scopes)
        return any("{" in text for text in (*self.segments[-1:], *own))

    def collection(self) -> "Route":
        """Returns /posts for /posts/{post_id}."""
        last = f"/{{{self.slots[-1].name}}}"
        query = tuple((key, text.removesuffix(last)) for key, text in self.query)
        return replace(self, path=self.path.removesuffix(last), query=query, slots=self.slots[:-1])

    def renamed(self, names: dict[str, str]) -> "Route":
        def rename(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: f"{{{names.get(found[1], found[1])}}}", text)

        return replace(
            self,
            path=rename(self.path),
            query=tuple((key, rename(text)) for key, text in self.query),
            slots=tuple(replace(slot, name=names.get(slot.name, slot.name)) for slot in self.slots),
        )


class Routes:
    """What a recording's links and answers show about its addresses.

    Args:
        users: The names under which the owner signed in.
        typed: Texts that the owner typed, from which a site may have made a record's name.
    """

    def __init__(self, history: History, users: Iterable[str], typed: Iterable[str]) -> None:
        self._users = {user.casefold() for user in users}
        self._typed = {spaced_words(text) for text in typed if len(text) < 200}
        self._names: set[str] = set()  # those of records in JSON answers
        self._records: set[Path] = set()  # the starts of paths that end in a record's name
        self._kinds: set[Path] = set()  # those that an id follows, as in /admin/birds/sighting/3
        self._lists: set[Path] = set()  # those that any record's name may follow
        self._numbers: dict[str, set[str]] = defaultdict(set)
        self._listed: set[str] = set()  # the kinds of records that have an address, as /views has
        self._scopes: set[tuple[str, str]] = set()  # a kind, and another by which it is listed
        for exchange in history.exchanges:
            self._learn_address(_segments(exchange.url.path))
            self._learn_list(exchange.url)
        for exchange in history.data[:2000]:
            for key, value in leaves(json_of(exchange)):
                if isinstance(value, str) and "".join(words(key)[-1:]) in _NAMING_KEYS:
                    self._names.add(value)
        seen: Counter[object] = Counter()
        for exchange in history.html:
            kind = _masked(_segments(exchange.url.path)), frozenset(exchange.url.params)
            if seen[kind] < _MOST_PAGES_OF_A_KIND and seen.total() < _MOST_PAGES:
                seen[kind] += 1
                self._learn_page(page_of(exchange))

    def of(self, url: httpx.URL, not_records: Container[str] = ()) -> Route:
        """Returns an address's route. `not_records` are keys of its query that a form filled in."""
        slots: list[Slot] = []
        path = self._path(url.raw_path.partition(b"?")[0].decode(), slots)
        query, rest = [], []
        for key, value in url.params.multi_items():
            plain = values.plain_name(key)
            if values.is_return_address(key) or key == "_":
                continue
            if value.startswith("/") and not {"route", "r", "path"}.isdisjoint(words(key)):
                query.append((quote(key), self._path(quote(value), slots)))
            elif values.is_command(key, value) and key not in not_records:
                query.append((quote(key, safe="@"), quote(value, safe="/:")))
            elif (
                key not in not_records and not values.is_token(key, value) and self._names_record(key, value)
            ):
                name = "id" if len(plain) < 2 else plain
                noun = _noun_in(name)
                name = f"{name}_id" if name == noun and is_id(value) else name
                query.append((quote(key, safe="@"), _placeholder(slots, name, value, noun)))
            else:
                rest.append((key, value))
        return self._with_scopes(Route(path, tuple(query), tuple(slots), tuple(rest)))

    def _with_scopes(self, route: Route) -> Route:
        """Marks the project of /tasks/{task_id}?project={project_id}. The task then is the last slot."""
        in_path = [slot for slot in route.slots if f"{{{slot.name}}}" in route.path]
        subject = _listed_by(_last_of(route.path)) or "".join(slot.noun for slot in in_path[-1:])
        scopes = [
            slot
            for slot in route.slots
            if slot not in in_path and (subject, slot.noun) in self._scopes and not route.commands
        ]
        marked = (replace(slot, is_scope=True) for slot in scopes)
        return replace(route, slots=(*marked, *(slot for slot in route.slots if slot not in scopes)))

    def _learn_list(self, url: httpx.URL) -> None:
        if listed := _listed_by(_last_of(url.path)):
            self._listed.add(listed)
            nouns = (_noun_in(values.plain_name(key)) for key, value in url.params.items() if is_id(value))
            self._scopes |= {(listed, noun) for noun in nouns if len(noun) > 1 and not noun.endswith(listed)}

    def _names_record(self, key: str, value: str) -> bool:
        plain = values.plain_name(key)
        if value in ("", "0") or key.endswith("[]") or plain in values.SEARCH_KEYS:
            return False
        if plain in _NOT_RECORDS:
            return False
        is_kind = _is_noun(plain) or plain in self._listed
        if value == "1" and not (names_record(key) or len(plain) == 1 or is_kind):
            return False  # a switch
        return is_id(value) or names_record(key) or value.casefold() in self._users

    def _path(self, encoded: str, slots: list[Slot]) -> str:
        written = encoded.split("/")[1:]
        path = tuple(map(unquote, written))
        parts: list[str] = []
        for position, segment in enumerate(path):
            stem = _EXTENSION.sub("", segment)
            before = parts[-1] if parts else ""
            noun = "" if "{" in before else _noun_before(parts)
            if (numbered := _NUMBERED.fullmatch(stem)) and self._is_numbered(numbered[1]):
                noun = identifier(numbered[1])
                part = numbered[1] + _placeholder(slots, f"{noun}_id", numbered[2], noun)
            elif self._is_value((*path[:position], stem, *path[position + 1 :]), position):
                part = _placeholder(slots, self._name(stem, noun, parts), stem, noun)
            else:
                parts.append(quote(written[position], safe="%:@!$&'()+,;=~"))
                continue
            parts.append(part + segment[len(stem) :])
        return "/" + "/".join(parts)

    def _name(self, value: str, noun: str, before: list[str]) -> str:
        if before[-1:] == ["search"]:
            return "query"
        if _DATE.fullmatch(value):
            return "date"
        if is_id(value):
            if not noun and re.fullmatch(r"20\d\d", value):
                return "year"
            following = {"{year}": "month", "{month}": "day"}
            return following.get("".join(before[-1:])) or f"{noun}_id".lstrip("_")
        if not before and value.casefold() in self._users:
            return "owner"
        return noun or ("name" if before and before[-1] not in ("{month}", "{day}") else "slug")

    def _is_numbered(self, stem: str) -> bool:
        return _is_noun(stem.strip("_-")) or len(self._numbers.get(stem, ())) > 1

    def _is_value(self, path: Path, position: int) -> bool:
        segment, before = path[position], path[position - 1] if position else ""
        start = _masked(path[: position + 1])
        if not segment or _SCRIPT.fullmatch(segment):
            return False
        if is_id(segment):
            return not (before in ("api", "rest") and len(segment) == 1)
        if segment.casefold() in self._users:
            # A user may be called `admin`, and so may a part of the site.
            return not is_ordinary(segment) or singular(before) in ("user", "u", "profile", "member")
        if start in self._records or _DATE.fullmatch(segment) or _CODE_WITH_NUMBER.fullmatch(segment):
            return True
        if looks_random(segment) or "@" in segment[1:]:
            return True
        if start in self._kinds or segment.lower() in _SITE_WORDS or segment.lower() in VERBS:
            return False
        follows_list = bool(before) and is_collection(before)
        if segment in self._names or spaced_words(segment) in self._typed:
            return follows_list or before == "search" or (position > 0 and not is_ordinary(segment))
        return start[:-1] in self._lists and not is_ordinary(segment)

    def _learn_address(self, path: Path) -> None:
        masked = _masked(path)
        for position, segment in enumerate(path):
            if position and masked[position] == _ANY:
                self._kinds.add(masked[:position])
            if numbered := _NUMBERED.fullmatch(segment):
                self._numbers[numbered[1]].add(numbered[2])
                self._kinds.add((*masked[:position], numbered[1]))

    def _learn_page(self, page: Page) -> None:
        paths = [_segments(link.url.path) for link in page.links]
        for path in paths:
            self._learn_address(path)
        listed: dict[tuple[str, Path], set[Path]] = defaultdict(set)
        for link, path in zip(page.links, paths, strict=True):
            if not path or is_id(path[-1]) or _SCRIPT.fullmatch(path[-1]) or path[-1] in VERBS:
                continue
            # A menu says "Issues" for /issues, while a record's name is shown as it is.
            if len(path) > 1 and link.label.replace(" ", "").startswith("/".join(path[-2:])):
                self._learn_record(path[:-1])
                self._learn_record(path)
            elif link.label == path[-1] and not is_ordinary(link.label) and (link.listing or len(path) > 1):
                self._learn_record(path)
            elif link.listing and (len(path) > 1 or spaced_words(link.label) == spaced_words(path[-1])):
                listed[link.listing, _masked(path[:-1])].add(path)
        for (_, parent), members in listed.items():
            is_list = not parent or is_collection(parent[-1]) or parent[-2:] == (_ANY, _ANY)
            named = [path for path in members if not is_ordinary(path[-1])]
            if is_list and named and (len(members) > 1 or parent):
                for path in members if parent else named:
                    self._learn_record(path, unless_kind=True)
        self._learn_heading(page)

    def _learn_heading(self, page: Page) -> None:
        """Learns from a page whose heading is the last part of its address, as in a wiki or a blog."""
        path = _segments(page.url.path)
        if not path or is_ordinary(path[-1]) or is_id(path[-1]) or _SCRIPT.fullmatch(path[-1]):
            return
        # A page of the site itself, such as /kontakt, is in its menu and carries no record's id.
        is_in_menu = any(link.url.path == page.url.path and not link.listing for link in page.links)
        fields = (field for form in page.forms for field in form.fields if field.type == "hidden")
        has_id = any(names_record(field.name) and is_id(field.value) for field in fields)
        takes_comments = any(
            re.search("[ck]omm?ent|reply", form.action.path + form.id) for form in page.forms
        )
        follows_list = len(path) > 1 and (is_collection(path[-2]) or _SCRIPT.fullmatch(path[-2]))
        is_titled = spaced_words(path[-1]) == spaced_words(page.heading)
        is_alone = len(path) == 1 and not (is_in_menu or page.forms)
        if (has_id and (is_titled or (takes_comments and not is_in_menu))) or (
            is_titled and (follows_list or is_alone)
        ):
            self._learn_record(path, unless_kind=True)

    def _learn_record(self, path: Path, unless_kind: bool = False) -> None:
        start = _masked((*path[:-1], _EXTENSION.sub("", path[-1])))
        if (unless_kind and start in self._kinds) or start[-1].lower() in _SITE_WORDS:
            return
        self._records.add(start)
        if len(start) > 1 and is_collection(start[-2]):
            self._lists.add(start[:-1])


def with_constants(route: Route, may_show: Callable[[str], bool]) -> Route:
    """Returns a route with those of its other parameters that are words of the site, as `context=edit` is."""
    kept = [
        (quote(key, safe="@"), quote(value))
        for key, value in route.rest
        if value == "1" or (values.is_code(value) and may_show(value))
        if not values.is_token(key, value)
        and values.plain_name(key) not in values.SEARCH_KEYS | values.PAGING_KEYS
    ]
    return replace(route, query=(*route.query, *kept))


def _segments(path: str) -> Path:
    return tuple(part for part in path.split("/") if part)


def _last_of(path: str) -> str:
    return "".join(_segments(path)[-1:])


def _masked(path: Path) -> Path:
    return tuple(_ANY if is_id(segment) else segment for segment in path)


def _is_noun(word: str) -> bool:
    return is_ordinary(word) and (word not in VERBS or word in ("post", "order", "book"))


def _noun_in(key: str) -> str:
    """Returns `project` for `project_id`."""
    return re.sub(r"_?(id|pk|slug|uuid|title)$", "", key)


def _listed_by(segment: str) -> str:
    """Returns `task` for `tasks`, and "" for a part of a path that is no plural."""
    last = "".join(words(segment)[-1:])
    is_plural = is_collection(last) and singular(last) != last and last not in ("details", "news")
    return singular(last) if is_plural and set(segment).isdisjoint(".{") else ""


def _noun_before(parts: list[str]) -> str:
    """Returns `client` for /api/clients/ and for /api/client/update/."""
    for part in reversed(parts[-2:]):
        if "{" in part or _SCRIPT.fullmatch(part) or re.fullmatch(r"api|v\d", part):
            break
        if part not in VERBS or _is_noun(part):
            return "page" if part == "wiki" else singular(identifier(part)) if len(part) > 2 else ""
    return ""


def _placeholder(slots: list[Slot], stem: str, value: str, noun: str) -> str:
    is_taken = any(slot.name == stem for slot in slots)
    slots.append(Slot(f"{stem}_{len(slots) + 1}" if is_taken else stem, value, noun))
    return f"{{{slots[-1].name}}}"
