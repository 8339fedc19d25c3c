"""Keys that would let people look ahead in a task that is answered while its clip plays. Paths start at the block."""

from collections.abc import Iterator

from studies.kinds.keys import Problem
from studies.studyfile.flow import Trials
from studies.tasks import TASKS


def live_problems(trials: Trials) -> Iterator[Problem]:
    if trials.task not in TASKS or not TASKS[trials.task].live:
        return
    why, part = f"{trials.task} is answered while the clip plays, once", trials.main
    if trials.main_place:
        yield ("parts",), f"{why}, so no part can come before it"
    for key, given in {"player": part.player == "free", "replays": part.replays, "time_limit": part.time_limit}.items():
        if given:
            yield (key,), f"{why}, so leave out `{key}`"
