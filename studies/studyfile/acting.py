"""From which step on a person's levels can bear on their answers. A pretest comes before that, and a test without
maps after learning with them does not."""

from functools import cache

from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.forms import pose
from studies.studyfile.parts import TrialPart
from studies.studyfile.question_columns import cells_at
from studies.studyfile.study import Entry, StudyFile


def acting_levels(bundle: Bundle) -> dict[tuple[int, Cell], Cell]:
    """For each block's entry and each cell that answers it. Until a level has made a difference to what its people
    get, another stands in its place: the one that the block shows to everyone, or else its factor's first."""
    study = bundle.study
    with_examples = {index for index, _ in bundle.examples.blocks}
    decks = {trials.deck: bundle.deck(trials) for trials in study.blocks}

    @cache
    def clips_differ(index: int, one: Cell, other: Cell) -> bool:
        trials = study.entries[index].step.trials
        assert trials
        clips, deck, pair = study.clips[trials.clips], decks[trials.deck], (one, other)
        if one == other or not set(pair) <= {condition.levels for condition in deck.conditions}:
            return one != other
        first, second = (bundle.condition(trials, cell) for cell in pair)
        return not all(clips.alike(deck, place, first, second) for place in range(len(clips.scenes(deck))))

    def asks_otherwise(entry: Entry, own: Cell, other: Cell) -> bool:
        if not (trials := entry.step.trials) or not study.applies(entry.step, own):
            return False
        asked = [pose(study, trials.all_questions, cell) for cell in (own, other) if study.applies(entry.step, cell)]
        return asked[0] != asked[-1] or clips_differ(entry.index, study.shown(trials, own), study.shown(trials, other))

    def reveals(entry: Entry, own: Cell, other: Cell) -> bool:
        """In any part of a trial."""
        parts = entry.step.trials.all_parts if entry.step.trials and study.applies(entry.step, own) else ()
        return any(clips_differ(entry.index, study.shown(part, own), study.shown(part, other)) for part in parts)

    @cache
    def differing(own: Cell, other: Cell) -> list[Entry]:
        return [
            entry
            for entry in study.entries
            if study.applies(entry.step, own) != study.applies(entry.step, other)
            or (entry.index in with_examples and study.applies(entry.step, own))
            or asks_otherwise(entry, own, other)
            or reveals(entry, own, other)
        ]

    def acting(entry: Entry, cell: Cell, level: str) -> str:
        assert entry.step.trials
        factor = study.factor_of[level]
        fixed = next(iter(entry.step.trials.fixed_levels & factor.levels.keys()), None)
        instead = fixed or next(iter(factor.levels))
        other = study.combine(*cell, instead)
        # Levels that differ nowhere in the study differ outside it, as in a lab.
        if level == instead or asks_otherwise(entry, cell, other) or not (fixed or differing(cell, other)):
            return level
        if factor.assign == "within" and entry.rounds is None:  # the level changes from trial to trial
            return instead
        earlier = [one for one in differing(cell, other) if one.index < entry.index]
        learnt = any(factor.assign == "between" or one.rounds == entry.rounds for one in earlier)
        return level if learnt or reveals(entry, cell, other) else instead

    return {
        (entry.index, cell): tuple(acting(entry, cell, level) for level in cell)
        for entry in study.entries
        if entry.step.trials
        for cell in cells_at(study, entry)
    }


def acting_in_part(study: StudyFile, trials: Trials, part: TrialPart, cell: Cell) -> Cell | None:
    """In a part that shows other levels than the trial's main one, it is those that count. None for any other."""
    return study.shown(part, cell) if part.fixed_levels != trials.fixed_levels else None
