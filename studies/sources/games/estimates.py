"""Blind rules for a task that estimates a continuous action: ways to answer that need no knowledge of the agent."""

from collections.abc import Sequence
from statistics import fmean, median

from studies.tasks import Scene, Task

SAME_AGAIN, USUAL_VALUE = "the same again", "the usual value"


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
