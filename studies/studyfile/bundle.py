"""A study file together with the pages and tables that it names: all the text that a protocol freezes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from agents.catalog import Card
from analysis.data.flaws import Flaw
from analysis.design import Design
from analysis.plan import Plan
from saliency.registry.record import Method
from studies.clip_sets import Condition, Deck, Materials
from studies.studyfile import imported
from studies.studyfile.advice import all_advice
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.defaults import Defaults
from studies.studyfile.examples import Examples, find_examples
from studies.studyfile.flow import Trials
from studies.studyfile.methods import explanation_keys, frozen_methods
from studies.studyfile.outline import items_each, outline
from studies.studyfile.page_files import PageFile, files_of
from studies.studyfile.partial_credit import credit_columns, is_valued
from studies.studyfile.study import StudyFile
from studies.studyfile.wording_file import own_words
from studies.tasks import Scene
from studies.tasks.partial_credit import MEANINGS
from studies.texts.language import Phrasebook
from studies.texts.workbooks import is_workbook


@dataclass(frozen=True)
class Bundle:
    study: StudyFile
    source: str
    texts: dict[str, str]  # pages and tables, by the name that the study file gives them
    cards: dict[str, Card] = field(default_factory=dict)  # agents, by the name that the study file gives them
    folder: Path | None = None
    warnings: list[str] = field(default_factory=list)
    defaults: Defaults | None = None  # those that a stored protocol was frozen with
    flaws: Mapping[str, Sequence[Flaw]] = field(default_factory=dict)  # of a stored protocol's clip sets
    example_decks: frozenset[str] = frozenset()  # only in `with_examples`
    valued: frozenset[str] | None = None  # as in `Materials`

    @property
    def slug(self) -> str:
        return self.study.slug

    @property
    def title(self) -> str:
        return self.study.title

    @property
    def analysis(self) -> Plan:
        return self.study.analysis

    def outline(self) -> Design:
        """As much of the design as the analysis needs."""
        return self._outline

    @cached_property
    def _outline(self) -> Design:
        return outline(self.study, self.deck)

    @property
    def materials(self) -> Materials:
        return Materials(tuple(self.study.factor_of), self.texts, self.cards, self.folder, self.flaws, self.valued)

    @cached_property
    def credit_columns(self) -> tuple[str, ...]:
        return credit_columns(self.study, self.deck)

    @cached_property
    def credit_meanings(self) -> dict[str, str]:
        """What each of `credit_columns` is, with the kind of values that this study's agents have."""
        decks = [deck for deck in map(self.deck, self.study.blocks) if is_valued(self.study, deck)]
        kinds = dict.fromkeys(words for deck in decks for words in self.study.clips[deck.name].describe_values(deck))
        source = f"; {', or, for other items, '.join(kinds)}" if kinds else ""
        return {column: MEANINGS[column] + source for column in self.credit_columns}

    @cached_property
    def wording(self) -> Phrasebook:
        file = self.study.wording
        return Phrasebook(self.study.language, own_words(self.texts[file]) if file else {})

    @cached_property
    def own_files(self) -> list[str]:
        shown = {file for clips in self.study.clips.values() for file in clips.files(self.materials)}
        workbooks = (file for clips in self.study.clips.values() for file in clips.tables() if is_workbook(file))
        return sorted({*shown, *self.imported_files, *workbooks, *self.page_files})

    @cached_property
    def files_by_step(self) -> list[list[PageFile]]:
        """For each entry of the flow, the pictures and videos that its page, questions and options name."""
        return [list(files_of(self.study, entry, self.texts)) for entry in self.study.entries]

    @cached_property
    def page_files(self) -> list[str]:
        """Those that lie in the study's folder, if it has one."""
        named = {file.name: file for files in self.files_by_step for file in files}
        return sorted(name for name, file in named.items() if not (self.folder and file.problem(self.folder)))

    @cached_property
    def examples(self) -> Examples:
        return find_examples(self.study, self.materials)

    @cached_property
    def with_examples(self) -> "Bundle":
        """What rendering goes by: a study that has a further block for each example."""
        return replace(self, study=self.examples.study, example_decks=frozenset(self.examples.decks))

    @cached_property
    def imported_folders(self) -> list[str]:
        return imported.folders(self.study)

    @cached_property
    def imported_files(self) -> list[str]:
        """Those that lie in the study's folder now."""
        found = (file for name in self.imported_folders for file in imported.files(self.folder, name))
        return [file for file in found if file not in self.texts]

    @cached_property
    def methods(self) -> dict[str, Method]:
        """Those of plugins, as they were when the study was checked."""
        return frozen_methods(self.texts)

    def deck(self, trials: Trials) -> Deck:
        """What a block's source is told."""
        conditions = tuple(self.condition(trials, cell) for cell in self.study.cells_shown(trials.deck))
        return Deck(trials.clips, trials.asking, conditions, self.materials)

    def condition(self, trials: Trials, cell: Cell) -> Condition:
        factors = self.study.factor_of
        changing = [level for level in cell if factors[level].levels[level].changes()]
        paths = [("conditions", self.study.conditions.index(factors[level]), "levels", level) for level in changing]
        path, look = paths[-1] if paths else ("clips", trials.clips), explanation_keys(self.study, cell, self.methods)
        # A page's example comes with advice too, though no block shows it.
        advice = self._advised.get(trials.deck, "right" * bool(self._advised))
        covered = trials.deck in self._advised or self.study.on_request(cell)
        return Condition(cell_name(cell), cell, self.study.changes(cell), path, look, advice=advice, covered=covered)

    @cached_property
    def _advised(self) -> dict[str, str]:
        """The decks whose items come with advice, each with its `Condition.advice`."""
        blocks = [trials for trials in self.study.blocks if trials.advised_in_parts]
        planted = {one.deck for one in blocks if any(advice.planted for advice in all_advice(self.study, one).values())}
        return {trials.deck: "planted" if trials.deck in planted else "right" for trials in blocks}

    def scenes(self, trials: Trials) -> list[Scene]:
        """A block's items, as far as they are known before any game is played."""
        return self.study.clips[trials.clips].scenes(self.deck(trials))

    def items_each(self, trials: Trials) -> int:
        """How many different items one person gets in a block."""
        return items_each(self.study, trials, len(self.scenes(trials)))

    def columns(self, trials: Trials) -> dict[str, list[str]]:
        return self.study.clips[trials.clips].columns(self.deck(trials))

    def strata(self, trials: Trials) -> list[str]:
        """Each item's stratum. Without `strata`, all are in one."""
        return self.columns(trials)[trials.strata] if trials.strata else [""] * len(self.scenes(trials))

    def variants(self, trials: Trials) -> dict[tuple[int, Cell], list[str]]:
        """A block's stimuli: for each item's position and each cell, the variants' names, or one empty name."""
        clips, deck = self.study.clips[trials.clips], self.deck(trials)
        if trials.deck not in self._variants:
            self._variants[trials.deck] = {
                (position, condition.levels): sorted(clips.variant_names(deck, position, condition)) or [""]
                for position in range(len(clips.scenes(deck)))
                for condition in deck.conditions
            }
        return self._variants[trials.deck]

    @cached_property
    def _variants(self) -> dict[str, dict[tuple[int, Cell], list[str]]]:
        return {}

    @cached_property
    def all_strata(self) -> dict[int, list[str]]:
        """Of the blocks that have `strata`, by their entry's index."""
        blocks = ((entry.index, entry.step.trials) for entry in self.study.entries)
        return {index: self.strata(trials) for index, trials in blocks if trials and trials.strata}
