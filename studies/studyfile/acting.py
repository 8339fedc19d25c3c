"""From which step on a person's levels can bear on their answers. A pretest comes before that, and a test without
maps after learning with them does not."""

from functools import cache

from studies.studyfile.advice import advice_in
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.forms import pose
from studies.studyfile.parts import TrialPart
from studies.studyfile.question_columns import cells_at
from studies.studyfile.study import Entry, StudyFile
from studies.texts.markup import LEGEND


class _Differences:
    """Between what people with two cells of levels get."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.study = bundle, bundle.study
        self.with_examples = {index for index, _ in bundle.examples.blocks}
        self.decks = {trials.deck: bundle.deck(trials) for trials in self.study.blocks}
        self.clips_differ, self.differing = cache(self._clips_differ), cache(self._differing)

    def _clips_differ(self, index: int, one: Cell, other: Cell) -> bool:
        trials = self.study.entries[index].step.trials
        assert trials
        clips, deck, pair = self.study.clips[trials.clips], self.decks[trials.deck], (one, other)
        if one == other or not set(pair) <= {condition.levels for condition in deck.conditions}:
            return one != other
        covered = [self.study.on_request(cell) for cell in pair]
        if covered[0] != covered[1] or advice_in(self.study, trials, one) != advice_in(self.study, trials, other):
            return True
        first, second = (self.bundle.condition(trials, cell) for cell in pair)
        if first.changes == second.changes and not clips.files_by_level:
            return False
        return not all(clips.alike(deck, place, first, second) for place in range(len(clips.scenes(deck))))

    def asks_otherwise(self, entry: Entry, own: Cell, other: Cell) -> bool:
        study = self.study
        if not (trials := entry.step.trials) or not study.applies(entry.step, own):
            return False
        asked = [pose(study, trials.all_questions, cell) for cell in (own, other) if study.applies(entry.step, cell)]
        shown = (study.shown(trials, own), study.shown(trials, other))
        return asked[0] != asked[-1] or self.clips_differ(entry.index, *shown)

    def reveals(self, entry: Entry, own: Cell, other: Cell) -> bool:
        """In any part of a trial."""
        study = self.study
        parts = entry.step.trials.all_parts if entry.step.trials and study.applies(entry.step, own) else ()
        return any(self.clips_differ(entry.index, study.shown(part, own), study.shown(part, other)) for part in parts)

    def at(self, entry: Entry, own: Cell, other: Cell) -> bool:
        return (
            self.study.applies(entry.step, own) != self.study.applies(entry.step, other)
            or (entry.index in self.with_examples and self.study.applies(entry.step, own))
            or self.asks_otherwise(entry, own, other)
            or self.reveals(entry, own, other)
        )

    def _differing(self, own: Cell, other: Cell) -> list[Entry]:
        return [entry for entry in self.study.entries if self.at(entry, own, other)]

    def in_words(self, entry: Entry, own: Cell, other: Cell) -> bool:
        """In a legend or a survey's questions. Simulated people do not read, but real ones do."""
        survey, text = entry.step.questionnaire, self.bundle.texts.get(entry.step.text_file or "", "")
        asked = [pose(self.study, survey.questions if survey else (), cell) for cell in (own, other)]
        return self.study.applies(entry.step, own) and bool(LEGEND.search(text) or asked[0] != asked[1])


def first_difference(bundle: Bundle) -> Entry | None:
    """The first step that is not the same under all conditions."""
    between, (first, *others) = _Differences(bundle), bundle.study.cells()
    for entry in bundle.study.entries:
        if any(between.at(entry, first, cell) or between.in_words(entry, first, cell) for cell in others):
            return entry
    return None


def acting_levels(bundle: Bundle) -> dict[tuple[int, Cell], Cell]:
    """For each block's entry and each cell that answers it. Until a level has made a difference to what its people
    get, another stands in its place: the one that the block shows to everyone, or else its factor's first."""
    study, between = bundle.study, _Differences(bundle)

    def acting(entry: Entry, cell: Cell, level: str) -> str:
        assert entry.step.trials
        factor = study.factor_of[level]
        fixed = next(iter(entry.step.trials.fixed_levels & factor.levels.keys()), None)
        instead = fixed or next(iter(factor.levels))
        other = study.combine(*cell, instead)
        # Levels that differ nowhere in the study differ outside it, as in a lab.
        if (
            level == instead
            or between.asks_otherwise(entry, cell, other)
            or not (fixed or between.differing(cell, other))
        ):
            return level
        if factor.assign == "within" and entry.rounds is None:  # the level changes from trial to trial
            return instead
        earlier = [one for one in between.differing(cell, other) if one.index < entry.index]
        learnt = any(factor.assign == "between" or one.rounds == entry.rounds for one in earlier)
        return level if learnt or between.reveals(entry, cell, other) else instead

    return {
        (entry.index, cell): tuple(acting(entry, cell, level) for level in cell)
        for entry in study.entries
        if entry.step.trials
        for cell in cells_at(study, entry)
    }


def acting_in_part(study: StudyFile, trials: Trials, part: TrialPart, cell: Cell) -> Cell | None:
    """In a part that shows other levels than the trial's main one, it is those that count. None for any other."""
    return study.shown(part, cell) if part.fixed_levels != trials.fixed_levels else None
