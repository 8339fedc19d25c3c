"""The files of a study as the editor sees them. They change freely; participants only ever get a frozen protocol."""

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from filelock import FileLock

from saliency.methods.imported import HEAT
from studies.errors import StudyError
from studies.models import Study
from studies.sources.recordings.folder import RECORDING
from studies.studyfile.loading import FILE_NAME, MAX_TEXT_BYTES
from studies.texts.folder import MAX_MEDIA_BYTES, MEDIA
from studies.texts.tables import read_text
from studies.texts.workbooks import WORKBOOKS

TEXT = (".yaml", ".md", ".txt", ".csv", ".tsv")
MAX_FILES, MAX_BYTES = 6000, 10_000_000_000
MOST_NAMED = 5
PART = re.compile(r"[^.\x00-\x1f\\:][^\x00-\x1f\\:]*")  # of a path: not hidden, and not `..`


@dataclass(frozen=True)
class Listed:
    name: str
    size: int

    @property
    def is_text(self) -> bool:
        return self.name.lower().endswith(TEXT)


class Received(list[str]):
    """The names of the files that an upload has stored, and what else there is to say of it."""

    def __init__(self) -> None:
        self.replaced: dict[str, str] = {}  # each with the name under which the old one is kept, if it is
        self.diverted: list[str] = []  # the names that were taken, where nothing may be replaced
        self.refused: list[str] = []  # why, for each

    @property
    def news(self) -> str:
        kept = [f"{name} (the old one is now {old})" for name, old in self.replaced.items() if old]
        gone = [name for name, old in self.replaced.items() if not old]
        replaced = ", ".join(filter(None, [*kept, _some(gone)]))
        news = [f"Uploaded {_some(self)}.", f"Replaced {replaced}." * bool(replaced)]
        if self.diverted:
            news.append(f"The study already has {_some(self.diverted)}, so yours went into a new folder.")
        return " ".join(filter(None, news)) if self else ""

    @property
    def refusal(self) -> str:
        more = f" Nor were {len(self.refused) - MOST_NAMED:,} more." * (len(self.refused) > MOST_NAMED)
        return (
            "Not stored: " + " ".join(why.removesuffix(".") + "." for why in self.refused[:MOST_NAMED]) + more
            if self.refused
            else ""
        )


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= MOST_NAMED else f"{len(names)} files"


def folder_of(study: Study) -> Path:
    return settings.STUDIES_FOLDER / study.slug


def listing(study: Study) -> list[Listed]:
    """The study file, then pages and tables, then videos and pictures."""
    found = _files_under(folder_of(study)) if folder_of(study).is_dir() else ()
    return sorted(found, key=lambda file: (file.name != FILE_NAME, not file.is_text, file.name.lower()))


def _files_under(folder: Path, start: str = "") -> Iterator[Listed]:
    """With thousands of files, `Path.rglob` takes several times as long."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(folder / entry.name, f"{start}{entry.name}/")
        elif entry.is_file() and not entry.name.startswith("."):
            yield Listed(start + entry.name, entry.stat().st_size)


def place(folder: Path, name: str) -> Path:
    """Where a file of this name stands, which is never outside the folder."""
    parts = [part for part in name.split("/") if part != "."]
    if parts and len(name.encode()) <= 250 and all(map(PART.fullmatch, parts)):
        return folder.joinpath(*parts)
    raise StudyError(f"{name[:60]!r} cannot name a file of a study. Use a name such as intro.md or videos/a.mp4")


def read(study: Study, name: str) -> str:
    """A file that does not exist yet is empty."""
    path = _text_place(study, name)
    return read_text(path, MAX_TEXT_BYTES) if path.is_file() else ""


def version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def save(study: Study, name: str, text: str, opened: str) -> None:
    """`opened` is the version that the editor was opened with."""
    path = _text_place(study, name)
    with _staging(study) as staging:
        if version(read(study, name)) != opened:
            raise StudyError(
                f"someone else has changed {name} since you opened it. Yours is not saved yet, and saving again "
                "replaces theirs"
            )
        (staging / path.name).write_bytes(text.encode())
        read_text(staging / path.name, MAX_TEXT_BYTES)
        _move_in(study, staging, {path.name: path})


def upload(
    study: Study, files: Iterable[UploadedFile], into: str = "", *, keep_texts: bool = True, replace: bool = True
) -> Received:
    """Stores those of the files that can be used, in place of any of the same name. With `keep_texts`, a page or table
    that is replaced stays under another name, since it may have been edited here. Without `replace`, a file
    whose name is taken goes into a folder such as upload2."""
    received, targets, folder = Received(), {}, folder_of(study)
    with _staging(study) as staging:
        for file in files:
            try:
                target = _stage(file, folder, into, staging)
            except StudyError as error:
                received.refused.append(str(error))
                continue
            if not replace and (free := _free_place(target, staging / target.name)) != target:
                received.diverted.append(target.name)
                target = free
            targets[target.name] = target
        for target in list(targets.values()):
            received.append(name := target.relative_to(folder).as_posix())
            if target.is_file() and not filecmp.cmp(target, staging / target.name, shallow=False):
                received.replaced[name] = ""
                if keep_texts and name.lower().endswith(TEXT):
                    names = (target.with_stem(f"{target.stem}.old{number}") for number in chain([""], count(2)))
                    old = next(one for one in names if not one.exists() and one.name not in targets)
                    shutil.copyfile(target, staging / old.name)
                    targets[old.name], received.replaced[name] = old, old.name
        _move_in(study, staging, targets)
    return received


def _free_place(wanted: Path, file: Path) -> Path:
    """The first that has no file, or the same one. The name stays, since it may tell the clip and the condition."""
    places = chain([wanted], (wanted.parent / f"upload{number}" / wanted.name for number in count(2)))
    return next(one for one in places if not one.exists() or (one.is_file() and filecmp.cmp(one, file, shallow=False)))


def _stage(file: UploadedFile, folder: Path, into: str, staging: Path) -> Path:
    target = place(folder, name := "/".join(filter(None, [into.strip("/"), file.name])))
    if not name.lower().endswith((*TEXT, *MEDIA, *WORKBOOKS, RECORDING, HEAT)):
        raise StudyError(
            f"{target.name} is no video, picture, Markdown page, table (CSV, xlsx), {RECORDING} recording "
            f"or {HEAT} map. Save it as one"
        )
    if (file.size or 0) > MAX_MEDIA_BYTES:
        raise StudyError(f"{target.name} is larger than {MAX_MEDIA_BYTES // 1_000_000} MB")
    if (staging / target.name).exists():
        raise StudyError(f"a second file is named {target.name}")
    with (staging / target.name).open("wb") as staged:
        staged.writelines(file.chunks())
    if name.lower().endswith(TEXT):
        read_text(staging / target.name, MAX_TEXT_BYTES)
    return target


def delete(study: Study, name: str) -> None:
    path = place(folder_of(study), name)
    if path == folder_of(study) / FILE_NAME:
        raise StudyError(f"a study needs its {FILE_NAME}")
    if not path.is_file():
        raise StudyError(f"there is no file {name}")
    path.unlink()


@contextmanager
def replacing(study: Study) -> Iterator[Path]:
    """Yields an empty folder, whose files then take the place of those with the same names."""
    with _staging(study) as staging:
        yield staging
        shutil.copytree(staging, folder_of(study), copy_function=shutil.move, dirs_exist_ok=True)


def _text_place(study: Study, name: str) -> Path:
    if not name.lower().endswith(TEXT):
        raise StudyError(f"the editor opens files that end in {', '.join(TEXT)}. A page is a file such as intro.md")
    return place(folder_of(study), name)


@contextmanager
def _staging(study: Study) -> Iterator[Path]:
    """Beside the study's folder, so that moving a file in is one rename. One writer works at a time."""
    settings.STUDIES_FOLDER.mkdir(exist_ok=True)
    with (
        FileLock(settings.STUDIES_FOLDER / f".{study.slug}.lock"),
        TemporaryDirectory(dir=settings.STUDIES_FOLDER, prefix=".new-") as staging,
    ):
        yield Path(staging)


def _move_in(study: Study, staging: Path, targets: dict[str, Path]) -> None:
    sizes = {folder_of(study) / file.name: file.size for file in listing(study)}
    sizes |= {target: (staging / name).stat().st_size for name, target in targets.items()}
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_BYTES:
        raise StudyError(f"a study may have {MAX_FILES:,} files and {MAX_BYTES // 10**9} GB. Delete some first")
    for target in targets.values():
        if target.is_dir() or any(parent.is_file() for parent in target.parents):
            raise StudyError(f"{target.name} cannot be stored there, since a file and a folder would share a name")
    for name, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(target)
