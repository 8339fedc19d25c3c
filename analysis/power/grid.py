"""Power over numbers of participants and items."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.errors import AnalysisError
from analysis.phrases import listed
from analysis.power.flow import conditions_by_group
from analysis.power.scenario import Scenario
from analysis.power.study import DealtStudy
from analysis.procedures.registry import blamed_on
from analysis.stats.layout import MIN_ITEMS, Groups, lay_out
from analysis.stats.result import Undefined
from analysis.stats.simulated_studies import SimulatedStudies
from analysis.stats.simulation import MASSES, NODES, draw, logit_for

ENOUGH = 0.8
MAX_TRIALS = 200_000  # in one simulated study
MAX_WORK = 2 * 10**9  # simulated answers in all: about a minute
BATCH = 1_000_000
TRIES = 20  # where this many studies of a size get no p-value, it has no test


@dataclass(frozen=True)
class Point:
    participants: int | None  # None is without limit
    items: int
    power: float
    no_test: str = ""  # why the analysis would give no p-value. The power is then 0
    unit: str = ""  # as `DealtStudy.unit`


def most_trials(scenario: Scenario, items: int) -> int:
    """The most that one person gets."""
    trials = scenario.flow_with(items).deal(scenario.design, len(conditions_by_group(scenario.design)))
    return max([1, len(scenario.survey_columns), *Counter(trial.person for trial in trials).values()])


def planned_total(scenario: Scenario) -> int:
    """The planned number of participants, or a smaller one that stands in where that is too many to simulate."""
    items = (
        scenario.items
        if scenario.fixed_items
        else max(2 * scenario.items, 4 * MIN_ITEMS * (scenario.items < MIN_ITEMS))
    )
    groups, answers = len(conditions_by_group(scenario.design)), most_trials(scenario, items)
    if scenario.design.participants * answers <= MAX_TRIALS:
        return scenario.design.participants
    return min(max(MAX_TRIALS // answers // groups, 2) * groups, scenario.design.participants)


def power_grid(
    scenario: Scenario,
    participants: Sequence[int] = (),
    items: Sequence[int] = (),
    *,
    runs: int = 1000,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Point]:
    """Participants are totals over all conditions. The planned sizes are always among the points."""
    planned, people, groups = scenario.items, planned_total(scenario), len(conditions_by_group(scenario.design))
    if scenario.fixed_items and set(items) - {planned}:
        raise AnalysisError("this test takes a fixed set of answers from each person, so --items does not apply.")
    usual = (
        [MIN_ITEMS, 2 * MIN_ITEMS, 4 * MIN_ITEMS]
        if planned < MIN_ITEMS
        else [max(planned // 2, MIN_ITEMS), 2 * planned]
    )
    counts = sorted({planned, *(items or ([] if scenario.fixed_items else usual))})
    scaled = [max(round(people * times / groups), 2) * groups for times in (0.5, 2, 4)]
    answers = [most_trials(scenario, count) for count in counts]
    affordable = [total for total in scaled if total * answers[-1] <= MAX_TRIALS]
    totals = sorted({people, *(participants or affordable)})
    if totals[-1] * answers[-1] > MAX_TRIALS or sum(totals) * sum(answers) * runs > MAX_WORK:
        raise AnalysisError(
            f"that is too much to simulate: the limits are {MAX_TRIALS:,} trials a study and {MAX_WORK:,} in all. "
            f"Lower {listed([*['--participants'] * bool(participants), *['--items'] * bool(items), '--runs'], 'or')}."
        )
    points: list[Point] = []
    limits: list[Point] = []
    for count in counts:
        for total in totals:
            study = DealtStudy(scenario, total, count)
            try:
                # A test that has a stand-in is slow, and one that the planned size has is not lost with more people.
                if not scenario.power.stand_in or total <= people or points[-1].no_test:
                    _require_test(study, np.random.default_rng(seed))
                power = _power(study, runs, np.random.default_rng([seed, total, count]))
                points.append(Point(total, count, power, unit=study.unit))
            except Undefined as why:
                points.append(Point(total, count, 0.0, str(why)))
            if progress:
                progress(len(points), len(counts) * len(totals))
        if scenario.power.unlimited and points[-1].unit == "both":
            limits.append(Point(None, count, _limit(study, runs, np.random.default_rng([seed, count]))))
    return sorted(points, key=lambda point: point.participants or 0) + limits


def _require_test(study: DealtStudy, rng: np.random.Generator) -> None:
    """Raises `Undefined` in the analysis's own words, unless that gives some study a p-value."""
    if len(np.unique(study.arm)) < len(study.scenario.arms):
        raise Undefined("A condition gets no answers, so there is nothing to test.")
    for _ in range(TRIES):
        if (found := study.analyse(study.draw(1, rng)[:, 0])).variants == "fixed":
            raise Undefined("It takes the variants as fixed, so nothing can be concluded from it.")
        if found.p is not None:
            return
    raise Undefined(found.notes or "The test gives no p-value.")


def _power(study: DealtStudy, runs: int, rng: np.random.Generator) -> float:
    batches = (study.studies(study.draw(size, rng)) for size in _batches(runs, len(study.arm) + len(study.before)))
    return sum(_significant(study.scenario, studies) for studies in batches) / runs


def _batches(runs: int, rows: int) -> list[int]:
    size = max(BATCH // rows, 1)
    return [min(size, runs - start) for start in range(0, runs, size)]


def _significant(scenario: Scenario, studies: SimulatedStudies) -> int:
    """In how many of the studies the planned test finds something."""
    with blamed_on(scenario.test.name):
        return int((np.reshape(scenario.power.p_values(studies), studies.values.shape[1]) < scenario.alpha).sum())


def _limit(study: DealtStudy, runs: int, rng: np.random.Generator) -> float:
    """With endless participants each stimulus's mean is known exactly, and only the stimuli vary."""
    scenario, spread, dealt = study.scenario, study.scenario.spread, study.layout
    cell, trials = dealt.cell[dealt.rows.of], study.trials
    one_each = Groups(cell, study.stimulus).first
    stimuli, cell = trials.keep(one_each), cell[one_each]
    stimuli = replace(stimuli, person=stimuli.item)
    means = scenario.baseline + scenario.shift * study.treated
    centres = np.array([logit_for(mean, spread) for mean in means]) if scenario.kind == "share" else means
    of_stimuli = replace(spread, participant=0.0, participant_by_condition=0.0, residual=0.0)
    logits, people = np.linspace(-20, 20, 2001), np.hypot(spread.participant, spread.participant_by_condition)
    shares = special.expit(logits[:, None] + people * NODES) @ MASSES
    # Items stand where participants do. Those that do not vary leave no doubt, so their error must not be zero.
    layout = lay_out(stimuli.item, None, cell)
    found = 0
    for size in _batches(runs, len(cell)):
        values = draw(stimuli, centres, of_stimuli, size, rng)
        values = np.interp(values, logits, shares) if scenario.kind == "share" else values
        studies = replace(study.studies(values), trials=stimuli, condition=study.arm[one_each], layout=layout)
        found += _significant(scenario, replace(studies, least_error=1e-12))
    return found / runs
