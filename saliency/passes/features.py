"""The perturbed passes of an agent that sees features."""

from dataclasses import dataclass

import numpy as np

from agents.agent import Agent
from agents.playing import Step
from agents.playing.typical import typical
from saliency.passes.grid import Perturbed

BATCH = 512


@dataclass(frozen=True)
class FeaturePasses:
    """Where a pixel method blurs a patch, this puts one feature at its mean over the agent's own play."""

    agent: Agent

    def __call__(self, step: Step) -> Perturbed:
        seen, mean = step.observation.ravel(), typical(self.agent).mean
        changed = np.flatnonzero(seen != mean)
        logits, values = np.zeros((len(seen), len(step.logits))), np.zeros(len(seen))
        for some in np.array_split(changed, len(changed) // BATCH + 1):
            # The last row is unchanged. As part of the batch it is rounded as the others are.
            edited = np.tile(seen, (len(some) + 1, 1))
            edited[np.arange(len(some)), some] = mean[some]
            output = self.agent.think(edited.reshape(-1, *step.observation.shape), step.state.expand(len(edited), -1))
            logits[some] = (output.logits[:-1].double() - output.logits[-1]).numpy()
            if output.value is not None:
                values[some] = (output.value[:-1].double() - output.value[-1]).numpy()
        return Perturbed(logits, None if step.value is None else values)
