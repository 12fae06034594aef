"""The check finds a record whose page has a tool's form."""

import pytest
from fastapi import Form

from tests.toolkit.check.running import add_page, check, rules, sdk_app
from webmcp_sdk import webmcp_tool

FORM = '<form method="post" action="/tickets/7/answer"><input name="text"></form>'


def helpdesk(id_type, linked, ticket_page):
    app, _ = sdk_app("".join(f'<a href="/tickets/{name}">{name}</a>' for name in linked))
    add_page(app, "/tickets/new", "<h1>A new ticket</h1><p>Call us.</p>")
    add_page(app, "/tickets/7", ticket_page)

    @app.post("/tickets/{id}/answer")
    @webmcp_tool(form_page="/tickets/{id}", success="redirect")
    def answer_ticket(id: id_type, text: str = Form()):
        """Answer a ticket."""

    return app


@pytest.mark.parametrize("id_type", [int, str])
@pytest.mark.parametrize(
    ("ticket_page", "is_missing"), [(FORM, False), ("<h1>The lift</h1><p>It sticks.</p>", True)]
)
def test_a_link_that_only_looks_like_a_record_does_not_decide(id_type, ticket_page, is_missing):
    report = check(helpdesk(id_type, ["new", "7"], ticket_page))
    assert ("missing-form" in rules(report), report["notes"]) == (is_missing, [])


def test_a_word_is_not_taken_for_a_numbered_record():
    report = check(helpdesk(int, ["new"], FORM))
    assert "missing-form" not in rules(report)
    assert "The form of answer_ticket was not checked" in report["notes"][0]
