"""A study is one folder. That lets it be packed, and keeps a study file from reading the server's files."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from studies.errors import StudyError

MAX_MEDIA_BYTES = 500_000_000
VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".ogv", ".wmv", ".flv")
MEDIA = (*VIDEOS, ".gif", ".png", ".apng", ".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".tif", ".tiff")


def inside(folder: Path | None, name: str) -> Path:
    assert folder
    path = (folder / name).resolve()
    if not path.is_relative_to(folder):
        raise StudyError(f"{name} lies outside the study's folder. Move it there")
    if not path.is_file():
        raise StudyError(f"there is no file {name} in the study's folder")
    return path


def status(folder: Path | None, name: str) -> os.stat_result:
    """Of the file that `inside` finds. Resolving thousands of names is slow, and one that passes neither `..` nor a
    link cannot leave the folder."""
    assert folder
    path = str(folder)
    with suppress(OSError):
        for part in name.split("/"):
            found = os.lstat(path := f"{path}/{part}")
            if part in ("", "..") or os.sep in part or stat.S_ISLNK(found.st_mode):
                break
            if stat.S_ISREG(found.st_mode) and path == f"{folder}/{name}":
                return found
    return inside(folder, name).stat()


def check_media(folder: Path | None, name: str) -> None:
    if status(folder, name).st_size > MAX_MEDIA_BYTES:
        raise StudyError(f"{name} is larger than {MAX_MEDIA_BYTES // 1_000_000} MB")
