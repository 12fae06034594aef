"""What the generators of forms have in common."""

from dataclasses import dataclass, field

WORDS = [
    *("plain", "two words", " padded ", "a&b=c", "50%", "1+1", '"quoted"', "it's", "<b>", "back\\slash"),
    *("Zoë Müller", "€ 5", "Łódź", "Привет", "日本語", "한글", "😀", "~*-._", "%41", "&amp;", "#?/;"),
]


@dataclass
class Case:
    """One form, and the same changes for a person and for an agent."""

    name: str  # of its tool
    page: str  # where the person finds the form
    arguments: dict = field(default_factory=dict)
    steps: list = field(default_factory=list)  # the person's, which `PERSON` in oracle.py carries out
    button: str | None = None  # a selector. With none, the form is submitted without a button
    hazard: str | None = None  # why the SDK may refuse it


def text(random):
    return " ".join(random.sample(WORDS, random.randint(1, 2)))


def lines(random):
    return random.choice(["", "\n"]) + random.choice(["\n", "\r\n", "\n\n"]).join(random.sample(WORDS, 3))


def some(random, items):
    return [item for item in items if random.random() < 0.5]


def types(selector, value):
    return {"selector": selector, "type": value}


def ticks(selector, is_ticked):
    return {"selector": selector, "tick": is_ticked}


def selects(selector, values):
    return {"selector": selector, "select": values}
