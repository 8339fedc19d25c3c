"""What a reviewer should know about how a study ran before trusting its tests."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from analysis.data import history
from analysis.data.amendments import LEFT_OUT, Cohort, cohort_sentences
from analysis.data.changed_keys import key_sentences
from analysis.data.dataset import Dataset
from analysis.data.exclusions import Flow
from analysis.data.flaws import flaw_sentences
from analysis.phrases import counted, percent

EASY = 0.7


def cautions(data: Dataset, flow: tuple[Flow, ...], cohorts: tuple[Cohort, ...] = ()) -> Iterator[str]:
    if (manifest := data.manifest) is None:
        return
    finished, target = sum(f.finished for f in flow), data.design.participants
    if manifest.pool == "pilot":
        yield "These are pilot data. Use them to improve the study, not to test its hypothesis."
    elif manifest.pool == "real" and finished < target:
        yield (
            f"{finished:,} of the {target:,} planned participants have finished. Stopping or going on because of "
            "these results would make the p-values too small."
        )
    if changes := " ".join(history.plan_sentences(manifest)):
        yield changes
    yield from history.size_sentences(manifest, after_a_look=True)
    if amended := " ".join(cohort_sentences(data, cohorts)):
        yield amended
    if keys := " ".join(key_sentences(manifest.changed_keys, manifest.plan, manifest.history)):
        yield keys
    if later := finished_after_look(data):
        yield (
            f"Results by condition were first looked at on {history.when(manifest.unblinded_at)}, and "
            f"{counted(later, 'participant')} finished after that."
        )
    if wave := manifest.earlier_wave:
        returns = [Flow(one.condition, one.finished_earlier, 0, {}, {}, one.finished) for one in wave.returns]
        yield from _unequal_loss([f for f in returns if f.started], f" between {wave.slug} and the end of this study")
    cells = data.design.model_copy(update={"factors": [f for f in data.design.factors if f.assign == "between"]}).cells
    # Whom an amendment puts out did not leave because of their condition.
    fitting = (replace(f, started=f.started - f.left.get(LEFT_OUT, 0) - f.excluded.get(LEFT_OUT, 0)) for f in flow)
    yield from _unequal_loss([f for f in fitting if f.started and f.condition in cells])
    for clips, scores in blind_scores(data).items():
        if scores[rule := max(scores, key=scores.__getitem__)] > EASY:
            score = percent(scores[rule])
            yield f"The rule “{rule}” gets {score} of the clips in {clips} right without any explanation."
    for protocol, flaws in manifest.flaws.items():
        under = f"Under protocol {protocol[:12]}: " if manifest.amended and protocol else ""
        yield from (under + sentence for sentence in flaw_sentences(flaws))


def finished_after_look(data: Dataset) -> int:
    assert data.manifest is not None
    if not (look := data.manifest.unblinded_at) or data.people is None:
        return data.manifest.finished_after_look
    ends = pd.to_datetime(data.people.finished_at.astype(object), format="ISO8601", utc=True, errors="coerce")
    return int((ends > pd.to_datetime(look, utc=True)).sum())


def blind_scores(data: Dataset) -> dict[str, dict[str, float]]:
    """Those of the clip sets that are analysed. Practice clips may be as easy as they like."""
    if data.manifest is None:
        return {}
    analysed = {data.clip_sets.get(item) for item in data.trials["item"].unique()}
    return {clips: scores for clips, scores in data.manifest.blind_scores.items() if scores and clips in analysed}


def _unequal_loss(flow: list[Flow], when: str = "") -> Iterator[str]:
    table = np.array([[f.started - f.analysed, f.analysed] for f in flow])
    if len(flow) < 2 or not table.sum(axis=0).all():
        return
    p = (stats.fisher_exact if len(flow) == 2 else stats.chi2_contingency)(table).pvalue
    if p < 0.05:
        lost = ", ".join(f"{percent(1 - f.analysed / f.started)} in {f.condition}" for f in flow)
        yield (
            f"The conditions lost different shares of their participants{when} ({lost}). Those who remain may "
            "differ in more than their condition, and no test corrects for that."
        )
