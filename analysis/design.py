"""The outline of a study: as much of its design as the analysis needs. Readable without pandas."""

from itertools import product
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from analysis.reliance import OUTCOMES, recorded_columns

EVERYONE = "all"  # the one condition of a study without factors
TRIAL_OUTCOMES = ("correct", "rt_ms", "rating", "confidence")  # of every trial table
PARTIAL_CREDIT = ("value_loss", "rank")  # of a predicted action, where the agent's values are known


class ExportedModel(BaseModel):
    """Unknown keys are ignored, so that an export from a later release still opens."""

    model_config = ConfigDict(frozen=True, extra="ignore")


class DesignFactor(ExportedModel):
    name: str = Field(description="Also the name of its column in the trial table.")
    assign: Literal["between", "within"]
    levels: tuple[str, ...] = Field(description="In the study file's order. The first is the baseline.")


def _later(default: Any, description: str) -> Any:
    """A key that is written only where it is used, so that the outline of an earlier study stays as it was."""
    return Field(default, description=description, exclude_if=lambda value: value == default)


class QuestionColumn(ExportedModel):
    """A column that a question on a trial fills."""

    name: str
    kind: Literal["correct", "score", "number", "chosen", "place", "text"]
    meaning: str = Field(description="In words, for a preregistration.")
    chance: float | None = Field(None, description="For `correct`, the share that guessing gets right, if it is known.")


class DealtAdvice(ExportedModel):
    """The advice of one block under one condition."""

    when: Literal["after", "with", "asked", "none"] = Field(description="With `none` it is dealt, and never shown.")
    right: float = Field(ge=0, le=1, description="The share of a person's trials on which it is right.")
    wrong_at: tuple[int, ...] = _later((), "The places of the items with wrong advice, if it does not rotate.")
    per_move: bool = _later(False, "A trial is a game, and its advice columns are means over the moves.")

    @property
    def columns(self) -> tuple[str, ...]:
        return recorded_columns(self.when, self.right)


class BlockDealing(ExportedModel):
    """What `power` must know of a block besides its size, where it has only an export to go by."""

    acting: dict[str, str] = Field(description="For each condition that takes it, the one that bears on its answers.")
    acting_on: dict[str, dict[str, str]] = _later({}, "The same by column, for parts that show other levels.")
    lacking: dict[str, tuple[int, ...]] = _later({}, "By column, the places of the items that leave it empty.")


class Block(ExportedModel):
    name: str
    task: str
    practice: bool = False
    items: int = Field(ge=0, description="Different items that one person answers in this block.")
    sampled_from: int | None = Field(None, description="The set's size, if each person gets only some of its items.")
    strata: tuple[int, ...] = Field((), description="The sizes of the strata, from each of which a sample has as many.")
    variants: dict[str, int] = Field({}, description="By condition: the most variants that an item has there, if any.")
    repeated: bool = Field(False, description="Each person sees each item under every within level.")
    chance: float | None = Field(None, description="The share that guessing gets right, if the task has one.")
    outcomes: tuple[str, ...] = Field(
        (), description="Columns of the trial table that it fills, such as correct, rt_ms, reason or a task's own."
    )
    responses: tuple[str, ...] = Field((), description="The possible responses, if known. Checks `response:`.")
    item_names: tuple[str, ...] = Field((), description="The items' names, if known beforehand. Checks `item:`.")
    columns: tuple[QuestionColumn, ...] = _later((), "Those of its questions. The numeric ones are among `outcomes`.")
    confidence: tuple[str, ...] = _later((), "The points of its confidence scale, if they are not the usual five.")
    split: tuple[str, ...] = _later((), "The blocks among which its set is divided, with this one.")
    dealing: BlockDealing | None = _later(None, "Only in an export.")
    advice: dict[str, DealtAdvice] = _later({}, "By condition, where advice is dealt.")

    def chance_of(self, outcome: str) -> float | None:
        own = {column.name: column.chance for column in self.columns}
        return own.get(outcome, self.chance)


class SurveyScale(ExportedModel):
    name: str = Field(description="The column of the participant table that holds the score.")
    items: tuple[str, ...] = Field(description="The columns that hold the raw answers.")
    reversed: tuple[str, ...] = Field((), description="Those of `items` that count as low + high - answer.")
    low: float
    high: float
    summed: bool = _later(False, "The score is the items' sum, and not their mean.")
    partial: tuple[str, ...] = _later((), "Those of `items` that only some conditions were asked.")
    mixed: bool = _later(False, "The items differ in range, or have none. `low` and `high` span them all.")


class Citation(ExportedModel):
    survey: str = Field(description="The title of a page of questions.")
    source: str


class Design(ExportedModel):
    participants: int = Field(ge=0, description="The target, over all conditions.")
    factors: tuple[DesignFactor, ...] = ()
    blocks: tuple[Block, ...] = ()
    scales: tuple[SurveyScale, ...] = ()
    measures: tuple[str, ...] = Field((), description="Numeric columns of the participant table.")
    texts: tuple[str, ...] = Field((), description="Free-text columns of the participant table.")
    choices: tuple[str, ...] = _later((), "Columns of the participant table that hold one of a few options.")
    options: dict[str, tuple[str, ...]] = _later({}, "Those of the choice that is the plan's moderator, in order.")
    totals: dict[str, str] = _later(
        {}, "Those of `measures` that add up a column of the trial table, with that column."
    )
    branched: dict[str, tuple[str, ...]] = _later(
        {},
        "The columns that an `if` leaves empty for some people: by block, and under the empty name those of surveys.",
    )
    citations: tuple[Citation, ...] = _later((), "Where surveys come from.")

    @property
    def scored_blocks(self) -> tuple[Block, ...]:
        return tuple(block for block in self.blocks if not block.practice)

    @property
    def task_outcomes(self) -> tuple[str, ...]:
        """Numeric columns of the trial table that a task has added."""
        filled = (name for block in self.blocks for name in block.outcomes)
        return tuple(name for name in dict.fromkeys(filled) if name not in (*TRIAL_OUTCOMES, "reason"))

    @property
    def advice_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for advice in self._advice for name in advice.columns))

    @property
    def _advice(self) -> list[DealtAdvice]:
        return [advice for block in self.scored_blocks for advice in block.advice.values()]

    @property
    def labels(self) -> dict[str, str]:
        """What readers see for our own columns, unless the plan has other words."""
        return {name: OUTCOMES[name].label for name in self.advice_columns}

    def has_task(self, name: str) -> bool:
        return any(block.task == name for block in self.scored_blocks)

    def not_offering(self, response: str | None) -> tuple[str, ...]:
        """The blocks in which nobody can give this response, so that their answers are no "no" to it."""
        lacking = (block for block in self.blocks if block.responses and response not in block.responses)
        return () if response is None else tuple(block.name for block in lacking)

    def question_columns(self, *kinds: str) -> dict[str, QuestionColumn]:
        """Those of these kinds, outside practice."""
        return {c.name: c for block in self.scored_blocks for c in block.columns if c.kind in kinds}

    @property
    def main_outcomes(self) -> tuple[str, ...]:
        """Those of trials that are worth a look unasked, the likeliest first. Single options are not."""
        asked = {column.name for block in self.blocks for column in block.columns}
        of_tasks = (name for name in self.task_outcomes if name not in asked and name not in self._unexplored)
        marks, numbers = self.question_columns("correct", "score"), self.question_columns("number")
        estimated = ["abs_error"] * self.has_task("estimate-action")
        return tuple(dict.fromkeys([*estimated, "correct", "rating", *of_tasks, *marks, *numbers]))

    @property
    def _unexplored(self) -> set[str]:
        """Columns that describe the study, and not what people did."""
        return {"advice_correct"} & set(self.advice_columns)

    @property
    def shares(self) -> tuple[str, ...]:
        """The outcomes of trials that are yes or no."""
        advice = (name for name in self.advice_columns if name not in self.amounts)
        pressed = ["pressed"] * self.has_task("interrupt")
        return ("correct", "response", *self.question_columns("correct", "chosen"), *advice, *pressed)

    @property
    def amounts(self) -> tuple[str, ...]:
        """Ratings and scores of trials, which are no yes or no even if all are 0 or 1."""
        credit = (name for name in self.task_outcomes if name in PARTIAL_CREDIT)
        of_games = [name for advice in self._advice if advice.per_move for name in advice.columns]
        of_games += ["score", "agreement", "moves"] * self.has_task("play")
        return ("rating", "confidence", *credit, *of_games, *self.question_columns("score", "number", "place"))

    @property
    def trial_texts(self) -> tuple[str, ...]:
        """Free-text columns of the trial table."""
        return ("reason", *self.question_columns("text"))

    @property
    def varied(self) -> tuple[DesignFactor, ...]:
        return tuple(factor for factor in self.factors if len(factor.levels) > 1)

    @property
    def personal(self) -> tuple[str, ...]:
        """Numeric columns with one value a person."""
        return tuple(dict.fromkeys((*(scale.name for scale in self.scales), *self.measures, "duration_s")))

    @property
    def rounds(self) -> dict[str, dict[str, dict[str, str]]]:
        """Questions asked under every within level. `trust` has the columns `trust_plain` and `trust_saliency`, and
        each column maps to its levels by factor."""
        within = [factor for factor in self.factors if factor.assign == "within"]
        names = [factor.name for factor in within]
        ends = {
            "_" + "_".join(cell): dict(zip(names, cell, strict=True)) for cell in product(*(f.levels for f in within))
        }
        stems = {
            column.removesuffix(end) for column in self.personal for end in ends if within and column.endswith(end)
        }
        return {
            stem: {stem + end: levels for end, levels in ends.items() if stem + end in self.personal}
            for stem in sorted(stems.difference(self.personal))
        }

    def levels_of(self, column: str) -> dict[str, str]:
        """The within levels under which a column of the participant table is filled, if it belongs to one round."""
        return next((columns[column] for columns in self.rounds.values() if column in columns), {})

    @property
    def cells(self) -> tuple[str, ...]:
        """Every condition's name: one level of each factor, joined with "+"."""
        return tuple("+".join(levels) or EVERYONE for levels in product(*(f.levels for f in self.factors)))

    def locate(self, name: str) -> dict[str, str] | None:
        """The level that a name such as "saliency" or "highlights+saliency" fixes for each factor, or None."""
        owners = {level: factor.name for factor in self.factors for level in factor.levels}
        parts = [name] if name in owners else [part.strip() for part in name.split("+")]
        fixed = {owners[part]: part for part in parts if part in owners}
        return fixed if len(fixed) == len(parts) else None


def factor_column(name: str) -> str:
    """Users name factors and measures, so a prefix keeps them apart from each other and from our own columns."""
    return f"factor:{name}"


def value_column(name: str) -> str:
    return f"value:{name}"
