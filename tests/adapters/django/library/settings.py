"""A new project's settings, with the SDK's two lines."""

PACKAGE = "tests.adapters.django.library"

SECRET_KEY = "for tests"
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = f"{PACKAGE}.urls"
STATIC_URL = "/static/"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
USE_TZ = True
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": "/nowhere/library.db",  # so that nothing but a request can rely on it
        "OPTIONS": {"timeout": 20},
    }
}
INSTALLED_APPS = [
    f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages")
]
INSTALLED_APPS += ["rest_framework", PACKAGE]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
PAGE = """<!doctype html><html><head><title>Library</title></head><body>
{% for message in messages %}<p class="{{ message.tags }}">{{ message }}</p>{% endfor %}
<h1>Library</h1>{% for book in object_list %}<p>{{ book.title }}</p>{% endfor %}
{% if form %}<form method="post">{% csrf_token %}{{ form.as_p }}<button>Save</button></form>{% endif %}
</body></html>"""
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "loaders": [
                ("django.template.loaders.locmem.Loader", {"page.html": PAGE}),
                "django.template.loaders.app_directories.Loader",
            ],
        },
    }
]

INSTALLED_APPS += ["webmcp_sdk.django"]
MIDDLEWARE.insert(0, "webmcp_sdk.django.WebMCPMiddleware")
