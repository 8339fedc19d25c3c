"""The list of what has been erased. It lies with the stored files, so it outlives a restore of the database.

An entry is a hash of the secret in a person's own link. It says nothing to anyone without that person's row. The marks
of pay lists must outlive a restore too, so they stand here as entries with JSON after the hash."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage, default_storage

Part = Literal["answers", "id", "pay"]  # of what is stored about a person
FOLDER = "erasures"
NAME = re.compile(r"[0-9a-f]{64}\.txt")
ENTRY = re.compile(rb"[0-9a-f]{64}(?: \{.*\})?")


def entry(part: Part, token: str) -> bytes:
    return hashlib.sha256(f"{part}:{token}".encode()).hexdigest().encode()


def add(entries: Iterable[bytes]) -> None:
    """As a file of its own, named by its hash: a bucket cannot append, and several servers may write at once."""
    if text := b"".join(line + b"\n" for line in sorted(entries)):
        default_storage.save(f"{FOLDER}/{hashlib.sha256(text).hexdigest()}.txt", ContentFile(text))


def listed(storage: Storage = default_storage) -> set[bytes]:
    found: set[bytes] = set()
    with suppress(FileNotFoundError):
        for name in filter(NAME.fullmatch, storage.listdir(FOLDER)[1]):
            with storage.open(f"{FOLDER}/{name}") as file:
                found.update(ENTRY.findall(file.read()))
    return found


def listed_in_folder(files: Path) -> set[bytes]:
    """`files` is where another site keeps its stored files."""
    return listed(FileSystemStorage(files))


def listed_in_backup(archive: ZipFile) -> set[bytes]:
    names = (name for name in archive.namelist() if name.startswith(f"files/{FOLDER}/"))
    return {line for name in names for line in ENTRY.findall(archive.read(name))}
