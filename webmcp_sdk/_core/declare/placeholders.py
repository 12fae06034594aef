"""The placeholders of `headers` and `body`. The script's counterpart is body.js."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

# `{name}` or `{name.field}`. With doubled braces, it is the literal text `{name}`.
TOKEN = re.compile(r"\{(\{[\w.]+\})\}|\{([\w.]+)\}", re.ASCII)
# In `body`, the key for the object that the other keys change.
REST = "..."


@dataclass(slots=True)
class Body:
    template: Any
    is_form: bool
    # The arguments that only a placeholder declares. Those that turn out to be the site's values are removed.
    implied: set[str] = field(default_factory=set)

    def read(self, sent: Any) -> dict[str, Any]:
        """What each placeholder was filled with, from the request's parsed body."""
        template = dict(_form_fields(self.template)) if self.is_form else self.template
        return dict(filled_in(template, sent))


def names_in(template: object) -> list[str]:
    """The placeholders of a text, or of all the texts in JSON data."""
    if isinstance(template, str):
        return [name for _, name in TOKEN.findall(template) if name]
    if isinstance(template, Mapping):
        return names_in(list(template.values()))
    return [name for part in template for name in names_in(part)] if isinstance(template, list) else []


def whole_name(template: object) -> str | None:
    """The name, if the template is one placeholder and nothing else."""
    match = TOKEN.fullmatch(template) if isinstance(template, str) else None
    return match[2] if match else None


def filled_in(template: object, sent: Any) -> Iterator[tuple[str, Any]]:
    """Works out from what was sent what each of the template's placeholders was filled with."""
    if name := whole_name(template):
        yield name, sent
    elif isinstance(template, str) and isinstance(sent, str):
        yield from _in_text(template, sent)
    elif isinstance(template, Mapping) and isinstance(sent, dict):
        for key in template.keys() & sent.keys():
            yield from filled_in(template[key], sent[key])
    elif isinstance(template, list) and isinstance(sent, list):
        for part, item in zip(template, sent, strict=False):
            yield from filled_in(part, item)


def _in_text(template: str, sent: str) -> Iterator[tuple[str, str]]:
    """Each placeholder ends at the first occurrence of the text that follows it."""
    literals, names, end = [""], [], 0
    for match in TOKEN.finditer(template):
        literals[-1] += template[end : match.start()] + (match[1] or "")
        if match[2]:
            names.append(match[2])
            literals.append("")
        end = match.end()
    literals[-1] += template[end:]
    if not (names and sent.startswith(literals[0]) and sent.endswith(literals[-1])):
        return
    rest = sent.removeprefix(literals[0]).removesuffix(literals[-1])
    for name, separator in zip(names[:-1], literals[1:-1], strict=True):
        if separator:
            value, _, rest = rest.partition(separator)
        yield name, value if separator else rest
    yield names[-1], rest


def _form_fields(template: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The template's parts under the names that a form gives them, such as `post[title]`."""
    if isinstance(template, dict) or (
        isinstance(template, list) and any(isinstance(part, dict | list) for part in template)
    ):
        for key, part in template.items() if isinstance(template, dict) else enumerate(template):
            yield from _form_fields(part, f"{name}[{key}]" if name else str(key))
    else:
        yield name, template
        yield name + "[]", template
