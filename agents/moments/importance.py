"""How important a step is, which is what highlights are chosen by.

HIGHLIGHTS (Amir and Amir 2018) takes the spread of an agent's Q-values. An actor's logits only say how sure it is of
its move, which it can be in an empty corridor. Its critic knows what it plays for: the value of a state is the reward
still to come, so it falls where the agent collects that reward, or loses the prospect of it.
"""

from collections.abc import Callable, Sequence
from functools import partial

from agents.moments.survey import SurveyedStep
from agents.selection import Selection
from agents.spec import AgentSpec

FALL_SECONDS = 1.0  # a small critic's value jitters from one step to the next

Measure = Callable[[Sequence[SurveyedStep], int], float]  # from a game's steps, and the number of one of them


def action_spread(surveyed: Sequence[SurveyedStep], step: int) -> float:
    """How far the values of the best and the worst action lie apart."""
    return max(surveyed[step].logits) - min(surveyed[step].logits)


def value_fall(surveyed: Sequence[SurveyedStep], step: int, steps: int) -> float:
    """How far the critic's value falls over so many `steps` around this one, as far as the game has them."""
    first = step - steps // 2
    before, after = surveyed[max(first, 0)].value, surveyed[min(first + steps, len(surveyed) - 1)].value
    assert before is not None and after is not None
    return before - after


def measure_for(spec: AgentSpec, selection: Selection) -> Measure:
    if selection.importance == "actions":
        return action_spread
    return partial(value_fall, steps=max(1, round(FALL_SECONDS * spec.emulator.steps_per_second)))
