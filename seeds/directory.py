"""The directory's data."""

from random import Random
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from webmcp_sdk.seeds import Record, dice, read


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or len(value) > 200:
        raise ValueError("must be an address such as https://example.com, of 200 characters at most")
    return value


class Bookmark(Record):
    name: str = Field(min_length=1, max_length=40)
    category: str = Field(min_length=1, max_length=30)
    url: Annotated[str, AfterValidator(_web_address)]
    tagline: str = Field(min_length=1, max_length=90)
    overview: str = Field(default="", max_length=800)
    favorite: bool = False


class Curator(Record):
    email: str
    password: str


class Variations(Record):
    names: list[str]
    qualities: list[str] = Field(min_length=1)
    kinds: list[str] = Field(min_length=1)


class Data(Record):
    title: str
    curator: Curator
    bookmarks: list[Bookmark]
    archive: list[Bookmark] = Field(default_factory=list)
    reader: str
    variations: Variations

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        if not (self.in_category("Development") and self.in_category("Design")):
            raise ValueError("give the categories Development and Design one bookmark each at least")
        if len(self.variations.names) < len(self.bookmarks):
            raise ValueError("give variations.names a name for every bookmark")
        return self

    def in_category(self, category: str) -> list[Bookmark]:
        return [bookmark for bookmark in self.bookmarks if bookmark.category == category]


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("directory", Data)
    if seed:
        _vary(data, dice("directory", seed))
    data.archive += [
        Bookmark(
            name=f"Old Link {number}",
            category="Archive",
            url=f"https://example.test/{number}",
            tagline="Kept from an earlier edition",
        )
        for number in range(1, len(data.bookmarks) * (scale - 1) + 1)
    ]
    return data


def _vary(data: Data, random: Random) -> None:
    options = data.variations
    for bookmark, name in zip(data.bookmarks, random.sample(options.names, len(data.bookmarks)), strict=True):
        bookmark.name, bookmark.url = name, f"https://{name.lower()}.example.test"
        bookmark.favorite = random.random() < 0.5
    tagline = f"The {random.choice(options.qualities)} {random.choice(options.kinds)} for interface design"
    data.in_category("Design")[0].tagline = tagline
    data.reader = f"reader{random.randint(100, 999)}@example.com"
    data.curator.password = f"Shelf-life-{random.randint(100, 999)}!"


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    return {
        "names": [bookmark.name for bookmark in data.bookmarks],
        "design": [bookmark.name for bookmark in data.in_category("Design")],
        "development": [bookmark.name for bookmark in data.in_category("Development")],
        "detail": data.in_category("Design")[0].model_dump(),
        "reader": data.reader,
        "curator": data.curator.model_dump(),
    }
