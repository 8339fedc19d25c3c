"""Partial credit for a predicted action, from the agent's own values. It is worked out for the export, and never for a
page."""

from studies.tasks.base import Cells, Scene

MEANINGS = {
    "value_loss": "how much less the agent values the predicted option than its best one at the decision, so 0 for the "
    "best",
    "rank": "the predicted option's place by the agent's values at the decision, with 1 for the best and the better "
    "place for ties",
}
EMPTY = {
    "value_loss": "Empty without an answer, on an item without values, and for an action that was not allowed.",
    "rank": "Empty without an answer, and on an item without values. An action that was not allowed comes last.",
}


def credit(scene: Scene, response: object) -> Cells:
    values = dict(zip(scene.options, scene.values, strict=False))
    allowed = [value for value in scene.values if value is not None]
    if not isinstance(response, str) or response not in values or not allowed:
        return {}
    if (own := values[response]) is None:
        return {"rank": len(allowed) + 1}
    # Networks compute in single precision, so further digits would be noise.
    return {"value_loss": float(f"{max(allowed) - own:.7g}"), "rank": 1 + sum(value > own for value in allowed)}
