"""A plain Oscar project on one machine."""

import database
import oscar
from oscar.defaults import *  # noqa: F403

SECRET_KEY = "an example's key is no secret"
DEBUG = True  # so that Django serves the static files
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
SITE_ID = 1
ROOT_URLCONF = "urls"
STATIC_URL, MEDIA_URL, MEDIA_ROOT = "/static/", "/media/", database.FOLDER / "media"
EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": database.LIVE,
        "ATOMIC_REQUESTS": True,
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30},
    }
}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": ["templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "oscar.apps.search.context_processors.search_form",
                "oscar.apps.checkout.context_processors.checkout",
                "oscar.core.context_processors.metadata",
            ]
        },
    }
]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
HAYSTACK_CONNECTIONS = {
    "default": {
        "ENGINE": "haystack.backends.whoosh_backend.WhooshEngine",
        "PATH": str(database.FOLDER / "index"),
    }
}
LANGUAGE_CODE = "en-gb"
LOGIN_REDIRECT_URL = "/"
OSCAR_SHOP_NAME, OSCAR_URL_SCHEMA = "Pen and Ink", "http"

# The SDK. Its tools are in tools.py.
INSTALLED_APPS += ["webmcp_sdk.django"]
MIDDLEWARE.insert(0, "webmcp_sdk.django.WebMCPMiddleware")
