"""Grad-CAM of the preferred action's logit, by Captum. The map has the size of the layer."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from agents.spec import AgentSpec
from saliency.displays.kinds import Heat
from saliency.errors import SaliencyError
from saliency.registry.defining import method

if TYPE_CHECKING:
    from torch import nn

    from agents.agent import Agent
    from agents.playing import Step

LAYER = Field(ge=1, description="The convolution that grad-cam maps, counted from 1. Default: the last.")


def _check(spec: AgentSpec, layer: int | None) -> Iterator[str]:
    yield from (f"{refusal}; use perturbation" for refusal in spec.network.refusals("grad-cam"))
    if spec.network.layers:
        yield "grad-cam needs convolutions, and this agent sees features; use integrated-gradients"


@method(
    "grad-cam",
    legend="Regions that speak for the move that the agent prefers. The stronger the colour, the more they count.",
    summary="a Grad-CAM map of the preferred action",
    citation="Selvaraju et al. 2017, arXiv 1610.02391",
    displays=[Heat],
    check=_check,
)
def grad_cam(agent: "Agent", step: "Step", layer: Annotated[int | None, LAYER] = None) -> Heat:
    import torch
    from captum.attr import LayerGradCam

    layers = _feature_maps(agent.network)
    if len(layers) < (layer or 1):
        raise SaliencyError(f"it needs convolution {layer or 1}, and the network of {agent.name} has {len(layers)}")
    direction = torch.from_numpy(agent.action_space.direction(step.logits, step.explained))
    cam = LayerGradCam(
        lambda seen: (agent.network(seen, step.state).logits * direction).sum(dim=1), layers[layer - 1 if layer else -1]
    )
    seen = torch.tensor(step.observation[None], requires_grad=True)
    return Heat(cam.attribute(seen, relu_attributions=True)[0, 0])


def _feature_maps(network: "nn.Module") -> list["nn.Module"]:
    """Each convolution, or the activation that follows it in a Sequential: the paper weighs rectified maps."""
    from torch import nn

    chains = (each for each in network.modules() if isinstance(each, nn.Sequential))
    pairs = (pair for chain in chains for pair in pairwise(chain))
    activation = {first: second for first, second in pairs if type(second).__module__ == nn.ReLU.__module__}
    return [activation.get(each, each) for each in network.modules() if isinstance(each, nn.Conv2d)]
