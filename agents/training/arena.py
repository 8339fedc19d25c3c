"""The games that PPO learns from, with their reward."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.spec import Action, AgentSpec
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
    def __init__(
        self, spec: AgentSpec, changes: Sequence[str], scale: Callable[[float], float], rngs: list[np.random.Generator]
    ) -> None:
        self._spec, self._reward = spec, Reward(spec, changes, scale)
        self._games = [TrainingGame(spec, rng) for rng in rngs]

    def start(self) -> list[Outcome]:
        return [Outcome(self._seen(game)) for game in self._games]

    def step(self, actions: list[Action]) -> list[Outcome]:
        return [self._step(game, action) for game, action in zip(self._games, actions, strict=True)]

    def _step(self, game: TrainingGame, action: Action) -> Outcome:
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
