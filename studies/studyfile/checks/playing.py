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
    if trials.reveal or any(part.panels or part.fixed_levels != trials.fixed_levels for part in trials.all_parts):
        yield (), "a game is explained only while it is played, so it has no `reveal`, and its parts show no other view"
    if any(level.on_request for cell in study.cells() for level in study.levels(study.shown(trials, cell))):
        yield (), "in a game the explanation comes with the advice. In place of `on_request`, write `advice: asked`"
