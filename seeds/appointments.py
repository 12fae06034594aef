"""The booking site's data."""

from datetime import datetime, time, timedelta
from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

Weekday = Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def _plain_time(value: time) -> time:
    # A bare number such as 900 would be read as seconds after midnight.
    if value.tzinfo or value.second:
        raise ValueError('write hours and minutes in quotes, such as "09:00"')
    return value


TimeOfDay = Annotated[time, AfterValidator(_plain_time)]


class Hours(Record):
    opens: TimeOfDay
    closes: TimeOfDay
    break_starts: TimeOfDay
    break_ends: TimeOfDay
    closed_on: list[Weekday] = Field(max_length=6)
    grid_minutes: int = Field(ge=10)
    notice_minutes: int = Field(ge=0, le=1440)
    days_ahead: int = Field(ge=7, le=366)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.opens <= self.break_starts <= self.break_ends <= self.closes:
            raise ValueError("put the break between opening and closing")
        if 60 % self.grid_minutes:
            raise ValueError("make grid_minutes divide an hour, as 15 or 30 does")
        return self


class Service(Record):
    name: str
    minutes: int = Field(gt=0)
    price: float = Field(ge=0, allow_inf_nan=False)
    providers: list[str] = Field(min_length=1)
    description: str
    offered: bool = True


class Account(Record):
    name: str
    username: str
    password: str


class Person(Record):
    first_name: str
    last_name: str
    email: str
    phone: str

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"


class Variations(Record):
    businesses: list[str] = Field(min_length=1)
    services: dict[str, str] = Field(min_length=4)
    first_names: list[str] = Field(min_length=8)
    last_names: list[str] = Field(min_length=8)
    cancel_reasons: list[str] = Field(min_length=1)


class Data(Record):
    business: str
    email: str
    currency: str
    hours: Hours
    services: list[Service] = Field(min_length=3)
    maybe_offered: Service
    admin: Account
    providers: list[Account] = Field(min_length=1)
    customers: list[Person] = Field(min_length=1)
    former_customers: list[Person] = Field(default_factory=list)
    guests: list[Person] = Field(min_length=2)
    cancel_reason: str
    topics: list[Topic]
    variations: Variations
    retired: list[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        staff = {provider.name for provider in self.providers}
        for service in [*self.services, self.maybe_offered]:
            if unknown := set(service.providers) - staff:
                raise ValueError(f"add {min(unknown)}, who gives {service.name}, to providers")
            _earliest(self.hours, service, datetime(2000, 1, 1))
        if sum(service.price == 0 for service in self.services) != 1:
            raise ValueError("give exactly one service the price 0")
        return self


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("appointments", Data)
    if seed:
        _vary(data, dice("appointments", seed))
    names = data.variations
    for number in range(1, len(data.services) * (scale - 1) + 1):
        name = f"{data.retired[number % len(data.retired)]} No. {number}"
        past = {"name": name, "description": "A special from a past season.", "offered": False}
        data.services.append(data.services[1].model_copy(update=past))
    for number in range(1, len(data.customers) * (scale - 1) + 1):
        first = names.first_names[number % len(names.first_names)]
        last = names.last_names[number // len(names.first_names) % len(names.last_names)]
        data.former_customers.append(_person(first, last, number, f"mail{number}.example.org"))

    hours = data.hours
    blanks = {
        **{name: f"{value:%H:%M}" if isinstance(value, time) else value for name, value in hours},
        "days": f"every day but {' and '.join(hours.closed_on)}" if hours.closed_on else "every day",
        "currency": data.currency,
        "email": data.email,
    }
    for topic in data.topics:
        for name, value in blanks.items():
            topic.text = topic.text.replace(f"{{{name}}}", str(value))
    return data


def _person(first: str, last: str, number: int, domain: str = "example.com") -> Person:
    email = f"{first}.{last}@{domain}".lower()
    return Person(first_name=first, last_name=last, email=email, phone=f"+1 555 01{number % 100:02}")


def _vary(data: Data, random: Random) -> None:
    options = data.variations
    data.business = random.choice(options.businesses)
    data.cancel_reason = random.choice(options.cancel_reasons)
    data.hours.opens = time(random.randint(8, 10))
    data.hours.closed_on = random.choice([[], ["Sunday"], ["Sunday", "Monday"]])
    data.hours.notice_minutes = random.choice([15, 60, 90, 240, 720])

    names = zip(random.sample(options.first_names, 6), random.sample(options.last_names, 6), strict=True)
    people = [_person(first, last, random.randrange(100)) for first, last in names]
    admin, *data.providers = (
        Account(name=one.name, username=one.last_name.lower(), password=f"demo-{random.getrandbits(32):08x}")
        for one in people[:3]
    )
    data.admin, data.customers, data.guests = admin, people[3:4], people[4:]

    staff = [provider.name for provider in data.providers]
    *data.services, data.maybe_offered = (
        Service(
            name=name,
            description=description,
            minutes=random.choice([20, 30, 45, 60, 90]),
            price=random.randrange(22, 140, 5),
            providers=random.sample(staff, 1 if place == 2 else random.randint(1, 2)),
        )
        for place, (name, description) in enumerate(random.sample(list(options.services.items()), 4))
    )
    data.services[random.choice([0, 2])].price = 0
    if random.random() < 0.5:
        data.services.append(data.maybe_offered)


def _earliest(hours: Hours, service: Service, now: datetime) -> datetime:
    """The first start in an empty diary. It shares no code with the site, so that it can check the site."""
    soonest = now.replace(tzinfo=None) + timedelta(minutes=hours.notice_minutes)
    opening = datetime.combine(now.date(), hours.opens)
    for minutes in range(0, 9 * 24 * 60, hours.grid_minutes):
        start = opening + timedelta(minutes=minutes)
        end = start + timedelta(minutes=service.minutes)
        open_then = f"{start:%A}" not in hours.closed_on and start.date() == end.date()
        shifts = [(hours.opens, hours.break_starts), (hours.break_ends, hours.closes)]
        if start >= soonest and open_then and any(a <= start.time() and end.time() <= b for a, b in shifts):
            return start
    raise ValueError(f"shorten {service.name}, which does not fit into the opening hours")


def facts(data: Data, now: datetime) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back. Bookings have the shape that `state()` uses."""

    def booking(service: Service, guest: Person) -> dict[str, Any]:
        start = _earliest(data.hours, service, now)
        slot = {"date": f"{start:%Y-%m-%d}", "time": f"{start:%H:%M}"}
        return {"service": service.name, "provider": service.providers[0], **slot, **guest.model_dump()}

    offered = [service for service in data.services if service.offered]
    first, second, third = offered[:3]
    available = data.maybe_offered in offered
    return {
        "currency": data.currency,
        "service_names": [service.name for service in offered],
        "priced": second.model_dump(include={"name", "price", "minutes"}),
        "free": next(service.name for service in offered if service.price == 0),
        "given_by": {"service": third.name, "provider": third.providers[0]},
        "maybe_offered": {
            "service": data.maybe_offered.name,
            "answer": "AVAILABLE" if available else "MISSING",
        },
        "guests": [guest.model_dump() for guest in data.guests],
        "to_keep": booking(second, data.guests[0]),
        "to_cancel": booking(first, data.guests[1]),
        "cancel_reason": data.cancel_reason,
        "admin": data.admin.model_dump() | {"role": "admin"},
        "provider": data.providers[0].model_dump() | {"role": "provider"},
        "staff_names": [account.name for account in [data.admin, *data.providers]],
        "customer_names": [customer.name for customer in data.customers],
    }
