"""Explanations that show the very thing that people are asked for."""

from collections.abc import Callable, Iterator

from studies.errors import StudyError
from studies.records.keys import Problem
from studies.studyfile.bundle import Bundle
from studies.studyfile.flow import Trials

TOLD = {"action": "what the agent is about to do", "outcome": "how the game goes on"}


def leak_problems(bundle: Bundle, published: Callable[[], Bundle | None]) -> Iterator[Problem]:
    """A prediction's answer must not be on the screen. Where the published study has the same block already, it may go
    on through an amendment, with a warning."""
    for entry in bundle.study.entries:
        if (trials := entry.step.trials) and trials.asking.predicted and (found := list(leaks(bundle, trials))):
            known = _published_leaks(before, bundle, trials) if (before := published()) else []
            yield from (((*entry.path, "trials"), leak) for leak in dict.fromkeys(found) if leak not in known)


def leaks(bundle: Bundle, trials: Trials) -> Iterator[str]:
    """Feedback tells the answer anyway, so such a block is for learning."""
    clips = bundle.study.clips[trials.clips]
    for cell in () if trials.practice or trials.gives_feedback else bundle.study.cells_answered(trials):
        what, told = clips.gives_away(bundle.condition(trials, cell))
        if asked := [each for each in told if each in trials.asking.answered_by]:
            yield (
                f"{what} shows {TOLD[asked[0]]}, which gives away the answer to {trials.task} in the block "
                f"{trials.block!r}. Show it only after the answer, by `condition` with `reveal`, or in a block with "
                "`feedback: true`"
            )


def _published_leaks(published: Bundle, bundle: Bundle, trials: Trials) -> list[str]:
    sets, same = published.study.clips, (one for one in published.study.blocks if one.deck == trials.deck)
    try:
        kept = trials.clips in sets and sets[trials.clips].choice() == bundle.study.clips[trials.clips].choice()
        return [leak for block in same for leak in leaks(published, block)] if kept else []
    except StudyError:  # it needs a plugin that is no longer here
        return []
