"""Finds which parts of an address are values: `/issues/1` is `/issues/{issue_id}`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from urllib.parse import quote, unquote

import httpx

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import identifier
from webmcp_sdk._toolkit.suggest.page import Page, spaced_words
from webmcp_sdk._toolkit.suggest.vocabulary import VERBS, is_ordinary, singular

Path = tuple[str, ...]

_NAMES_A_RECORD = re.compile(r"(.*[_\[.-])?(id|pk|slug|uuid)\]?|title", re.IGNORECASE)
RETURN_KEYS = word_set("next redirect redirect_to return return_to returnto returnurl destination")

_ANY = "*"
_ID = re.compile(r"\d+|[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?=.*\d)[0-9a-f]{10,}", re.I | re.ASCII)
_SCRIPT = re.compile(r"[A-Za-z_-]+\.(php|aspx?|jsp|cgi|pl|cfm|do)")
_PLAIN_WORDS = re.compile(r"([^\W\d]|-)+(\.html?)?|v\d")
_COLLECTIONS = word_set(
    "product item article post wiki blog tag category catalog catalogue topic recipe news thread"
    " user u profile member people person patient customer client project"
)
_NO_COLLECTIONS = word_set("settings preferences options tools accounts status")
_SHARED_SECTIONS = 3  # what two addresses must have in common below them, to be two of a kind
_MOST_COMPARED = 300


@dataclass(frozen=True)
class Template:
    path: str
    query: tuple[tuple[str, str], ...]  # encoded, or placeholders
    values: dict[str, str]  # what each placeholder stood for
    # A placeholder stands where the address may name an action, only because that part might be private.
    is_doubtful: bool = False

    def __str__(self) -> str:
        return with_query(self.path, self.query)


class Addresses:
    """The addresses that a site's pages have and link to.

    Args:
        pages: All pages that were read.
        private_pages: Those that were read with a sign-in.
        public_urls: Addresses that the site showed to a stranger.
    """

    def __init__(self, pages: list[Page], private_pages: list[Page], public_urls: set[httpx.URL]) -> None:
        urls = {page.url for page in pages} | {link.url for page in pages for link in page.links}
        urls |= {form.action for page in pages for form in page.forms}
        self._values: set[Path] = set()  # the starts of paths that end in a value
        self._value_keys: set[tuple[str, str]] = set()  # a path, and a key of its query
        self._learn_lists(pages)
        self._learn_twins({_masked(url) for url in urls})
        self._named = {start for page in private_pages for start in _starts(_masked(page.url))}
        self._public = {start for url in public_urls for start in _starts(_masked(url))}
        self._private_text = " ".join(page.text for page in private_pages)
        self._private_values = {value for page in private_pages for value in page.values}

    def learn_query_key(self, url: httpx.URL, key: str) -> None:
        """Notes that this key of the query names a record."""
        self._value_keys.add((url.path, key))

    def template(self, url: httpx.URL, is_private: bool) -> Template:
        """Puts placeholders for an address's values, and for whatever else of it may be private."""
        masked = _masked(url)
        values: dict[str, str] = {}
        parts: list[str] = []
        is_doubtful = False
        for position, segment in enumerate(segments_of(url)):
            is_value = self._is_value(masked, position)
            if not is_value and is_private and self._may_be_private(masked, position):
                is_value = True
                is_doubtful |= position == len(trimmed(masked)) - 1
            if is_value:
                before = parts[-1] if parts else ""
                is_noun = "{" not in before and (before not in VERBS or before in _COLLECTIONS)
                noun = singular(identifier(before)) if is_noun else ""
                name = f"{noun}_id".lstrip("_") if masked[position] == _ANY else noun or "name"
                parts.append(_placeholder(name, unquote(segment), values))
            else:
                parts.append(quote(segment, safe="%:@!$&'()+,;=~"))

        query = []
        for key, value in url.params.items():
            if risks.is_token(key) or key.lower() in RETURN_KEYS:
                continue
            is_value = is_id(value) or names_record(key) or (url.path, key) in self._value_keys
            if not is_value and is_private and not is_code(key, value):
                is_value = is_doubtful = True
            text = _placeholder(identifier(key) or "id", value, values) if is_value else quote(value)
            query.append((quote(key), text))
        return Template("/" + "/".join(parts), tuple(query), values, is_doubtful)

    def _is_value(self, path: Path, position: int) -> bool:
        segment = path[position]
        if segment == _ANY or path[: position + 1] in self._values:
            return True
        if position == 0 or is_ordinary(segment) or _SCRIPT.fullmatch(segment):
            return False
        follows_date = path[max(position - 2, 0) : position] == (_ANY, _ANY)
        is_slug = re.match(r"\d+-", segment) is not None  # as in /forum/12-bird-seed
        return follows_date or is_slug or singular(path[position - 1]) in _COLLECTIONS

    def _may_be_private(self, path: Path, position: int) -> bool:
        """Returns whether a segment that only a signed-in visitor saw may be the name of a person or a
        record.
        """
        start, segment = path[: position + 1], unquote(path[position])
        if is_ordinary(segment) or _SCRIPT.fullmatch(segment) or start in self._public:
            return False
        spaced = spaced_words(re.sub(r"\.html?$", "", segment))
        if not _PLAIN_WORDS.fullmatch(segment) or spaced in self._private_values:
            return True
        if position > 0 and is_collection(path[position - 1]):
            return True
        # What stands alone, or beside an id, is the site's word for a page, a kind of record or an action.
        if len(trimmed(path)) == 1 or _ANY in path[max(position - 1, 0) : position + 2]:
            return False
        if start not in self._named or not all(map(is_fixed_word, path[:position])):
            return True
        if is_collection(segment):
            return False  # as in /admin/widgets/new
        return position < len(trimmed(path)) - 1 or spaced in self._private_text

    def _learn_lists(self, pages: list[Page]) -> None:
        """Learns from `/products/hat` and `/products/scarf`, side by side in a list."""
        lists: dict[tuple[int, str, Path], set[str]] = defaultdict(set)
        for number, page in enumerate(pages):
            for link in page.links:
                path = trimmed(_masked(link.url))
                if link.listing and len(path) > 1 and is_collection(path[-2]) and path[-1] not in VERBS:
                    lists[number, link.listing, path[:-1]].add(path[-1])
        members: dict[Path, set[str]] = defaultdict(set)
        for (_, _, parent), listed in lists.items():
            members[parent] |= listed
        proven = {parent for (_, _, parent), listed in lists.items() if len(listed) > 1}
        self._values |= {(*parent, name) for parent in proven for name in members[parent]}

    def _learn_twins(self, paths: set[Path]) -> None:
        """Learns from `/wren/birdhouse` and `/otto/shed`, which both have `issues`, `wiki` and `releases`."""
        sections: dict[Path, set[str]] = defaultdict(set)
        for path in paths:
            for end in range(1, len(path)):
                if path[end] not in VERBS and path[end] not in ("", _ANY):
                    sections[path[:end]].add(path[end])
        rich = sorted(start for start, below in sections.items() if len(below) >= _SHARED_SECTIONS)
        for one, other in combinations(rich[:_MOST_COMPARED], 2):
            shared = len(sections[one] & sections[other])
            fewer = min(len(sections[one]), len(sections[other]))
            if len(one) == len(other) and shared >= max(_SHARED_SECTIONS, 0.7 * fewer):
                for end in range(1, len(one) + 1):
                    if one[end - 1] != other[end - 1]:
                        self._values |= {one[:end], other[:end]}


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def names_record(key: str) -> bool:
    """Returns whether a field's name is like `id`, `post_id` or `postId`."""
    return bool(_NAMES_A_RECORD.fullmatch(key)) or key.endswith(("Id", "ID"))


def is_code(key: str, value: str) -> bool:
    """Returns whether a field's value is part of the site's program, as in `do=save_page`, and not of its
    data.
    """
    return is_ordinary(value) or (risks.is_action_key(key) and re.fullmatch(r"[a-z_-]+", value) is not None)


def is_fixed_word(segment: str) -> bool:
    """Returns whether a segment is surely the site's own, and no record's name."""
    return is_ordinary(segment) or _SCRIPT.fullmatch(segment) is not None


def with_query(path: str, query: tuple[tuple[str, str], ...]) -> str:
    return f"{path}?{'&'.join(map('='.join, query))}" if query else path


def segments_of(url: httpx.URL) -> Path:
    return tuple(url.raw_path.partition(b"?")[0].decode().split("/")[1:])


def trimmed(path: Path) -> Path:
    """Returns a path without its last slash."""
    return path if path[-1] or len(path) == 1 else path[:-1]


def _masked(url: httpx.URL) -> Path:
    return tuple(_ANY if is_id(segment) else segment for segment in segments_of(url))


def _starts(path: Path) -> list[Path]:
    return [path[:end] for end in range(1, len(path) + 1)]


def is_collection(segment: str) -> bool:
    last = "".join(words(segment)[-1:])
    return last in _COLLECTIONS or last == "page" or (last.endswith("s") and last not in _NO_COLLECTIONS)


def _placeholder(stem: str, value: str, values: dict[str, str]) -> str:
    name = stem if stem not in values else f"{stem}_{len(values) + 1}"
    values[name] = value
    return f"{{{name}}}"
