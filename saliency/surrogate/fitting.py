"""Grows a tree on the agent's own games, and keeps it for next time."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ValidationError

from agents.agent import Agent
from agents.environments import environment, frames_per_step, moves_in
from agents.files import replacing
from saliency.errors import SaliencyError
from saliency.surrogate.clear_moves import ClearMoves, clear_moves
from saliency.surrogate.feature_tree import FeatureTree, grow_on_features, play_features
from saliency.surrogate.features import table
from saliency.surrogate.games import Games, Progress, play
from saliency.surrogate.model import Surrogate
from saliency.surrogate.move_tree import MoveTree
from saliency.surrogate.tree import learn

VERSION = 2  # changes whenever the same arguments would give another tree
DEPTH, MAX_DEPTH = 6, 20
STEPS, STEP_LIMITS = 8_000, (100, 1_000_000)


def fitted(
    agent: Agent,
    depth: int = DEPTH,
    cache: Path | None = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    predicts: Literal["action", "move"] = "action",
    leaves: int | None = None,
) -> Surrogate | MoveTree | FeatureTree:
    """The tree of at most `depth` questions in a rule and at most `leaves` rules, fitted on so many steps of play.
    `cache` is a folder to keep it in."""
    steps = default_steps(agent, predicts) if steps is None else steps
    _check(depth, steps, predicts, leaves)
    path = cache and Path(cache, file_name(agent, depth, steps, seed, predicts, leaves))
    if path:
        with suppress(FileNotFoundError, ValidationError):
            kind = FeatureTree if agent.spec.features else MoveTree if predicts == "move" else Surrogate
            return kind.model_validate_json(path.read_bytes())
    surrogate: Surrogate | MoveTree | FeatureTree
    if agent.spec.features:
        games = play_features(agent, steps, seed, progress=progress)
        surrogate = grow_on_features(agent, games.ahead() if predicts == "move" else games, depth, leaves)
    elif predicts == "move":
        surrogate = grow_for_moves(clear_moves(agent, steps, seed, progress=progress), depth, leaves)
    else:
        surrogate = grow(play(agent, steps, seed, progress=progress), depth, leaves)
    if path:
        with replacing(path) as draft:
            draft.write_text(surrogate.model_dump_json(), encoding="utf-8")
    return surrogate


def file_name(agent: Agent, depth: int, steps: int, seed: int, predicts: str, leaves: int | None) -> str:
    name = f"{VERSION}:{agent.fingerprint}:{depth}:{steps}:{seed}"
    if (predicts, leaves) != ("action", None):
        name += f":{predicts}:{leaves}"
    name += "".join(f":{feature}" for feature in agent.feature_names)  # a tree keeps the words of its rules
    return f"surrogate-{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"


def default_steps(agent: Agent, predicts: str) -> int:
    if agent.spec.features:  # where steps are long they are dear too
        return STEPS // min(frames_per_step(agent.spec.game), 4)
    cast = environment(agent.spec.game).cast
    return cast.move_steps if predicts == "move" and cast and cast.move_steps else STEPS


def grow(games: Games, depth: int, leaves: int | None = None) -> Surrogate:
    """It learns the move that the agent prefers. The move that it draws holds the same knowledge, and noise too."""
    root = learn(table(games.game, games.sprites), games.preferred, games.chances, depth, leaves)
    return Surrogate(game=games.game, moves=games.moves, root=root)


def grow_for_moves(found: ClearMoves, depth: int, leaves: int | None) -> MoveTree:
    moves = tuple(f"move {direction}" for direction in moves_in(found.game).directions)
    root = learn(found.values, found.answers, np.eye(len(moves))[found.answers], depth, leaves)
    return MoveTree(game=found.game, moves=moves, root=root, steps_per_second=found.steps_per_second)


def _check(depth: int, steps: int, predicts: str, leaves: int | None) -> None:
    if not 1 <= depth <= MAX_DEPTH:
        raise SaliencyError(f"a surrogate's depth is from 1 to {MAX_DEPTH}, not {depth}.")
    if not STEP_LIMITS[0] <= steps <= STEP_LIMITS[1]:
        raise SaliencyError(f"a surrogate learns from {STEP_LIMITS[0]} to {STEP_LIMITS[1]:,} steps, not {steps:,}.")
    if predicts not in ("action", "move"):
        raise SaliencyError(f"a surrogate predicts the action or the move, not {predicts!r}.")
    if leaves is not None and leaves < 2:
        raise SaliencyError(f"a surrogate has at least 2 leaves, not {leaves}.")
