"""Debugging a weak agent: its maps just before it loses a life, and how much each kind of object matters to it."""

from itertools import pairwise

import numpy as np

from agents.environments import environment
from agents.playing.replaying import replay
from saliency.drawing.geometry import on_screen
from saliency.experiments.sheet import sheet
from saliency.experiments.trial import Exhibit, Row, Trial, pictures, typical_steps
from saliency.explanation import Explanation
from saliency.inspecting.side_by_side import Tile
from saliency.shot import Shot

BLUR, OBJECTS = Explanation(explain="perturbation"), Explanation(explain="object")

WARNING_FRAMES = (36, 12)  # how long before the fatal frame the pictures are taken
SHOWN = 4


def run(trial: Trial) -> Exhibit:
    rows, table = [], list[Row]()
    for agent in trial.agents:
        blur, objects = trial.panels(agent, BLUR, OBJECTS)
        captions = _before_losses(blur.shot) or {step: f"step {step}" for step in typical_steps(blur, SHOWN)}
        steps = sorted(captions)[:SHOWN]
        for panel in (blur, objects):
            labels = (f"{panel.explanation.explain}, {captions[step]}" for step in steps)
            rows.append(list(zip(labels, pictures(panel, steps), strict=True)))
        table += _by_kind(blur, objects) or [{"agent": agent.name, "kind": None, "map_on_it": None, "removal": None}]
    game = agent.spec.game
    return Exhibit(sheet(rows, BLUR.legend(game) + OBJECTS.legend(game)), table)


def _before_losses(shot: Shot) -> dict[int, str]:
    spec = shot.agent.spec
    skip = sum(spec.emulator.frame_skip) / 2
    pairs = pairwise(replay(shot.agent, shot.recording, shot.start, shot.stop))
    return {
        step: f"{warning / 60:.1f} s before loss {number}"
        for number, lost in enumerate((now.index for before, now in pairs if now.lives < before.lives), start=1)
        for warning in WARNING_FRAMES
        if (step := lost - round((environment(spec.game).dying_frames + warning) / skip)) >= shot.start
    }


def _by_kind(blur: Tile, objects: Tile) -> list[Row]:
    """`map_on_it` is the perturbation map at an object's centre, as a multiple of the frame's mean. `removal` is the
    size of the object method's value. Both are means over objects and steps."""
    agent, found = blur.shot.agent, dict[str, list[tuple[float, float]]]()
    view, scores = agent.spec.preprocessing, objects.scores
    for grid, *row in zip(blur.scores["actor"], scores["kinds"], scores["boxes"], scores["actor"], strict=True):
        relative = on_screen(grid / (grid.mean() or 1), BLUR.arguments["stride"], view)
        for kind, box, value in zip(*row, strict=True):
            centre = (box[:2] + box[2:]) // 2
            found.setdefault(str(kind), []).append((relative[*centre], abs(value)))
    means = {kind: np.mean(pairs, axis=0).tolist() for kind, pairs in found.items() if kind}
    return [{"agent": agent.name, "kind": kind, "map_on_it": on, "removal": size} for kind, (on, size) in means.items()]
