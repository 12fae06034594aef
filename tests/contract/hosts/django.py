"""The shop on Django, behind the middleware of a new project."""

import json
import re

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from tests.contract import shop
from webmcp_sdk.django import webmcp

urlpatterns = []


def endpoint(method, view, is_asgi):
    @csrf_exempt  # the shop's visitors bring no token; tests/adapters/django has those that do
    @require_http_methods([method])
    def handle(request, **values):
        values |= (
            json.loads(request.body) if request.content_type == "application/json" else request.POST.dict()
        )
        visit = shop.Visit(values | request.GET.dict(), request.COOKIES, request.headers)
        status, headers, content = view(visit).parts()
        cookie = headers.pop("Set-Cookie", "")
        if isinstance(content, bytes):
            response = HttpResponse(content, status=status, headers=headers)
        else:
            response = StreamingHttpResponse(
                _async(content) if is_asgi else content, status=status, headers=headers
            )
        response.cookies.load(cookie)
        return response

    return handle


async def _async(chunks):
    for chunk in chunks:
        yield chunk


def configure(is_asgi):
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=["webmcp_sdk.django"],
        MIDDLEWARE=[
            "webmcp_sdk.django.WebMCPMiddleware",
            "django.middleware.security.SecurityMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
        WEBMCP=shop.settings(lambda request: request.COOKIES),
    )
    django.setup()
    for method, route, view, _ in shop.ROUTES:
        urlpatterns.append(path(re.sub("{(.+)}", r"<\1>", route[1:]), endpoint(method, view, is_asgi)))
    shop.declare(webmcp, lambda request: request.COOKIES.get("user"))


def build():
    configure(is_asgi=False)
    return get_wsgi_application()
