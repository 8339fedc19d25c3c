"""One bar for each action: the chance of the goal after it, from an agent whose Q-values are such chances."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents.spec import AgentSpec
from saliency.displays.kinds import Bars
from saliency.errors import SaliencyError
from saliency.registry.defining import method

if TYPE_CHECKING:
    from agents.agent import Agent
    from agents.playing import Step

SLACK = 0.25  # by which an estimate may lie outside 0 to 1


def _check(spec: AgentSpec) -> Iterator[str]:
    if spec.epsilon is None or spec.network.has_critic:
        yield "goal-chances needs Q-values, and this agent has a policy; use action-values"


@method(
    "goal-chances",
    legend="The agent's estimate of the chance of reaching the goal after each action, if you then play as it would.",
    summary="bars of the agent's estimate of the chance of reaching the goal after each action",
    shows_names=["action"],
    displays=[Bars],
    gives_away=["action"],
    check=_check,
    percent=True,
)
def goal_chances(agent: "Agent", step: "Step") -> Bars:
    """For a game whose only reward is 1 at the goal, and an agent that has learnt it without discounting."""
    if step.logits.max() > 1 + SLACK or step.logits.min() < -SLACK:
        raise SaliencyError("this agent's values are no chances, since they leave the range from 0 to 1")
    return Bars(dict(zip(agent.action_names, step.logits.clip(0, 1).tolist(), strict=True)))
