"""Whether one stored file is what it was when it was stored."""

import hashlib
import json
import re
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from django.core.files.storage import default_storage

from agents import catalog
from agents.errors import AgentError
from studies.models import Job, StoredFile
from studies.storage.files import scratch, store

Fault = StoredFile.Fault
# Reports and uploads in transit come and go, and are not checked.
LASTING = re.compile(r"(?P<stem>(stimuli|scores|games|moments|uploads|agents)/(?P<key>[0-9a-f]{64}))[\w.-]*")


def stem_of(name: str) -> str:
    """What the names of one job's files share."""
    return found["stem"] if (found := LASTING.fullmatch(name)) else name


def key_of(name: str) -> str:
    """The hash in a name: of the job for a rendered file, of the weights for an agent, and otherwise of the content."""
    return stem_of(name).rpartition("/")[2]


def known(name: str) -> StoredFile:
    return StoredFile.objects.filter(name=name).first() or StoredFile(name=name)


def measure(name: str, file: IO[bytes]) -> StoredFile:
    digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    return StoredFile(name=name, size=file.seek(0, 2), sha256=digest)


def record(names: Iterable[str]) -> None:
    """For files that have just been stored."""
    for name in filter(LASTING.fullmatch, names):
        with default_storage.open(name) as file:
            save(measure(name, file))


def save(state: StoredFile) -> None:
    fields = ["size", "sha256", "fault", "obstacle"]
    StoredFile.objects.bulk_create([state], update_conflicts=True, unique_fields=["name"], update_fields=fields)


def keep(name: str, path: Path) -> str:
    """Stores a file that is named by what it holds, unless the storage has it intact."""
    if not default_storage.exists(name) or check(name).fault:
        record([store(name, path)])
    return name


def check(name: str) -> StoredFile:
    """Reads a file whole, and remembers how it was found."""
    before = known(name)
    if (now := judge(before)).fault != before.fault or now.sha256 != before.sha256:
        if now.fault and known(name).sha256 != before.sha256:  # it has been mended meanwhile
            return check(name)
        save(now)
    return now


def judge(before: StoredFile) -> StoredFile:
    """The state of a file now. It writes nothing."""
    try:
        with default_storage.open(before.name) as file:
            if now := genuine(before, file):
                return now
        fault = Fault.DAMAGED
    except FileNotFoundError:
        fault = Fault.MISSING
    return StoredFile(before.name, before.size, before.sha256, fault, before.obstacle)


def genuine(before: StoredFile, file: IO[bytes]) -> StoredFile | None:
    """The record for `file`, if it is the one that belongs under this name."""
    now = measure(before.name, file)
    if now.sha256 == (before.sha256 or key_of(before.name)):
        return now
    if before.sha256 or not (now.name.startswith("agents/") or Job.objects.filter(key=key_of(now.name)).exists()):
        return None
    # No hash was recorded, so the test is whether the file can be read.
    with scratch() as folder:
        with (path := folder / PurePosixPath(now.name).name).open("wb") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
        return now if _decodes(path) else None


def looks_whole(name: str) -> bool:
    """Without reading it."""
    state = known(name)
    try:
        return state.size in (default_storage.size(name), None) and not state.fault
    except FileNotFoundError:
        return False


def _decodes(path: Path) -> bool:
    import av  # these are slow to load, and few commands get here
    from PIL import Image

    try:
        match path.suffix:
            case ".mp4":
                with av.open(str(path), format="mp4") as video:
                    track = video.streams.video[0]
                    track.codec_context.options = {"err_detect": "explode"}
                    return 0 < sum(not frame.is_corrupt for frame in video.decode(track)) == track.frames
            case ".png":
                with Image.open(path, formats=["PNG"]) as picture:
                    picture.verify()
            case ".svg":
                ElementTree.parse(path)
            case ".json":
                json.loads(path.read_bytes())
            case ".npz":
                with ZipFile(path) as archive:
                    return archive.testzip() is None
            case catalog.SUFFIX:
                return catalog.read_card(path).fingerprint == path.stem
            case _:
                return False
    except (av.FFmpegError, AgentError, BadZipFile, zlib.error, EOFError, IndexError, OSError, SyntaxError, ValueError):
        return False
    return True
