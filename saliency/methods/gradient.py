"""The input gradient (Jacobian) of the preferred action's logit and of the value, without its sign.

A screen's is summed over the channels. A feature's is by one spread, since its own unit would rank the units.
A continuous action has a gradient for each dimension, and the score is the length of them together.
"""

import copy
from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from agents.spec import AgentSpec
from saliency.displays.kinds import Display, FeatureBars, Heat
from saliency.methods.perturbation import ACTOR, CRITIC
from saliency.registry.defining import method

if TYPE_CHECKING:
    from saliency.clip import Clip


def _check(spec: AgentSpec) -> Iterator[str]:
    return (f"{refusal}; use perturbation" for refusal in spec.network.refusals("gradient"))


@method(
    "gradient",
    targets={"actor": ACTOR, "critic": CRITIC},
    summary="the input gradient",
    citation="Greydanus et al. 2018, arXiv 1711.00138",
    displays=[Heat, FeatureBars],
    shows_names=["feature"],
    check=_check,
    run_up=0,
)
def gradient(clip: "Clip") -> Iterator[dict[str, Display]]:
    import torch

    from agents.playing.typical import typical
    from saliency.passes.devices import find_device

    agent = clip.agent
    device = find_device("cpu" if agent.spec.features else clip.device)
    network = copy.deepcopy(agent.network).to(device)

    def display(head: torch.Tensor, seen: torch.Tensor) -> Display:
        each = torch.stack([torch.autograd.grad(output, seen, retain_graph=True)[0] for output in head])
        slopes = reduce(torch.hypot, each.abs())
        if agent.spec.features:
            return FeatureBars(agent, slopes.numpy().ravel() * typical(agent).spread)
        return Heat(slopes.sum(dim=0), stride=1)

    for step in clip.steps:
        with torch.enable_grad():
            seen = torch.tensor(step.observation, device=device, requires_grad=True)
            output = network(seen[None], step.state.to(device))
            heads = {"actor": output.logits[0, agent.action_space.mapped(step.explained)], "critic": output.value}
        yield {name: display(head, seen) for name, head in heads.items() if head is not None}
