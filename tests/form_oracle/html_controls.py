"""Generates single fields of plain HTML forms."""

from dataclasses import dataclass, field
from html import escape

from tests.form_oracle.cases import WORDS, lines, selects, some, text, ticks, types

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
FLAG = {"type": "boolean"}

# For each type of input: values that a page may have, and values that a person may enter.
_TYPED = {
    "email": ([" a@example.com ", "", "b@example.com"], ["c+d@example.com", " e@example.com", ""]),
    "url": (["https://example.com/?a=1&b=2 ", ""], ["https://example.org/ü", ""]),
    "date": (["2031-02-03", "2031-02-30", "3/2/2031", ""], ["2030-12-31", ""]),
    "time": (["09:30", "09:30:15", "9:30", ""], ["18:45", "00:00:01"]),
    "datetime-local": (
        ["2031-02-03T09:30", "2031-02-03 09:30:00", ""],
        ["2030-12-31T18:45:00", "2030-01-02 03:04:05"],
    ),
    "month": (["2031-02", "2031-13"], ["2030-12"]),
    "week": (["2031-W02", ""], ["2030-W51"]),
    "color": (["#FFAA00", "", "#abc"], ["#00FF7f"]),
}


@dataclass
class Field:
    """Markup, and a change to it. A field with no schema is not the tool's."""

    html: str
    schema: dict | None = None
    value: object = None
    steps: list = field(default_factory=list)


def _attribute(name, value):
    return f' {name}="{escape(value)}"'


def _input(kind, name, key, value=None, more=""):
    written = "" if value is None else _attribute("value", value)
    return f'<input type="{kind}" id="{key}"{_attribute("name", name)}{written}{more}>'


def line(random, name, key):
    kind = random.choice(["text", "TEXT", "search", "tel", "unknown"])
    present = random.choice([None, "", text(random), text(random), "wrapped\nline"])
    value = random.choice([text(random), text(random), ""])
    more = random.choice(["", "", f' dirname="{key}.dir"', f' dir="rtl" dirname="{key}.dir"'])
    return Field(_input(kind, name, key, present, more), TEXT, value, [types(f"#{key}", value)])


def typed(random, name, key):
    kind = random.choice(list(_TYPED))
    present, value = map(random.choice, _TYPED[kind])
    return Field(_input(kind, name, key, present), TEXT, value, [types(f"#{key}", value)])


def number(random, name, key):
    present = random.choice(["3", "1.50", "1,5", "1e3", ""])
    value, keys = random.choice([(7, "7"), (-1.125, "-1.125"), (2.0, "2"), (1e-7, "0.0000001"), (0, "0")])
    return Field(_input("number", name, key, present), {"type": "number"}, value, [types(f"#{key}", keys)])


def slider(random, name, key):
    present = random.choice([None, "4", "5", "99"])
    html = _input("range", name, key, present, ' min="0" max="10" step="2"')
    return Field(html, {"type": "integer"}, 8, [types(f"#{key}", "8")])


def textarea(random, name, key):
    present, value = random.choice(["", lines(random)]), lines(random)
    html = f'<textarea id="{key}"{_attribute("name", name)}>{escape(present)}</textarea>'
    return Field(html, TEXT, value, [types(f"#{key}", value)])


def checkbox(random, name, key):
    box = _input(
        "checkbox", name, key, random.choice([None, "1", "yes", "ü"]), random.choice(["", " checked"])
    )
    twin = _input("hidden", name, key + "_twin", "0")
    value = random.random() < 0.5
    return Field(random.choice([box, twin + box, box + twin]), FLAG, value, [ticks(f"#{key}", value)])


def checkboxes(random, name, key):
    values = random.sample(WORDS[:10], 3)
    written = name + random.choice(["", "[]"])
    boxes = [
        _input("checkbox", written, f"{key}_{at}", one, random.choice(["", " checked"]))
        for at, one in enumerate(values)
    ]
    chosen = some(random, values)
    steps = [ticks(f"#{key}_{at}", one in chosen) for at, one in enumerate(values)]
    return Field("".join(boxes), TEXTS, chosen[::-1], steps)


def radios(random, name, key):
    is_flag = random.random() < 0.3
    values = (
        random.choice([["1", "0"], ["yes", "no"], ["True", "False"]]) if is_flag else random.sample(WORDS, 3)
    )
    html = [
        _input("radio", name, f"{key}_{at}", one, random.choice(["", " checked"]))
        for at, one in enumerate(values)
    ]
    at = random.randrange(len(values))
    return Field(
        "".join(html),
        FLAG if is_flag else TEXT,
        at == 0 if is_flag else values[at],
        [ticks(f"#{key}_{at}", True)],
    )


def select(random, name, key):
    is_multiple = random.random() < 0.4
    values = random.sample([word for word in WORDS if word == word.strip()], 4)
    options = []
    for value in values:
        chosen = " selected" * (random.random() < 0.3)
        labelled = f"<option{_attribute('value', value)}{chosen}>Label</option>"
        options.append(random.choice([labelled, f"<option{chosen}>\n  {escape(value)} "]))
    first = random.choice(
        ["", '<option value="">None', "<option disabled>Pick", "<option disabled selected>Pick"]
    )
    inner = f'{first}{options[0]}<optgroup label="More">{"".join(options[1:])}</optgroup>'
    inner += random.choice(["", "<optgroup disabled><option>Sold out</optgroup>"])
    more = " multiple" if is_multiple else random.choice(["", "", ' size="3"'])
    twin = _input("hidden", name, key + "_twin", "") if is_multiple and random.random() < 0.3 else ""
    html = f'{twin}<select id="{key}"{_attribute("name", name)}{more}>{inner}</select>'
    if is_multiple:
        chosen = some(random, values)
        return Field(html, TEXTS, chosen, [selects(f"#{key}", chosen)])
    # A list with nothing else on offer may be one that a script fills, so choose only what is there.
    value = random.choice(values)
    return Field(html, TEXT, value, [selects(f"#{key}", [value])])


def repeated(random, name, key):
    html = "".join(_input("text", name, f"{key}_{at}", text(random)) for at in range(3))
    values = [text(random) for _ in range(random.randint(1, 3))]
    steps = [types(f"#{key}_{at}", value) for at, value in enumerate([*values, "", ""][:3])]
    return Field(html, TEXTS, values, steps)


def nested(random, name, key):
    parts = {
        part: random.choice([line, textarea, checkbox, select])(random, f"{name}[{part}]", key + part)
        for part in "abc"
    }
    changed = {part: parts[part] for part in some(random, list(parts))}
    return Field(
        "".join(one.html for one in parts.values()),
        {"type": "object", "properties": {part: one.schema for part, one in parts.items()}},
        {part: one.value for part, one in changed.items()},
        [step for one in changed.values() for step in one.steps],
    )


def untouchable(random, name, key):
    """A part of a form that a person cannot change."""
    value = text(random)
    in_legend = _input("text", name, key, value)
    return Field(
        random.choice(
            [
                _input("hidden", name, key, value),
                _input("hidden", name, key, lines(random)),
                _input("hidden", "_charset_", key),
                _input("hidden", random.choice(["action", "method", "elements", "id", "submit"]), key, value),
                _input(
                    "hidden",
                    random.choice(["csrf_token", "_wpnonce", "form_version", "api_version"]),
                    key,
                    "7f3a",
                ),
                _input("text", name, key, value, " readonly"),
                _input("text", name, key, value, " disabled"),
                _input("text", name, key, value, ' form="nowhere"'),
                _input("text", "", key, value),
                _input("password", name, key, None, ' autocomplete="new-password"'),
                _input("file", name, key),
                _input(random.choice(["submit", "reset", "button", "image"]), name, key, value),
                f"<fieldset disabled><legend>{in_legend}</legend>{_input('text', name, '', 'x')}</fieldset>",
                f"<noscript>{_input('hidden', name, key, 'no scripts')}</noscript>",
                f"<template>{_input('text', name, key, value)}</template>",
                f"<output{_attribute('name', name)}>3</output>",
            ]
        )
    )


def blank(random, name, key):
    """A field of an empty form, whose request needs no page."""
    kind = random.choice(["text", "textarea", "checkbox", "nested"])
    if kind == "checkbox":
        value = random.random() < 0.5
        return Field(_input("checkbox", name, key), FLAG, value, [ticks(f"#{key}", value)])
    if kind == "nested":
        inner = blank(random, f"{name}[part]", key)
        schema = {"type": "object", "properties": {"part": inner.schema}}
        return Field(inner.html, schema, {"part": inner.value}, inner.steps)
    if kind == "text":
        return blank_line(random, name, key)
    value = lines(random)
    return Field(
        f'<textarea id="{key}"{_attribute("name", name)}></textarea>', TEXT, value, [types(f"#{key}", value)]
    )


def blank_line(random, name, key):
    value = text(random)
    return Field(_input("text", name, key), TEXT, value, [types(f"#{key}", value)])


FILLED = [line, line, typed, number, slider, textarea, checkbox, checkboxes, radios, select, repeated, nested]
