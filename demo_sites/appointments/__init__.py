"""A studio's booking site: services, free times, guest bookings, and a calendar for its staff."""

from datetime import date, datetime, timedelta
from itertools import cycle
from pathlib import Path

from webmcp_sdk.demo_sites.appointments import pages
from webmcp_sdk.demo_sites.appointments.studio import Studio, new_reference
from webmcp_sdk.demo_sites.kit import Clock, Database, DemoSite, State, add_user, login_pages, slug
from webmcp_sdk.seeds import appointments as seeds

LAST_PAST_VISIT = date(2024, 12, 31)


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.business,
        data=data,
        facts=seeds.facts(data, Clock(now).now()),
        populate=lambda db: _populate(db, data),
        state=_state,
        routers=[pages.router, login_pages("/login", home="/admin", label="Username")],
        now=now,
        login_path="/login",
        page_context=lambda visit: {"studio": Studio(visit)},
    )


def _populate(db: Database, data: seeds.Data) -> None:
    add_user(db, data.admin.username, data.admin.password, name=data.admin.name, role="admin")
    staff = {
        account.name: add_user(db, account.username, account.password, name=account.name, role="provider")
        for account in data.providers
    }
    for customer in data.customers:
        db.insert("customers", **customer.model_dump())
    for customer in data.former_customers:
        db.insert("customers", **customer.model_dump(), former=True)
    past_visitors = cycle(data.former_customers)
    for service in data.services:
        details = service.model_dump(exclude={"price", "providers"})
        key = db.insert("services", **details, handle=slug(service.name), cents=round(service.price * 100))
        for name in service.providers:
            db.insert("skills", service_id=key, provider_id=staff[name])
        if not service.offered and (visitor := next(past_visitors, None)):
            db.insert(
                "appointments",
                **visitor.model_dump(),
                reference=new_reference(),
                service_id=key,
                provider_id=staff[service.providers[0]],
                date=str(LAST_PAST_VISIT - timedelta(days=key // 2)),
                time="10:00" if key % 2 else "15:00",
            )


def _state(db: Database) -> State:
    return {
        "appointments": db.all(
            "SELECT id, service, provider, date, time, first_name, last_name, email, phone, notes"
            " FROM bookings ORDER BY id"
        ),
        "customers": db.all("SELECT * FROM customers ORDER BY id"),
        "history": db.all("SELECT * FROM history ORDER BY id"),
    }
