"""The folders from which a study's levels import results, and the files in them."""

from pathlib import Path

from saliency.methods.imported import SUFFIXES, subfolder
from saliency.registry.table import METHODS
from studies.errors import StudyError
from studies.studyfile.methods import explanation_keys
from studies.studyfile.study import StudyFile

MOST_FILES = 6000  # in one folder
HOW_TO_GET_MOMENTS = "Get the moments with `secondguess moments`, or in the console by rendering"


def folders(study: StudyFile) -> list[str]:
    importing = {name for name, method in METHODS.items() if method.from_files}
    if not any(level.explain in importing for factor in study.conditions for level in factor.levels.values()):
        return []
    looks = (explanation_keys(study, cell, {}) for cell in study.cells())
    written = {str(look.get("folder", "")) for look in looks if (look.get("like") or look.get("explain")) in importing}
    return sorted({folder for folder in map(subfolder, written) if folder})


def files(study_folder: Path | None, folder: str) -> list[str]:
    """A folder that is missing has none. Other kinds of file, and hidden ones, are not part of the study."""
    assert study_folder
    found = [path.name for path in (study_folder / folder).glob("[!.]*") if path.suffix.lower() in SUFFIXES]
    if len(found) > MOST_FILES:
        raise StudyError(f"the folder {folder} has {len(found):,} results, and the limit is {MOST_FILES:,}")
    return [f"{folder}/{name}" for name in sorted(found)]
