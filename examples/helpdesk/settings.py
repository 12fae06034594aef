"""A plain django-helpdesk project on one machine."""

import database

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
]
CONTRIB = ["admin", "auth", "contenttypes", "humanize", "messages", "sessions", "sites", "staticfiles"]
INSTALLED_APPS = [*(f"django.contrib.{name}" for name in CONTRIB), "rest_framework", "helpdesk"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
LOGIN_URL, LOGIN_REDIRECT_URL = "helpdesk:login", "helpdesk:home"
HELPDESK_TEAMS_MODE_ENABLED = HELPDESK_USE_CDN = False

# The SDK. Its tools are in tools.py.
INSTALLED_APPS += ["webmcp_sdk.django"]
MIDDLEWARE.insert(0, "webmcp_sdk.django.WebMCPMiddleware")
