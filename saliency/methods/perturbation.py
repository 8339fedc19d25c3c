"""Perturbation saliency and SARFA. They are formulae on the same passes, so one function scores both."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from agents.environments.spaces import action_space
from agents.spec import AgentSpec
from saliency.displays.kinds import Display, FeatureBars, Heat
from saliency.methods.sarfa_score import sarfa_score
from saliency.registry.defining import method
from saliency.registry.parameters import only_if
from saliency.registry.record import Legend

if TYPE_CHECKING:
    from saliency.clip import Clip

ACTOR = Legend(
    "What matters to the agent's choice of move. The stronger the colour, the more it matters.",
    bars="What matters to the agent's choice. The longer the bar, the more it matters.",
)
CRITIC = Legend("What matters to how well the agent expects to do. The stronger the colour, the more it matters.")
Radius = Annotated[float, Field(ge=0.5, le=20), only_if(sees="pixels")]
Stride = Annotated[int, Field(ge=1, le=40), only_if(sees="pixels")]


def _check_sarfa(spec: AgentSpec, **arguments: object) -> Iterator[str]:
    return (f"{refusal}; use perturbation" for refusal in action_space(spec).refusals("sarfa"))


@method(
    "sarfa",
    check=_check_sarfa,
    targets={"sarfa": ACTOR},
    summary="SARFA saliency, which shows how much perturbing each part of the input lowers the chance of the "
    "preferred action while sparing the others",
    citation="Puri et al. 2020, arXiv 1912.12191",
    displays=[Heat, FeatureBars],
    shows_names=["feature"],
    power=0.5,
    run_up=0,
)
@method(
    "perturbation",
    targets={"actor": ACTOR, "critic": CRITIC},
    summary="perturbation saliency, which shows how much perturbing each part of the input changes the target: the "
    "agent's policy (actor) or its value (critic)",
    citation="Greydanus et al. 2018, arXiv 1711.00138",
    displays=[Heat, FeatureBars],
    shows_names=["feature"],
    power=0.5,
    run_up=0,
)
def perturbation(
    clip: "Clip",
    stride: Annotated[Stride, Field(description="The distance between perturbations, in the network's pixels.")] = 5,
    mask_sigma: Annotated[Radius, Field(description="The radius of a perturbation, in the network's pixels.")] = 5,
    blur_sigma: Annotated[Radius, Field(description="The radius of the blur, in the network's pixels.")] = 3,
) -> Iterator[dict[str, Display]]:
    from saliency.passes import FeaturePasses, PerturbedPasses

    agent, grid = clip.agent, {"mask_sigma": mask_sigma, "blur_sigma": blur_sigma}
    features, with_sarfa = bool(agent.spec.features), not any(_check_sarfa(agent.spec))
    passes = FeaturePasses(agent) if features else PerturbedPasses(agent, stride=stride, device=clip.device, **grid)
    for step in clip.steps:
        change = passes(step)
        logits = change.logits.astype(np.float64)  # The square of a huge logit would overflow float32.
        scores = {"actor": 0.5 * np.square(logits).sum(axis=-1)}
        if with_sarfa:
            scores["sarfa"] = sarfa_score(step.logits, step.logits + logits, step.explained)
        if change.values is not None:
            scores["critic"] = 0.5 * np.square(change.values, dtype=np.float64)
        yield {name: FeatureBars(agent, its) if features else Heat(its, stride=stride) for name, its in scores.items()}
