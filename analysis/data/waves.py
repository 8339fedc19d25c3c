"""What an export says of the study that its people had completed before. Readable without pandas."""

from collections.abc import Iterator, Mapping

from pydantic import Field

from analysis.data.description import label, named
from analysis.design import EVERYONE, ExportedModel
from analysis.phrases import counted, listed, percent, rounded


class Returns(ExportedModel):
    """What became of those who finished the earlier wave under one condition. Who withdrew afterwards still counts."""

    condition: str
    finished_earlier: int
    came_back: int
    finished: int


class EarlierWave(ExportedModel):
    slug: str
    folder: str = Field(description="Its own export, relative to this one.")
    kept: tuple[str, ...] = Field((), description="This study's factors in which people kept their level.")
    returns: tuple[Returns, ...] = Field(description="By the condition in the earlier wave.")
    hours: tuple[float, float, float] | None = Field(
        None, description="The least, the median and the most hours from finishing there to starting here."
    )


def return_sentences(wave: EarlierWave | None, labels: Mapping[str, str]) -> Iterator[str]:
    if wave is None or not (everyone := sum(one.finished_earlier for one in wave.returns)):
        return
    back = sum(one.came_back for one in wave.returns)
    each = [
        f"{one.came_back:,} of {one.finished_earlier:,} under “{label(one.condition, labels)}”"
        for one in wave.returns
        if one.condition != EVERYONE
    ]
    yield (
        f"Of the {counted(everyone, 'participant')} who had finished the study “{wave.slug}”, {back:,} came back "
        f"({percent(back / everyone)}){f': {listed(each)}' if len(each) > 1 else ''}."
    )
    if wave.hours:
        unit, size = ("days", 24) if wave.hours[1] >= 48 else ("hours", 1)
        least, median, most = (rounded(hours / size, ".1f") for hours in wave.hours)
        yield f"They started a median of {median} {unit} after finishing it (range {least} to {most})."


def assignment_sentences(wave: EarlierWave, factors: list[str]) -> Iterator[str]:
    """`factors` are all those between participants."""
    new = [name for name in factors if name not in wave.kept]
    kept = f"level of {listed(map(named, wave.kept))}" if new else "group"
    yield f"Participants kept the {kept} to which randomly permuted blocks had assigned them at an earlier visit."
    if new:
        yield f"Within those groups, they were assigned to the levels of {listed(map(named, new))} in such blocks."
