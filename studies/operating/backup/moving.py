"""The SQLite file that a move to Postgres leaves in the data folder. No later erasure would reach it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import TextIOWrapper
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.db import connection

from studies.errors import StudyError
from studies.operating.backup import rows

# What must not be lost with the file: each table's name in a message, and the columns that tell its rows apart.
PRECIOUS = {
    "studies.study": ("studies", ("token",)),
    "studies.protocol": ("protocols", ("id", "hash")),
    "studies.participant": ("participants", ("token",)),
    "studies.response": ("responses", ("id", "stage_id")),
    "auth.user": ("accounts", ("username",)),
}


def old_database() -> Path | None:
    file = settings.SQLITE_FILE
    return file if connection.vendor != "sqlite" and file.exists() else None


@contextmanager
def replacing(file: Path, archive: ZipFile) -> Iterator[None]:
    """Deletes the file after a restore that succeeds. It stays locked till then, so that it can get no new answer."""
    with closing(sqlite3.connect(file, timeout=1, isolation_level=None)) as database:
        try:
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
            lacking = ", ".join(_lacking(database, archive))
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise StudyError(f"{file} is in use. Stop the site and its workers, and back up again") from None
            raise StudyError(f"{file} cannot be read ({error}). Move it out of the data folder first") from None
        if lacking:
            raise StudyError(
                f"{file} holds what the backup lacks ({lacking}). To move it to Postgres, back it up again without "
                "DATABASE_URL. If you no longer need it, delete it and its -wal file. Nothing was restored"
            )
        yield
    for ending in ("-wal", "-shm", ""):
        file.with_name(file.name + ending).unlink(missing_ok=True)


def _lacking(database: sqlite3.Connection, archive: ZipFile) -> Iterator[str]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    for label, (things, columns) in PRECIOUS.items():
        if (table := label.replace(".", "_")) in tables:
            with TextIOWrapper(archive.open(f"tables/{label}.jsonl"), "utf-8") as lines:
                saved = set(rows.values(lines, columns))
            if count := sum(row not in saved for row in database.execute(f"SELECT {', '.join(columns)} FROM {table}")):
                yield f"{things}: {count:,}"
