"""The games that PPO learns from, with their reward: played in this process, or shared among several."""

import multiprocessing
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from agents.errors import AgentError
from agents.spec import AgentSpec
from agents.training.games import TrainingGame
from agents.training.optimiser import to_bytes
from agents.training.rewards import Reward, Transition

Observation = NDArray[Any]  # (size, size, channels) bytes, or features


class Outcome(NamedTuple):
    """Of one step in one game."""

    following: Observation  # if the step ended the game, the first one of the next game
    reward: float = 0.0
    alive: bool = True  # not where the step cost a life or ended the game
    score: float | None = None  # of the whole game, if the step ended it
    cut_off: Observation | None = None  # the game's last one, if only the time limit ended it


class Arena:
    """Each game has a generator of its own, so it makes no difference which process plays it."""

    def __init__(
        self, spec: AgentSpec, changes: Sequence[str], scale: Callable[[float], float], rngs: list[np.random.Generator]
    ) -> None:
        self._spec, self._reward = spec, Reward(spec, changes, scale)
        self._games = [TrainingGame(spec, rng) for rng in rngs]

    def start(self) -> list[Outcome]:
        return [Outcome(self._seen(game)) for game in self._games]

    def step(self, actions: list[int]) -> list[Outcome]:
        return [self._step(game, action) for game, action in zip(self._games, actions, strict=True)]

    def _step(self, game: TrainingGame, action: int) -> Outcome:
        emulator, lives = game.emulator, game.emulator.lives
        points = game.step(action)
        reward = self._reward(Transition(action, points, emulator.lives < lives, emulator))
        if not emulator.over:
            return Outcome(self._seen(game), reward, alive=emulator.lives >= lives)
        score, cut_off = game.score, self._seen(game) if emulator.cut_off else None
        game.restart()
        return Outcome(self._seen(game), reward, False, score, cut_off)

    def _seen(self, game: TrainingGame) -> Observation:
        return game.view.observation if self._spec.features else to_bytes([game.view.observation])[0].numpy()


MakeArena = Callable[[list[np.random.Generator]], Arena]


class SharedArena:
    """An arena in each of several processes. They end when this object does, since that closes their connections."""

    def __init__(self, make: MakeArena, rngs: list[np.random.Generator], workers: int) -> None:
        make([])  # a mistake in the reward is told once, from here
        context = multiprocessing.get_context("spawn")
        self._connections: list[Connection] = []
        for share in _shares(rngs, min(workers, len(rngs))):
            ours, theirs = context.Pipe()
            self._connections.append(ours)
            with theirs:
                context.Process(target=_serve, args=(theirs, make, share), daemon=True).start()

    def start(self) -> list[Outcome]:
        return self._ask([None] * len(self._connections))

    def step(self, actions: list[int]) -> list[Outcome]:
        return self._ask(_shares(actions, len(self._connections)))

    def _ask(self, shares: Sequence[list[int] | None]) -> list[Outcome]:
        try:
            for connection, share in zip(self._connections, shares, strict=True):
                connection.send(share)
            return [outcome for connection in self._connections for outcome in connection.recv()]
        except (EOFError, ConnectionError):
            raise AgentError("a process that played the games has ended. The same command resumes the run.") from None


def _serve(connection: Connection, make: MakeArena, rngs: list[np.random.Generator]) -> None:
    arena = make(rngs)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt), threadpool_limits(1):
        while True:
            actions = connection.recv()
            connection.send(arena.start() if actions is None else arena.step(actions))


def _shares(items: list[Any], count: int) -> list[list[Any]]:
    return [items[part * len(items) // count : (part + 1) * len(items) // count] for part in range(count)]
