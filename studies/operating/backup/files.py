"""The files in a backup: stored stimuli, added agents, and the console's study folders."""

import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from zipfile import ZipFile, ZipInfo

from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage, default_storage

from studies.errors import StudyError
from studies.jobs.integrity import survey
from studies.models import StoredFile
from studies.operating.backup import schema
from studies.storage import hashes
from studies.storage.files import AtomicStorage


def places() -> dict[str, Storage]:
    """By their folder in the archive."""
    agents, studies = AtomicStorage(settings.AGENTS_FOLDER), AtomicStorage(settings.STUDIES_FOLDER)
    return {"files": default_storage, "agents": agents, "studies": studies}


def lost_files(progress: survey.Progress) -> list[survey.Lost]:
    """Those of which a backup can have no good copy. It writes nothing, and works before an upgrade too."""
    tables = schema.models_after(schema.applied())
    if "studies.candidate" not in tables:
        return []
    known = StoredFile.objects.in_bulk() if "studies.storedfile" in tables else {}
    return survey.inspect(survey.needed(), progress, lambda name: hashes.judge(known.get(name, StoredFile(name))))


def pack(archive: ZipFile) -> int:
    count = 0
    for place, storage in places().items():
        for name in _walk(storage, ""):
            with suppress(FileNotFoundError), storage.open(name) as source:  # it may have been deleted just now
                with archive.open(ZipInfo(f"{place}/{name}"), "w", force_zip64=True) as target:
                    shutil.copyfileobj(source, target)
                count += 1
    return count


def check_names(archive: ZipFile) -> None:
    for member in archive.infolist():
        parts = member.filename.removesuffix("/").replace("\\", "/").split("/")
        if {"", ".", ".."} & set(parts) or ":" in parts[0] or stat.S_ISLNK(member.external_attr >> 16):
            raise StudyError(f"the backup holds a path that leads out of it: {member.filename[:100]!r}")


def missing(archive: ZipFile, expected: int) -> list[ZipInfo]:
    """The files that a restore has to write. When only the database changes, they are all there already."""
    wanted, storages = [], places()
    members = [one for one in archive.infolist() if one.filename.split("/")[0] in storages and not one.is_dir()]
    if len(members) != expected:
        raise ValueError(f"it has {len(members):,} of {expected:,} files")
    for member in members:
        place, _, name = member.filename.partition("/")
        if not storages[place].exists(name):
            wanted.append(member)
        elif _checksum(storages[place], name) != member.CRC:
            raise StudyError(f"{member.filename} exists already, and differs. Restore into an empty data folder")
    return wanted


def unpack(archive: ZipFile, members: list[ZipInfo], undo: ExitStack) -> None:
    storages = places()
    for member in members:
        place, _, name = member.filename.partition("/")
        with archive.open(member) as source:
            undo.callback(storages[place].delete, storages[place].save(name, File(source)))


def _walk(storage: Storage, folder: str) -> Iterator[str]:
    try:
        folders, files = storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files) if not name.endswith(".part"))
    for name in sorted(folders):
        yield from _walk(storage, f"{folder}{name}/")


def _checksum(storage: Storage, name: str) -> int:
    checksum = 0
    with storage.open(name) as file:
        for chunk in file.chunks():
            checksum = zlib.crc32(chunk, checksum)
    return checksum
