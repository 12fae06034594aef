"""The same under ASGI."""

from django.core.asgi import get_asgi_application

from tests.contract.hosts.django import configure


def build():
    configure(is_asgi=True)
    return get_asgi_application()
