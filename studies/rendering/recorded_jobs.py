"""The jobs that search, score and draw recordings. Each holds one game at a time, and of that only a few frames."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents.environments.frames import Screen
from agents.errors import AgentError
from agents.moments.shortfall import TooFew
from agents.recorded.choosing import choose
from agents.recorded.game import Reading, RecordedGame
from agents.recorded.picking import Picking
from agents.recorded.scanning import Scan, scan
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.recorded.scoring import recorded_scores, sham_scores
from saliency.recorded.shot import RecordedShot
from saliency.scores import Scores
from studies.errors import StudyError
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.rendering.agent_jobs import store_drawing, store_scores
from studies.storage.files import fetch, scratch

Payload = dict[str, Any]


def scan_game(job: Job, progress: Progress) -> Payload:
    asked, picking = job.payload, Picking.model_validate(job.payload["picking"])
    places = {key: asked[key] for key in ("stops", "whole", "taken") if key in asked}
    with _opened(asked["game"], picking.actions) as game:
        found = scan(game, asked["digest"], picking, predicted=asked["predicted"], **places)
    return {"files": [default_storage.save(f"games/{job.key}.json", ContentFile(found.model_dump_json().encode()))]}


def compose(job: Job, progress: Progress) -> Payload:
    asked = job.payload

    def scans() -> Iterator[Scan]:
        for name in asked["games"]:
            with default_storage.open(name) as file:
                yield Scan.model_validate_json(file.read())

    needs = {key: asked[key] for key in ("predicted", "foils", "rejected")}
    try:
        picked = choose(scans(), Picking.model_validate(asked["picking"]), **needs)
    except TooFew as error:
        return {"shortfall": error.shortfall.model_dump()}
    except AgentError as error:
        raise StudyError(f"The clip set {asked['clips']!r}: {error}") from None
    moments = picked.chosen.model_dump(mode="json")
    return {"moments": moments, "alike": picked.alike, "against_values": picked.against_values}


def score(job: Job, progress: Progress) -> Payload:
    shot, scoring = job.payload["shot"], Scoring.model_validate(job.payload["scoring"])

    def real(shot: Payload) -> Scores:
        with _opened(shot["game"], shot["actions"]) as game:
            return recorded_scores(game, shot["start"], shot["stop"], scoring.wrapped)

    scores = real(shot)
    if scoring.like:
        lent = real(job.payload["lent"])
        with _opened(shot["game"], shot["actions"]) as game:
            scores = sham_scores(game, scores, lent, scoring, zlib.crc32(shot["game"]["arrays"].encode()))
    return store_scores(job, scores)


def draw(job: Job, progress: Progress) -> Payload:
    shots = []
    for shot in job.payload["shots"]:
        with _opened(shot["game"], shot["actions"]) as game, scratch() as folder:
            scores = Scores.load(fetch(shot["scores"], folder)) if shot["scores"] else None
            steps = job.payload["fps"], shot["start"], shot["stop"]
            shots.append(RecordedShot(partial(_frames, shot), game.frame_size, *steps, scores))
    return store_drawing(job, shots).as_result()


def _frames(shot: Payload, steps: Sequence[int]) -> Iterator[Screen]:
    with _opened(shot["game"], shot["actions"]) as game:
        yield from game.frames(steps)


@contextmanager
def _opened(game: Payload, actions: Sequence[str]) -> Iterator[RecordedGame]:
    with ExitStack() as stack:
        arrays = stack.enter_context(default_storage.open(game["arrays"]))
        video = stack.enter_context(default_storage.open(game["video"])) if game["video"] else None
        try:
            yield RecordedGame(arrays, video, actions, Reading.model_validate(game.get("reading", {})))
        except (AgentError, SaliencyError) as error:
            raise StudyError(f"{game['name']} {error}") from None
