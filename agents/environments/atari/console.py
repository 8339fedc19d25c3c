"""What all Atari games share. Readable without the emulator."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agents.environments.atari.joystick import minimal_actions
from agents.environments.record import Environment

EMULATOR = "agents.environments.atari_emulator:Emulator"
SUITE = "the Arcade Learning Environment (Bellemare et al., 2013)"
# ale-py ships these cartridges, but they need two players and it exits the process when asked to load one.
TWO_PLAYER_GAMES = frozenset({"combat", "joust", "maze_craze", "warlords"})


def atari_game(name: str, **facts: Any) -> Environment:
    # In Q*bert and Tetris, what was played before shows through a restored state, so no untried game is trusted.
    usual = {"flicker": True, "restorable": False, "joystick": minimal_actions(name), "suite": SUITE}
    return Environment(name=name, simulator=EMULATOR, steps_per_second=None, own_chance=False, **usual | facts)


def cartridges() -> list[str]:
    """ale-py's names of the one-player games."""
    package = find_spec("ale_py")
    assert package and package.origin
    return sorted({rom.stem for rom in Path(package.origin).with_name("roms").glob("*.bin")} - TWO_PLAYER_GAMES)


def without_version(text: str) -> str:
    """The game in a name of Gymnasium's, such as `ALE/Pong-v5`. None has a v1: Blackjack-v1 is no cartridge."""
    return re.sub(r"^ale/|(noframeskip|deterministic)?-v[02-9]$", "", text.strip().lower())


def own_skip(text: str) -> tuple[int, int] | None:
    """The least and the most frames in a step of such a name, before any wrapper. None if it is no id."""
    name = text.strip().lower()
    if without_version(name) == name.removeprefix("ale/"):
        return None
    return (1, 1) if "noframeskip" in name else version_settings(name).get("frame_skip", (2, 4))


def version_settings(text: str) -> dict[str, Any]:
    """The emulator's settings that such a name stands for. Those of v4 are the ones that checkpoints usually have."""
    name = text.strip().lower()
    if name.endswith("-v5"):
        return {"frame_skip": (4, 4), "sticky": 0.25}
    frames = 3 if "spaceinvaders" in name else 4  # Gym's one exception
    skip = {"frame_skip": (frames, frames)} if "deterministic-v" in name else {}
    return skip | ({"sticky": 0.25} if name.endswith("-v0") else {})
