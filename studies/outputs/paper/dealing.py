"""What people are dealt, read off the schedules that enrolment would write for them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from analysis.phrases import counted, listed
from studies.protocols.design import Planned, schedule
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.question_columns import cells_at
from studies.studyfile.study import Entry


class Dealt:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.study = bundle, bundle.study

    @cached_property
    def schedules(self) -> list[list[Planned]]:
        """One for each group and each row of the Latin square. Right answers change no count, so none is needed."""
        study, groups = self.study, self.study.cells("between")
        decks = {trials.deck: [""] * len(self.bundle.scenes(trials)) for trials in study.blocks}
        return [
            schedule(study, decks, row * len(groups), group, self.bundle.all_strata)
            for group in groups
            for row in range(len(study.cells("within")))
        ]

    def trials(self, entry: Entry) -> tuple[int, int]:
        """The fewest and the most trials that a person gets of a block, or in `rounds` of one round of it."""
        in_rounds = entry.rounds is not None
        counts = Counter(
            (person, stage.cell if in_rounds else ())
            for person, stages in enumerate(self.schedules)
            for stage in stages
            if stage.entry == entry.index
        )
        none = in_rounds and len(counts) < len(cells_at(self.study, entry)) * len(self.study.cells("within"))
        return 0 if none else min(counts.values(), default=0), max(counts.values(), default=0)

    def sentences(self, verb: str) -> Iterator[str]:
        """How items meet the blocks, and the conditions within participants. `verb` is "saw" or "sees"."""
        was, were = ("was", "were") if verb == "saw" else ("is", "are")
        for name, clips in self.study.clips.items():
            if clips.split:
                yield (
                    f"The set “{name}” {was} divided into {len(clips.split)} equal shares, one for each of the blocks "
                    f"{listed(f'“{block}”' for block in clips.split)}, so nobody {verb} an item twice. The shares "
                    f"{were} rotated among the blocks over the participants of each condition."
                )
        ways: dict[str, list[str]] = defaultdict(list)
        for block in dict.fromkeys(trials.block for trials in self.study.blocks if not trials.practice):
            ways[self._way(block)].append(f"“{block}”")
        for way, blocks in ways.items():
            if way:
                where = f"the block{'s' * (len(blocks) > 1)} {listed(blocks)}"
                yield f"In {where}, each person {verb} each of their items under {way}."

    def _way(self, block: str) -> str:
        within = self.study.cells("within")
        seen: dict[tuple[int, int | None], set[Cell]] = defaultdict(set)
        for person, stages in enumerate(self.schedules):
            for stage in stages:
                if (trials := self.study.entries[stage.entry].step.trials) and trials.block == block:
                    shown = set(self.study.shown(trials, stage.cell))
                    seen[person, stage.item].update(cell for cell in within if set(cell) <= shown)
        sizes, conditions = (
            {len(cells) for cells in seen.values()},
            counted(len(within), "within-participants condition"),
        )
        if len(within) < 2 or set[Cell]().union(*seen.values()) != set(within):
            return ""  # the block has a `condition` or an `only`, of which the procedure tells
        if sizes == {len(within)}:
            return f"each of the {conditions}"
        return f"one of the {conditions}, by a Latin square over participants" * (sizes == {1})
