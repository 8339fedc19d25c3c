"""Error rates of the baseline, the curve and the moderator. Prints the table of docs/evidence/calibration.md.

python benchmarks/calibration_learning.py [--runs 10000] [--only WORDS] [--keep FILE]
"""

import zlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from calibrated_designs import SLOPES, TIMES, USUAL
from calibration_runs import HIGHEST, LOWEST, conclude, kept, parser, with_interval

from analysis.design import Block, BlockDealing, Design, DesignFactor, value_column
from analysis.plan import Plan
from analysis.power.scenario import build_scenario
from analysis.power.study import DealtStudy
from analysis.stats.crossed import Contrast
from analysis.stats.intervals import wilson
from analysis.stats.layout import Groups
from analysis.stats.result import Undefined
from analysis.stats.simulation import Spread

PATTERNS = 20  # of missing trials and of the moderator's answers; each serves an equal share of the studies
HEADER = "Test|Design|People|Clips a block|**False positives**|95% interval|**Power**"


@dataclass(frozen=True)
class LearningDesign:
    test: str  # "baseline", "curve" or "moderator"
    people: int  # in each group
    items: int  # in each block, for one person
    note: str = ""
    assign: str = "between"
    blocks: int = 2
    split: bool = True
    spread: Spread = USUAL
    accuracy: float = 0.6
    missing: float = 0.0
    moderator: str = "normal"  # or "skewed", or the share of the rarer option
    tied: float = 0.0  # how much a person's own level rises with the moderator, for a continuous outcome

    @property
    def label(self) -> str:
        kind = ", ".join(filter(None, [self.assign, self.note]))
        return f"`{self.test}` | {kind} | {self.people} | {self.items}"


DESIGNS = (
    *(LearningDesign("baseline", *size) for size in ((10, 6), (30, 6), (30, 12), (100, 12))),
    LearningDesign("baseline", 60, 16, "two tests, pooled", blocks=3),
    LearningDesign("baseline", 30, 12, "no split", split=False),
    LearningDesign("baseline", 30, 12, "a tenth missing", missing=0.1),
    LearningDesign("baseline", 30, 12, "people differ much", spread=replace(USUAL, participant=1.5)),
    LearningDesign("baseline", 30, 12, "continuous", spread=TIMES),
    LearningDesign("baseline", 40, 12, assign="within", spread=SLOPES),
    *(LearningDesign("curve", *size, blocks=3) for size in ((9, 6), (30, 4), (30, 12), (99, 12))),
    LearningDesign("curve", 30, 12, "two rounds"),
    LearningDesign("curve", 30, 6, "five rounds", blocks=5),
    LearningDesign("curve", 30, 12, "no split", blocks=3, split=False),
    LearningDesign("curve", 30, 12, "a tenth missing", blocks=3, missing=0.1),
    LearningDesign("curve", 30, 12, "90% right", blocks=3, accuracy=0.9),
    LearningDesign("curve", 30, 12, "continuous", blocks=3, spread=TIMES),
    LearningDesign("curve", 36, 12, assign="within", blocks=3, spread=SLOPES),
    *(LearningDesign("moderator", *size, "a number", split=False) for size in ((10, 12), (30, 6), (30, 20), (100, 12))),
    LearningDesign("moderator", 30, 12, "a number, split"),
    LearningDesign("moderator", 30, 12, "a number, a tenth missing", missing=0.1),
    LearningDesign("moderator", 30, 12, "a skewed number", moderator="skewed"),
    LearningDesign("moderator", 30, 12, "a number that predicts the outcome", spread=TIMES, tied=0.5),
    LearningDesign("moderator", 30, 1, "a skewed number, continuous", split=False, spread=TIMES, moderator="skewed"),
    LearningDesign("moderator", 30, 12, "two options", moderator="0.5"),
    LearningDesign("moderator", 30, 12, "an option that 15% choose", moderator="0.15"),
    LearningDesign("moderator", 30, 12, "two options, 90% right", moderator="0.5", accuracy=0.9),
    LearningDesign("moderator", 40, 12, "a number", "within", spread=SLOPES),
    LearningDesign("moderator", 40, 12, "two options", "within", spread=SLOPES, moderator="0.5"),
)


def dealt(case: LearningDesign, effect: float) -> DealtStudy:
    """As `power` deals it. The first block is the same for everyone."""
    names, shares = tuple(f"b{number}" for number in range(case.blocks)), case.spread.residual is None
    outcome, size = "correct" if shares else "rating", case.items * case.blocks
    split = {"split": names, "sampled_from": size, "item_names": [f"c{n}" for n in range(size)]} if case.split else {}
    blocks = [Block(name=name, task="made-up", items=case.items, outcomes=(outcome,), **split) for name in names]
    blocks[0] = blocks[0].model_copy(update={"dealing": BlockDealing(acting={"a": "a", "b": "a"})})
    factor = DesignFactor(name="group", assign=case.assign, levels=("a", "b"))
    people = case.people * (2 if case.assign == "between" else 1)
    design = Design(participants=people, factors=(factor,), blocks=tuple(blocks), measures=("x",))
    keys = {"baseline": {"baseline": "b0"}, "curve": {"curve": names}, "moderator": {"moderator": "x", "block": "b1"}}
    number = 1 if case.test == "baseline" else 2
    scenario = build_scenario(
        design, Plan(**keys[case.test]), number=number, effect=effect, accuracy=case.accuracy, sd=1
    )
    return DealtStudy(replace(scenario, spread=case.spread), people, scenario.items)


def simulate(case: LearningDesign, effect: float, runs: int) -> float:
    """The share of p < .05, among the patterns that allow a test."""
    rng, whole, found = np.random.default_rng([zlib.crc32(case.label.encode()), bool(effect)]), dealt(case, effect), []
    for _ in range(PATTERNS):
        study, table = replace(whole), whole.trial_table
        vars(study)["trial_table"] = table[rng.random(len(table)) >= case.missing].reset_index(drop=True)
        values = study.draw(runs // PATTERNS, rng)
        try:
            result = _moderated(case, study, values, rng) if case.test == "moderator" and not effect else None
            found.append((result or study.studies(values).under_null()).p() < 0.05)
        except Undefined:
            continue
    return float(np.mean(found))


def _moderated(case: LearningDesign, study: DealtStudy, values: np.ndarray, rng: np.random.Generator) -> Contrast:
    """With a moderator that has this design's distribution. In a continuous outcome, items differ in their slopes."""
    rows, count, slopes = study.sample.rows, study.participants, study.scenario.power.slopes
    assert slopes
    numbers = {"normal": rng.normal(size=count), "skewed": rng.lognormal(size=count)}
    x = numbers[case.moderator] if case.moderator in numbers else 1.0 * (rng.random(count) < float(case.moderator))
    own = x[study.trials.person]
    if case.tied:
        stimuli = Groups(study.stimulus)
        values = values + own[:, None] * rng.normal(case.tied, 0.2, (len(stimuli), values.shape[1]))[stimuli.of]
    sample = replace(study.sample, rows=rows.assign(**{value_column("x"): pd.Series(own, rows.index)}))
    return slopes.contrast(sample, study.scenario.question, values)


def measure(case: LearningDesign, runs: int) -> dict[str, float]:
    effect = 0.4 if case.spread.residual else 0.05 if case.accuracy >= 0.9 else 0.15
    plain = case.test != "moderator" or case.moderator == "0.5"  # `power` has only two equal halves
    return {"false": simulate(case, 0.0, runs)} | ({"power": simulate(case, effect, runs // 4)} if plain else {})


def main() -> None:
    options = parser(__doc__, 10_000).parse_args()
    runs, missed, seconds = max(options.runs // PATTERNS, 4) * PATTERNS, [], 0.0
    print(f"| {HEADER.replace('|', ' | ')} |\n|---|---{'|--:' * (HEADER.count('|') - 1)}|")
    for case in (case for case in DESIGNS if options.only in case.label):
        found = kept(options.keep, f"{runs} {case.label}", partial(measure, case, runs))
        seconds += found["seconds"]
        power = f"**{100 * found['power']:.0f}** " if "power" in found else ""
        print(f"| {case.label} | {with_interval(found['false'], runs)} | {power}|", flush=True)
        low, high = wilson(found["false"], runs)
        missed += [case.label] * bool(low > HIGHEST or (high < LOWEST and case.accuracy < 0.9))
    conclude(missed, seconds)


if __name__ == "__main__":
    main()
