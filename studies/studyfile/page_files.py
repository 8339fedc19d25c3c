"""The pictures and videos that pages, questions and options show."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path as Folder
from typing import Any

from pydantic import BaseModel

from studies.errors import StudyError
from studies.kinds.keys import Path
from studies.studyfile.study import Entry, StudyFile
from studies.texts.folder import MEDIA, check_media
from studies.texts.markup import IN_LABEL, mentions

MOST_FILES = 500  # in a study
OUTSIDE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]", re.IGNORECASE)


@dataclass(frozen=True)
class PageFile:
    address: str  # as it is written
    page: str  # or table. Empty where it stands in the study file
    where: int | Path  # the page's line, or the study file's keys
    fault: str = ""  # in how it is written
    in_label: bool = True  # as against a Markdown page

    @property
    def name(self) -> str:
        return file_name(self.page, self.address)

    def problem(self, folder: Folder | None) -> str:
        if OUTSIDE.match(self.address):
            return f"{self.address[:80]} lies outside the study's folder. Put the file there, to be frozen with it"
        if not self.name.lower().endswith(MEDIA):
            return f"{self.address[:80]!r} is no picture or video that we can show. Save it as PNG, JPEG or MP4"
        try:
            check_media(folder, self.name)
        except StudyError as error:
            return str(error)
        except (OSError, ValueError):
            return f"{self.address[:80]!r} cannot name a file"
        return self.fault


def file_name(page: str, address: str) -> str:
    """In the study's folder. A page finds its files from where it lies, as Markdown editors do."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), address.strip().replace("\\", "/")))


def files_of(study: StudyFile, entry: Entry, texts: Mapping[str, str]) -> Iterator[PageFile]:
    page = entry.step.text_file or ""
    for one in mentions(texts.get(page, "")):
        fault = "" if one.understood else f"an address with spaces stands in brackets, as in (<{one.address}>)"
        yield PageFile(one.address, page, one.line, fault, in_label=False)
    labels: list[tuple[str, int | Path, str]] = [("", *one) for one in labels_in(entry.step, entry.path)]
    clips = entry.step.trials and study.clips.get(entry.step.trials.clips)
    for table in clips.tables() if clips else ():
        labels += [(table, *one) for one in enumerate(texts.get(table, "").split("\n"), 1)]
    for page, where, label in labels:
        for found in IN_LABEL.finditer(label):
            silent = not found[1].strip() and not IN_LABEL.sub("", label).strip()
            fault = "say between [ and ] what the picture shows, for people who cannot see it" if silent else ""
            yield PageFile(found[2], page, where, fault)


def labels_in(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, BaseModel):
        for key in (key for key in type(value).model_fields if key != "if_"):  # People never read a rule.
            # A task's keys stand beside the block's.
            yield from labels_in(getattr(value, key), path if key == "parameters" else (*path, key))
    elif isinstance(value, dict | list | tuple):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from labels_in(inner, (*path, part))
