"""Results that were computed elsewhere. A study's jobs read them with `saliency.imported`."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field

from agents.spec import AgentSpec
from saliency.errors import SaliencyError
from saliency.registry.defining import method

HEAT = ".npy"
SUFFIXES = (HEAT, ".png", ".mp4", ".md")
LONGEST_LEGEND = 500
PART = re.compile(r"[^./\x00-\x1f\\:][^\x00-\x1f\\:]*")  # of a path: not hidden, not `..`, and not the root
OVER = Field(description="What a map covers. By default, the picture if it has the picture's size, or else the input.")
Told = Annotated[str, Field(description="What participants are told it shows.")]
ToldOfNegatives = Annotated[str, Field(description="What negative values mean.")]


def subfolder(written: str) -> str | None:
    """As it begins its files' names. None unless it is a folder inside the study's."""
    parts = PurePosixPath(written).parts
    return "/".join(parts) if parts and len(written.encode()) <= 100 and all(map(PART.fullmatch, parts)) else None


def _check(spec: AgentSpec, **keys: Any) -> Iterator[str]:
    if subfolder(keys["folder"]) is None:
        yield f"`folder` must name a folder inside the study's, such as maps, not {keys['folder'][:60]!r}"
    yield from legend_problems(keys)


def legend_problems(keys: dict[str, Any]) -> Iterator[str]:
    if not keys["legend"].strip() or max(len(keys["legend"]), len(keys["negative_legend"])) > LONGEST_LEGEND:
        yield f"a legend tells participants what they see, in 1 to {LONGEST_LEGEND} characters"


@method("imported", legend="{legend}", negative_legend="{negative_legend}", check=_check, from_files=True)
def imported(
    clip: object,
    *,
    folder: Annotated[str, Field(description="Where in the study the results lie.")],
    over: Annotated[Literal["input", "picture"] | None, OVER] = None,
    negative_legend: ToldOfNegatives = "",
    legend: Told,
) -> Iterator[None]:
    raise SaliencyError("imported results exist only for a study's own moments. Name the method in a study file.")
    yield  # It explains whole clips, as only a generator does.
