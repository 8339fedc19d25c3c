"""Mistakes in a block's parts, and in the keys that they take from it. Paths start at the block."""

from collections.abc import Iterator

from studies.errors import unknown
from studies.kinds.keys import Path, Problem
from studies.studyfile.checks.live import live_problems
from studies.studyfile.flow import Trials
from studies.studyfile.study import StudyFile
from studies.tasks import TASKS


def part_problems(study: StudyFile, trials: Trials) -> Iterator[Problem]:
    if problem := _homeless(trials):
        yield ("parts",), problem
        return
    yield from live_problems(trials)
    if trials.reveal and not trials.fixed_levels:
        yield ("reveal",), "`reveal` needs `condition`, the level that is shown before the answer"
    asked: set[str] = set()
    for place, part in enumerate(trials.all_parts[: len(trials.parts) or 1]):
        yield from ((_path(trials, place, "condition"), problem) for problem in _levels(study, part.fixed_levels))
        if part.player == "free" and part.replays is not None:
            problem = "player: with `player: free` people can go back at will, so `replays` would have no effect"
            yield _path(trials, place, "player"), problem
        for key in asked.intersection(part.follow_ups):
            yield _path(trials, place, key), f"`{key}` has one column, so only one part can ask it. Write a question"
        asked |= part.follow_ups.keys()
    for place, part in enumerate(trials.parts):
        here: Path = ("parts", place)
        if part.task and not trials.task_chooses:
            yield (*here, "task"), "the block has no task to ask here"
        if part.feedback and not any(earlier.asks for earlier in trials.all_parts[:place]):
            yield (*here, "feedback"), "`feedback` is about the parts before it, and none of those asks anything"
        if part.time_limit and not trials.all_parts[place].asks:
            yield (*here, "time_limit"), "this part asks nothing, so `time_limit` would have no effect"
        timed = place != trials.main_place and trials.all_parts[place].time_limit
        if timed and study.analysis.exclude.timeouts == "missing" and any(any(one.keys) for one in part.questions):
            problem = "`timeouts: missing` is about the main part, so a late answer in this one would count as wrong"
            yield _path(trials, place, "time_limit"), f"{problem}. Give `time_limit` to the main part alone"
        for key in ("condition", "panels") if part.sequel else ():
            if getattr(part, key):
                yield (*here, key), f"the sequel is the same for everyone, so `{key}` would have no effect"
        if part.sequel and place <= trials.main_place and TASKS[trials.task].predicted:
            yield (*here, "sequel"), f"the sequel shows the answer to {trials.task}. Put it after the part that asks"


def _homeless(trials: Trials) -> str:
    if sum(part.task for part in trials.parts) > 1:
        return "only one part can ask the task"
    if len(trials.homes) == 1:
        return ""
    if trials.task_chooses:
        return f"say which part asks {trials.task}, by giving it `task: true`"
    if key := next((key for key in ("questions", "confidence", "reason") if getattr(trials, key)), None):
        return f"say which part asks the block's `{key}`, by moving that key there"
    return "give `ask` to the part whose heading it is" if trials.ask and trials.parts else ""


def _path(trials: Trials, place: int, key: str) -> Path:
    return ("parts", place, key) if trials.parts and key in trials.parts[place].model_fields_set else (key,)


def _levels(study: StudyFile, levels: frozenset[str]) -> Iterator[str]:
    named: dict[str, str] = {}
    for level in sorted(levels):
        if level not in study.factor_of:
            yield unknown("level", level, study.factor_of)
        elif (other := named.setdefault(study.factor_of[level].name, level)) != level:
            yield f"{other!r} and {level!r} are levels of one factor. Name one of them"
