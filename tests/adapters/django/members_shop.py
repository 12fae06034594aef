"""The fault test's shop on Django."""

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from tests.core.once.members_shop import NOT_FOR_CACHES, PAGE, session_for, visitor_of
from webmcp_sdk import webmcp_tool

ITEM = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}

urlpatterns = []


def configure(order_log, own_settings):
    @csrf_exempt  # the test's own request, which no page makes
    def sign_in_or_out(request):
        response = JsonResponse({})
        if visitor := request.GET.get("visitor"):
            response.set_cookie("session", session_for(visitor))
        else:
            response.delete_cookie("session")
        return response

    @webmcp_tool(description="Order an item.", input=ITEM, send="query", read_only=False)
    def order(request):
        item, visitor = request.GET["item"], visitor_of(request.COOKIES.get("session"))
        if not visitor:
            return HttpResponse(status=401)
        order_log.pass_through_blocking(item, "before")
        receipt = order_log.add(item, visitor)
        order_log.pass_through_blocking(item, "after")
        response = JsonResponse({"receipt": receipt, "visitor": visitor})
        response.set_cookie("session", session_for(visitor))
        return response

    @webmcp_tool(description="List the visitor's orders of an item.", input=ITEM, read_only=True)
    def list_orders(request):
        if not (visitor := visitor_of(request.COOKIES.get("session"))):
            return HttpResponse(status=401)
        found = {"receipts": order_log.orders(request.GET["item"], visitor), "visitor": visitor}
        return JsonResponse(found, headers=NOT_FOR_CACHES)

    urlpatterns[:] = [
        path("", lambda request: HttpResponse(PAGE)),
        path("session", sign_in_or_out),
        path("order", order),
        path("list_orders", list_orders),
    ]
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=["webmcp_sdk.django"],
        MIDDLEWARE=["webmcp_sdk.django.WebMCPMiddleware", "django.middleware.csrf.CsrfViewMiddleware"],
        WEBMCP=own_settings,
    )


def build_wsgi(order_log, **own_settings):
    configure(order_log, own_settings)
    return get_wsgi_application()


def build_asgi(order_log, **own_settings):
    configure(order_log, own_settings)
    return get_asgi_application()
