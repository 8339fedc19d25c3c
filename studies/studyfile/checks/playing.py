"""Keys that have no meaning in a block of games. Paths start at the block."""

from collections.abc import Iterator

from studies.kinds.keys import Problem
from studies.studyfile.flow import Trials
from studies.studyfile.study import StudyFile
from studies.tasks.play import Play


def play_problems(study: StudyFile, trials: Trials) -> Iterator[Problem]:
    if not isinstance(trials.asking, Play):
        return
    if trials.main.time_limit:
        yield ("time_limit",), "a game has no `time_limit`. Its `moves` bound it"
    if trials.main.player == "free" or trials.main.replays is not None:
        yield (), "a game is no clip, so `player` and `replays` would have no effect"
    if trials.reveal or trials.parts:
        yield (), "a game is seen only while it is played, so it has no `parts` or `reveal`. Its `questions` follow it"
    if earlier := _played_before(study, trials):
        advice = "Give this block a set of its own, `split` the set, or allow it with `repeat: true`"
        yield ("clips",), f"people have played these games in {earlier!r}, and know their luck. {advice}"
    if any(study.on_request(study.shown(trials, cell)) for cell in study.cells()):
        yield (), "in a game the explanation comes with the advice. In place of `on_request`, write `advice: asked`"


def _played_before(study: StudyFile, trials: Trials) -> str:
    """The name of an earlier block in which somebody gets the same seeds."""
    if trials.repeat or study.clips[trials.clips].split:
        return ""
    *earlier, own = (entry.step for entry in study.entries[: _place(study, trials) + 1])
    cells = [cell for cell in study.cells() if study.applies(own, cell)]
    shared = (step.trials for step in earlier if any(study.applies(step, cell) for cell in cells))
    return next((block.block for block in shared if block and block.clips == trials.clips), "")


def _place(study: StudyFile, trials: Trials) -> int:
    return next(entry.index for entry in study.entries if entry.step.trials is trials)
