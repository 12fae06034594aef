"""The shop's product, search and page on Flask and Django: bare, with the SDK, or with a peer."""

import atexit
import sys
from typing import Any

from benchmarks.targets.shop import PRODUCTS, page_html

_PRODUCTS = [product.model_dump() for product in PRODUCTS]
_SEARCH = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}
_FILLER = {"type": "object", "properties": {"q": {"type": "string"}, "limit": {"type": "integer"}}}

urlpatterns: list[Any] = []


def flask(added: str = "") -> Any:
    from flask import Flask

    app, page = Flask(__name__), page_html("")
    app.add_url_rule("/", "home", lambda: page)
    app.add_url_rule("/api/products/<int:number>", "product", lambda number: _PRODUCTS[number])
    app.add_url_rule("/api/products", "search", lambda: _PRODUCTS)
    if added == "sdk":
        from webmcp_sdk.flask import WebMCP

        WebMCP(app).expose("GET", "search", name="search_products", input=_SEARCH)
    elif added == "otel-wsgi":
        from opentelemetry.instrumentation.flask import FlaskInstrumentor

        FlaskInstrumentor().instrument_app(app, **_providers())
    return app


def django(added: str = "", tools: int = 1) -> Any:
    """Behind the middleware that a new project has and that needs no database."""
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, JsonResponse
    from django.urls import path

    settings.configure(
        SECRET_KEY="benchmark",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS={"sdk": ["webmcp_sdk.django"], "peer": ["webmcp_django"]}.get(added, []),
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
        MIDDLEWARE=[
            *["webmcp_sdk.django.WebMCPMiddleware"] * (added == "sdk"),
            "django.middleware.security.SecurityMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.middleware.clickjacking.XFrameOptionsMiddleware",
        ],
    )
    page, fillers = (
        page_html(""),
        {f"record_tool_{number}": f"api/kind{number}" for number in range(tools - 1)},
    )
    urlpatterns[:] = [
        path("", lambda request: HttpResponse(page)),
        path("api/products/<int:number>", lambda request, number: JsonResponse(_PRODUCTS[number])),
        path("api/products", lambda request: JsonResponse(_PRODUCTS, safe=False)),
        *(path(route, lambda request: HttpResponse()) for route in fillers.values()),
    ]
    if added == "otel-wsgi":
        from opentelemetry.instrumentation.django import DjangoInstrumentor

        DjangoInstrumentor().instrument(**_providers())
    sys.modules["django"].setup()
    if added == "sdk":
        from webmcp_sdk.django import webmcp

        webmcp.expose("GET", "/api/products", name="search_products", input=_SEARCH)
        for name, route in fillers.items():
            webmcp.expose("GET", "/" + route, name=name, description="Work with records.", input=_FILLER)
    elif added == "peer":
        urlpatterns.insert(0, path("manifest", _peers_manifest(fillers)))
    return get_wsgi_application()


def _peers_manifest(routes: dict[str, str]) -> Any:
    """webmcp-django writes its catalog into each page, by a template tag. This page has nothing else."""
    from django.http import HttpResponse
    from django.template import engines
    from webmcp_django.tools import Tool, freeze_registry, register

    for name, route in routes.items():
        reading = {"endpoint": {"path": "/" + route, "method": "GET"}, "annotations": {"read_only": True}}
        register(Tool(name=name, description="Work with records.", input_schema=_FILLER, **reading))
    freeze_registry()
    names = " ".join(f'"{name}"' for name in routes)
    template = engines["django"].from_string(f"{{% load webmcp %}}{{% webmcp_manifest {names} %}}")
    return lambda request: HttpResponse(template.render({}, request))


def _providers() -> dict[str, Any]:
    from benchmarks.targets.contenders import otlp_providers

    tracers, meters = otlp_providers()
    atexit.register(meters.shutdown)
    return {"tracer_provider": tracers, "meter_provider": meters}
