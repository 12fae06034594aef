"""Failures as people should see them. Endpoints under /api keep FastAPI's JSON."""

from http import HTTPStatus
from urllib.parse import parse_qs, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.sessions import CSRF_FIELD
from webmcp_sdk.demo_sites.kit.stale_forms import EditForm
from webmcp_sdk.demo_sites.kit.visit import Visit
from webmcp_sdk.demo_sites.kit.wording import sentence


async def show_refusal(request: Request, error: HTTPException) -> Response:
    if _is_api(request):
        return await http_exception_handler(request, error)
    typed = dict(request.query_params)
    # Only a rule's refusal is sure to follow a form that could be parsed.
    if request.method == "POST" and isinstance(error, Refused):
        fields = await request.form()
        form = EditForm(fields)
        typed = {
            name: value
            for name, value in fields.items()
            if isinstance(value, str) and name != CSRF_FIELD and "password" not in name
            if not form.is_untouched(name)
        }
    return await run_in_threadpool(_page, Visit(request), error, typed)


async def show_invalid_input(request: Request, error: RequestValidationError) -> Response:
    if _is_api(request):
        return await request_validation_exception_handler(request, error)
    if any(problem["loc"][:1] == ("path",) for problem in error.errors()):
        return await show_refusal(request, HTTPException(404))
    return await show_refusal(request, Refused(" ".join(map(sentence, error.errors())), 422))


async def show_overflow(request: Request, error: OverflowError) -> Response:
    """SQLite and datetime raise this for numbers that no record can have."""
    return await show_refusal(request, Refused("A number or date is too large. Use a smaller one."))


def _is_api(request: Request) -> bool:
    return request.url.path.startswith("/api/")


def _form_page(request: Request) -> str | None:
    """The page of this site whose form made the request. A form that only looks things up sends a query."""
    referer = request.headers.get("referer", "")
    if not referer.startswith(f"{request.url.scheme}://{request.url.netloc}/"):
        return None
    form = urlsplit(referer)
    # A browser keeps its Referer through a redirect, so a page that fails itself would lead to itself.
    is_lookup = request.url.query and (form.path, form.query) != (request.url.path, request.url.query)
    # So would a sign-in page, which sends a visitor who is signed in on to its `next`.
    is_lookup = is_lookup and "next" not in parse_qs(form.query)
    return f"{form.path}?{form.query}".removesuffix("?") if request.method == "POST" or is_lookup else None


def _page(visit: Visit, error: HTTPException, typed: dict[str, str]) -> Response:
    request, status = visit.request, error.status_code
    if status == 401 and visit.site.login_path:
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        query = f"?{urlencode({'next': wanted})}" if request.method == "GET" else ""
        return visit.redirect(visit.site.login_path + query)
    if form_page := _form_page(request):
        visit.flash(error.detail, "error", typed)
        return visit.redirect(form_page)
    heading = HTTPStatus(status).phrase
    message = "There is nothing here for that request." if error.detail == heading else error.detail
    response = visit.render("error.html", status, heading=heading, message=message)
    response.headers.update(error.headers or {})
    return response
