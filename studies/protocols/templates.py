"""Study templates: ordinary study folders under examples/, which `new` copies."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.text import slugify

from studies.errors import StudyError, unknown
from studies.studyfile.loading import FILE_NAME

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMON = EXAMPLES / "_common"  # pages that every template gets, unless it has its own
IN_CONSOLE = "in-console"  # a template's folder of files that replace its others for a study in the console


@dataclass(frozen=True)
class Template:
    name: str
    summary: str  # the comment on the first line of its study file
    folder: Path


def templates() -> dict[str, Template]:
    files = sorted(EXAMPLES.glob(f"[!_]*/{FILE_NAME}"), key=lambda file: (file.parent.name != "predict-action", file))
    summaries = ((file.parent, file.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")) for file in files)
    return {folder.name: Template(folder.name, summary, folder) for folder, summary in summaries}


def create(template: str, folder: Path, *, in_console: bool = False) -> Path:
    """Writes a study folder and returns its study file. The slug is made from the folder's name. Researchers write to
    a folder `in_console`, so it gets no plugin: no operator should be led to run a file in it."""
    unwanted = shutil.ignore_patterns("__pycache__", IN_CONSOLE, *(["*.py"] if in_console else []))
    known, folder = templates(), folder.resolve()
    if (name := template.lower().replace("_", "-")) not in known:
        raise StudyError(unknown("template", template, known))
    if folder.exists() and any(folder.iterdir()):
        raise StudyError(f"{folder} is not empty. Choose a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".new-") as temporary:
        draft = Path(temporary) / "study"
        for source in (COMMON, known[name].folder, *(known[name].folder.glob(IN_CONSOLE) if in_console else ())):
            shutil.copytree(source, draft, ignore=unwanted, copy_function=shutil.copyfile, dirs_exist_ok=True)
            draft.chmod(0o755)
        slug, file = slugify(folder.name)[:50] or "study", draft / FILE_NAME
        text = re.sub(
            "(?m)^slug: .*$", f'slug: "{slug}"' if slug == "null" else f"slug: {slug}", file.read_text("utf-8")
        )
        file.write_text(text, encoding="utf-8")
        if folder.exists():  # it may be the current folder, which must stay the same one
            shutil.copytree(draft, folder, dirs_exist_ok=True)
        else:
            draft.rename(folder)
    return folder / FILE_NAME
