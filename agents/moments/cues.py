"""Cues: the single numbers that a viewer can read off the end of a clip. They are places, offsets and motions."""

import math
from collections.abc import Sequence

import numpy as np

from agents.environments import moves_in
from agents.environments.frames import Point
from agents.moments.tracking import Sighting, centres
from agents.objects import kinds
from agents.selection import controlled

Places = dict[str, Point]  # by what a viewer would call each thing. Things that are not on screen are left out
Cues = dict[str, float]  # in pixels, by their description. x grows to the right, and y downward

BALL = "the ball"  # what a game with a court calls it
AXES = ("y", "x")
MOTION_SECONDS = (0.15, 0.5)  # motion is read over these times, and over the last step


def places(game: str, sighting: Sighting, player: Point) -> Places:
    """Where the player is, and the nearest object of each kind."""
    found = {controlled(game): player}
    for kind, name in moves_in(game).watched.items():
        if len(points := centres(sighting.boxes, kinds(game).index(kind))):
            row, column = points[np.square(points - player).sum(axis=1).argmin()].tolist()
            found[name] = row, column
    return found


def read_cues(game: str, history: Sequence[Places], steps_per_second: float) -> Cues:
    """`history` has one entry for each step of the clip."""
    now, player = history[-1], controlled(game)
    if player not in now:
        return {}
    spans = {"the last step": 1} | {f"{time:g} s": max(1, round(time * steps_per_second)) for time in MOTION_SECONDS}
    moves = moves_in(game)
    unmoving = {name for kind, name in moves.watched.items() if kind in moves.unmoving}
    cues: Cues = {}
    for name, point in now.items():
        for axis, letter in enumerate(AXES):
            steered = moves.axes[axis]
            if name == player and not steered:
                continue
            cues[f"{name}'s {letter}"] = point[axis]
            if name != player and steered:
                cues[f"{name}'s {letter} minus {player}'s"] = point[axis] - now[player][axis]
            for words, steps in () if name in unmoving else spans.items():
                if before := history[max(len(history) - 1 - steps, 0)].get(name):
                    cues[f"the change in {name}'s {letter} over {words}"] = point[axis] - before[axis]
        if name != player:
            cues[f"the distance to {name}"] = round(math.dist(point, now[player]), 1)
    return cues | _landing(game, cues)


def is_gap(cue: str) -> bool:
    """Whether it says how far the player is from something."""
    return " minus " in cue or cue.startswith("the distance to ")


def _landing(game: str, cues: Cues) -> Cues:
    """It takes knowledge of the game to see this one, but none of the agent."""
    court = moves_in(game).court
    if court is None or f"the change in {BALL}'s x over {MOTION_SECONDS[0]:g} s" not in cues:
        return {}
    y, x = (cues[f"{BALL}'s {letter}"] for letter in AXES)
    down, right = (cues[f"the change in {BALL}'s {letter} over {MOTION_SECONDS[0]:g} s"] for letter in AXES)
    if (landing := court.landing((y, x), (down, right))) is None:
        return {}
    player = f"{controlled(game)}'s {AXES[court.axis]}"
    return {f"where {BALL} will land minus {player}": round(landing - cues[player], 1)}
