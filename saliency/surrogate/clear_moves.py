"""The moments of an agent's games at which people could be asked for its move, as a table to learn from or test on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agents.agent import Agent
from agents.environments import known_environments, moves_in, start_game
from agents.moments.candidates import Scout
from agents.moments.survey import survey
from agents.recording import Recording
from agents.selection import Selection
from saliency.errors import SaliencyError
from saliency.surrogate.cues import bands, measures
from saliency.surrogate.games import FEWEST_GAMES, Progress, seeds
from saliency.surrogate.watching import Look, Watcher

GAME_STEPS = (300, 2000)  # where a game is cut off, from the fewest steps asked for to the most
ANY_CLEAR_MOVE = Selection(select="random", seconds=1)  # the tree looks back for a second


@dataclass(frozen=True)
class ClearMoves:
    game: str
    steps_per_second: float
    steps: int  # played in all
    games: int
    looks: tuple[Look, ...]  # the last step of a clip that would ask for the move
    seconds: NDArray[np.float64]  # (moves,): how far into its game each lies
    values: NDArray[np.float32]  # (moves, cues): the bands
    answers: NDArray[np.int64]  # (moves,): among the game's directions


def require_moves(game: str) -> None:
    known = [each.name for each in known_environments(lambda each: each.moves and each.cast)]
    if game not in known:
        raise SaliencyError(
            f"the player's move can be read in {', '.join(known)}, not in {game}. A surrogate of that game "
            "can neither predict the move nor play."
        )


def clear_moves(
    agent: Agent, steps: int, seed: int, *, held_out: bool = False, progress: Progress | None = None
) -> ClearMoves:
    """From at least `steps` of play. Held-out games share no seed with those to learn from."""
    game, rate = agent.spec.game, agent.spec.emulator.steps_per_second
    require_moves(game)
    longest, unplayed = int(np.clip(steps // FEWEST_GAMES, *GAME_STEPS)), seeds(seed, held_out)
    found: list[tuple[Look, int, str]] = []
    played = games = 0
    while played < steps:
        batch = list(islice(unplayed, min(FEWEST_GAMES, -(-(steps - played) // longest))))
        for each, surveyed in survey(agent, batch, longest):
            # A scout leaves out what it saw in earlier games, but a route counts as often as the agent takes it.
            candidates = Scout(agent.spec, ANY_CLEAR_MOVE, True).candidates(each, surveyed)
            answers = {candidate.stop - 1: candidate.answer for candidate in candidates}
            watched = enumerate(_watch(agent, each.recording))
            found += [(watcher.look(), step, answer) for step, watcher in watched if (answer := answers.get(step))]
            played, games = played + len(surveyed), games + 1
            if progress:
                progress(min(played, steps), steps)
    if not found:
        raise SaliencyError(f"{agent.name} made no clear move in {played:,} steps, so a tree has nothing to go by.")
    seen, indices, directions = zip(*found, strict=True)
    values = bands(game, np.array([measures(look) for look in seen]))
    moves = np.array([moves_in(game).directions.index(direction) for direction in directions])
    return ClearMoves(game, rate, played, games, seen, np.array(indices) / rate, values, moves)


def _watch(agent: Agent, recording: Recording) -> Iterator[Watcher]:
    spec = agent.spec
    emulator = start_game(spec.game, spec.emulator, recording.seed)
    watcher = Watcher(spec.game, spec.emulator.steps_per_second)
    for action in recording.actions:
        watcher.see(emulator.frames, emulator.ram)
        yield watcher
        emulator.step(action)
