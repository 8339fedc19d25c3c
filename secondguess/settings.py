"""Settings come from the environment; docs/guides/fieldwork/deployment.md lists them. With none, all lives in one
data folder."""

import os
import secrets
import sys
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import environ
from filelock import FileLock

from agents import plugins
from agents.files import data_folder

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent

HOME = data_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SQLITE_FILE = HOME / "secondguess.sqlite3"
AGENTS_FOLDER = HOME / "agents"
STUDIES_FOLDER = HOME / "studies"  # of the demo and the console
plugins.cache_folder = HOME / "cache" / "plugins"
REDIS_URL = env.str("REDIS_URL", "")
DEVICE = env.str("SECONDGUESS_DEVICE", "cpu")
JOB_LEASE_SECONDS = env.float("SECONDGUESS_JOB_LEASE", 60)
MOVE_SECONDS = env.float("SECONDGUESS_MOVE_SECONDS", 10)  # after which a game counts as hanging
STARTS_PER_ADDRESS = env.int("SECONDGUESS_STARTS_PER_ADDRESS", 2000)  # in ten minutes
PUBLIC_URL = env.str("SECONDGUESS_URL", "").rstrip("/")
PROLIFIC_TOKEN = env.str("SECONDGUESS_PROLIFIC_TOKEN", "").strip()
PROLIFIC_API = env.str("SECONDGUESS_PROLIFIC_API", "https://api.prolific.com").rstrip("/")


def _stored_secret(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


SECRET_KEY = env.str("SECRET_KEY", "") or _stored_secret(HOME / "secret-key")
DEBUG = False
# No link is ever built from the Host header, so a laptop in a lab may be reached under any name.
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", "localhost", "127.0.0.1"] if PUBLIC_URL else ["*"]

BEHIND_HTTPS = PUBLIC_URL.startswith("https://")
TRUSTED_PROXY = env.str("SECONDGUESS_TRUSTED_PROXY", "127.0.0.1")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BEHIND_HTTPS
SECURE_REDIRECT_EXEMPT = ["^health$"]  # asked from inside the machine
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_HTTPS

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_ace",  # for its static files
    "studies",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "secondguess.security.content_policy",
    "secondguess.security.small_bodies",
    "studies.texts.language.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "studies.participant.notices.MissingPlugins",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "secondguess.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside this package in a wheel, and beside it in a checkout.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "OPTIONS": {"builtins": ["studies.texts.tags"], "libraries": {"console_words": "studies.console.words"}},
    }
]
MANUAL_FOLDER = PACKAGE / "manual" if (PACKAGE / "manual").is_dir() else PACKAGE.parent  # likewise
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so that nobody has to run collectstatic
STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "studies.storage.files.AtomicStorage", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if bucket := env.str("SECONDGUESS_S3_BUCKET", ""):
    if not (env.str("AWS_ACCESS_KEY_ID", "") and env.str("AWS_SECRET_ACCESS_KEY", "") and find_spec("storages")):
        sys.exit("Error: SECONDGUESS_S3_BUCKET needs AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the `s3` extra.")
    if endpoint := env.str("SECONDGUESS_S3_ENDPOINT", "") or None:
        # Ceph and Backblaze refuse the checksums that Amazon's library otherwise adds to every upload.
        os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
        os.environ.setdefault("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": bucket, "endpoint_url": endpoint},
    }

if database_url := env.str("DATABASE_URL", ""):
    if not database_url.startswith(("postgres://", "postgresql://")):
        sys.exit("Error: DATABASE_URL starts with postgres://. For SQLite, leave it out.")
    DATABASES = {"default": env.db("DATABASE_URL") | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
    # Each end notices within half a minute that the other has died. Otherwise its locks would be held for two hours.
    keepalives = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
    options = DATABASES["default"]["OPTIONS"] = keepalives | DATABASES["default"].get("OPTIONS", {})
    on_server = [f"-c tcp_{key}={value}" for key, value in (*keepalives.items(), ("user_timeout", 25_000))]
    options["options"] = " ".join([*on_server, options.get("options", "")]).strip()
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": SQLITE_FILE,
            "CONN_MAX_AGE": None,
            # A deferred transaction that later writes fails at once with "database is locked", whatever the timeout.
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Researchers' logins. Their cookies never travel with a participant's request.
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = "/console/"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "console:login", "console:home", "console:login"
CSRF_FAILURE_VIEW = "studies.console.access.expired"
DATA_UPLOAD_MAX_NUMBER_FILES = 500
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Attempts are counted by user name, so that no address is stored.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_CLIENT_IP_CALLABLE = lambda request: None  # noqa: E731
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "console/locked.html"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # which asks for addresses

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = True  # for participants alone: see studies/texts/language.py
LOCALE_PATHS = [PACKAGE.parent / "studies" / "locale"]

# Errors only. Nothing logs requests, so no address and no participant's link reaches a log.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "filters": {"no_tokens": {"()": "secondguess.security.HideTokens"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["no_tokens"]}},
    "loggers": {
        "django": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
        "axes": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
        "waitress": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
        "studies": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
    },
}
