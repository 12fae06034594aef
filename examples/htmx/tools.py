"""All that an owner adds, besides a few lines in templates/page.html."""

from typing import Literal

from host import app
from pydantic import BaseModel

from webmcp_sdk.starlette import WebMCP


class Contact(BaseModel):
    name: str
    email: str
    team: Literal["Sales", "Support", "Workshop"]


webmcp = WebMCP(app)
webmcp.expose("GET", "/contacts", name="list_contacts", description="List the contacts, with their ids.")
webmcp.expose(
    "PUT",
    "/contacts/{id}",
    name="edit_contact",
    description="Change a contact, by its id in list_contacts. What you leave out stays.",
    input=Contact,
    form_page="/contacts/{id}/edit",
    success="[hx-delete]",  # the saved row, with its buttons
    errors=".error",
)
webmcp.expose(
    "DELETE",
    "/contacts/{id}",
    name="delete_contact",
    description="Delete a contact, by its id in list_contacts.",
    consequential=True,
)
