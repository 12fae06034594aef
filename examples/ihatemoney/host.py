"""ihatemoney as its package has it, set up to run on one machine with no network."""

from datetime import date
from types import SimpleNamespace

import database
from ihatemoney import models
from ihatemoney.currency_convertor import CurrencyConverter
from ihatemoney.run import create_app
from werkzeug.security import generate_password_hash

database.FOLDER.mkdir(exist_ok=True)
CurrencyConverter.get_rates = lambda _: {"XXX": 1.0, "EUR": 1.0}  # it would ask a service on the internet
app = create_app(
    SimpleNamespace(
        SQLALCHEMY_DATABASE_URI=f"sqlite:///{database.LIVE}",
        SECRET_KEY="an example's key is no secret",
        SESSION_COOKIE_SECURE=False,
        RATELIMIT_ENABLED=False,  # the tasks sign in more than three times a minute
    )
)


def fill() -> None:
    """A fictional flat share."""
    with app.app_context():
        project = models.Project(
            id="flat", name="The flat", contact_email="flat@example.com", default_currency="EUR"
        )
        project.password = generate_password_hash("plum-kettle-42")
        ada, bo, cy = members = [models.Person(name=name, project=project) for name in ("Ada", "Bo", "Cy")]
        models.db.session.add_all(members)
        models.db.session.flush()
        for day, what, amount, payer, owers in [
            (2, "Groceries", 30, ada, members),
            (9, "Paint", 24, bo, [bo, cy]),
        ]:
            bill = models.Bill(
                amount, date(2026, 3, day), f"https://example.com/{day}", "EUR", owers, payer.id, "EUR", what
            )
            models.db.session.add(bill)
        models.db.session.commit()
    database.copy(database.LIVE, database.FRESH)
