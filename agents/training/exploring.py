"""How PPO draws actions around what its network prefers, for each kind of action space."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from agents.environments.spaces import ActionSpace, Continuous, Discrete
from agents.spec import Action
from agents.training.games import sample

FIRST_SPREAD, LAST_SPREAD = 0.6, 0.15  # of the noise on a continuous action's scale from -1 to 1


@dataclass
class Softmax:
    space: ActionSpace
    done: float = 0  # the share of training that is over

    def draw(self, logits: Tensor, rng: np.random.Generator) -> tuple[Tensor, list[Action]]:
        """What was drawn for each row, and the actions that this stands for."""
        drawn = sample(logits.log_softmax(dim=1).exp(), rng)
        return torch.from_numpy(drawn), drawn.tolist()

    def judge(self, logits: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
        """The log of each draw's chance, and the mean entropy."""
        logs = logits.log_softmax(dim=1)
        return logs.gather(1, drawn[:, None])[:, 0], -(logs.exp() * logs).sum(dim=1).mean()


@dataclass
class Gaussian:
    """The noise shrinks on a schedule, so the agent has no weights for it, and plays without it afterwards."""

    space: ActionSpace
    done: float = 0

    @property
    def spread(self) -> float:
        return FIRST_SPREAD + (LAST_SPREAD - FIRST_SPREAD) * self.done

    def draw(self, logits: Tensor, rng: np.random.Generator) -> tuple[Tensor, list[Action]]:
        drawn = logits + self.spread * torch.from_numpy(rng.standard_normal(logits.shape, np.float32))
        return drawn, [self.space.preferred(row) for row in drawn.numpy()]

    def judge(self, logits: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
        """Both leave out the constants, which no update depends on."""
        return -((drawn - logits) / self.spread).square().sum(dim=1) / 2, torch.zeros(())


EXPLORATIONS: dict[type, type[Softmax | Gaussian]] = {Discrete: Softmax, Continuous: Gaussian}


def exploration(space: ActionSpace) -> Softmax | Gaussian:
    return EXPLORATIONS[type(space)](space)
