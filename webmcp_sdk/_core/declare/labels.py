"""Makes a short description of an argument from a form's labels. A model reads it on every turn."""

import re
from collections.abc import Iterable


def description(name: str, label: str, *notes: str) -> str:
    """Returns a field's description, without a label that only repeats the field's name."""
    parts = filter(None, ["" if _words(label) == _words(name) else label, *notes])
    return " ".join(part if part[-1] in ".?!" else part.rstrip(": ") + "." for part in parts)


def meanings(choices: Iterable[tuple[str, str]]) -> str:
    """Describes the labels that say more than their values."""
    telling = "; ".join(
        f"{value}: {label.removeprefix(f'{value}. ')}"
        for value, label in choices
        if label and value.replace("_", " ").casefold() != label.casefold()
    )
    return telling and telling.rstrip(".") + "."


def _words(text: str) -> list[str]:
    return re.split(r"[\s_-]+", text.casefold().strip(" .:?*"))
