"""The rule that a surrogate tree follows at each step, and the sprites or features that this rule reads."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from agents.environments.spaces import action_space
from agents.spec import AgentSpec
from saliency import surrogate as trees
from saliency.displays.kinds import Display, FeatureBars, Outlines, Text
from saliency.registry.defining import method
from saliency.registry.record import Legend

if TYPE_CHECKING:
    from saliency.clip import Clip

READ = Legend(
    "The outlined objects are those that the current rule looks at. "
    "The rules only imitate the agent, and can be wrong.",
    bars="The things with a bar are those that the current rule looks at. "
    "The rules only imitate the agent, and can be wrong.",
)
DEPTH = Field(ge=1, le=20, description="The most questions that the surrogate's tree asks in one rule.")
PREDICTS = Field(
    description="What the surrogate's tree learns: the action of one step (action), or the move that people are "
    "asked about (move)."
)
LEAVES = Field(ge=2, le=1024, description="The most rules that the surrogate's tree has.")


def _check(spec: AgentSpec, **arguments: object) -> Iterator[str]:
    return action_space(spec).refusals("the surrogate")


@method(
    "surrogate",
    targets={"read": READ},
    caption="rules",
    summary="the sprites or features that a decision tree, fitted to imitate the agent, used in its current rule",
    citation="Sieusahai and Guzdial 2021, arXiv 2110.03184",
    displays=[Outlines, FeatureBars, Text],
    shows_names=["feature"],
    check=_check,
    power=0.5,
    run_up=1,
)
def surrogate(
    clip: "Clip",
    depth: Annotated[int, DEPTH] = 6,
    predicts: Annotated[Literal["action", "move"], PREDICTS] = "action",
    leaves: Annotated[int | None, LEAVES] = None,
) -> Iterator[dict[str, Display]]:
    """`rules` withholds the tree's prediction. That is stored as `outcomes`, which nobody is shown."""
    agent, features = clip.agent, range(len(clip.agent.spec.features))
    tree = trees.fitted(agent, depth, clip.cache, predicts=predicts, leaves=leaves, progress=clip.fitting)
    for rule in tree.rules(clip.steps):
        read = FeatureBars(agent, np.isin(features, rule.features)) if features else Outlines(rule.boxes)
        yield {"read": read, "rules": Text(rule.text), "outcomes": Text(rule.outcome)}
