"""All that an owner adds to django-helpdesk, besides two lines in settings.py."""

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from helpdesk.forms import PublicTicketForm
from helpdesk.settings import TICKET_STATUS_CHOICES

from webmcp_sdk.django import webmcp


class Answer(forms.Form):
    comment = forms.CharField(label="What to tell the submitter")
    new_status = forms.ChoiceField(choices=TICKET_STATUS_CHOICES)
    title = forms.CharField(label="A new title")


def is_staff(request):
    return request.user.is_staff


def is_public(request):
    return not request.user.is_staff


# fmt: off
webmcp.expose("POST", "helpdesk:submit", name="open_ticket", when=is_public,
              description="Report a problem. It is refused without a queue, title, body and email.",
              input=lambda request: PublicTicketForm(), hide=["due_date", "attachment"],
              success="/view/", extract={"ticket": "thead th"}, goal=True)
webmcp.expose("POST", "helpdesk:login", name="sign_in", when=is_public,
              description="Sign in as staff. Tools to read and answer tickets then appear.",
              input=AuthenticationForm, success="redirect", result="{signed_in: `true`}")
webmcp.expose("GET", "helpdesk:ticket-list", name="list_tickets", description="List the tickets.",
              when=is_staff, untrusted_content=True, hide="page_size",
              result="{tickets: results[].{id: id, title: title, status: status}, next: next}")
webmcp.expose("GET", "helpdesk:ticket-detail", name="get_ticket",
              description="Read a ticket, by its id in list_tickets.",
              when=is_staff, rename={"ticket_id": "pk"}, untrusted_content=True,
              result="{title: title, description: description, answers: followup_set[].comment}")
webmcp.expose("POST", "helpdesk:update", name="answer_ticket",
              description="Answer a ticket, by its id in list_tickets. What you leave out stays.",
              when=is_staff, input=Answer,
              form_page="/tickets/{ticket_id}/", form_selector="#ticket-respond-form",
              success="/tickets/{ticket_id}/", untrusted_content=True,
              extract={"ticket": ".card-body h2", "status": ".row-cols-1 > .col:nth-child(3) p",
                       "comment": "#followup-list > li:last-child > div.mt-3"})
# fmt: on
