"""The jobs for chess puzzles. Only workers start the engine, so it is a job even to ask for its version."""

from dataclasses import asdict
from typing import Any

import chess
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents.boards.answer_keys import judge
from agents.boards.stockfish import Stockfish, stockfish
from agents.errors import AgentError
from saliency.boards import chess_scores, chess_svg
from saliency.boards.names import ENGINE_METHODS
from studies.errors import StudyError
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.protocols.content import Drawn, Panel, Side
from studies.sources.puzzles.payloads import BoardDrawing, EngineQuery, KeyCheck, Puzzle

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


def draw(job: Job, progress: Progress, payload: BoardDrawing) -> dict[str, Any]:
    fen, move, method = payload.fen, payload.move, payload.method
    made_with = {}
    if method in ENGINE_METHODS:
        with stockfish() as engine:
            _expect(payload, engine)
            made_with = {"engine": engine.name}
    svg = chess_svg(fen, chess_scores(fen, move, method) if method else None)
    file = default_storage.save(f"stimuli/{job.key}.svg", ContentFile(svg.encode()))
    return Drawn(Side(panels=(Panel(kind="image", file=file, width=SIZE, height=SIZE),)), "").as_result() | made_with


def _expect(payload: Puzzle, engine: Stockfish) -> None:
    """Or else one version's result would be stored under another's key."""
    if (expected := payload.engine or engine.name) != engine.name:
        raise StudyError(
            f"this study was begun with {expected}, and a worker has {engine.name}. Give all workers the same version. "
            "To go on with another than the first, change anything in the study and publish it again"
        )
