"""What only the lengths of the finished clips can tell about items that ask whether it will go wrong."""

from collections.abc import Sequence

from agents.selection import FAILURE, SAFE
from studies.errors import StudyError
from studies.jobs.rendering.context import Rendering
from studies.protocols.content import DraftItem
from studies.protocols.views import MARK
from studies.tasks import Task

SAME = 0.1  # seconds within which nobody tells two lengths apart
TELLING = 0.7  # the share of the clips from which a rule on their length is a finding
FEWEST = 6  # clips. Among fewer, some length parts the two kinds by chance


def time_items(rendering: Rendering, items: Sequence[DraftItem]) -> None:
    """Gives the scenes of a live task their `seconds`. Raises if a clip cannot be asked about."""
    for trials in {one.deck: one for one in rendering.bundle.study.blocks if one.asking.foresees}.values():
        drafts = [item for item in items if item.deck == trials.deck]
        longest = {item.name: 0.0 for item in drafts}
        for item in drafts:
            lengths = [content.seconds for cell, content in item.stimuli.items() if MARK not in "".join(cell)]
            _check(trials.asking, item, lengths)
            longest[item.name] = max(longest[item.name], *lengths)
        for item in drafts if trials.asking.live else ():
            item.scene = item.scene.model_copy(update={"seconds": longest[item.name]})
        clips = list({item.name: (longest[item.name], item.scene.answer) for item in drafts}.values())
        if len(clips) >= FEWEST and (share := _by_length(clips)) > TELLING:
            rendering.refuse_telltale(
                trials.clips,
                share,
                f"the length of a clip alone gets {share:.0%} of the clips in {trials.clips} right. Cut failures and "
                "safe clips to the same lengths",
            )


def _check(task: Task, item: DraftItem, lengths: Sequence[float]) -> None:
    if task.live and not all(lengths):
        raise StudyError(f"{task.name} is answered while a video plays, and {item.name!r} lacks one")
    if not task.live and item.scene.fails_at is not None and item.scene.fails_at < max(lengths) - 0.01:
        raise StudyError(
            f"the clip {item.name!r} lasts {max(lengths):.2f} s and goes wrong at {item.scene.fails_at:g} s, so it "
            f"shows the answer to {task.name}. Cut it before that"
        )


def _by_length(clips: Sequence[tuple[float, str | None]]) -> float:
    """The share that the best threshold on the length gets right, with both kinds weighted alike."""
    failures, safe = ([length for length, answer in clips if answer == kind] for kind in (FAILURE, SAFE))

    def below(lengths: Sequence[float], cut: float) -> float:
        return sum(length <= cut + SAME for length in lengths) / len(lengths)

    gaps = (abs(below(failures, cut) - below(safe, cut)) for cut, _ in clips if failures and safe)
    return (1 + max(gaps, default=0)) / 2
