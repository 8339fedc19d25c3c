"""The Atari console. A game of which more is known than how to run it has a file of its own here."""

from agents.environments.atari import breakout, ms_pacman, pong, space_invaders
from agents.environments.atari.console import (
    EMULATOR,
    atari_game,
    cartridges,
    own_skip,
    version_settings,
    without_version,
)
from agents.environments.record import Environment

__all__ = ["EMULATOR", "games", "own_skip", "version_settings", "without_version"]


def games() -> list[Environment]:
    known = {each.name: each for each in (breakout.GAME, pong.GAME, space_invaders.GAME, ms_pacman.GAME)}
    return [*known.values(), *(atari_game(name) for name in cartridges() if name not in known)]
