"""Deletion and insertion curves, after Petsiuk et al. 2018: do the cells that a map ranks first decide the output?

A deleted cell is painted with the background. Blurring it would favour the methods that are built on blurring.
A deleted feature is put at its mean.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from agents.agent import Agent
from agents.playing import Step
from agents.playing.typical import typical
from saliency.passes.batched import CPU_BATCH
from saliency.quality.cells import Maps, cell_of_pixel

Curves = NDArray[np.float64]  # (2, counts): deletion, then insertion
BASELINE_DRAWS = 3


def counts(cells: int) -> list[int]:
    """0, 1, 2, 4... and all. They double because people see little of a map beyond its first few cells."""
    return [0, *(2**power for power in range(int(np.log2(cells / 1.5)) + 1)), cells]


def curves(agent: Agent, step: Step, importance: NDArray[np.float64], target: str, rng: np.random.Generator) -> Curves:
    """The distance from the agent's real output with the first cells deleted, and with only those cells shown. For
    the actor the action space measures it, and for the critic it is the change in value."""
    shuffled = rng.permutation(len(importance))  # ties must not be settled from the top left
    ranks = shuffled[np.argsort(-importance[shuffled], kind="stable")].argsort()
    shape = step.observation.shape
    if agent.spec.features:
        cells, empty = np.arange(len(ranks)).reshape(shape), typical(agent).mean.reshape(shape)
    else:
        cells, empty = cell_of_pixel(shape[-1])[None], _background(step)
    first = np.less.outer(ranks[cells], counts(len(ranks)))
    edited = np.where(np.moveaxis(np.concatenate([first, ~first], axis=-1), -1, 0), empty, step.observation)
    edited = np.ascontiguousarray(edited)
    batches = np.array_split(edited, -(-len(edited) // CPU_BATCH))
    outputs = [agent.think(batch, step.state.expand(len(batch), -1)) for batch in batches]
    if target == "critic":
        values = torch.cat([output.value for output in outputs if output.value is not None]).double()
        return (values - values[0]).abs().numpy().reshape(2, -1)
    return agent.action_space.distances(torch.cat([output.logits for output in outputs]).numpy()).reshape(2, -1)


def mean_curves(agent: Agent, steps: list[Step], maps: Maps, target: str, rng: np.random.Generator) -> Curves:
    return np.mean([curves(agent, step, row, target, rng) for step, row in zip(steps, maps, strict=True)], axis=0)


def baselines(agent: Agent, steps: list[Step], target: str, rng: np.random.Generator) -> dict[str, Curves]:
    """Most of a screen is empty, so a map beats a random order by merely knowing where the sprites are. The second
    baseline knows that too: it takes the cells that hold anything first, in random order. Of features it takes
    those first that lie furthest from their mean."""
    if agent.spec.features:
        harder, first = "unusual", np.abs([typical(agent).unusual(step.observation) for step in steps], dtype=float)
    else:
        cells = cell_of_pixel(steps[0].observation.shape[-1]).ravel()
        drawn = [(step.observation != _background(step)).any(axis=0).ravel() for step in steps]
        harder, first = "sprites", np.array([np.bincount(cells, pixels) > 0 for pixels in drawn], float)
    return {
        name: np.mean([mean_curves(agent, steps, maps, target, rng) for _ in range(BASELINE_DRAWS)], axis=0)
        for name, maps in {"random": np.zeros_like(first), harder: first}.items()
    }


def advantage(found: Curves, baseline: Curves) -> NDArray[np.float64]:
    """(2,): how much further deletion moves the output, and how much nearer insertion brings it. The ends of the
    curves are the same for every order and are left out."""
    return np.asarray((found - baseline)[:, 1:-1].mean(axis=1) * [1, -1])


def _background(step: Step) -> NDArray[np.float32]:
    """(channels, 1, 1): each channel's commonest value."""
    tallies = [np.unique(channel, return_counts=True) for channel in step.observation]
    return np.array([values[times.argmax()] for values, times in tallies])[:, None, None]
