"""Integrated gradients of the preferred action's logit, by Captum, summed over a screen's channels.

Features start from their means whatever the `baseline`: zero is no absence there, but a place or a speed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from agents.spec import AgentSpec
from saliency.displays.kinds import Bars, FeatureBars, Heat
from saliency.registry.defining import method

if TYPE_CHECKING:
    from agents.agent import Agent
    from agents.playing import Step


def _check(spec: AgentSpec, **arguments: object) -> Iterator[str]:
    return (f"{refusal}; use perturbation" for refusal in spec.network.refusals("integrated-gradients"))


@method(
    "integrated-gradients",
    legend="What speaks for the move that the agent prefers. The stronger the colour, the more it counts.",
    negative_legend="What speaks against that move.",
    summary="the integrated gradients of the preferred action",
    citation="Sundararajan et al. 2017, arXiv 1703.01365",
    displays=[Heat, FeatureBars],
    shows_names=["feature"],
    check=_check,
    power=0.5,
    halo=4,
)
def integrated_gradients(
    agent: "Agent",
    step: "Step",
    baseline: Annotated[
        Literal["black", "background"], Field(description="Where integrated gradients start.")
    ] = "black",
    points: Annotated[int, Field(ge=2, le=512, description="How many points integrated gradients sum over.")] = 32,
) -> Heat | Bars:
    import torch
    from captum.attr import IntegratedGradients

    from agents.playing.typical import typical

    direction = torch.from_numpy(agent.action_space.direction(step.logits, step.explained))

    def support(observations: torch.Tensor) -> torch.Tensor:
        return (agent.network(observations, step.state.expand(len(observations), -1)).logits * direction).sum(dim=1)

    seen = torch.tensor(step.observation[None])
    if agent.spec.features:
        empty = typical(agent).mean.reshape(step.observation.shape)
    else:
        empty = np.median(step.observation, axis=(1, 2), keepdims=True) * (baseline == "background")
    shares = IntegratedGradients(support).attribute(
        seen, torch.tensor(empty).expand_as(seen), n_steps=points, internal_batch_size=32
    )
    return FeatureBars(agent, shares[0]) if agent.spec.features else Heat(shares[0].sum(dim=0))
