"""The jobs that search, score and draw recordings. Each holds one game at a time, and of that only a few frames."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents.environments.frames import Screen
from agents.errors import AgentError
from agents.moments.shortfall import TooFew
from agents.playing.valuing import option_values
from agents.recorded.choosing import choose
from agents.recorded.game import RecordedGame
from agents.recorded.scanning import Scan, scan
from saliency.errors import SaliencyError
from saliency.recorded.scoring import recorded_scores, sham_scores
from saliency.recorded.shot import RecordedShot
from saliency.scores import Scores
from studies.errors import StudyError
from studies.jobs.kinds import Progress
from studies.jobs.payloads import Json
from studies.models import Job
from studies.sources.games.jobs import store_drawing, store_scores
from studies.sources.recordings.payloads import (
    ClipDrawing,
    GameScan,
    LastActions,
    MomentScores,
    OptionValues,
    RecordedMoment,
    SetChoice,
    StoredGame,
)
from studies.storage.files import fetch, scratch


def scan_game(job: Job, progress: Progress, payload: GameScan) -> Json:
    with _opened(payload.game, payload.picking.actions) as game:
        found = scan(
            game,
            payload.digest,
            payload.picking,
            predicted=payload.predicted,
            stops=payload.stops,
            whole=payload.whole,
            taken=payload.taken,
        )
    return {"files": [default_storage.save(f"games/{job.key}.json", ContentFile(found.model_dump_json().encode()))]}


def compose(job: Job, progress: Progress, payload: SetChoice) -> Json:
    def scans() -> Iterator[Scan]:
        for name in payload.games:
            with default_storage.open(name) as file:
                yield Scan.model_validate_json(file.read())

    try:
        picked = choose(
            scans(),
            payload.picking,
            predicted=payload.predicted,
            foils=payload.foils,
            rejected=payload.rejected,
            tolerance=payload.tolerance,
        )
    except TooFew as error:
        return {"shortfall": error.shortfall.model_dump()}
    except AgentError as error:
        raise StudyError(f"The clip set {payload.clips!r}: {error}") from None
    moments = picked.chosen.model_dump(mode="json")
    return {"moments": moments, "alike": picked.alike, "against_values": picked.against_values}


def score(job: Job, progress: Progress, payload: MomentScores) -> Json:
    def real(moment: RecordedMoment) -> Scores:
        with _opened(moment.game, moment.actions) as game:
            return recorded_scores(game, moment.start, moment.stop, payload.scoring.wrapped)

    own, scores = payload.shot, real(payload.shot)
    if payload.lent:
        lent = real(payload.lent)
        with _opened(own.game, own.actions) as game:
            scores = sham_scores(game, scores, lent, payload.scoring, zlib.crc32(own.game.arrays.encode()))
    return store_scores(job, scores)


def value_options(job: Job, progress: Progress, payload: OptionValues) -> Json:
    with _opened(payload.game, payload.actions) as game:
        values = game.values
    return {"values": [] if values is None else option_values(values[payload.step], payload.actions, payload.options)}


def read_actions(job: Job, progress: Progress, payload: LastActions) -> Json:
    with _opened(payload.game, ()) as game:
        return {"actions": game.actions[payload.stop - 2 : payload.stop]}


def draw(job: Job, progress: Progress, payload: ClipDrawing) -> Json:
    shots = []
    for moment in payload.shots:
        with _opened(moment.game, moment.actions) as game, scratch() as folder:
            scores = Scores.load(fetch(moment.scores, folder)) if moment.scores else None
            steps = payload.fps, moment.start, moment.stop
            shots.append(RecordedShot(partial(_frames, moment), game.frame_size, *steps, scores))
    return store_drawing(job, payload, shots).as_result()


def _frames(moment: RecordedMoment, steps: Sequence[int]) -> Iterator[Screen]:
    with _opened(moment.game, moment.actions) as game:
        yield from game.frames(steps)


@contextmanager
def _opened(game: StoredGame, actions: Sequence[str]) -> Iterator[RecordedGame]:
    with ExitStack() as stack:
        arrays = stack.enter_context(default_storage.open(game.arrays))
        video = stack.enter_context(default_storage.open(game.video)) if game.video else None
        try:
            yield RecordedGame(arrays, video, actions, game.reading)
        except (AgentError, SaliencyError) as error:
            raise StudyError(f"{game.name} {error}") from None
