"""What an agent sees of a game."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.environments import observation_shape
from agents.environments.frames import Frames, Screen
from agents.errors import AgentError
from agents.playing.preprocessing import pool, preprocess
from agents.spec import AgentSpec, Preprocessing


@dataclass(frozen=True)
class View:
    """What an agent has seen lately."""

    screens: tuple[Screen, ...]  # the screens behind the stacked frames, oldest first; none behind features
    observation: NDArray[np.float32]  # the game's own, or (channels, size, size) in 0..1 with the stacked frames first


def input_shape(game: str, preprocessing: Preprocessing) -> tuple[int, ...]:
    return observation_shape(game) or (channels(game, preprocessing), preprocessing.size, preprocessing.size)


def channels(game: str, preprocessing: Preprocessing) -> int:
    """How many an observation has. Of a vector, that is its length."""
    if own := observation_shape(game):
        return own[0]
    if not preprocessing.objects:
        return preprocessing.stack
    from agents.objects import kinds

    return preprocessing.stack + len(kinds(game))


def observe(spec: AgentSpec, screens: Sequence[Screen]) -> NDArray[np.float32]:
    """The observation that these screens (oldest first, as in `View.screens`) give, edited or not."""
    if observation_shape(spec.game):
        raise AgentError(f"agents of {spec.game} do not see the screen, so a change to it would not reach them.")
    return _stack(spec, [preprocess(screen, spec.preprocessing)[None] for screen in screens], screens[-1])


def _stack(spec: AgentSpec, frames: list[NDArray[np.float32]], newest: Screen) -> NDArray[np.float32]:
    if spec.preprocessing.objects:
        from agents.objects import planes  # most agents can do without the detector's imports

        frames = [*frames, planes(newest, spec.game, spec.preprocessing)]
    return np.concatenate(frames)


def look(spec: AgentSpec, frames: Frames, before: View | None = None) -> View:
    """The view after `frames`. At the start of an episode the first screen, or a black one, fills the stack."""
    if frames.observation is not None:
        return View((), frames.observation)
    seen, screen = spec.preprocessing, frames.last
    if spec.emulator.max_pool:
        screen = pool(screen, frames.previous if frames.paired is None else frames.paired, seen)
    frame, stack = preprocess(screen, seen)[None], seen.stack
    if before is None or frames.fresh:
        kept = seen.padding == "first"
        before = View((screen * kept,) * stack, np.concatenate([frame * kept] * stack))
    return View((*before.screens[1:], screen), _stack(spec, [before.observation[1:stack], frame], screen))
