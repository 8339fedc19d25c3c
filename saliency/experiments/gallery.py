"""Every method on one moment of each agent's game, the layouts, and the colours as colour-blind people see them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from agents.agent import Agent
from saliency.displays.legend import LegendEntry
from saliency.experiments.colour_vision import DEFICIENCIES, as_seen
from saliency.experiments.sheet import Cell, sheet
from saliency.experiments.trial import Trial, perturbation, pictures
from saliency.explanation import Explanation
from saliency.inspecting.side_by_side import Tile

COLUMNS = 4
VIEWS = {
    "plain": Explanation(),
    "perturbation, actor": Explanation(explain="perturbation"),
    "perturbation, critic": Explanation(explain="perturbation", target="critic"),
    "perturbation, both": Explanation(explain="perturbation", target="both"),
    "sarfa": Explanation(explain="sarfa"),
    "object, actor": Explanation(explain="object"),
    "object, critic": Explanation(explain="object", target="critic"),
    "object, actor, grey": Explanation(explain="object", style="grey"),
    "gradient": Explanation(explain="gradient"),
    "surrogate": Explanation(explain="surrogate"),
    "sham, unrelated": Explanation(explain="sham"),
    "sham, motion": Explanation(explain="sham", sham="motion"),
}


def gallery(trial: Trial) -> Iterator[tuple[str, Image.Image]]:
    """Yields each picture with its name."""
    seen: list[list[Cell]] = []
    for agent in trial.agents:
        views = {label: view for label, view in VIEWS.items() if not view.problems(agent.spec)}
        panels = dict(zip(views, trial.panels(agent, *views.values()), strict=True))
        both = next(panel for panel in panels.values() if panel.explanation == perturbation(agent))
        step = _telling_step(list(panels.values()))
        cells = [(label, pictures(panel, [step])[0]) for label, panel in panels.items()]
        rows = [cells[first : first + COLUMNS] for first in range(0, len(cells), COLUMNS)]
        yield f"methods-{agent.name}", sheet(rows, _rule(panels["surrogate"], step))
        (picture,) = pictures(both, [step])
        seen.append([(agent.name, picture), *((name, as_seen(picture, name)) for name in DEFICIENCIES)])
        if agent is trial.agents[0]:
            yield "layouts", _layouts(agent, both, step)
    yield "colour-vision", sheet(seen)


def _telling_step(panels: list[Tile]) -> int:
    """The step at which the faintest of the maps is strongest, so that each has something to show."""
    peaks = [
        [panel.scale.strength(name, row).max(initial=0) for row in panel.scores[name]]
        for panel in panels
        if panel.explanation.arguments.get("sham") != "motion"  # which is as strong at every step
        for name in panel.explanation.targets
    ]
    return panels[0].shot.start + int(np.min(peaks, axis=0).argmax())


def _rule(panel: Tile, step: int) -> list[LegendEntry]:
    row = panel.scores.span(step, step + 1)
    lines = [*sentences(str(row["rules"][0])), f"So the tree says: {row['outcomes'][0]}."]
    return [LegendEntry(colour=panel.explanation.colour, text=line) for line in lines]


def sentences(rule: str) -> list[str]:
    return re.split(r"(?<=\.)(?<!Ms\.) ", rule)


def _layouts(agent: Agent, panel: Tile, step: int) -> Image.Image:
    def shown(label: str, **changes: object) -> Cell:
        return label, pictures(replace(panel, explanation=panel.explanation.model_copy(update=changes)), [step])[0]

    hidden = [] if Explanation(hide_score=True).problems(agent.spec) else [shown("hide_score: true", hide_score=True)]
    steps = sorted({max(step - back, panel.shot.start) for back in (12, 8, 4, 0)})
    stills = [
        (f"layout: stills, step {at}", picture) for at, picture in zip(steps, pictures(panel, steps), strict=True)
    ]
    return sheet([[shown("layout: overlay"), shown("layout: beside", layout="beside"), *hidden], stills])
