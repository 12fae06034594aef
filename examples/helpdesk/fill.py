"""Makes the database of a fictional office's help desk."""

import database
import wsgi  # noqa: F401
from django.apps import apps
from django.core.management import call_command

users, queues, tickets = (
    apps.get_model(name).objects for name in ("auth.User", "helpdesk.Queue", "helpdesk.Ticket")
)

database.FOLDER.mkdir(exist_ok=True)
call_command("migrate", verbosity=0)
users.create_superuser("ada", "ada@example.com", "plum-kettle-42")
office = queues.create(title="Office", slug="office", allow_public_submission=True)
queues.create(title="Payroll", slug="payroll")
for title, description, priority in [
    ("The lift sticks", "Between the second and third floors.", 2),
    ("No sound in room 4", "The speakers stay silent during calls.", 4),
]:
    tickets.create(
        queue=office,
        title=title,
        description=description,
        priority=priority,
        submitter_email="bo@example.com",
    )
database.copy(database.LIVE, database.FRESH)
