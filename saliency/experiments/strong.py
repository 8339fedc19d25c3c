"""Strong agents: the perturbation map beside the gradient, and how much of each lies on things that move."""

import numpy as np

from agents.environments import screen_height
from saliency.drawing.geometry import on_screen
from saliency.experiments.sheet import sheet
from saliency.experiments.trial import Exhibit, Row, Trial, perturbation, pictures, share, typical_steps
from saliency.explanation import Explanation
from saliency.inspecting.side_by_side import Tile

MOTION = Explanation(explain="sham", sham="motion", match_brightness=False)
STRIDE = MOTION.arguments["stride"]
NEAR = np.exp(-1)  # the motion map's value one mask radius away from a moving pixel


def run(trial: Trial) -> Exhibit:
    columns, table = [], list[Row]()
    for agent in trial.agents:
        blur = perturbation(agent)
        *maps, motion = trial.panels(
            agent, blur, Explanation(explain="gradient", target=blur.arguments["target"]), MOTION
        )
        steps = typical_steps(maps[0], 1)
        columns.append([(f"{agent.name}, {each.explanation.explain}", pictures(each, steps)[0]) for each in maps])
        shares: Row = {f"{panel.explanation.explain}_near_motion": _near_motion(panel, motion) for panel in maps}
        table.append({"agent": agent.name, "area_near_motion": float((motion.scores["actor"] > NEAR).mean()), **shares})
    return Exhibit(sheet(list(zip(*columns, strict=True)), blur.legend(agent.spec.game)), table)


def _near_motion(panel: Tile, motion: Tile) -> float | None:
    """The mean share of the actor's map. The gradient is squared first, as the perturbation's score is a square."""
    view, shares = panel.shot.agent.spec.preprocessing, []
    height = screen_height(panel.shot.agent.spec.game)
    for grid, moving in zip(panel.scores["actor"], motion.scores["actor"], strict=True):
        mass = (
            on_screen(grid**2, 1, view, height)
            if panel.explanation.explain == "gradient"
            else on_screen(grid, STRIDE, view, height)
        )
        near = on_screen(moving, STRIDE, view, height) > NEAR
        shares += [mass.clip(min=0)[near].sum() / mass.clip(min=0).sum()] if grid.any() else []
    return share(sum(shares), len(shares))
