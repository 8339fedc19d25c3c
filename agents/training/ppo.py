"""PPO (Schulman et al. 2017): an agent learns from the game's rewards alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from agents.agent import Agent
from agents.training.arena import Arena, Observation
from agents.training.exploring import exploration
from agents.training.optimiser import Optimiser, fast_arithmetic, from_bytes
from agents.training.recipe import Recipe
from agents.training.tuning import FEATURES, SCREENS

DISCOUNT = 0.99
CLIP = 0.2
ENTROPY_WEIGHT = 0.01
VALUE_WEIGHT = 0.5


class Experience(NamedTuple):
    """Each part starts with one axis over the steps."""

    observations: Tensor  # (size, size, channels) bytes, or features
    action: Tensor
    log_chance: Tensor
    value: Tensor
    reward: Tensor
    alive: Tensor  # 0 where the step cost a life or ended the game
    beyond: Tensor  # the value of what would have followed, where only the time limit ended the game


class PPO:
    def __init__(self, student: Agent, recipe: Recipe, rng: np.random.Generator) -> None:
        self.student = student
        self._tuning = tuning = FEATURES if student.spec.features else SCREENS
        self._discount = recipe.discount or DISCOUNT
        self.optimiser = Optimiser(student.network, recipe.rate or tuning.rate, momentum=0.8)
        self._rng, self._exploring = rng, exploration(student.action_space)
        self._arena = Arena(student.spec, recipe.reward, tuning.points, rng.spawn(tuning.games))
        self._observations = _stacked([outcome.following for outcome in self._arena.start()])

    def advance(self, done: float) -> tuple[int, list[float]]:
        """One round, when the share `done` of training is over. Gives its steps and the finished games' scores."""
        scores: list[float] = []
        self._exploring.done = done
        games, length = self._tuning.games, self._tuning.length
        with torch.no_grad():
            played = Experience(*map(torch.cat, zip(*(self._step(scores) for _ in range(length)), strict=True)))
            _, following = self._judge(self._observations)
        reward = played.reward * self._tuning.unit + self._discount * played.beyond
        reward, value, alive = (part.view(length, games) for part in (reward, played.value, played.alive))
        advantage = advantages(reward, value, alive, following, self._discount, self._tuning.trace).flatten()
        for _ in range(self._tuning.epochs):
            for rows in torch.from_numpy(self._rng.permutation(games * length)).split(self._tuning.batch):
                batch = Experience(*(part.index_select(0, rows) for part in played))
                self.optimiser.step(self._loss(batch, advantage[rows]), scale=0.05 + 0.95 * (1 - done))
        return games * length, scores

    def _judge(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the value."""
        state = self.student.initial_state(len(observations))
        if self.student.spec.features:
            output = self.student.network(observations, state)
        else:
            with fast_arithmetic():
                output = self.student.network(from_bytes(observations), state)
        return output.logits.float(), output.value.float()

    def _step(self, scores: list[float]) -> Experience:
        observations = self._observations
        logits, value = self._judge(observations)
        drawn, actions = self._exploring.draw(logits, self._rng)
        following, rewards, alive, finished, cut_off = zip(*self._arena.step(actions), strict=True)
        self._observations = _stacked(following)
        scores += [score for score in finished if score is not None]
        beyond = [0.0 if last is None else float(self._judge(_stacked([last]))[1]) for last in cut_off]
        log_chance, _ = self._exploring.judge(logits, drawn)
        return Experience(observations, drawn, log_chance, value, *map(torch.Tensor, (rewards, alive, beyond)))

    def _loss(self, batch: Experience, advantage: Tensor) -> Tensor:
        logits, value = self._judge(batch.observations)
        log_chance, entropy = self._exploring.judge(logits, batch.action)
        valuation = functional.smooth_l1_loss(value, batch.value + advantage)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = (log_chance - batch.log_chance).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
        return VALUE_WEIGHT * valuation - gain - ENTROPY_WEIGHT * entropy


def _stacked(observations: Sequence[Observation]) -> Tensor:
    return torch.from_numpy(np.stack(observations))


def advantages(
    reward: Tensor,
    value: Tensor,
    alive: Tensor,
    following: Tensor,
    discount: float = DISCOUNT,
    trace: float = SCREENS.trace,
) -> Tensor:
    """Generalised advantage estimates (Schulman et al. 2016). All are (steps, games), but `following`, the value
    after the last step, is (games,)."""
    surprise = reward + discount * alive * torch.cat([value[1:], following[None]]) - value
    for step in reversed(range(len(reward) - 1)):
        surprise[step] += discount * trace * alive[step] * surprise[step + 1]
    return surprise
