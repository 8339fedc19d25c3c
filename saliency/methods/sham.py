"""A placebo, with which a study can tell "saliency helps" from "any overlay changes behaviour"."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from agents.spec import AgentSpec
from saliency.displays.kinds import FEATURE_BARS, Arrays, Heat
from saliency.registry.defining import method
from saliency.registry.parameters import only_if
from saliency.registry.record import Wrapped

if TYPE_CHECKING:
    from saliency.clip import Clip

KIND = Field(
    description="The kind of sham: a displaced map of another game (unrelated), or a glow on whatever moves (motion)."
)
MATCHING = Field(description="Makes the motion sham as bright as the real map.")


def _check(spec: AgentSpec, real: Wrapped, sham: str, match_brightness: bool) -> Iterator[str]:
    if sham == "motion" and real.method.targets and real.arguments.get("target") == "both":
        yield "the motion sham is one map, so its target is actor or critic, not both"
    # A caption would name other features than the shuffled bars, and so give the sham away.
    by_bars = spec.features and real.method.may_show(FEATURE_BARS) and not real.method.caption
    if not (by_bars or real.method.may_show("heat")):
        yield f"a sham imitates a heat map, and {real.method.name} shows none"


@method(
    "sham",
    wraps="perturbation",
    placebo=True,
    summary="a placebo, which is made from another game (unrelated) or from whatever changes (motion)",
    displays=[Heat],
    check=_check,
    run_up=0.01,  # It tells what has moved from the step before.
)
def sham(
    clip: "Clip",
    real: Wrapped,
    sham: Annotated[Literal["unrelated", "motion"], KIND] = "unrelated",
    match_brightness: Annotated[bool, MATCHING, only_if(sham="motion")] = True,
) -> Arrays:
    from saliency.shams import bars, maps

    if clip.agent.spec.features:
        return bars.imitate(clip, real, sham)
    if real.named:
        return maps.imitate(clip, real, sham, match_brightness)
    return maps.motion_on_grid(clip, real, match_brightness) if sham == "motion" else maps.unrelated_on_grid(clip, real)
