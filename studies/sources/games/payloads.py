"""What the payloads of games' clips share."""

from saliency.explanation import Explanation
from studies.jobs.payloads import Json, Payload


class ColourScale(Payload, frozen=True):
    kind = "scale"
    explanation: Explanation
    parts: list[tuple[str, int, int]]  # a file of scores, with the start and stop of a moment in it


class Drawing(Payload, frozen=True):
    explanation: Explanation
    scale: Json | None
