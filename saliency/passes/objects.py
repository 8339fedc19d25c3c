"""What each object on the screen is worth to an agent, by painting it over."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from agents.environments.frames import Screen
from agents.networks import Network
from agents.objects import Box, detect, erase
from agents.playing import Step, observe
from agents.spec import AgentSpec

BATCH = 16
REACH = 24  # screen pixels: no sprite moves further between two stacked frames


def worth_of_objects(
    network: Network, spec: AgentSpec, step: Step, device: torch.device
) -> tuple[list[Box], NDArray[np.float64]]:
    """The objects, and their values (objects, heads). An actor-critic agent has no Q, so two heads stand in: the
    log-probability of its preferred action, since a logit can shift without changing any choice, and its value."""
    screens = step.view.screens
    boxes = detect(screens[-1], spec.game)
    tracks = _tracks(boxes, screens, spec.game)
    action = step.explained

    @torch.no_grad()
    def worth(observations: list[np.ndarray]) -> np.ndarray:
        """(observations, heads)"""
        output = network(
            torch.from_numpy(np.stack(observations)).to(device), step.state.to(device).expand(len(observations), -1)
        )
        logits = output.logits.cpu().double()
        if output.value is None:
            return logits[:, action, None].numpy()
        return torch.stack([logits.log_softmax(dim=1)[:, action], output.value.cpu().double()], dim=1).numpy()

    whole = worth([step.observation])
    values = np.zeros((len(boxes), whole.shape[1]))
    for first in range(0, len(boxes), BATCH):
        erased = [
            observe(
                spec,
                [erase(screen, box, spec.game) if box else screen for screen, box in zip(screens, track, strict=True)],
            )
            for track in tracks[first : first + BATCH]
        ]
        # An object that the agent cannot see is worth exactly 0, not the rounding between two batch sizes.
        seen = np.array([[not np.array_equal(each, step.observation)] for each in erased])
        values[first : first + BATCH] = np.where(seen, whole - worth(erased), 0)
    return boxes, values


def _tracks(boxes: list[Box], screens: Sequence[Screen], game: str) -> list[list[Box | None]]:
    """For each object of the newest screen, its box in every stacked screen, oldest first; None where it is absent."""
    tracks: list[list[Box | None]] = [[box] for box in boxes]
    latest = list(boxes)
    for screen in reversed(screens[:-1]):
        matches = _match(latest, detect(screen, game))
        for index, track in enumerate(tracks):
            track.insert(0, matches.get(index))
            latest[index] = matches.get(index, latest[index])
    return tracks


def _match(later: list[Box], earlier: list[Box]) -> dict[int, Box]:
    """Pairs objects of one kind, one to one, so that they have moved as little as possible."""
    if not later or not earlier:
        return {}
    centres = [np.array([box.centre for box in boxes]) for boxes in (later, earlier)]
    distances = np.linalg.norm(centres[0][:, None] - centres[1], axis=2).clip(max=REACH)
    distances[np.not_equal.outer([box.kind for box in later], [box.kind for box in earlier])] = REACH
    # The root favours leaving a row of dots in place over shifting each by one.
    pairs = zip(*linear_sum_assignment(np.sqrt(distances)), strict=True)
    return {int(row): earlier[column] for row, column in pairs if distances[row, column] < REACH}
