"""Sign-in and sign-out pages, and dependencies that tell who is signed in."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from webmcp_sdk.demo_sites.kit.visit import CurrentVisit


def signed_in(visit: CurrentVisit) -> bool:
    return visit.user is not None


def signed_out(visit: CurrentVisit) -> bool:
    return visit.user is None


def login_pages(path: str = "/login", *, home: str = "/", label: str = "Email") -> APIRouter:
    """The form at `path`, which leads to `home`, and POST /logout. A site's own login.html replaces ours."""
    router = APIRouter()

    @router.get(path)
    def login_form(visit: CurrentVisit, next: str = home) -> Response:
        if visit.user:
            return visit.redirect(next)
        return visit.render("login.html", action=path, label=label, next=next)

    @router.post(path)
    def log_in(
        visit: CurrentVisit,
        login: Annotated[str, Form()],
        password: Annotated[str, Form()],
        next: Annotated[str, Form()] = home,
    ) -> Response:
        return visit.redirect(next, f"Signed in as {visit.sign_in(login, password).name}.")

    @router.post("/logout")
    def log_out(visit: CurrentVisit) -> Response:
        visit.sign_out()
        return visit.redirect(path, "You are signed out.")

    return router
