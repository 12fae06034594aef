"""Learns from a site's links which parts of an address are values: `/issues/1` is `/issues/{issue_id}`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from urllib.parse import quote

import httpx

from webmcp_sdk._core.results.document import names
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import identifier
from webmcp_sdk._toolkit.suggest.page import Page

Path = tuple[str, ...]

_ANY = "*"
_COLLECTIONS = names("product item article post page wiki blog tag category catalog catalogue topic recipe")
_NO_COLLECTIONS = names("settings preferences options tools accounts status")
_NAMES_A_RECORD = re.compile(r"(.*_)?(id|pk|slug|uuid)|title")
_RETURN_KEYS = names("next redirect redirect_to return return_to returnto returnurl destination")
_SHARED_SECTIONS = 3  # what two addresses must have in common below them, to be two of a kind
_MOST_COMPARED = 300


@dataclass(frozen=True)
class Template:
    path: str
    query: tuple[tuple[str, str], ...]  # encoded, or placeholders
    values: dict[str, str]  # what each placeholder stood for

    def __str__(self) -> str:
        return with_query(self.path, self.query)


class Addresses:
    def __init__(self, pages: list[Page]) -> None:
        urls = {page.url for page in pages} | {link.url for page in pages for link in page.links}
        urls |= {form.action for page in pages for form in page.forms}
        self._values: set[Path] = set()  # the starts of paths that end in a value
        self._learn_lists(pages)
        self._learn_twins({_masked(url) for url in urls})
        self._query_values: dict[tuple[str, str], set[str]] = defaultdict(set)
        for url in urls:
            for key, value in url.params.items():
                self._query_values[url.path, key].add(value)

    def template(self, url: httpx.URL) -> Template:
        masked, values, parts = _masked(url), dict[str, str](), list[str]()
        segments = url.raw_path.partition(b"?")[0].decode().split("/")[1:]
        for position, segment in enumerate(segments):
            if masked[position] == _ANY or masked[: position + 1] in self._values:
                before = parts[-1] if parts else ""
                noun = "" if "{" in before or before in risks.VERBS else singular(identifier(before))
                name = f"{noun}_id".lstrip("_") if masked[position] == _ANY else noun or "name"
                segment = _placeholder(name, segment, values)
            else:
                segment = quote(segment, safe="%:@!$&'()+,;=~")
            parts.append(segment)
        query = []
        for key, value in url.params.items():
            if risks.is_token(key) or key.lower() in _RETURN_KEYS:
                continue
            varies = _NAMES_A_RECORD.fullmatch(key.lower()) and len(self._query_values[url.path, key]) > 1
            if varies or risks.is_id(value):
                query.append((quote(key), _placeholder(identifier(key) or "id", value, values)))
            else:
                query.append((quote(key), quote(value)))
        return Template("/" + "/".join(parts), tuple(query), values)

    def _learn_lists(self, pages: list[Page]) -> None:
        """`/products/hat` and `/products/scarf`, side by side in a list."""
        lists: dict[tuple[int, str, Path], set[str]] = defaultdict(set)
        for number, page in enumerate(pages):
            for link in page.links:
                path = _masked(link.url)
                path = path if path[-1] else path[:-1]
                if (
                    link.listing
                    and len(path) > 1
                    and _is_collection(path[-2])
                    and path[-1] not in risks.VERBS
                ):
                    lists[number, link.listing, path[:-1]].add(path[-1])
        members: dict[Path, set[str]] = defaultdict(set)
        for (_, _, parent), listed in lists.items():
            members[parent] |= listed
        proven = {parent for (_, _, parent), listed in lists.items() if len(listed) > 1}
        self._values |= {(*parent, name) for parent in proven for name in members[parent]}

    def _learn_twins(self, paths: set[Path]) -> None:
        """`/wren/birdhouse` and `/otto/shed`, which both have `issues`, `wiki` and `releases`."""
        sections: dict[Path, set[str]] = defaultdict(set)
        for path in paths:
            for end in range(1, len(path)):
                if path[end] not in risks.VERBS and path[end] not in ("", _ANY):
                    sections[path[:end]].add(path[end])
        rich = sorted(start for start, below in sections.items() if len(below) >= _SHARED_SECTIONS)
        for one, other in combinations(rich[:_MOST_COMPARED], 2):
            shared = len(sections[one] & sections[other])
            fewer = min(len(sections[one]), len(sections[other]))
            if len(one) == len(other) and shared >= max(_SHARED_SECTIONS, 0.7 * fewer):
                for end in range(1, len(one) + 1):
                    if one[end - 1] != other[end - 1]:
                        self._values |= {one[:end], other[:end]}


def with_query(path: str, query: tuple[tuple[str, str], ...]) -> str:
    return f"{path}?{'&'.join(map('='.join, query))}" if query else path


def singular(noun: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|(?<![su])s$", "", re.sub("ies$", "y", noun))


def _masked(url: httpx.URL) -> Path:
    segments = url.raw_path.partition(b"?")[0].decode().split("/")[1:]
    return tuple(_ANY if risks.is_id(segment) else segment for segment in segments)


def _is_collection(segment: str) -> bool:
    last = "".join(words(segment)[-1:])
    return last in _COLLECTIONS or (last.endswith("s") and last not in _NO_COLLECTIONS)


def _placeholder(stem: str, value: str, values: dict[str, str]) -> str:
    name = stem if stem not in values else f"{stem}_{len(values) + 1}"
    values[name] = value
    return f"{{{name}}}"
