"""Installations between which this process can change, each with a data folder and a database of its own."""

import runpy
import secrets
import shutil
from contextlib import AbstractContextManager, ExitStack

import pytest
from django.conf import settings
from django.db import connections, transaction
from django.db.utils import load_backend
from django.test import override_settings

from studies.database import ensure_migrated
from studies.protocols.frozen import frozen

PLACES = ("HOME", "SQLITE_FILE", "AGENTS_FOLDER", "STUDIES_FOLDER", "STORAGES")


class Sites(AbstractContextManager):
    def __init__(self, folder, url):
        """Sites on Postgres take turns with the database at `url`."""
        self._folder, self._url, self._usual, self._settings = folder, url, connections["default"], ExitStack()

    def prepare(self):
        """Makes the tables in each kind of database."""
        for url in ("", self._url):
            self._use(self._folder / "template", url)
            ensure_migrated()

    def open(self, vendor, home=None):
        """Changes to an empty database: in a new data folder, or in one that is there. SQLite's replaces the old."""
        connections["default"].close()
        home = home or self._folder / secrets.token_hex(4)
        self._use(home, "" if vendor == "sqlite" else self._url)
        if vendor == "sqlite":
            shutil.copy(self._folder / "template/secondguess.sqlite3", home)
            return
        with transaction.atomic(), connections["default"].cursor() as cursor:
            for table in connections["default"].introspection.django_table_names():
                cursor.execute(f"DELETE FROM {table}")

    def _use(self, home, url):
        """With the settings that the product would have there."""
        with pytest.MonkeyPatch.context() as environment:
            environment.setenv("SECONDGUESS_HOME", str(home))
            environment.setenv("DATABASE_URL", url)
            product = runpy.run_path(settings.PACKAGE / "settings.py")
        self._settings.close()
        self._settings.enter_context(override_settings(**{name: product[name] for name in PLACES}))
        database = connections.configure_settings(product["DATABASES"])["default"]
        connections["default"] = load_backend(database["ENGINE"]).DatabaseWrapper(database)
        self._settings.callback(connections["default"].close)
        frozen.cache_clear()

    def __exit__(self, *_):
        self._settings.close()
        connections["default"] = self._usual
        frozen.cache_clear()
