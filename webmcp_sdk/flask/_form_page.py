"""Recognises the script's fetch of a form's page, which must change nothing."""

from flask import Request


def is_form_fetch(request: Request) -> bool:
    return "HTTP_WEBMCP_FORM" in request.environ and request.method == "GET"
