"""Clip sets whose continuous actions are estimated: how they are searched, and what blind rules score on them."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from agents.environments.spaces import TOLERANCE, WHOLE
from agents.moments.shortfall import Keys
from studies.errors import StudyError
from studies.tasks import Scene, Task

SAME_AGAIN, USUAL_VALUE = "the same again", "the usual value"


def for_tasks(keys: Keys, tasks: Sequence[Task], clips: str) -> Keys:
    """The keys with which a set is searched. An estimate has no options that could be balanced, or could last."""
    if not (estimating := [task.name for task in tasks if task.estimates]):
        return keys
    if others := [task.name for task in tasks if task.predicted and not task.estimates]:
        raise StudyError(f"{estimating[0]} and {others[0]} need different moments, so they cannot share {clips!r}")
    return keys.model_copy(update={"dimension": WHOLE, "lasts": 0.0, "balance": False})


def tolerated(tasks: Sequence[Task]) -> dict[str, Any]:
    """For the job that packs a set of estimates. Blind rules gain most from the widest tolerance."""
    widths = [getattr(task, "tolerance", TOLERANCE) for task in tasks if task.estimates]
    return {"tolerance": max(widths)} if widths else {}


def estimate_scores(task: Task, scenes: Sequence[Scene], before: Sequence[Sequence[float]]) -> dict[str, float]:
    """The share of the items that each rule gets right, under its name and its mean error. `before` holds each item's
    last action that a viewer saw. The usual value is the items' median, which no other fixed answer beats in error."""
    usual = list(map(median, zip(*(scene.action for scene in scenes), strict=True)))
    scores = {}
    for rule, guesses in {SAME_AGAIN: before, USUAL_VALUE: [usual] * len(scenes)}.items():
        marks = [task.mark(scene, False, guess) for scene, guess in zip(scenes, guesses, strict=True)]
        error, right = (fmean(float(cells[key] or 0) for cells in marks) for key in ("abs_error", "correct"))
        scores[f"{rule} (mean abs_error {error:.2f})"] = round(right, 9)
    return scores
