"""Settings, all from the environment. docs/deployment.md lists them."""

from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from platformdirs import user_data_path

from markovsite import home

env = environ.Env()

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "templates").is_dir()
_ASSETS = _PACKAGE if _INSTALLED else _PACKAGE.parent
_DEFAULT_HOME = user_data_path("markovsite") if _INSTALLED else _ASSETS / "var"

HOME = home.prepare(Path(env.str("MARKOVSITE_HOME", "") or _DEFAULT_HOME))
SECRET_KEY = env.str("MARKOVSITE_SECRET_KEY", "") or home.secret_key(HOME)
DEBUG = env.bool("MARKOVSITE_DEBUG", False)
WARM_UP = env.bool("MARKOVSITE_WARM_UP", True)
SERVER_THREADS = env.int("MARKOVSITE_SERVER_THREADS", 16)

# The address at which people reach the site. An https one means that a proxy in front handles TLS.
SITE_URL = env.str("MARKOVSITE_URL", "").rstrip("/")
TRUSTED_PROXY = env.str("MARKOVSITE_TRUSTED_PROXY", "127.0.0.1")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
BEHIND_TLS = SITE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]

INSTALLED_APPS = [
    "models_app",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "models_app.views.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "models_app.views.middleware.Refusals",
]
ROOT_URLCONF = "markovsite.urls"
WSGI_APPLICATION = "markovsite.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "models_app.views.context.navigation",
            ],
            "builtins": [
                "django.templatetags.static",
                "models_app.templatetags.fields",
                "models_app.templatetags.reports",
            ],
        },
    }
]
TIME_ZONE = env.str("MARKOVSITE_TIME_ZONE", "UTC")
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "site.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    },
}
DATABASE_URL = env.str("DATABASE_URL", "")
_DATABASE = env.db_url_config(DATABASE_URL) if DATABASE_URL else _SQLITE
DATABASES = {"default": {**_DATABASE, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
# In the database, since the throttles need a cache that all processes share.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "shared_cache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
}

_BUCKET = env.str("MARKOVSITE_S3_BUCKET", "")
_FOLDER_STORAGE = {
    "BACKEND": "django.core.files.storage.FileSystemStorage",
    "OPTIONS": {"location": env.str("MARKOVSITE_FILES", "") or HOME / "files"},
}
_BUCKET_STORAGE = {
    "BACKEND": "storages.backends.s3.S3Storage",
    "OPTIONS": {"bucket_name": _BUCKET, "max_memory_size": 2**24},
}
STORAGES = {
    "default": _BUCKET_STORAGE if _BUCKET else _FOLDER_STORAGE,
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedStaticFilesStorage"},
}
SCRATCH = FILE_UPLOAD_TEMP_DIR = HOME / "scratch"
FILE_UPLOAD_HANDLERS = ["models_app.views.uploads.StreamToDisk"]
DATA_UPLOAD_MAX_MEMORY_SIZE = env.int("MARKOVSITE_MAX_REQUEST_BYTES", 100_000_000)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DATA_UPLOAD_MAX_NUMBER_FILES = 500

STATIC_URL = "/static/"
STATIC_ROOT = HOME / "static"
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{check}Validator"}
    for check in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
OPEN_SIGNUP = env.bool("MARKOVSITE_OPEN_SIGNUP", False)
ACCOUNT_ADAPTER = "models_app.views.signup.PasswordAccounts"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_CHANGE_EMAIL = ACCOUNT_REAUTHENTICATION_REQUIRED = ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"login_failed": env.str("MARKOVSITE_FAILED_LOGINS", "10/m/ip,5/5m/key")}

OIDC_SIGNUP = env.bool("MARKOVSITE_OIDC_SIGNUP", False)
SOCIALACCOUNT_ADAPTER = "models_app.views.signup.SingleSignOnAccounts"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _issuer := env.str("MARKOVSITE_OIDC_URL", ""):
    _provider = {
        "provider_id": "sso",
        "name": env.str("MARKOVSITE_OIDC_NAME", "single sign-on"),
        "client_id": env.str("MARKOVSITE_OIDC_CLIENT_ID"),
        "secret": env.str("MARKOVSITE_OIDC_SECRET"),
        "settings": {"server_url": _issuer},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_provider], "OAUTH_PKCE_ENABLED": True}

_MAIL_URL = env.str("MARKOVSITE_EMAIL_URL", "")
SENDS_MAIL = bool(_MAIL_URL)
DEFAULT_FROM_EMAIL = env.str("MARKOVSITE_EMAIL_FROM", "markovsite@localhost")
vars().update(env.email_url_config(_MAIL_URL or "dummymail://"))

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "models_app.api.authentication.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "models_app.api.media.JsonParser",
        "rest_framework.parsers.MultiPartParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["models_app.api.media.JsonRenderer"],
    "DEFAULT_PAGINATION_CLASS": "models_app.api.paging.Pages",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "models_app.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "models_app.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Markovsite",
    "DESCRIPTION": "Markov chains, hidden Markov models, graphical models, clustering and classifiers.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "docExpansion": "none", "validatorUrl": None},
    # Choices stay with their options: kinds use one name, such as `method`, for different sets.
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "logging.Formatter" if DEBUG else "markovsite.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        }
    },
    "filters": {"without_repeats": {"()": "markovsite.logs.WithoutRepeats"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.server": {"handlers": [], "level": "INFO"},
        "models_app": {"level": env.str("MARKOVSITE_LOG_LEVEL", "INFO")},
        "huey.consumer.Worker": {"filters": ["without_repeats"]},
        "waitress.queue": {"level": "ERROR"},
    },
}
