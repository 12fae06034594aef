"""A real Django application with a REST framework API, through tools alone."""

import os
import sqlite3

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("helpdesk")
    with example("helpdesk", data) as url:
        yield url, data


def test_a_wrong_input_names_its_field_and_no_result_has_a_tickets_key(site, open_tab):
    url, data = site
    database, tab = sqlite3.connect(data / "live.db"), open_tab(url)
    assert (sorted(tab.tools()), "Payroll" in str(tab.tools())) == (["open_ticket", "sign_in"], False)
    ticket = {"queue": "1", "title": "Draught", "body": "By the window.", "priority": "3"}
    wrong = tab.call("open_ticket", **ticket, submitter_email="nobody")
    assert (failed(wrong), wrong["error"].split(":")[0]) == (
        ("invalid_arguments", "failed"),
        "submitter_email",
    )
    opened = tab.call("open_ticket", **ticket, submitter_email="cy@example.com")
    ((key,),) = database.execute("SELECT secret_key FROM helpdesk_ticket WHERE title = 'Draught'").fetchall()
    assert ("office-3" in opened["ticket"], key in str(opened)) == (True, False)

    tab.call("sign_in", username="ada", password="plum-kettle-42")
    assert "Draught" in str(tab.call("list_tickets"))
    wrong = tab.call("answer_ticket", ticket_id=3, comment="Shut it.", title=" ")
    assert (failed(wrong), wrong["error"].split(":")[0]) == (("invalid_arguments", "failed"), "title")
    assert database.execute("SELECT * FROM helpdesk_followup WHERE comment = 'Shut it.'").fetchall() == []

    first = tab.call("answer_ticket", ticket_id=3, comment="Which window?")
    second = tab.call("answer_ticket", ticket_id=3, comment="Shut it.", new_status="3")
    assert [(answer["ticket"], answer["status"], answer["comment"]) for answer in (first, second)] == [
        ("Draught #3", "Open", "Which window?"),
        ("Draught #3", "Resolved", "Shut it."),
    ]


def test_its_tasks_pass(site):
    url, data = site
    conformance("helpdesk", url, env=os.environ | {"EXAMPLE_DATA": str(data)})
