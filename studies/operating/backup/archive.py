"""Makes a backup while the site runs, and restores one whole or not at all."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from io import TextIOWrapper
from pathlib import Path
from tempfile import mkstemp
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.utils import timezone
from pydantic import BaseModel, ConfigDict

from studies.database import ensure_migrated, one_migrator, snapshot
from studies.errors import StudyError
from studies.operating.backup import files, moving, rows, schema
from studies.services import report_files, withdraw
from studies.storage import erasures

Progress = Callable[[int, int], None]
FORMAT = 1
CONTENTS = "backup.json"
MAX_CONTENTS_BYTES = 1_000_000
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)
MISFITS = (ValidationError, SuspiciousOperation, IntegrityError, DataError)


class Contents(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    version: str
    made_at: datetime
    migrations: list[schema.Migration]
    rows: dict[str, int]  # by table
    files: int
    files_folder: str = ""  # of the site, unless it has a bucket. Later erasures are listed there


@dataclass(frozen=True)
class Restored:
    contents: Contents
    erased: withdraw.Erased
    found_list: bool  # of erasures, outside the backup
    deleted: Path | None  # the SQLite file of a site that has moved to Postgres


def backup(path: Path, progress: Progress = lambda done, total: None) -> Contents:
    """The tables as at one moment, then the files, which were all stored before a row could name them.
    It does not migrate the database, so it can be made just before an upgrade does."""
    if path.exists():
        raise StudyError(f"{path} exists already. Give the backup a new name, such as one with today's date")
    if not schema.applied():
        ensure_migrated()
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")  # which only its owner can read
    try:
        with os.fdopen(handle, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                contents = _pack(archive, progress)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return contents


def _pack(archive: ZipFile, progress: Progress) -> Contents:
    migrations, counts = schema.applied(), dict[str, int]()
    models, now = schema.models_after(migrations), timezone.now()
    with snapshot():
        for label, model in models.items():
            with TextIOWrapper(archive.open(f"tables/{label}.jsonl", "w", force_zip64=True), "utf-8") as table:
                counts[label] = rows.dump(model, table)
            progress(len(counts), len(models) + 1)
    ours, stored = version("secondguess"), files.pack(archive)
    folder = default_storage.path("") if isinstance(default_storage, FileSystemStorage) else ""
    contents = Contents(
        version=ours, made_at=now, migrations=migrations, rows=counts, files=stored, files_folder=folder
    )
    archive.writestr(CONTENTS, contents.model_dump_json(indent=2))
    return contents


def restore(path: Path, progress: Progress = lambda done, total: None, lists: Iterable[Path] = ()) -> Restored:
    """Then erases what has been erased since: by the lists here, where the backup was made, and in `lists`."""
    later, old = erasures.listed() | _listed_in(lists), moving.old_database()
    try:
        with ZipFile(path) as archive, one_migrator():
            contents = _contents(archive)
            if contents.files_folder:
                with suppress(OSError):  # on another machine, that path may be someone else's
                    later |= erasures.listed_in_folder(Path(contents.files_folder))
            _check_empty()
            with moving.replacing(old, archive) if old else nullcontext():
                _unpack(archive, contents, later, progress)
    except (*DAMAGE, *MISFITS) as error:
        raise StudyError(f"{path} is damaged, or is no backup ({str(error)[:200]}). Nothing was restored") from None
    ensure_migrated()
    erased = withdraw.catch_up()
    report_files.sweep()  # those made since the backup belong to no job now, and may hold anyone's answers
    return Restored(contents, erased, bool(later), old)


def apply_erasures(lists: Iterable[Path]) -> withdraw.Erased:
    """For a site that was restored without these lists."""
    ensure_migrated()
    erasures.add(_listed_in(lists) - erasures.listed())
    return withdraw.catch_up()


def _listed_in(paths: Iterable[Path]) -> set[bytes]:
    found: set[bytes] = set()
    for path in paths:
        if (path / "files").is_dir():
            found |= erasures.listed_in_folder(path / "files")
            continue
        try:
            with ZipFile(path) as archive:
                archive.getinfo(CONTENTS)
                found |= erasures.listed_in_backup(archive)
        except (*DAMAGE, IsADirectoryError):
            raise StudyError(f"{path} is neither a backup nor a data folder with `files` in it") from None
    return found


def _contents(archive: ZipFile) -> Contents:
    with archive.open(CONTENTS) as file:
        contents = Contents.model_validate_json(file.read(MAX_CONTENTS_BYTES))
    if contents.format != FORMAT:
        raise StudyError(f"the backup was made by a newer version ({contents.version}). Upgrade first")
    files.check_names(archive)
    return contents


def _unpack(archive: ZipFile, contents: Contents, erased: set[bytes], progress: Progress) -> None:
    models = schema.models_after(contents.migrations)
    wanted = files.missing(archive, contents.files)
    if (size := sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(settings.HOME).free:
        raise StudyError(f"the backup needs {size // 10**6:,} MB, and {settings.HOME} has less free")
    schema.migrate_to(contents.migrations)
    with ExitStack() as undo:
        files.unpack(archive, wanted, undo)
        with transaction.atomic(), connection.cursor() as cursor:
            _check_empty()  # again, since a server may be running
            for done, (label, model) in enumerate(models.items(), 1):
                with TextIOWrapper(archive.open(f"tables/{label}.jsonl"), "utf-8") as table:
                    if rows.load(model, table) != contents.rows[label]:
                        raise ValueError(f"rows are missing from {label}")
                progress(done, len(models))
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
            # Before the commit, so that even a restore that is killed leaves nobody here who is not listed.
            erasures.add(erased - erasures.listed())
        undo.pop_all()


def _check_empty() -> None:
    if schema.holds_data():
        raise StudyError(
            "this installation holds data already, which a restore never replaces. Set SECONDGUESS_HOME to a new "
            "folder, or DATABASE_URL to an empty database"
        )
