"""The jobs for chess puzzles. Only workers start the engine, so it is a job even to ask for its version."""

from dataclasses import asdict
from typing import Any

import chess
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents.boards.answer_keys import judge, tempting_mistake
from agents.boards.stockfish import Stockfish, stockfish
from agents.errors import AgentError
from saliency.boards import chess_scores, chess_svg
from saliency.boards.advised import advised_svgs
from saliency.boards.names import ENGINE_METHODS
from studies.errors import StudyError
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.protocols.content import Drawn, Panel, Side
from studies.sources.puzzles.payloads import AdviceDrawing, BoardDrawing, EngineQuery, KeyCheck, MistakeSearch, Puzzle

SIZE = 640


def name_engine(job: Job, progress: Progress, payload: EngineQuery) -> dict[str, Any]:
    try:
        with stockfish() as engine:
            return {"name": engine.name}
    except AgentError as error:
        if payload.needed:
            raise
        return {"name": None, "problem": str(error)}


def check_key(job: Job, progress: Progress, payload: KeyCheck) -> dict[str, Any]:
    with stockfish() as engine:
        _expect(payload, engine)
        return asdict(judge(engine, chess.Board(payload.fen), chess.Move.from_uci(payload.move)))


def find_mistake(job: Job, progress: Progress, payload: MistakeSearch) -> dict[str, Any]:
    with stockfish() as engine:
        _expect(payload, engine)
        return {"move": tempting_mistake(engine, chess.Board(payload.fen), chess.Move.from_uci(payload.move))}


def draw(job: Job, progress: Progress, payload: BoardDrawing) -> dict[str, Any]:
    fen, move, method = payload.fen, payload.move, payload.method
    made_with = _made_with(payload, method)
    return _stored(job.key, chess_svg(fen, chess_scores(fen, move, method) if method else None)) | made_with


def draw_advised(job: Job, progress: Progress, payload: AdviceDrawing) -> dict[str, Any]:
    made_with = _made_with(payload, payload.method)
    svgs = advised_svgs(payload.fen, [payload.move, payload.wrong], payload.method)
    boards = [_stored(f"{job.key}-{number}", svg) | made_with for number, svg in enumerate(svgs)]
    return {"boards": boards, "files": [file for board in boards for file in board["files"]]}


def _stored(name: str, svg: str) -> dict[str, Any]:
    file = default_storage.save(f"stimuli/{name}.svg", ContentFile(svg.encode()))
    return Drawn(Side(panels=(Panel(kind="image", file=file, width=SIZE, height=SIZE),)), "").as_result()


def _made_with(payload: Puzzle, method: str | None) -> dict[str, str]:
    if method not in ENGINE_METHODS:
        return {}
    with stockfish() as engine:
        _expect(payload, engine)
        return {"engine": engine.name}


def _expect(payload: Puzzle, engine: Stockfish) -> None:
    """Or else one version's result would be stored under another's key."""
    if (expected := payload.engine or engine.name) != engine.name:
        raise StudyError(
            f"this study was begun with {expected}, and a worker has {engine.name}. Give all workers the same version. "
            "To go on with another than the first, change anything in the study and publish it again"
        )
