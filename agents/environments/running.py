"""Starts games. Every simulator is built here."""

import math
from functools import cache

from agents.environments.record import resolve
from agents.environments.registry import environment, runnable
from agents.environments.simulator import Simulator
from agents.errors import AgentError
from agents.spec import MOST_FEATURES, Dimension, EmulatorSettings, neutral_names


def start_game(game: str, settings: EmulatorSettings | None = None, seed: int = 0) -> Simulator:
    """`settings` are those of the agent that is to play."""
    record = runnable(game)
    if settings and record.settings and settings.steps_per_second != record.steps_per_second:
        raise AgentError(
            f"{record.name} makes {record.steps_per_second:g} steps a second and has no emulator settings, but the "
            "agent was made with others. Add the agent again."
        )
    return resolve(record.simulator)(record.name, settings or record.settings or EmulatorSettings(), seed)


def fixed_settings(game: str) -> EmulatorSettings | None:
    """Those of all the game's agents. None in an Atari game, where each has its own."""
    if (record := environment(game)).joystick:
        return None
    sample = _sample(game)
    rate = record.steps_per_second or sample.steps_per_second
    actions = {"actions": tuple(sample.action_names), "dimensions": dimensions(game)}
    return EmulatorSettings(frame_skip=(1, 1), frames_per_second=rate, **actions)


def frames_per_step(game: str) -> int:
    return 1 if environment(game).joystick else _sample(game).frames_per_step


def action_names(game: str) -> tuple[str, ...]:
    """Such as ("NOOP", "FIRE", "RIGHT", "LEFT")."""
    return environment(game).joystick or tuple(_sample(game).action_names)


def dimensions(game: str) -> tuple[Dimension, ...]:
    """Those of its continuous actions."""
    return () if environment(game).joystick else tuple(_sample(game).dimensions)


def feature_names(game: str) -> tuple[str, ...]:
    """One for each number of the game's own observation. There are none where agents see the screen."""
    count = math.prod(observation_shape(game) or (0,))
    if count > MOST_FEATURES:
        return ()
    return tuple(_sample(game).feature_names) or neutral_names("feature", count)


def screen_shape(game: str) -> tuple[int, int]:
    """Rows and columns."""
    rows, columns, _ = _sample(game).frames.last.shape
    return rows, columns


def screen_height(game: str) -> int:
    return screen_shape(game)[0]


def observation_shape(game: str) -> tuple[int, ...] | None:
    """None where agents see the screen."""
    seen = _sample(game).frames.observation
    return None if seen is None else seen.shape


@cache
def _sample(game: str) -> Simulator:
    return start_game(game)
