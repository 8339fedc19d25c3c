"""Which simulated trials have an outcome that depends on the advice, on a first answer or on a press."""

import numpy as np
import pandas as pd

from analysis.power.scenario import USUAL_ACCURACY, Scenario
from analysis.reliance import AFTER_PRESS, defined_columns
from analysis.stats.simulation import SimulatedTrials, Spread, draw


def have_outcome(rows: pd.DataFrame, scenario: Scenario) -> np.ndarray:
    """`rows` are `DealtTrial`s. First answers are drawn once, so all the studies of one size have the same rows."""
    column, blocks = scenario.column, {block.name: block for block in scenario.design.blocks}
    if column in AFTER_PRESS and scenario.design.has_task("interrupt"):
        failing = pd.factorize(rows["item"], sort=True)[0] % 2 == 0
        right = np.random.default_rng(0).random(len(rows)) < USUAL_ACCURACY
        return failing & right if column == "lead_ms" else failing == right
    if column not in scenario.design.advice_columns or rows.empty:
        return np.ones(len(rows), bool)
    rng, people = np.random.default_rng(0), rows.person.to_numpy()
    trials = SimulatedTrials(people, pd.factorize(rows["item"])[0], np.zeros_like(people))
    # One draw of few items could be an easy one, so the cut is set to give just the assumed share.
    ease = draw(trials, np.zeros(1), Spread(item_by_condition=0, residual=np.pi / 3**0.5), 1, rng)[:, 0]
    first_right = ease < np.quantile(ease, scenario.first_accuracy)

    def has(name: str, condition: str, wrong_advice: bool, right: bool, luck: float) -> bool:
        if (advice := blocks[name].advice.get(condition)) is None or column not in advice.columns:
            return False
        # A wrong first answer is any of the wrong options. Where those are not known, there are taken to be two.
        chance = blocks[name].chance or 1 / 3
        first = "key" if right else "wrong advice" if luck * (1 - chance) < chance else "another"
        return advice.per_move or defined_columns(first, "wrong advice" if wrong_advice else "key", "key").get(
            column, True
        )

    return np.array(list(map(has, rows.block, rows.condition, rows.wrong_advice, first_right, rng.random(len(rows)))))
