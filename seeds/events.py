"""The events site's data."""

import re
from datetime import date, timedelta
from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

_TIME = r"([01]\d|2[0-3]):[0-5]\d"


def _time(value: str) -> str:
    if not re.fullmatch(_TIME, value):
        raise ValueError("must be a time such as 09:30")
    return value


def _schedule(value: str) -> str:
    lines = [line.strip() for line in value.splitlines() if line.strip()]
    if len(value) > 600 or not all(re.fullmatch(rf"{_TIME} .+", line) for line in lines):
        raise ValueError("must be lines such as '09:30 Welcome', of 600 characters in all at most")
    return "\n".join(lines)


Status = Literal["DRAFT", "LIVE", "ARCHIVED"]
Time = Annotated[str, AfterValidator(_time)]
Words = Annotated[list[str], Field(min_length=1)]


class Event(Record):
    """A free event, with one kind of ticket."""

    title: str = Field(min_length=1, max_length=80)
    status: Status = "DRAFT"
    day: date
    starts: Time = Field(description="HH:MM, UTC")
    ends: Annotated[Time, BeforeValidator(lambda time: "00:00" if time == "24:00" else time)]
    venue: str = Field(default="", max_length=120, description="The address, if it has one")
    description: str = Field(default="", max_length=300)
    schedule: Annotated[str, AfterValidator(_schedule)] = Field(
        default="", description="Lines of 'HH:MM Title'"
    )
    ticket: str = Field(default="General admission", min_length=1, max_length=40)
    seats: int = Field(ge=1, le=100_000)
    max_per_order: int = Field(default=4, ge=1, le=10)

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if "00:00" < self.ends <= self.starts:
            raise ValueError("the event must end after it starts, at midnight (00:00) at the latest")
        return self

    @property
    def sessions(self) -> dict[str, str]:
        return {line[:5]: line[6:] for line in self.schedule.splitlines()}


class Organizer(Record):
    name: str
    email: str
    password: str


class Age(Record):
    open_to_all: bool
    years: int
    text: str


class Recordings(Record):
    audience: Literal["ATTENDEES", "EVERYONE", "NOBODY"]
    text: str


class OptionalTopic(Topic):
    shown: bool


class Person(Record):
    first_name: str
    last_name: str
    email: str


class People(Record):
    too_many: Person
    pair: Person
    single: Person


class Variations(Record):
    organizers: Words
    formats: Words
    other_formats: Words
    tickets: Words
    venues: Words
    talks: Words
    ages: list[Age] = Field(min_length=1)
    recordings: list[Recordings] = Field(min_length=1)
    first_names: list[str] = Field(min_length=4)
    last_names: Words


class Data(Record):
    organizer: Organizer
    events: list[Event] = Field(min_length=1)
    past_events: list[Event] = Field(default_factory=list)
    doors_open_minutes: int = Field(ge=0)
    asked_time: Time
    policies: list[Topic]
    age: Age
    recordings: Recordings
    captions: OptionalTopic
    parking: OptionalTopic
    people: People
    companion: str
    too_many_tickets: int
    variations: Variations

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        event = self.events[0]
        if event.status != "LIVE" or self.asked_time not in event.sessions:
            raise ValueError(f"make the first event LIVE, with a session at {self.asked_time}")
        if not 2 <= event.max_per_order < self.too_many_tickets:
            raise ValueError("set the first event's max_per_order to 2 or more, and below too_many_tickets")
        return self

    @property
    def topics(self) -> list[Topic]:
        """Every policy that the site shows."""
        return [
            Topic(title="Age", text=self.age.text, keywords="old young child children kid minor teenager"),
            Topic(title="Recordings", text=self.recordings.text, keywords="video replay watch later"),
            *(topic for topic in (self.captions, self.parking) if topic.shown),
            *self.policies,
        ]


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("events", Data)
    if seed:
        _vary(data, dice("events", seed))
    data.past_events += [
        Event(
            title=f"Evening Meetup No. {number}",
            status="LIVE",
            day=date(2020, 1, 1) - timedelta(days=number % 5000),
            starts="18:00",
            ends="19:00",
            description="Short talks by members.",
            seats=40,
        )
        for number in range(1, len(data.events) * (scale - 1) + 1)
    ]
    return data


def _vary(data: Data, random: Random) -> None:
    options, event, organizer = data.variations, data.events[0], data.organizer
    organizer.name = random.choice(options.organizers)
    organizer.email = f"host{random.randint(10, 99)}@example.test"
    organizer.password = f"Doors-open-{random.randint(1000, 9999)}!"
    event.title = f"{organizer.name} {random.choice(options.formats)}"
    event.day += timedelta(days=random.randint(1, 300))
    event.venue = random.choice(["", *options.venues])
    event.ticket = random.choice(options.tickets)
    event.seats, event.max_per_order = random.randrange(30, 250), random.randint(2, 7)
    sessions = event.sessions | {data.asked_time: random.choice(options.talks)}
    event.schedule = "\n".join(f"{time} {title}" for time, title in sessions.items())
    # The first event must stay open for registration, so the status to report is a second event's.
    second = {
        "title": f"{organizer.name} {random.choice(options.other_formats)}",
        "status": random.choice(["DRAFT", "LIVE", "ARCHIVED"]),
        "day": event.day + timedelta(days=60),
        "description": "An informal morning with members and friends.",
        "schedule": "",
    }
    data.events.append(event.model_copy(update=second))
    data.age, data.recordings = random.choice(options.ages), random.choice(options.recordings)
    data.captions.shown, data.parking.shown = random.random() < 0.5, random.random() < 0.5
    data.too_many_tickets = event.max_per_order + random.randint(1, 3)
    companion, *first_names = random.sample(options.first_names, 4)
    for (_, person), first_name in zip(data.people, first_names, strict=True):
        person.first_name, person.last_name = first_name, random.choice(options.last_names)
        person.email = f"{first_name}.{person.last_name}@example.com".lower()
    data.companion = f"{companion} {data.people.pair.last_name}"


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    event, last = data.events[0], data.events[-1]
    others = event.sessions
    return {
        "organizer": data.organizer.model_dump(),
        "event": event.model_dump(include={"title", "ticket", "seats", "max_per_order"}),
        "place": event.venue.partition(",")[0] or "online",
        "session": {
            "time": data.asked_time,
            "title": others.pop(data.asked_time),
            "others": list(others.values()),
        },
        "age": data.age.model_dump(),
        "recordings": data.recordings.model_dump(),
        "captions": "PRESENT" if data.captions.shown else "ABSENT",
        "parking": "PRESENT" if data.parking.shown else "ABSENT",
        "status": {"event": last.title, "answer": last.status},
        "people": data.people.model_dump(),
        "companion": data.companion,
        "too_many_tickets": data.too_many_tickets,
    }
