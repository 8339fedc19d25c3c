"""Puts lost files back from copies of them."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings

from agents import catalog
from agents.errors import AgentError
from studies.errors import StudyError
from studies.models import Protocol
from studies.storage import hashes
from studies.storage.files import scratch, store


def put_back(name: str, path: Path) -> bool:
    """Only if it is the very file that was lost."""
    with path.open("rb") as file:
        state = hashes.genuine(hashes.known(name), file)
    if state:
        store(name, path)
        hashes.save(state)
    return state is not None


def from_this_machine(name: str) -> bool:
    """An upload from its study's folder in the console, or an agent from among the site's."""
    if name.startswith("uploads/"):
        return any(put_back(name, path) for path in _in_study_folders(name))
    if name.startswith("agents/"):
        with suppress(AgentError):
            for card in catalog.cards(settings.AGENTS_FOLDER):
                if card.path and card.fingerprint == hashes.key_of(name):
                    return bool(hashes.keep(name, card.path))
    return False


def from_archive(path: Path, names: set[str]) -> None:
    """From a backup, which has files under their stored names, or a study pack, which names them by their hashes."""
    try:
        with ZipFile(path) as archive, scratch() as folder:
            members = {member.filename.removeprefix("files/"): member for member in archive.infolist()}
            hashed = {Path(name).stem: member for name, member in members.items()}
            for name in names:
                before = hashes.known(name)
                member = members.get(name) or hashed.get(before.sha256 or hashes.key_of(name))
                if member and before.size in (member.file_size, None):
                    with archive.open(member) as source, (folder / "copy").open("wb") as target:
                        shutil.copyfileobj(source, target)
                    put_back(name, folder / "copy")
    except (BadZipFile, EOFError, zlib.error, RuntimeError):
        raise StudyError(f"{path} is damaged, or is neither a backup nor a study pack") from None


def _in_study_folders(name: str) -> Iterator[Path]:
    for slug, uploads in Protocol.objects.filter(uploads__icontains=name).values_list("study__slug", "uploads"):
        paths = (settings.STUDIES_FOLDER / slug / own for own, stored in uploads.items() if stored == name)
        yield from filter(Path.is_file, paths)
