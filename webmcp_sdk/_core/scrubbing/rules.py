"""The owner's additions to what counts as a secret: the setting `sensitive`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_-]+")
_LAST_PART = re.compile(r"([^.\[\]]+)[\[\]]*\Z")
_EXAMPLE = 'Write it like ["iban", "*_voucher", "!token", "/ACME-[0-9]{12}/"].'


@dataclass(frozen=True, slots=True)
class Rules:
    secret_names: re.Pattern[str] | None = None
    public_names: re.Pattern[str] | None = None
    secret_values: tuple[re.Pattern[str], ...] = ()

    def says_secret(self, name: str) -> bool:
        return self.secret_names is not None and _matches(self.secret_names, name)

    def says_public(self, name: str) -> bool:
        return self.public_names is not None and _matches(self.public_names, name)


def parse_rules(entries: Iterable[str]) -> Rules:
    """Reads names, `!names` that are no secrets, and `/patterns/` of values. Raises ValueError."""
    secret, public, values = [], [], []
    for entry in entries:
        if not isinstance(entry, str) or not _SEPARATORS.sub("", entry).strip("!*/"):
            raise ValueError(f"sensitive takes names and /patterns/, not {entry!r}. {_EXAMPLE}")
        if entry.startswith("/"):
            values.append(_value_pattern(entry))
        elif entry.startswith("!"):
            public.append(entry[1:])
        else:
            secret.append(entry)
    return Rules(_name_pattern(secret), _name_pattern(public), tuple(values))


def _value_pattern(entry: str) -> re.Pattern[str]:
    if not entry.endswith("/"):
        raise ValueError(f"sensitive has the pattern {entry!r}, which lacks its closing slash. {_EXAMPLE}")
    try:
        pattern = re.compile(entry[1:-1])
    except re.error as error:
        raise ValueError(f"sensitive has {entry!r}, which is no regular expression: {error}.") from None
    if pattern.fullmatch(""):
        raise ValueError(f"sensitive has the pattern {entry!r}, which matches empty text. {_EXAMPLE}")
    return pattern


def _name_pattern(names: list[str]) -> re.Pattern[str] | None:
    choices = [re.escape(_normalized(name)).replace(r"\*", ".*") for name in names]
    return re.compile("|".join(choices)) if choices else None


@lru_cache(maxsize=4096)
def _matches(pattern: re.Pattern[str], name: str) -> bool:
    """`tax_id` also stands for `taxId`, `TAX-ID` and `customer[tax_id]`."""
    last_part = _LAST_PART.search(name[-200:])
    return any(pattern.fullmatch(_normalized(form)) for form in (name, last_part[1] if last_part else name))


def _normalized(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
