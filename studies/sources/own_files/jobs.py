"""The job that turns a researcher's own video or picture into one that every browser shows."""

from pathlib import Path
from typing import Any

import av

from studies.errors import StudyError
from studies.jobs.kinds import Progress
from studies.jobs.payloads import Conversion
from studies.jobs.rendering.pictures import store_picture, store_thumbnail
from studies.models import Job
from studies.protocols.content import Drawn, Panel, Side
from studies.sources.own_files import pictures, videos
from studies.sources.own_files.footage import Footage, encode
from studies.storage.files import fetch, scratch, store


def convert(job: Job, progress: Progress, payload: Conversion) -> dict[str, Any]:
    with scratch() as folder:
        source = fetch(payload.upload, folder)
        try:
            return _converted(job, source, folder / "converted.mp4")
        except StudyError as error:
            raise StudyError(f"{payload.name} {error}") from None
        except (av.InvalidDataError, av.ArgumentError, av.EOFError):
            raise StudyError(f"{payload.name} is damaged, or is no video or picture that we can read") from None


def _converted(job: Job, source: Path, draft: Path) -> dict[str, Any]:
    if (picture := pictures.opened(source)) is None:
        with videos.footage(source) as footage:
            return _video(job, footage, draft)
    with picture:
        if animation := pictures.animation(picture):
            return _video(job, animation, draft)
        name, still = f"stimuli/{job.key}", pictures.still(picture)
    return Drawn(Side(panels=(store_picture(name, still),)), store_thumbnail(name, still)).as_result()


def _video(job: Job, footage: Footage, draft: Path) -> dict[str, Any]:
    name = f"stimuli/{job.key}"
    width, height, seconds = encode(footage, draft)
    panel = Panel(kind="video", file=store(f"{name}.mp4", draft), width=width, height=height, seconds=seconds)
    return Drawn(Side(panels=(panel,)), store_thumbnail(name, draft)).as_result() | {"had_sound": footage.has_sound}
