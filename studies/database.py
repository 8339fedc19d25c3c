"""The database as a whole: migrations that run by themselves, consistent reads, and orderly writes."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

LOCKS = {"migrate": 0x5EC0_9E55, "prolific-draft": 0x5EC0_9E56}  # with their numbers on Postgres
_writer = threading.Lock()


def ensure_migrated() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with one_migrator():
            call_command("migrate", verbosity=0, interactive=False)


def one_migrator() -> AbstractContextManager[None]:
    """A web server and its workers often start together, perhaps on several machines."""
    return alone("migrate")


@contextmanager
def alone(lock: str) -> Iterator[None]:
    """Lets one thread of the whole installation in at a time. It is no transaction, so it holds up no other writer."""
    if connection.vendor != "postgresql":
        with FileLock(settings.HOME / f"{lock}.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [LOCKS[lock]])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [LOCKS[lock]])


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite makes a second writer sleep and poll, so this process's threads queue here instead."""
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _writer if queues else nullcontext(), transaction.atomic():
        yield


@contextmanager
def writing_within(seconds: float) -> Iterator[None]:
    """As `writing`, but soon gives up on a lock."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL statement_timeout = %s", [round(1000 * seconds)])
            yield
        return
    if not _writer.acquire(timeout=seconds):
        raise OperationalError("database is locked")
    try:
        with _busy_timeout(seconds), transaction.atomic():
            yield
    finally:
        _writer.release()


def wipe_log() -> None:
    """Empties SQLite's write-ahead log, which keeps erased text. A running export or backup prevents that, and no
    answer could be stored while we waited for it, so this soon gives up. The web server tries again every minute."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with _writer, _busy_timeout(0.1), connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()


@contextmanager
def _busy_timeout(seconds: float) -> Iterator[None]:
    with connection.cursor() as cursor:
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads inside it see one moment of the database, and hold up no writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:  # `atomic` would take SQLite's one write lock
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
