"""The study file as a whole."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from analysis.plan import Plan
from studies.errors import MissingPlugin
from studies.kinds.keys import FileName, Line, Name, Part, Path
from studies.questions import Question
from studies.questions.likert import Statement
from studies.recruiters import RECRUITERS
from studies.studyfile.clips import Absent, ClipSet
from studies.studyfile.conditions import Cell, Factor, Level, as_factors
from studies.studyfile.flow import FlowStep, Trials
from studies.studyfile.participants import Participants
from studies.studyfile.parts import TrialPart
from studies.studyfile.question_types import AbsentQuestion
from studies.texts.catalogue import CODE

FORMAT = 2  # the newest


class Entry(NamedTuple):
    """A step of the flow, with those inside `rounds` taken out. Stages refer to entries by `index`."""

    index: int  # type: ignore[assignment]
    path: Path
    step: FlowStep
    rounds: int | None  # the place in the flow of the `rounds` around it


class StudyFile(Part):
    """The top level of `study.yaml`."""

    format: int = Field(
        FORMAT, description="The version of this file format. It may be left out: 1 and 2 mean the same."
    )
    slug: str = Field(description="The study's name in commands: up to 50 lower-case letters, digits, - and _.")
    title: Line = Field(description="The title that participants see.")
    language: str = Field(
        "en",
        description="The code of the participants' language, such as `de` or `pt-BR`. We bundle `en`, and `de`, `es`, "
        "`fr` and `zh` as translated by a model and not checked by native speakers.",
    )
    wording: FileName | None = Field(
        None, description="A YAML file of your words for any of ours. `secondguess wording` prints one to fill in."
    )
    participants: Participants = Field(description="How many people, and where they come from.")
    conditions: Annotated[tuple[Factor, ...], BeforeValidator(as_factors)] = Field(
        (), max_length=4, description="A factor, or a list of factors. Default: one condition, plain clips."
    )
    clips: dict[Name, ClipSet] = Field(default_factory=dict, max_length=50, description="Sets of clips, by name.")
    flow: tuple[FlowStep, ...] = Field(min_length=1, max_length=200, description="What people go through, in order.")
    analysis: Annotated[Plan, BeforeValidator(lambda x: x or {})] = Field(
        Plan(), description="The planned analysis, frozen with the protocol."
    )

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if not 1 <= version <= FORMAT:
            raise ValueError(f"this version of Secondguess reads formats 1 to {FORMAT}, not {version}")
        return version

    @field_validator("slug")
    @classmethod
    def _plain(cls, slug: str) -> str:
        if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,49}", slug):
            raise ValueError("use up to 50 lower-case letters, digits, - and _, starting with a letter or digit")
        return slug

    @field_validator("language")
    @classmethod
    def _a_code(cls, language: str) -> str:
        if not CODE.fullmatch(code := language.replace("_", "-")):
            raise ValueError("give the language's code, such as de for German, zh for Chinese, or pt-BR")
        return code

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        def walk() -> Iterator[tuple[Path, FlowStep, int | None]]:
            for place, step in enumerate(self.flow):
                if step.rounds is None:
                    yield ("flow", place), step, None
                for inner, part in enumerate(step.rounds or ()):
                    yield ("flow", place, "rounds", inner), part, place

        return tuple(Entry(index, *found) for index, found in enumerate(walk()))

    @cached_property
    def blocks(self) -> tuple[Trials, ...]:
        return tuple(entry.step.trials for entry in self.entries if entry.step.trials)

    @cached_property
    def factor_of(self) -> dict[str, Factor]:
        """Each level's factor."""
        return {level: factor for factor in self.conditions for level in factor.levels}

    @property
    def first_names(self) -> dict[str, str]:
        """Each clip set's, by the name that it has now."""
        return {name: clips.first_name(name) for name, clips in self.clips.items()}

    def names_in(self, earlier: "StudyFile") -> dict[str, str]:
        """From the name of each clip set that an earlier file has too, to its name there."""
        theirs = {first: name for name, first in earlier.first_names.items()}
        return {name: theirs[first] for name, first in self.first_names.items() if first in theirs}

    def require_plugins(self) -> None:
        """Raises `MissingPlugin` unless the study's recruiter, tasks, question types and sources are all here."""
        RECRUITERS[self.participants.recruiter]
        for trials in self.blocks:
            if trials.asking and isinstance(clips := self.clips[trials.clips], Absent):
                raise MissingPlugin(clips.why)
        for _, question in (placed for entry in self.entries for placed in entry.step.placed_questions):
            if isinstance(question, AbsentQuestion):
                raise MissingPlugin(question.why)

    def cells(self, assign: str | None = None) -> list[Cell]:
        """Every combination of levels: of all factors, or of those assigned `between` or `within`."""
        factors = [factor for factor in self.conditions if assign in (None, factor.assign)]
        return list(itertools.product(*(factor.levels for factor in factors)))

    def combine(self, *levels: str) -> Cell:
        """The cell of these levels, in the factors' order. Of two levels of one factor the later stands."""
        chosen = {self.factor_of[level].name: level for level in levels}
        return tuple(chosen[factor.name] for factor in self.conditions if factor.name in chosen)

    def levels(self, cell: Cell) -> list[Level]:
        return [self.factor_of[level].levels[level] for level in cell]

    def changes(self, cell: Cell) -> dict[str, Any]:
        """The keys that a cell's levels set."""
        return {key: value for level in self.levels(cell) for key, value in level.changes().items()}

    def unadvised(self, cell: Cell) -> bool:
        return any(level.advice and level.advice.when == "none" for level in self.levels(cell))

    def on_request(self, cell: Cell) -> bool:
        return any(level.on_request for level in self.levels(cell))

    def applies(self, step: FlowStep | Question | Statement, levels: Cell) -> bool:
        """Whether `only` lets a step through: for each factor that it names, one of its levels is among `levels`."""
        factors = {self.factor_of[level].name for level in step.only}
        return factors <= {self.factor_of[level].name for level in step.only if level in levels}

    def shown(self, showing: Trials | TrialPart, cell: Cell) -> Cell:
        """What someone with these levels sees in a part, or in the main part of a block."""
        return self.combine(*cell, *fixed) if (fixed := showing.fixed_levels) else cell

    def cells_answered(self, trials: Trials) -> list[Cell]:
        """Those that people see until they answer a block. What comes after the answer is of no help with it."""
        return list(
            dict.fromkeys(
                self.shown(part, cell)
                for cell, block in self._takings()
                for part in block.all_parts[: block.main_place + 1]
                if block.block == trials.block
            )
        )

    def cells_shown(self, deck: str) -> list[Cell]:
        """The cells under which a deck's items have to be rendered."""
        needed = {self.shown(part, cell) for cell, block in self._takings(deck) for part in block.all_parts}
        return [cell for cell in self.cells() if cell in needed]

    def _takings(self, deck: str = "") -> Iterator[tuple[Cell, Trials]]:
        """Each cell, with each block that its people take."""
        steps = [(entry.step, trials) for entry in self.entries if (trials := entry.step.trials)]
        steps = [(step, trials) for step, trials in steps if deck in ("", trials.deck)]
        return ((cell, trials) for cell in self.cells() for step, trials in steps if self.applies(step, cell))
