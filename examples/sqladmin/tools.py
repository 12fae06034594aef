"""All that an owner adds to sqladmin."""

from fastapi import Request
from host import app
from pydantic import BaseModel, Field

from webmcp_sdk.fastapi import WebMCP


class Account(BaseModel):
    username: str
    password: str


class Search(BaseModel):
    search: str = Field("", description="Part of a title.")
    page: int = 1


class Book(BaseModel):
    title: str
    copies: int
    notes: str = ""
    lendable: bool = False


def signed_in(request: Request):
    return "user" in request.session


def signed_out(request: Request):
    return not signed_in(request)


webmcp = WebMCP(app, login_path="/admin/login")

# fmt: off
FORM = {"input": Book, "when": signed_in, "fixed": {"save": "Save"}, "success": "/admin/book/list",
        "errors": ".invalid-feedback, .alert-danger", "navigate": "/admin/book/list"}

webmcp.expose("POST", "/admin/login", name="sign_in", when=signed_out,
              description="Sign in. Tools for the books then appear.",
              input=Account, send="form", success="redirect", errors=".invalid-feedback",
              navigate="/admin/book/list")
webmcp.expose("GET", "/admin/book/list", name="list_books", description="List or search the books.",
              input=Search, when=signed_in)
webmcp.expose("POST", "/admin/book/create", name="add_book", description="Add a book.",
              form_page="/admin/book/create", **FORM)
webmcp.expose("POST", "/admin/book/edit/{id}", name="edit_book", form_page="/admin/book/edit/{id}",
              description="Change a book, by its id in list_books. What you leave out stays.", **FORM)
webmcp.expose("DELETE", "/admin/book/delete?pks={id}", name="delete_book",
              description="Delete a book, by its id in list_books.",
              when=signed_in, consequential=True, navigate="/admin/book/list", result="{deleted: `true`}",
              # sqladmin answers 200 either way, with the address of the next page as plain text.
              success={"json": "contains(@, '/admin/book/list') && !contains(@, 'error=')"},
              errors={"json": "contains(@, 'error=') && 'The book could not be deleted.'"})
# fmt: on
