"""The blog's data."""

from datetime import date, timedelta
from random import Random
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from webmcp_sdk.seeds import Record, dice, read

OPENING = "Introducing"

Words = Annotated[list[str], Field(min_length=2)]


class Author(Record):
    name: str
    role: str
    employer: str
    bio: str


class Project(Record):
    title: str
    text: str


class Post(Record):
    title: str = Field(min_length=1)
    folder: str = ""
    day: date
    tags: list[Annotated[str, Field(pattern=r"^[a-z0-9-]+$")]]
    guest: bool = False
    draft: bool = False
    summary: str
    body: list[Annotated[str, Field(min_length=1, max_length=900)]] = Field(min_length=1)


class Variations(Record):
    names: Words
    roles: Words
    employers: Words
    qualities: Words
    things: Words


class Data(Record):
    title: str
    motto: str
    authors: list[Author] = Field(min_length=2, max_length=2)
    projects: list[Project]
    posts: list[Post]
    archive: list[Post] = Field(default_factory=list)
    variations: Variations

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        if len(self.introductions) not in (1, 2):
            raise ValueError(f"publish one or two posts whose title begins with '{OPENING}'")
        return self

    @property
    def introductions(self) -> list[Post]:
        return [post for post in self.posts if post.title.startswith(OPENING) and not post.draft]


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("blog", Data)
    if seed:
        _vary(data, dice("blog", seed))
    data.archive += [
        Post(
            title=f"Weather Log {number}",
            day=date(2015, 12, 31) - timedelta(days=number % 20_000),
            tags=["weather"],
            summary="The morning's readings.",
            body=[f"Wind at {number % 30} knots, and {number % 9} eighths of the sky covered."],
        )
        for number in range(1, len(data.posts) * (scale - 1) + 1)
    ]
    return data


def _vary(data: Data, random: Random) -> None:
    options, owner = data.variations, data.authors[0]
    owner.name, data.authors[1].name = random.sample(options.names, 2)
    owner.role, owner.employer = random.choice(options.roles), random.choice(options.employers)
    for post, thing in zip(data.introductions, random.sample(options.things, 2), strict=False):
        post.title = f"{OPENING} {random.choice(options.qualities)} {thing}"
        post.summary = f"What the template now does with {thing.lower()}."
        post.body = [f"Readers asked for better {thing.lower()}. One setting turns them on."]


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    return {
        "opening": OPENING,
        "introductions": [post.title for post in data.introductions],
        "other_titles": [post.title for post in data.posts if post not in data.introductions],
        "author": data.authors[0].name,
        "guest": data.authors[1].name,
    }
