"""Recognises the script's fetch of a form's page, which must change nothing."""

from flask import has_request_context, request


def is_form_fetch() -> bool:
    return has_request_context() and request.method == "GET" and "HTTP_WEBMCP_FORM" in request.environ
