"""Perturbation, SARFA and the gradient for agents that see features. Each array is (steps, features), and
`labels_features` has their names.

Where a pixel method blurs a patch, these put one feature at its mean over the agent's own play."""

from collections.abc import Iterable

import numpy as np
import torch

from agents.agent import Agent
from agents.environments.naming import features_of
from agents.playing import Step
from agents.playing.typical import typical
from saliency.clip import Clip
from saliency.displays.kinds import FEATURE_NAMES, Arrays
from saliency.methods.sarfa_score import sarfa_score
from saliency.scores import stack

BATCH = 512


def perturbation(clip: Clip) -> Arrays:
    return with_names(clip.agent, (_perturbed(clip.agent, step) for step in clip.steps))


def gradient(clip: Clip) -> Arrays:
    """By one spread of each feature, since a gradient by its own unit would rank the units."""
    return with_names(clip.agent, (_gradients(clip.agent, step) for step in clip.steps))


def with_names(agent: Agent, rows: Iterable[Arrays]) -> Arrays:
    arrays = stack(rows)
    steps, names = len(next(iter(arrays.values()))), np.array(features_of(agent.spec))
    return arrays | {FEATURE_NAMES: np.broadcast_to(names, (steps, len(names)))}


def _perturbed(agent: Agent, step: Step) -> Arrays:
    seen, mean = step.observation.ravel(), typical(agent).mean
    changed = np.flatnonzero(seen != mean)
    logits, values = np.zeros((len(seen), len(step.logits))), np.zeros(len(seen))
    for some in np.array_split(changed, len(changed) // BATCH + 1):
        # The last row is unchanged. As part of the batch it is rounded as the others are.
        edited = np.tile(seen, (len(some) + 1, 1))
        edited[np.arange(len(some)), some] = mean[some]
        output = agent.think(edited.reshape(-1, *step.observation.shape), step.state.expand(len(edited), -1))
        logits[some] = (output.logits[:-1].double() - output.logits[-1]).numpy()
        if output.value is not None:
            values[some] = (output.value[:-1].double() - output.value[-1]).numpy()
    found = {
        "actor": 0.5 * np.square(logits).sum(axis=1),
        "sarfa": sarfa_score(step.logits, step.logits + logits, int(step.logits.argmax())),
    }
    return found if step.value is None else found | {"critic": 0.5 * np.square(values)}


@torch.enable_grad()
def _gradients(agent: Agent, step: Step) -> Arrays:
    seen = torch.tensor(step.observation, requires_grad=True)
    output = agent.network(seen[None], step.state)
    heads = {"actor": output.logits[0, step.logits.argmax()], "critic": output.value}
    return {
        name: torch.autograd.grad(head, seen, retain_graph=True)[0].abs().numpy().ravel() * typical(agent).spread
        for name, head in heads.items()
        if head is not None
    }
