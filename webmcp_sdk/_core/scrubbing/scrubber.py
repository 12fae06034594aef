"""The one place that decides what a secret is: in results, page text, telemetry, reports and drafts."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from pydantic_core import from_json

from webmcp_sdk._core.scrubbing import names, values
from webmcp_sdk._core.scrubbing.echoes import Echoes
from webmcp_sdk._core.scrubbing.hints import MOST_HINTS, hints_in
from webmcp_sdk._core.scrubbing.names import Secrecy
from webmcp_sdk._core.scrubbing.rules import Rules
from webmcp_sdk._core.scrubbing.tables import cells_under_secret_headings, column_names


@dataclass(frozen=True, slots=True)
class Context:
    """Where scrubbed data goes.

    An agent acts on its result, so masking real data there is a wrong answer. Nobody acts on telemetry or on
    a report, so those are `strict`: what may be a secret is masked.
    """

    mask: str  # for the value of a secret field or parameter
    mask_in_text: str  # for a secret anywhere else
    strict: bool = False
    # Also what merely looks random in a path, all that follows a secret's name in a phrase, and whole texts
    # that hold a known secret in an encoding. A person could not follow a report that lacked these.
    sweeping: bool = False


# Markdown has a `***` of its own. In running text the mask is longer, so that it is known if it comes back.
RESULT = Context("***", "***[masked]***")
TELEMETRY = Context("[redacted]", "[redacted]", strict=True, sweeping=True)
REPORT = Context("[masked]", "[masked]", strict=True)

# Stands for the mask while a text is being scrubbed, so that no later step takes the mask for a secret.
_MARK = "\ue000\x00"
_MARK_IN_URL = "\ue000\x01"

_LONGEST_RETRIED = 200
_URL_PASSWORD = re.compile(r"(://[^\s/:@\"']{0,200}:)[^\s/\"']{1,500}(?=@)")
_RECORD_KEY = re.compile(r"[A-Z]{2,10}-\d{1,6}")  # as trackers number their tickets: PROJ-123
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.%\[\]$-]{1,64})=([^\s&#;\"'<>)}\\]+)")
_BEARER = re.compile(r"(?<=\bBearer )[\w.~+/=-]{8,}")
_LABEL = re.compile(
    r"""(?<![\w.$-])(?P<name>(?:(?i:api|access|private|secret)[ ])?[\w.$-]{1,64}+)
        (?:\\?["']\]?)?
        (?: (?P<beside>[ ]\|[ ]|:?\n)                    # the next cell of a table, or the next line
          | \*{0,2}[ ]{0,4}(?:=>|:=|[:\uff1a=](?!//))(?:\*\*[ ])?[ ]{0,4}
          | (?P<element>>)
          | [ ]is:?[ ](?=\S{0,64}\d)
        )""",
    re.VERBOSE,
)
# As in `<input name="csrf_token" value="...">` and `<meta name="api-key" content="...">`.
_IN_MARKUP = re.compile(
    r"""(\bname=["']?([\w.\[\]-]{1,64})["']?\s[^<>]{0,200}?\b(?:value|content)=["']?)([^"'<>\s]+)"""
)
# As in PHP's `define('DB_PASSWORD', '...')`.
_IN_DEFINITION = re.compile(r"""(\bdefine\([ ]?["'](\w{1,64})["'],[ ]{0,20}["'])([^"'\n]+)""")
# As in `--api-key 4f9c...`. The digit tells a value from the next word of a sentence.
_AFTER_FLAG = re.compile(r"""((?<![\w-])--([\w-]{1,64})[ ]["']?)(?=[^\s"']{0,64}\d)([^\s"'`-][^\s"'`]{5,})""")
_LABEL_SIGN = re.compile(r"[:\uff1a=|>\n]| is ")
_VALUE = re.compile(
    r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n]))*)
        | (?P<bare>(?:(?:Bearer|Basic|Token)[ ])?[^\s"'`<>&,;()\[\]{}]*[^\s"'`<>&,;()\[\]{}.:])""",
    re.VERBOSE,
)
# A structure has no end that can be trusted in cut text, so the rest of the text goes with it.
_REST_OF_PHRASE = re.compile(r"[\[{(\\].*|[^\n&]*?(?=[,;] |[\n&]|$)", re.DOTALL)
_PATH = re.compile(r"(?<![\w/.%-])(//[^\s/\"'<>]*)?(/[^\s?#\"'<>]*)")
_SEGMENT = re.compile(r"[^/]{6,}")
_SECRET_PATH = re.compile(
    r"reset|token|verif|confirm|invit|magic|activat|unsubscri|recover|session|secret", re.IGNORECASE
)
# Paths that sign their visitor in, and that no agent needs in order to go on.
_SIGN_IN_PATH = re.compile(r"(?<![a-z])(?:reset|magic)(?![a-z])", re.IGNORECASE)
_ERRORS = re.compile(r"errors?\Z|\A(?:messages?|labels?|warnings?)\Z", re.IGNORECASE)
_PAIR_NAMES = ("name", "key", "Name", "Key", "setting", "field")
_SPACED_NAME = re.compile(r"(?:api|access|private|secret) (?:key|token)", re.IGNORECASE)


class Scrubber:
    """Finds secrets by the name of their field, by their format, and by values that it has learnt.

    Args:
        context: `RESULT`, `TELEMETRY` or `REPORT`.
        rules: The site's setting `sensitive`.
        secret: Exact names that are secrets here, such as a tool's secret arguments.
        shown: Exact names whose values are left as they are.

    It keeps what it has learnt and masked, so make one for each call or report.
    """

    def __init__(
        self,
        context: Context = RESULT,
        rules: Rules | None = None,
        *,
        secret: Iterable[str] = (),
        shown: Iterable[str] = (),
    ) -> None:
        self.context = context
        self.masked: dict[str, None] = {}  # the places where `data` masked something, such as "user.api_key"
        self._rules = rules or Rules()
        self._secret, self._shown = frozenset(secret), frozenset(shown)
        self._echoes = Echoes()
        self._whole_values: set[str] = set()
        self._hints: re.Pattern[str] | None = None
        self._ordinary_names: set[str] = set()
        self._spared: set[str] = set()

    # Deciding.

    def secrecy(self, name: str, *, in_url: bool = False) -> Secrecy:
        """How surely a field, or a parameter of a URL, holds a secret."""
        if name in self._shown:
            return Secrecy.NONE
        if name in self._secret or self._rules.says_secret(name):
            return Secrecy.DECLARED
        if self._rules.says_public(name):
            return Secrecy.NONE
        return names.secrecy_of_parameter(name) if in_url else names.secrecy_of_field(name)

    def is_secret_name(self, name: str, *, in_url: bool = False) -> bool:
        """Whether to treat a field as a secret when its value is not at hand."""
        least = Secrecy.RELATED if self.context.strict else Secrecy.LIKELY
        return self.secrecy(name, in_url=in_url) >= least

    def is_secret(self, name: str, value: object, *, in_url: bool = False) -> bool:
        """Whether this value of a field is a secret, or has one inside."""
        if isinstance(value, str) and in_url:
            return self._is_secret_parameter(name, value) or self.text(value) != value
        return bool(self.data({name: value}) != {name: value})

    def skim(self, text: str) -> bool:
        """Looks quickly at the JSON text of the data that comes next. If False, that has no secret.

        If True, `data` passes over the strings that cannot have one, until the next call of this method.
        """
        rules, self._hints = self._rules, None
        if self.context.strict or rules.secret_names or rules.secret_values or self._whole_values:
            return True
        hints = hints_in(text) | {name for name in self._secret if name in text}
        if 0 < len(hints) <= MOST_HINTS:
            self._hints = re.compile("|".join(map(re.escape, sorted(hints))))
        return bool(hints or self._echoes.secrets)

    # Learning values, so that they are masked wherever the site repeats them.

    @property
    def known(self) -> frozenset[str]:
        return frozenset(self._echoes.secrets)

    def learn(self, data: Any, *, shortest: int = 1) -> None:
        """Remembers the secrets in JSON data. Shorter ones are not remembered: they would blot out words."""
        self.learn_values(self.secrets_in(data), shortest=shortest)

    def learn_values(self, secrets: Iterable[str], *, shortest: int = 1) -> None:
        for secret in secrets:
            is_mask = secret in (RESULT.mask, RESULT.mask_in_text, self.context.mask)
            if len(secret.strip()) >= shortest and not is_mask:
                self._echoes.add(secret)

    def learn_whole_values(self, secrets: Iterable[str]) -> None:
        """Masks a field whose whole value is one of these. Unlike `learn_values`, it copes with thousands."""
        self._whole_values.update(secrets)

    def spare(self, texts: Iterable[str]) -> None:
        """Leaves a field alone if its whole value is one of these."""
        self._spared.update(texts)

    def secrets_in(self, data: Any, secrecy: Secrecy = Secrecy.NONE) -> Iterator[str]:
        """The values of the secret fields and URL parameters in JSON data."""
        if isinstance(data, dict):
            for name, item in data.items():
                yield from self.secrets_in(item, self._secrecy_in(data, str(name), secrecy))
        elif isinstance(data, list | tuple):
            are_pairs = _are_pairs(data)
            for item in data:
                if are_pairs and self._secrecy_of_label(item[0]) > secrecy:
                    yield from self.secrets_in(item[1], self._secrecy_of_label(item[0]))
                else:
                    yield from self.secrets_in(item, secrecy)
        elif inner := structure_in(data):
            yield from self.secrets_in(inner, secrecy)
        elif self._fits(secrecy, data):
            yield str(data)
        elif isinstance(data, str) and "=" in data:
            for name, value in _PARAMETER.findall(data):
                if self._is_named_secret(unquote_plus(name), value):
                    yield from {value, unquote_plus(value)}

    # Masking.

    def data(self, data: Any, *, name: str = "") -> Any:
        """A copy of JSON data without its secrets. `name` is the field that holds it, if any."""
        return self._data(data, self.secrecy(name) if name else Secrecy.NONE, name, about_errors=False)

    def text(self, text: str, *, is_error: bool = False) -> str:
        """Text or a URL without its secrets. In an error, "password: too short" gives nothing away."""
        strict = self.context.strict
        if self._is_clean(text):
            return text
        text = text.replace(RESULT.mask_in_text, _MARK).replace(self.context.mask_in_text, _MARK)
        text = self._echoes.replace(text, _MARK)
        if self.context.sweeping and self._echoes.are_encoded_in(text):
            return self.context.mask_in_text
        if "=" in text:
            text = _PARAMETER.sub(self._parameter, text)
        for sign, pattern in (("name=", _IN_MARKUP), ("define(", _IN_DEFINITION), ("--", _AFTER_FLAG)):
            if sign in text:
                text = pattern.sub(self._named_value, text)
        if "@" in text:
            text = _URL_PASSWORD.sub(lambda match: match[1] + _MARK_IN_URL, text)
        for pattern in (values.CREDENTIAL, *self._rules.secret_values):
            text = pattern.sub(self._credential, text)
        if "Bearer " in text:
            text = _BEARER.sub(lambda match: _MARK if strict or not _is_word(match[0]) else match[0], text)
        if "\n" in text:
            text = self._tables(text)
        if _LABEL_SIGN.search(text):
            text = self._labelled_values(text, is_error)
        if "/" in text and (strict or _SIGN_IN_PATH.search(text)):
            text = _PATH.sub(lambda match: (match[1] or "") + self._path(match[2]), text)
        return text.replace(_MARK, self.context.mask_in_text).replace(_MARK_IN_URL, self.context.mask)

    def _is_clean(self, data: Any) -> bool:
        """Whether a text or a number under an ordinary name is no secret, by the hints alone."""
        if self._hints is None or self._echoes.secrets or self._whole_values:
            return False
        return (
            not self._hints.search(data)
            if isinstance(data, str)
            else not isinstance(data, dict | list | tuple)
        )

    def _data(self, data: Any, secrecy: Secrecy, place: str, about_errors: bool) -> Any:
        if isinstance(data, dict):
            if self.context.sweeping and secrecy >= Secrecy.RELATED:
                return self.context.mask  # its keys may be the secrets
            return self._fields(data, secrecy, place, about_errors)
        if isinstance(data, list | tuple):
            scrub = self._pair if _are_pairs(data) else self._data
            return [scrub(item, secrecy, f"{place}[]", about_errors) for item in data]
        if data is None or isinstance(data, bool) or (self._spared and str(data) in self._spared):
            return data
        if self._fits(_in_error(secrecy) if about_errors else secrecy, data):
            scrubbed: Any = self.context.mask
        elif not isinstance(data, str):
            scrubbed = self.context.mask_in_text if str(data) in self._echoes.spellings else data
        elif data in self._whole_values:
            scrubbed = self.context.mask_in_text
        elif self.context.strict and (inner := structure_in(data)):
            clean = self._data(inner, secrecy, place, about_errors)
            scrubbed = (
                data if clean == inner else json.dumps(clean, separators=(",", ":"), ensure_ascii=False)
            )
        else:
            scrubbed = self.text(data, is_error=about_errors)
        if scrubbed == data:
            return data
        self.masked[place] = None
        return type(data)(scrubbed) if isinstance(data, str) else scrubbed

    def _pair(self, pair: Any, outer: Secrecy, place: str, about_errors: bool) -> Any:
        """Scrubs `["api_key", "..."]` as if it were a field."""
        name, value = pair
        if (secrecy := self._secrecy_of_label(name)) <= outer:
            return self._data(pair, outer, place, about_errors)
        inner = f"{place}[]"
        return [self._data(name, outer, inner, about_errors), self._data(value, secrecy, inner, about_errors)]

    def _fields(
        self, fields: dict[Any, Any], outer: Secrecy, place: str, about_errors: bool
    ) -> dict[Any, Any]:
        strict, scrubbed = self.context.strict, {}
        for key, item in fields.items():
            if not outer and key in self._ordinary_names and self._is_clean(item):
                scrubbed[key] = item
                continue
            name = str(key)
            secrecy = self._secrecy_in(fields, name, outer)
            if not secrecy and not strict and self._is_left_whole(name, item):
                scrubbed[key] = item
                continue
            shown = self._key(name)
            if not secrecy and shown == name and not name.lower().endswith("value") and not outer:
                self._ordinary_names.add(name)
            is_errors = not strict and (about_errors or bool(_ERRORS.search(name)))
            while shown != name and shown in scrubbed:
                shown += "*"
            inner = f"{place}.{shown}" if place else shown
            if shown != name:
                self.masked[inner] = None
            if columns := column_names(fields, key):
                item = self._rows(item, columns, inner)
            scrubbed[key if shown == name else shown] = self._data(item, secrecy, inner, is_errors)
        return scrubbed

    def _rows(self, rows: list[list[Any]], columns: list[str], place: str) -> list[list[Any]]:
        """Masks the cells of the secret columns in `{"columns": [...], "rows": [[...]]}`."""
        secrecies = [self._secrecy_of_label(column) for column in columns]
        if not any(secrecies):
            return rows
        return [
            [
                self._data(cell, secrecy, f"{place}[][]", about_errors=False) if secrecy else cell
                for cell, secrecy in zip(row, secrecies, strict=True)
            ]
            for row in rows
        ]

    def _key(self, name: str) -> str:
        """A session may be a key, but the password "name" is no reason to hide a field."""
        if len(name) < 8 or self.secrecy(name) >= Secrecy.LIKELY:
            return name
        is_secret = name in self._echoes.spellings or values.CREDENTIAL.match(name)
        return self.context.mask_in_text if is_secret else name

    def _is_left_whole(self, name: str, item: Any) -> bool:
        if name in self._shown or self._rules.says_public(name):
            return True
        return isinstance(item, str) and len(item) > 16 and " " not in item and names.is_cursor(name)

    def _secrecy_in(self, fields: dict[Any, Any], name: str, outer: Secrecy) -> Secrecy:
        """The secrecy of one field, given its neighbours and the secrecy of the object that holds them."""
        secrecy = self.secrecy(name)
        if name.endswith(("value", "Value")):  # as in {"name": "API_KEY", "value": "..."}
            prefix = name[: -len("value")]  # as in `meta_key` and `meta_value`
            labels = (fields.get(prefix + label) for label in _PAIR_NAMES)
            secrecy = max(secrecy, *map(self._secrecy_of_label, labels))
        if outer <= max(secrecy, Secrecy.AMBIGUOUS) or name in self._shown or self._rules.says_public(name):
            return secrecy
        return outer if self.context.strict else max(secrecy, names.secrecy_inside(outer, name))

    def _secrecy_of_label(self, label: object) -> Secrecy:
        """The secrecy of a name that is given as data. With spaces, it is more likely a title."""
        is_name = isinstance(label, str) and (" " not in label or _SPACED_NAME.fullmatch(label))
        return self.secrecy(str(label).replace(" ", "_")) if is_name else Secrecy.NONE

    def _fits(self, secrecy: Secrecy, value: object) -> bool:
        """Whether one text or number is a secret, under a name of that secrecy."""
        if not secrecy or value is None or value == "" or isinstance(value, bool):
            return False
        if secrecy == Secrecy.DECLARED or (self.context.strict and secrecy >= Secrecy.RELATED):
            return True
        text = str(value)
        if secrecy >= Secrecy.CODE and text.isdigit() and len(text) >= 3:
            return True
        if not isinstance(value, str) or values.is_placeholder(text):
            return False
        if secrecy == Secrecy.CERTAIN:
            return not values.is_sentence(text)
        if secrecy >= Secrecy.LIKELY:
            return values.is_opaque(text)
        return values.looks_random(text) and "/" not in text[:8] and not values.is_uuid(text)

    def _is_named_secret(self, name: str, value: str) -> bool:
        secrecy = self.secrecy(name, in_url=True)
        is_guess = name.lower() == "key" and secrecy != Secrecy.DECLARED and not self.context.strict
        return not (is_guess and _RECORD_KEY.fullmatch(value)) and self._fits(secrecy, value)

    def _is_secret_parameter(self, name: str, value: str) -> bool:
        if self._is_named_secret(name, value):
            return True
        return self.context.strict and values.looks_random(value) and not self._rules.says_public(name)

    def _parameter(self, match: re.Match[str]) -> str:
        name, value = unquote_plus(match[1]), match[2]
        if value in (self.context.mask, self.context.mask_in_text):
            return match[0]
        # The value may be another URL, as in `?next=%2Freset%3Ftoken%3D...`.
        inner = unquote_plus(value) if "%3" in value else value.partition("?")[2] and value
        if self._is_secret_parameter(name, value) or (inner and any(self.secrets_in(inner))):
            return f"{match[1]}={_MARK_IN_URL}"
        return match[0]

    def _named_value(self, match: re.Match[str]) -> str:
        """Masks a match whose groups are the text before a value, its name, and the value."""
        return match[1] + _MARK if self._fits(self.secrecy(match[2]), match[3]) else match[0]

    def _credential(self, match: re.Match[str]) -> str:
        """A signed paging cursor has the format of a credential."""
        before = match.string[max(match.start() - 64, 0) : match.start()]
        parameter = re.search(r"[?&]([\w.$-]+)=\Z", before)
        is_cursor = parameter and names.is_cursor(parameter[1]) and not self.context.strict
        return match[0] if is_cursor else _MARK

    def _tables(self, text: str) -> str:
        """Masks the cells under a heading such as "API key". It may be no heading, so words stay."""
        parts, end = [], 0
        for secrecy, start, stop in cells_under_secret_headings(text, self.secrecy):
            cell = text[start:stop]
            if not (secrecy >= Secrecy.CERTAIN and values.is_opaque(cell) and any(map(str.isdigit, cell))):
                cell = cell.partition(" ")[0].rstrip("`")  # a button may follow
                if not (values.looks_random(cell) and self._fits(secrecy, cell)):
                    continue
            if not cell.startswith(("[", "![", "*", "•")):  # a link, or the site's own mask
                parts += [text[end:start], _MARK]
                end = start + len(cell)
        return "".join(parts) + text[end:] if parts else text

    def _labelled_values(self, text: str, is_error: bool) -> str:
        """Masks the value in `"api_key": "..."`, `var csrf_token = '...'` and `Password: ...`."""
        parts, end, examined = [], 0, 0
        for label in _LABEL.finditer(text):
            if label.start() < max(end, examined) or not self.secrecy(label["name"]):
                continue
            value = _VALUE.match(text, label.end())
            if value and value["bare"] and len(value["bare"]) > _LONGEST_RETRIED:
                examined = value.end()  # or each label inside it would be read to its end again
            if span := self._secret_after(label, value, is_error):
                # A number in JSON text becomes a string.
                quote = '"' if text.endswith(('":', '": '), 0, span[0]) else ""
                parts += [text[end : span[0]], quote + _MARK + quote]
                end = span[1]
        return "".join(parts) + text[end:] if parts else text

    def _secret_after(
        self, label: re.Match[str], value: re.Match[str] | None, is_error: bool
    ) -> tuple[int, int] | None:
        text, name = label.string, label["name"]
        secrecy = self.secrecy(name)
        if text.startswith(("\ue000", self.context.mask), label.end()):
            return None
        if value and value["quote"]:
            is_secret = self._fits(_in_error(secrecy) if is_error else secrecy, value["quoted"])
            is_masked = value["quoted"] in (self.context.mask, self.context.mask_in_text)
            return value.span("quoted") if is_secret and not is_masked else None
        if self.context.sweeping and secrecy >= Secrecy.RELATED and not label["beside"]:
            rest = _REST_OF_PHRASE.match(text, label.end())
            return rest.span() if rest and rest[0] else None
        if value is None or text.startswith(("(", "["), value.end()):
            return None
        # Without quotes it may be a sentence, a price, or code such as `token = request.token`.
        bare = value["bare"]
        is_element = label["element"] and text.startswith(f"</{name}>", value.end())
        if is_element or values.looks_random(bare.rpartition(" ")[2]):
            is_secret = self._fits(secrecy, bare)
        elif label["beside"]:  # neighbouring cells or lines may have nothing to do with each other
            is_secret = False
        elif self.context.strict and secrecy >= Secrecy.LIKELY and label[0] == f"{name}=":
            is_secret = True
        elif secrecy >= Secrecy.CERTAIN and label[0] == f"{name}=" and name.isupper():  # DB_PASSWORD=...
            is_secret = not values.is_placeholder(bare) and not bare.startswith("$")
        elif bare.isdigit():
            is_quoted_name = label[0].startswith(('"', "'"), len(name))
            is_secret = (
                self._fits(secrecy, bare) if is_quoted_name else secrecy >= Secrecy.CODE and len(bare) >= 4
            )
        else:
            shortest = 6 if secrecy >= Secrecy.CERTAIN else 12
            is_mixed = any(map(str.isdigit, bare)) and any(map(str.isalpha, bare))
            is_secret = (
                secrecy >= Secrecy.LIKELY and is_mixed and len(bare) >= shortest and values.is_opaque(bare)
            )
        return value.span() if is_secret else None

    def _path(self, path: str) -> str:
        """Masks the token in `/reset/3f9a...`, which lets whoever reads it take over the account."""
        strict = self.context.strict
        cue = (_SECRET_PATH if strict else _SIGN_IN_PATH).search(path)

        def segment(match: re.Match[str]) -> str:
            text = match[0]
            follows_cue = cue is not None and cue.start() < match.end()
            if strict:
                is_announced = follows_cue and (len(text) >= 24 or re.search(r"\d|.[A-Z]", text))
                is_random = self.context.sweeping and values.looks_random(text)
                return _MARK if is_announced or is_random else text
            is_after_cue = cue is not None and cue.end() <= match.start()
            return _MARK if is_after_cue and values.looks_random(text) else text

        return _SEGMENT.sub(segment, path)


def _are_pairs(items: Iterable[Any]) -> bool:
    """Whether each item may be a name and its value, as in a list of headers."""
    return all(
        isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) for item in items
    )


def _is_word(text: str) -> bool:
    return text.rstrip(".").isalpha() and len(text) < 20


def _in_error(secrecy: Secrecy) -> Secrecy:
    """Among errors, what stands under `password` is mostly a complaint about it."""
    return min(secrecy, Secrecy.CODE)


def structure_in(value: Any) -> Any:
    """The object or list that a text holds as JSON, if it does."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return from_json(value)  # unlike `json.loads`, it refuses nesting that is too deep to walk
    return None
