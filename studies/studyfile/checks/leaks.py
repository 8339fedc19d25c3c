"""Explanations that show the very thing that people are asked for."""

from collections.abc import Iterator

from studies.errors import Mistake
from studies.studyfile.bundle import Bundle
from studies.studyfile.flow import Trials

TOLD = {"action": "what the agent is about to do", "outcome": "how the game goes on"}


def leaked_predictions(bundle: Bundle) -> Iterator[tuple[object, Mistake]]:
    """Each with the keys that chose its clips."""
    for entry in bundle.study.entries:
        if (trials := entry.step.trials) and trials.asking.predicted:
            for leak in dict.fromkeys(leaks(bundle, trials)):
                yield (leak, bundle.study.clips[trials.clips].choice()), Mistake(leak, path=(*entry.path, "trials"))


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
