"""On which of an export's trials the outcomes are defined that only some trials have."""

import pandas as pd

from analysis.design import Design, factor_column, value_column
from analysis.reliance import COLUMNS, defined_column

ANSWERS = ("first_response", "advice")  # columns of the trial table, which are spelt as `response` is


def with_defined(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """An outcome is defined by what came before the final answer. Only there is an empty cell a loss of data."""
    if design.has_task("interrupt") and value_column("pressed") in trials:
        pressed = trials[value_column("pressed")] == 1
        hit = pressed & (trials[value_column("correct")] == 1)
        trials = trials.assign(**{defined_column("pressed_at"): pressed, defined_column("lead_ms"): hit})
    return _with_advice(trials, design) if design.advice_columns else trials


def _with_advice(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Also whether the advice could be `seen` and the first answer was `kept`, where a trial is one decision."""
    names = [name for name in dict.fromkeys([*COLUMNS, *design.advice_columns]) if name != "correct"]
    values = trials.reindex(columns=[*map(value_column, names)]).set_axis(names, axis=1)
    first, advice, final = (trials[name].astype(object) for name in (*ANSWERS, "response"))
    first_right, right, both = values.first_correct, values.advice_correct, first.notna() & advice.notna()
    before = {
        "followed": advice.notna(),
        "switched": both & (first != advice),
        "over_reliance": right == 0,
        "under_reliance": right == 1,
        "rair": (first_right == 0) & (right == 1),
        "rsr": (first_right == 1) & (right == 0),
    }
    single, unseen = pd.Series(False, trials.index), pd.Series(False, trials.index)
    for block in design.scored_blocks:
        for cell, dealt in block.advice.items():
            here = trials.block == block.name
            single |= here & (not dealt.per_move)
            for factor, level in (design.locate(cell) or {}).items():
                here &= trials[factor_column(factor)] == level
            unseen |= here & (dealt.when == "none")
    defined = {name: values[name].notna() | (single & before.get(name, False)) for name in names}
    return trials.assign(
        **{value_column(name): values[name] for name in names},
        **{defined_column(name): where for name, where in defined.items()},
        kept=(first == final).astype(float).where(both & final.notna()),
        seen=(~unseen).astype(float).where(single),
    )
