"""Object saliency: Q(s, a) - Q(s without the object, a), so helping is positive."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents.environments.spaces import action_space
from agents.spec import AgentSpec
from saliency.displays.kinds import Boxes
from saliency.registry.defining import method
from saliency.registry.record import Legend

if TYPE_CHECKING:
    from saliency.clip import Clip

ACTOR = Legend(
    "Objects that speak for the move that the agent prefers. The stronger the colour, the more they count.",
    negative="Objects that speak against that move. The stronger the colour, the more they count.",
    white="The whiter a thing is, the surer it makes the agent of its move.",
    black="The blacker it is, the more it makes the agent doubt that move.",
)
CRITIC = Legend(
    "Objects that make the agent expect to do better. The stronger the colour, the more they count.",
    negative="Objects that make the agent expect to do worse. The stronger the colour, the more they count.",
    white="The whiter a thing is, the better the agent expects to do because of it.",
    black="The blacker it is, the worse the agent expects to do.",
)


def _check(spec: AgentSpec) -> Iterator[str]:
    yield from (f"{refusal}; use perturbation" for refusal in action_space(spec).refusals("the object method"))
    if spec.features:
        yield "the object method paints over objects on the screen, and this agent sees features; use perturbation"


@method(
    "object",
    targets={"actor": ACTOR, "critic": CRITIC},
    summary="object saliency, which shows how painting over each object changes the agent's valuation",
    citation="Iyer et al. 2018, arXiv 1809.06061",
    displays=[Boxes],
    check=_check,
    power=0.5,
    run_up=0,
)
def object_saliency(clip: "Clip") -> Iterator[dict[str, Boxes]]:
    from saliency.passes.devices import find_device
    from saliency.passes.objects import worth_of_objects

    device = find_device(clip.device)
    network = copy.deepcopy(clip.agent.network).to(device)
    for step in clip.steps:
        boxes, values = worth_of_objects(network, clip.agent.spec, step, device)
        yield {name: Boxes(boxes, its) for name, its in zip(("actor", "critic"), values.T, strict=False)}
