"""Finds a tool's form in its fetched page, by the script's rules."""

from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.results.document import visible_texts
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched
from webmcp_sdk._toolkit.testing.form_values import Form, ReadOnly
from webmcp_sdk._toolkit.testing.request import Field

_MAX_ERROR_CHARS = 500
_STATUS_CODES = {401: "unauthenticated", 403: "forbidden", 404: "not_found", 429: "rate_limited"}


def fill_form(
    tool: Definition, response: Any, route: str, sign_in_urls: list[str], given: list[Field]
) -> tuple[list[Field], bool]:
    """All the fields to send, and whether as multipart. Raises NotDispatched where a person could not."""
    page = LexborHTMLParser(response.text if "html" in response.headers.get("Content-Type", "") else "")
    page.strip_tags(["noscript"])

    def refusal(code: str, reason: str) -> NotDispatched:
        shown = visible_texts(page.root, tool["errors"]) if page.root and "errors" in tool else []
        return NotDispatched(code, " ".join(" ".join([reason, *shown]).split())[:_MAX_ERROR_CHARS])

    sign_in_first = refusal("unauthenticated", "The visitor must sign in first.")
    asked, url, status = str((*response.history, response)[0].url), str(response.url), response.status_code
    if _is_among(url, sign_in_urls) and not _is_among(asked, sign_in_urls):
        raise sign_in_first

    send, renamed = tool.get("send"), tool.get("renamed", {})
    place = "query" if tool["method"] == "GET" or send == "query" else "json" if send == "json" else "form"
    uploads = [upload["name"] for upload in tool.get("uploads", ())]
    names = [renamed.get(name, name) for name, at in tool.get("places", {}).items() if at == place] + uploads

    def action(form: Form) -> str:
        base = page.css_first("base[href]")
        relative_to = urljoin(url, base.attributes["href"] or "") if base else url
        return urljoin(relative_to, own.strip()) if (own := form.node.attributes.get("action")) else url

    every = [Form(page, node) for node in page.css("form")]
    others = [form for form in every if not _is_sign_in(form, names)]
    routed = [form for form in others if _path_of(action(form)) == _path_of(route)]
    if "formSelector" in tool:
        selected = {node.mem_id for node in page.css(tool["formSelector"])}
        forms = [form for form in every if form.node.mem_id in selected]
    elif len(routed) == 1 or not names:
        forms = routed
    else:
        forms = [form for form in routed or others if {*names} <= {each.name for each in form.controls}]

    if len(others) < len(every) and not forms and status != 404 and status < 500:
        raise sign_in_first
    if status >= 400:
        code = _STATUS_CODES.get(status, "unavailable" if status > 499 else "rejected")
        raise refusal(code, f"The form's page answered with status {status}.")
    if len(forms) != 1:
        raise refusal("rejected", f"The page has {'several forms' if forms else 'no form'} for this tool.")

    (form,) = forms
    try:
        entries = form.submitted({name: value for at, name, value in given if at == place}, place == "json")
    except ReadOnly as field:
        raise refusal("forbidden", f"The form's field {field} is read-only.") from None
    fields = [field for field in given if field[0] != place]
    fields += [(place, name, value) for name, value in entries if name not in uploads]
    # A browser keeps the query of a POST's action.
    if place != "query" and form in routed:
        taken = {name for _, name, _ in given}
        fields += [("query", name, value) for name, value in _query_of(action(form)) if name not in taken]
    own_type = (form.node.attributes.get("enctype") or "").lower()
    is_multipart = bool(uploads) or (send == "multipart" if send else own_type == "multipart/form-data")
    return fields, place == "form" and is_multipart


def _path_of(url: str) -> str:
    return unquote(urlsplit(url).path).removesuffix("/")


def _query_of(url: str) -> list[tuple[str, str]]:
    return parse_qsl(urlsplit(url).query, keep_blank_values=True)


def _is_among(url: str, pages: list[str]) -> bool:
    return any(_path_of(page) == _path_of(url) and {*_query_of(page)} <= {*_query_of(url)} for page in pages)


def _is_sign_in(form: Form, names: list[str]) -> bool:
    """Some sites show such a form in the page's place, where it posts to the tool's own route."""
    passwords = [control for control in form.controls if control.type == "password"]
    of_tool = [control for control in form.controls if control.type != "hidden" and control.name in names]
    return (
        len(passwords) == 1
        and passwords[0].node.attributes.get("autocomplete") != "new-password"
        and passwords[0] not in of_tool
        and (not of_tool or len(of_tool) < len(names) / 2)
    )
