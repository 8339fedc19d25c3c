"""What has to be known of an adviser before anyone plays: its colour scale, its values' spread, and its speed."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.agent import Agent
from saliency.clip import Progress
from saliency.explanation import Explanation
from saliency.live.game import FORBIDDEN, LiveGame, png
from saliency.live.states import SAMPLE_SEED, advised
from saliency.scale import Scale, colour_scale

STATES = 48
APART = 1  # second of play between two of them
RANDOM = 0.2  # the share of random actions, since people come to states that the agent would avoid
TIMED = 5  # states, after which a slow adviser is given up


@dataclass(frozen=True)
class Sample:
    scale: Scale
    spread: float  # the mean distance between the best action's value and the worst's
    seconds: float  # the median time of a step, with its explanation and its picture
    step_seconds: float  # that of the step alone


def sample(agent: Agent, explanation: Explanation, cache: Path | None, slowest: float, progress: Progress) -> Sample:
    """The games are the same for every clip set, so practice and test have one scale."""
    rng, gap = np.random.default_rng(0), max(1, round(APART * agent.spec.emulator.steps_per_second))
    game, found, spreads, steps, times = None, [], [], [], list[float]()
    while len(times) < STATES and not (len(times) >= TIMED and statistics.median(times) > slowest):
        game = game or LiveGame(agent, SAMPLE_SEED + len(times), explanation)
        begun = _clock()
        scores = game.scores(advised(game.losses, 0, False), cache)
        found += [scores] if scores else []
        png(game.drawn(scores, colour_scale(explanation, found[-1:]))[0])
        shown = _clock()
        spreads.append(max(loss for loss in game.losses if loss < FORBIDDEN))
        for _ in range(gap):
            best, before = advised(game.losses, 0, False), _clock()
            game.move(int(rng.integers(len(game.losses))) if rng.random() < RANDOM else best)
            steps.append(_clock() - before)
            if game.over:
                break
        times.append(shown - begun + steps[-1])
        game = None if game.over else game
        progress(len(times), STATES)
    return Sample(colour_scale(explanation, found), statistics.fmean(spreads), *map(statistics.median, (times, steps)))


def _clock() -> float:
    """Seconds, without those in which this thread waited for a core. A busy machine makes no method slow."""
    try:
        waited = int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        waited = 0
    return time.perf_counter() - waited
