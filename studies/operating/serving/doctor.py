"""Tries each part of an installation for real, and says how to mend what fails."""

import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from studies.database import ensure_migrated
from studies.errors import StudyError
from studies.jobs import mend_orders
from studies.jobs.integrity import survey
from studies.services.repair import listed
from studies.storage.files import scratch

LEAST_FREE_BYTES = 500_000_000


@dataclass(frozen=True)
class Diagnosis:
    name: str
    ok: bool
    required: bool
    detail: str
    remedy: str  # empty if all is well


class LostFiles(Exception):
    def __init__(self, lost: list[survey.Lost]) -> None:
        super().__init__("\n".join([f"stored files that are missing or damaged: {len(lost):,}", *listed(lost)]))


def _database() -> str:
    ensure_migrated()
    return f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}, tables up to date"


def _broker() -> str:
    if not settings.REDIS_URL:
        return "none is set, and none is needed"
    from secondguess.celery import app

    with app.connection_for_write(connect_timeout=3) as broker:
        broker.ensure_connection(max_retries=0)
    return "Redis answers"


def _workers() -> str:
    if not settings.REDIS_URL:
        return "`serve` and `publish` start their own"
    from secondguess.celery import app

    _broker()
    if not (replies := app.control.ping(timeout=3)):
        raise StudyError("no worker answers")
    return f"{len(replies)} answering"


def _storage() -> str:
    name = default_storage.save(f"doctor/{secrets.token_hex(8)}", ContentFile(b"written"))
    with default_storage.open(name) as file:
        intact = file.read() == b"written"
    default_storage.delete(name)
    free = shutil.disk_usage(settings.HOME).free
    if not intact or free < LEAST_FREE_BYTES:
        raise StudyError(f"only {free // 10**6} MB are free" if intact else "a file came back changed")
    return f"files can be written and read; {free / 1e9:.0f} GB free in {settings.HOME}"


def _stimuli() -> str:
    files = survey.needed()
    if lost := survey.inspect(files):
        mend_orders.mend(one.file for one in lost if not one.obstacle)
        raise LostFiles(lost)
    return f"{len({name for _, name in files}):,} stored files are intact"


def _encoder() -> str:
    import numpy as np

    from saliency.drawing.video import write_video

    with scratch() as folder:
        write_video([np.zeros((16, 16, 3), np.uint8)] * 2, 20, folder / "test.mp4")
    return "H.264 works"


def _emulator() -> str:
    import agents

    agents.record(agents.load("breakout"), seed=0, steps=5)
    return "the bundled breakout plays"


def _clip() -> str:
    """With a method of each kind that compiles code on this machine."""
    import av

    import agents
    import saliency

    recording = agents.record(agent := agents.load("breakout"), seed=0, steps=22)
    with scratch() as folder:
        for method in ("perturbation", "object"):
            explanation = saliency.Explanation(explain=method)
            scores = saliency.score(agent, recording, 20, 22, explanation.scoring, device=settings.DEVICE)
            shot = saliency.Shot(agent, recording, 20, 22, scores)
            made = saliency.render([shot], explanation, None, folder / "clip.mp4")
            with av.open(folder / "clip.mp4") as video:
                if sum(1 for _ in video.decode(video=0)) != made.frames:
                    raise StudyError("a clip came back with frames missing")
    return "two explained clips of it are rendered and play back"


def _analysis(test: str = "crossed") -> str:
    """Of 12 made-up people and 8 items, with one answer missing."""
    import numpy as np
    import pandas as pd

    from analysis import analyze_table

    person, item = np.divmod(np.arange(1, 96), 8)
    correct = np.random.default_rng(0).integers(2, size=len(person))
    table = pd.DataFrame({"person": person, "item": item, "group": np.array(["a", "b"])[person % 2], "right": correct})
    columns = {"outcome": "right", "condition": "group", "participant": "person", "item": "item"}
    [found] = analyze_table(table, test=test, **columns).comparisons
    if found.test is None:
        raise StudyError(found.note)
    return f"the test `{test}` runs on made-up answers"


def _stockfish() -> str:
    from agents.boards.stockfish import stockfish

    with stockfish():
        return "it starts"


def _gnugo() -> str:
    from agents.boards.gnugo import gnugo

    with gnugo():
        return "it starts"


REINSTALL = "Install Secondguess again, in a fresh environment, from wheels."
# Name, trial, whether every installation needs it, and the remedy.
CHECKS: tuple[tuple[str, Callable[[], str], bool, str], ...] = (
    ("database", _database, True, "Start Postgres and check DATABASE_URL, or unset it to use SQLite."),
    ("broker", _broker, True, "Start Redis and check REDIS_URL, or unset it to render on this machine alone."),
    ("workers", _workers, True, "Run `secondguess worker` with the same DATABASE_URL and REDIS_URL."),
    ("storage", _storage, True, "Free some space, and check SECONDGUESS_HOME or the bucket and its keys."),
    ("stimuli", _stimuli, True, "Run `secondguess doctor --mend`. It makes them again, or says what else to do."),
    ("encoder", _encoder, True, REINSTALL),
    ("emulator", _emulator, True, REINSTALL),
    ("clip", _clip, True, f"Check SECONDGUESS_DEVICE, and that the temporary folder can be written. Or: {REINSTALL}"),
    ("analysis", _analysis, True, REINSTALL),
    ("gpboost", partial(_analysis, "glmm"), False, "Only `test: glmm` needs it."),
    ("stockfish", _stockfish, False, "Only chess needs it. Install stockfish, or set STOCKFISH_PATH."),
    ("gnugo", _gnugo, False, "Only Go needs it. Install gnugo, or set GNUGO_PATH."),
)


def examine() -> list[Diagnosis]:
    findings: list[Diagnosis] = []
    for name, trial, required, remedy in CHECKS:
        if trial is _stimuli and not findings[0].ok:
            continue  # only the database knows which files there should be
        try:
            findings.append(Diagnosis(name, True, required, trial(), ""))
        except LostFiles as error:
            findings.append(Diagnosis(name, False, required, str(error), remedy))
        except Exception as error:  # whatever went wrong is the finding
            findings.append(Diagnosis(name, False, required, " ".join(str(error).split()), remedy))
    return findings
