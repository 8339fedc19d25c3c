"""An array that was saved in a recording. A study's jobs read it with `saliency.recorded`."""

from typing import Annotated, NoReturn

from pydantic import Field

from saliency.errors import SaliencyError
from saliency.methods.imported import Told, ToldOfNegatives
from saliency.registry.defining import method

RECORDED = "recorded"
ONLY_THERE = "the method recorded shows an array of a study's `recordings`, and an agent that we play has none"


@method(
    RECORDED,
    legend="{legend}",
    negative_legend="{negative_legend}",
    check=lambda spec, **keys: [ONLY_THERE],
    from_files=True,
)
def recorded(
    agent: object,
    step: object,
    *,
    array: Annotated[str, Field(description="Its name in each recording.")],
    negative_legend: ToldOfNegatives = "",
    legend: Told,
) -> NoReturn:
    raise SaliencyError(f"{ONLY_THERE}.")
