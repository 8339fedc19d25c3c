"""Mistakes between a clip set's `split` and the blocks on that set."""

from collections.abc import Iterator

from studies.errors import unknown
from studies.kinds.keys import Path, Problem
from studies.studyfile.study import StudyFile


def split_problems(study: StudyFile) -> Iterator[Problem]:
    for name, clips in study.clips.items():
        path: Path = ("clips", name, "split")
        blocks = [trials.block for trials in study.blocks if trials.clips == name]
        if len(clips.split) == 1 or len(set(clips.split)) < len(clips.split):
            yield path, "`split` names two blocks or more, each once"
        for place, block in enumerate(clips.split):
            if block not in blocks:
                yield (*path, place), f"among the blocks on {name!r}, {unknown('block', block, blocks)}"
    for entry in study.entries:
        if (trials := entry.step.trials) and (split := study.clips[trials.clips].split):
            path = (*entry.path, "trials")
            if trials.block not in split:
                yield (
                    path,
                    f"the clip set {trials.clips!r} is split, so its `split` must name the block {trials.block!r}",
                )
            if trials.sample:
                yield (*path, "sample"), f"the clip set {trials.clips!r} is split, so it cannot be sampled too"
