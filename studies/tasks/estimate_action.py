import math
import random
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, Strict

from agents.environments.actions import action_message
from agents.environments.spaces import TOLERANCE
from agents.messages import capitalised
from agents.spec import Dimension
from studies.errors import BadAnswer
from studies.kinds.keys import Problem
from studies.tasks.base import Cells, Scene, Task, register
from studies.tasks.widget import Widget
from studies.texts.language import active, gettext, number, translated

MOST_SLIDERS = 8
NOTCHES = 100  # of a slider


@register
class EstimateAction(Task):
    """The clip stops as the agent decides, and the participant sets each dimension of its continuous action."""

    name = "estimate-action"
    activity = "set a slider for each dimension of the action that they expected of the agent"
    widget = Widget(Path(__file__).parent / "widgets" / "sliders")
    sends = list[Annotated[FiniteFloat, Strict()]]
    columns = {
        "response": "the estimate in the game's units: a number, or a list in JSON with one for each dimension",
        "abs_error": "how far the estimate lay from the agent's action, as a share of the range and averaged over the "
        "dimensions",
        "correct": "abs_error was within the tolerance",
    }
    outcomes = ("abs_error",)
    predicted = estimates = True

    tolerance: float = Field(TOLERANCE, gt=0, lt=1, description="The largest `abs_error` that counts as right.")

    def question(self, scene: Scene) -> str:
        return gettext("What will the agent do next?")

    def context(self, scene: Scene, flipped: bool) -> dict[str, Any]:
        return {"sliders": list(map(_slider, scene.dimensions)), "point": "," if active().decimal_comma else "."}

    def key(self, scene: Scene) -> str | None:
        return _written(scene.action) or None

    def mark(self, scene: Scene, flipped: bool, choice: Sequence[float]) -> Cells:
        ranges = zip(scene.dimensions, choice, strict=False)
        if len(choice) != len(scene.dimensions) or not all(one.low <= given <= one.high for one, given in ranges):
            raise BadAnswer(gettext("Please move the slider."))
        pairs = zip(scene.dimensions, choice, scene.action, strict=True)
        error = round(fmean(abs(given - right) / (one.high - one.low) for one, given, right in pairs), 6)
        return {"response": _written(choice), "abs_error": error, "correct": error <= self.tolerance}

    def simulate(self, scene: Scene, flipped: bool, knows: bool, rng: random.Random) -> list[Any]:
        def guess(one: Dimension, right: float) -> float:
            reach = (one.high - one.low) * (0.9 * self.tolerance if knows else 1)
            return rng.uniform(max(one.low, right - reach), min(one.high, right + reach))

        return list(map(guess, scene.dimensions, scene.action))

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        amounts = zip(scene.dimensions, scene.action, strict=True)
        told = "; ".join(f"{_label(one.name)} {number(_rounded(one, amount))}" for one, amount in amounts)
        return gettext("The answer was: {answer}", answer=told)

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        if not all(scene.dimensions for scene in scenes):
            yield (), f"{self.name} needs an agent or recordings with continuous actions. Use predict-action"
        elif (most := max((len(scene.dimensions) for scene in scenes), default=0)) > MOST_SLIDERS:
            yield (), f"{self.name} takes up to {MOST_SLIDERS} dimensions, and not {most}. Use predict-action"


def _slider(one: Dimension) -> dict[str, Any]:
    ends = [_label(words) if words else number(end) for words, end in ((one.less, one.low), (one.more, one.high))]
    step = (Decimal(str(one.high)) - Decimal(str(one.low))) / NOTCHES  # Browsers count the notches in decimals too.
    return {"name": _label(one.name), "low": one.low, "high": one.high, "step": step, "ends": ends}


def _label(words: str) -> str:
    return translated(capitalised(action_message(words)))


def _rounded(one: Dimension, amount: float) -> float:
    """To about a notch."""
    return round(amount, -math.floor(math.log10((one.high - one.low) / NOTCHES))) + 0.0


def _written(amounts: Sequence[float]) -> str:
    """Several stand in brackets, since a spreadsheet would take text that starts with a minus for a formula."""
    text = ", ".join(f"{amount:.6g}" for amount in amounts)
    return f"[{text}]" if len(amounts) > 1 else text
