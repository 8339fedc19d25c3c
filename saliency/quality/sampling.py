"""The clips on which methods are checked, and each method's maps of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.environments.naming import features_of
from agents.playing import Step
from agents.playing.replaying import record
from agents.recording import Recording
from saliency.clip import Clip, up_to
from saliency.errors import SaliencyError
from saliency.explanation import Explanation, Scoring
from saliency.quality.cells import Maps, on_cells, on_features
from saliency.scores import Scores
from saliency.scoring import score_clip
from saliency.scoring.isolation import cpu_seconds
from saliency.shot import Shot, frames

STARTS = (50, 400)  # all games begin alike, and every later step has to be replayed for each randomised layer


@dataclass(frozen=True)
class SampledClip:
    recording: Recording
    start: int


@dataclass(frozen=True)
class Mapped:
    maps: Maps
    seconds: float  # of CPU time
    scores: Scores


def sample(agent: Agent, seed: int, steps: int) -> SampledClip:
    """A stretch of one game from a random step on, or its last steps if it ends before."""
    recording = record(agent, seed, int(np.random.default_rng([seed, 3]).integers(*STARTS)) + steps)
    if len(recording) < steps:
        raise SaliencyError(f"the game with seed {seed} ends after {len(recording)} steps, short of a clip of {steps}.")
    if agent.spec.features:  # such games are short, and all end alike
        recording = up_to(recording, int(np.random.default_rng([seed, 5]).integers(steps, len(recording) + 1)))
    return SampledClip(recording, len(recording) - steps)


def map_steps(
    agent: Agent, recording: Recording, steps: list[Step], methods: Mapping[str, Explanation], cache: Path
) -> dict[str, Mapped]:
    """Methods that share their scores are scored once, and each is charged the whole time."""
    scored: dict[Scoring, tuple[float, Scores]] = {}
    mapped, played = {}, up_to(recording, steps[-1].index + 1)
    for name, explanation in methods.items():
        scoring = explanation.scoring
        assert scoring
        if scoring not in scored:
            begun = cpu_seconds()
            scores = score_clip(
                Clip(agent, recording.seed, steps[0].index, iter(steps), cache, recording=played), scoring
            )
            scored[scoring] = cpu_seconds() - begun, scores
        (seconds, scores), spec = scored[scoring], agent.spec
        maps = (
            on_features(scores, explanation, features_of(spec))
            if spec.features
            else on_cells(scores, explanation, spec.preprocessing)
        )
        mapped[name] = Mapped(maps, seconds, scores)
    return mapped


def picture(agent: Agent, clip: SampledClip, explanation: Explanation, scores: Scores) -> Screen:
    """The clip's middle frame, as a participant would see it."""
    shot = Shot(agent, clip.recording, clip.start, scores.stop, scores)
    return next(frames(shot, explanation, None, {(shot.start + shot.stop) // 2}))
