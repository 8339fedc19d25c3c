"""Whether something other than its merit tells a researcher's wrong advice from the right."""

from collections.abc import Callable, Iterator
from statistics import fmean

import av
from django.core.files.storage import default_storage

from studies.jobs.rendering.blind_advice import lopsided
from studies.protocols.content import Content, DraftItem
from studies.protocols.views import ADVISING
from studies.studyfile.flow import Trials

NOTICEABLE = 0.05  # a smaller difference, as a share of the larger value, counts as none


def telltale_advice(trials: Trials, items: list[DraftItem]) -> Iterator[tuple[float, str]]:
    """Each finding, after the share of the items that it answers."""
    pairs = [some for item in items if (some := _pairs(trials, item))]
    for words, measure in MEASURES.items() if pairs else ():
        means = [[fmean(map(measure, side)) for side in zip(*some, strict=True)] for some in pairs]
        more = [wrong > right for right, wrong in means if abs(wrong - right) > NOTICEABLE * max(wrong, right)]
        if found := lopsided(more, len(pairs)):
            yield (
                found[2],
                (
                    f"in {trials.clips!r}, the {found[0]} advice has {words} for {found[1]} of {len(pairs)} items, so "
                    "people could tell it by that alone. Make the versions alike"
                ),
            )


def _pairs(trials: Trials, item: DraftItem) -> list[tuple[Content, Content]]:
    """Each stimulus with right advice, beside one with wrong advice that shows something else."""
    accepted = trials.asking.accepted(item.scene) or ()
    versions = (
        (item.stimuli[cell[:-1]], other)
        for cell, other in item.stimuli.items()
        if cell and cell[-1].startswith(ADVISING)
    )
    return [(own, other) for own, other in versions if other.advice not in accepted and own.sides != other.sides]


def _brightness(content: Content) -> float:
    """Summed over its pictures, and the first frames of its videos."""
    total = 0.0
    for name in content.files:
        with default_storage.open(name) as file, av.open(file, "r") as container:
            total += float(next(container.decode(video=0)).to_ndarray(format="gray").mean())
    return total


MEASURES: dict[str, Callable[[Content], float]] = {
    "brighter pictures": _brightness,
    "larger files, which load later,": lambda content: sum(map(default_storage.size, content.files)),
    "longer videos": lambda content: content.seconds,
    "more words": lambda content: sum(len(panel.text) for side in content.sides for panel in side.panels),
}
