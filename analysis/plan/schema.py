"""The `analysis:` key of a study file. It is frozen with the protocol. Readable without pandas.

analysis:
  outcomes: [correct, rt_ms]
  compare:
    - [saliency, plain]
    - {levels: [saliency, video], block: cue, item: overfit, response: hint-pixels, test: mcnemar}
  tests:
    - chance
    - {test: anova, by: item}
  smallest_effect: 0.10
"""

from typing import Literal

from pydantic import Field

from analysis.design import Design
from analysis.plan.checks import problems
from analysis.plan.entries import Code, Comparison, Exclusions, Label, Names, PlanPart, Positive, Problem, Procedure


class Plan(PlanPart):
    outcomes: Names = Field(
        (),
        max_length=20,
        description="What is compared: `correct`, `rt_ms`, `rating`, `confidence`, `value_loss`, `rank`, a scale, "
        "a numeric survey question or one of `codes`. A question asked in every round goes by its own name. "
        "Default: the first that is recorded of `abs_error`, `correct`, `rating`, a task's own outcome, a question's "
        "mark or number, a code and a scale.",
    )
    secondary: Names = Field(
        (),
        max_length=20,
        exclude_if=lambda names: not names,
        description="Secondary outcomes. They are tested as `outcomes` are, and corrected as a family of their own.",
    )
    block: Names = Field((), description="Only this block, or these. Default: all but practice and baseline, pooled.")
    compare: tuple[Comparison, ...] = Field(
        (),
        max_length=100,
        description="Planned comparisons, each made for every outcome. With neither this nor `tests`, every level is "
        "compared with its factor's first, and a study with one condition is tested against chance.",
    )
    tests: tuple[Procedure, ...] = Field((), max_length=50, description="Other planned analyses.")
    covariates: Names = Field(
        (),
        max_length=10,
        description="Survey questions (a number or one choice) or scales that `crossed`, `gee` and `glmm` adjust for.",
    )
    baseline: Names = Field(
        (),
        max_length=20,
        exclude_if=lambda names: not names,
        description="The block, or the blocks, from before the conditions differ. Tests adjust for how well each "
        "person did there, as they do for `covariates`.",
    )
    curve: Names = Field(
        (),
        max_length=20,
        exclude_if=lambda names: not names,
        description="Blocks that are the rounds of a learning curve, in order. Adds its figure, and a test of whether "
        "the compared conditions differ in their change per round.",
    )
    moderator: str | None = Field(
        None,
        exclude_if=lambda name: name is None,
        description="A survey question (a number or one choice) or a scale, from before the conditions differ. Adds a "
        "test of whether each comparison depends on it.",
    )
    codes: dict[str, Code] = Field(default_factory=dict, max_length=20, description="Scores for free text, by name.")
    exclude: Exclusions = Field(Exclusions(), description="Who and what is left out.")
    changed_keys: Literal["rescore", "keep"] = Field(
        "rescore",
        description="If an amendment changes an item's key or points: `rescore` scores everyone by the corrected key, "
        "and `keep` leaves each answer the mark that it got.",
    )
    smallest_effect: Positive | dict[str, Positive] | None = Field(
        None,
        description="The smallest difference that would matter, in the first outcome's units (0.10 is ten points of "
        "accuracy), or one for each outcome by name. For `rt_ms` it is a share: 0.10 is 10% longer.",
    )
    alpha: float = Field(0.05, ge=0.001, le=0.2, description="The error rate over each family of planned tests (Holm).")
    labels: dict[str, Label] = Field(
        default_factory=dict,
        max_length=200,
        exclude_if=lambda labels: not labels,
        description="What reports call an outcome, a factor or a level, by its name.",
    )
    original: Literal["greydanus-2018", "iyer-2018", "puri-2020", "huber-2021"] | None = Field(
        None,
        description="The study that this replicates. The report sets its figures beside yours. `greydanus-2018` looks "
        "for levels `video` and `saliency`, blocks `robust` and `cue`; `puri-2020` for `sarfa` and the first level.",
    )

    @property
    def test_names(self) -> list[str]:
        return list(dict.fromkeys([entry.test for entry in self.compare] + [entry.test for entry in self.tests]))

    def problems(self, design: Design) -> list[Problem]:
        """Every way in which the plan does not fit the design, each as (path under `analysis`, message)."""
        return problems(self, design)
