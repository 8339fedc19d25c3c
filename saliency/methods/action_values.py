"""One bar for each action: its value, or in an actor-critic agent its logit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from agents.environments.spaces import action_space
from agents.spec import AgentSpec
from saliency.displays.kinds import Bars
from saliency.registry.defining import method

if TYPE_CHECKING:
    from agents.agent import Agent
    from agents.playing import Step

CHANCES = Field(description="Makes action-values show the chance of each action, not its value.")


def _check(spec: AgentSpec, chances: bool) -> Iterator[str]:
    return action_space(spec).refusals("action-values")


@method(
    "action-values",
    legend="How highly the agent rates each action. The longer the bar, the higher.",
    negative_legend="Actions that it rates below zero. The longer the bar, the lower.",
    summary="bars of the agent's value for each action",
    shows_names=["action"],
    displays=[Bars],
    check=_check,
    gives_away=["action"],
)
def action_values(agent: "Agent", step: "Step", chances: Annotated[bool, CHANCES] = False) -> Bars:
    values = agent.probabilities(step.logits) if chances else step.logits
    return Bars(dict(zip(agent.action_names, values.tolist(), strict=True)))
