"""Hits and false alarms where people foresee failures, by block and condition. No test rests on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.design import value_column
from analysis.inference.detection import FAILURE, SAFE, sensitivities
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample
from analysis.phrases import percent, rounded
from analysis.stats.intervals import mean_of

CAPTION = (
    "A hit is a failure that was foreseen, and a false alarm is a safe clip that was taken for one. d′ is the mean of "
    "the participants' own, by the log-linear rule, with its 95% interval over people. Lead time is the median of the "
    "hits. No test is made here."
)


@dataclass(frozen=True)
class DetectionCount:
    block: str
    condition: str
    hits: int
    failures: int
    false_alarms: int
    safe: int
    participants: int  # who answered both kinds of clip
    d_prime: float | None
    d_prime_low: float | None
    d_prime_high: float | None
    lead_ms: float | None

    @property
    def cells(self) -> tuple[str, ...]:
        counts = (self.hits, self.failures), (self.false_alarms, self.safe)
        shares = (f"{some:,} of {whole:,} ({percent(some / whole)})" if whole else "–" for some, whole in counts)
        d_prime = "–" if self.d_prime is None else f"{self.d_prime:.2f}"
        d_prime += "" if self.d_prime_low is None else f" [{self.d_prime_low:.2f}, {self.d_prime_high:.2f}]"
        return *shares, d_prime, "–" if self.lead_ms is None else f"{rounded(self.lead_ms, ',.0f')} ms"


def detection_counts(data: Dataset) -> tuple[DetectionCount, ...]:
    """Empty unless a task of the study asks about failures."""
    counts = []
    for block in (block for block in data.design.scored_blocks if block.task in ("predict-outcome", "interrupt")):
        rows = data.trials[(data.trials.block == block.name) & data.trials.response.notna()]
        sample = Sample(rows[rows.answer_key.isin([FAILURE, SAFE])], "share", data.design)
        counts += [
            _count(block.name, name, sample.rows[chosen])
            for name in sample.conditions
            if (chosen := sample.within(name)).any()
        ]
    return tuple(counts)


def _count(block: str, condition: str, rows: pd.DataFrame) -> DetectionCount:
    said, signal = rows.response == FAILURE, rows.answer_key == FAILURE
    own, _ = sensitivities(rows.assign(said=said.astype(float), signal=signal.astype(float)))
    mean = mean_of("d′", own) if len(own) > 1 else None
    leads = rows.get(value_column("lead_ms"), pd.Series()).dropna()
    return DetectionCount(
        block=block,
        condition=condition,
        hits=int((said & signal).sum()),
        failures=int(signal.sum()),
        false_alarms=int((said & ~signal).sum()),
        safe=int((~signal).sum()),
        participants=len(own),
        d_prime=float(own.mean()) if len(own) else None,
        d_prime_low=mean.low if mean else None,
        d_prime_high=mean.high if mean else None,
        lead_ms=float(leads.median()) if len(leads) else None,
    )


def count_rows(counts: Sequence[DetectionCount], data: Dataset) -> list[tuple[str, ...]]:
    """A row for each block and condition, with the header first."""
    label = ResearchQuestion("", "", labels=data.plan.labels).label
    rows: list[tuple[str, ...]] = [("block", "condition", "hits", "false alarms", "d′", "lead time")]
    rows += [(count.block, label(count.condition), *count.cells) for count in counts]
    return [row if any(count.lead_ms is not None for count in counts) else row[:-1] for row in rows]
