"""Everything that one analysis found, and how it is worked out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.amendments import Cohort
from analysis.data.baseline import baseline_warnings
from analysis.data.cautions import cautions
from analysis.data.dataset import Dataset
from analysis.data.exclusions import Flow, exclude, no_exclusions
from analysis.design import value_column
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.plan.questions import blocks_for, blocks_of, is_personal, questions
from analysis.plan.schema import Plan
from analysis.procedures import DEFAULT_COMPARISON, TESTS, find_test
from analysis.results import frames, reliance, wording
from analysis.results.answering import answer
from analysis.results.counts import count_tables
from analysis.results.imbalance import imbalance_warnings
from analysis.results.summaries import ConditionSummary, summaries
from analysis.stats.p_values import holm
from analysis.stats.reliability import cronbach
from analysis.stats.result import Estimate, Undefined

FORMAT = 1
SIMULATED = "SIMULATED participants: a check of the study, not evidence about people."


@dataclass(frozen=True)
class Reliability:
    scale: str
    participants: int
    alpha: Estimate | None
    note: str = ""


@dataclass(frozen=True, repr=False)
class Results:
    data: Dataset  # after exclusions
    flow: tuple[Flow, ...]
    comparisons: tuple[Finding, ...]  # planned, then asked for
    without_exclusions: tuple[Finding, ...]  # the planned ones again; empty if the plan excluded nothing
    exploratory: tuple[Finding, ...]
    summaries: tuple[ConditionSummary, ...]
    reliabilities: tuple[Reliability, ...]
    warnings: tuple[str, ...]
    cohorts: tuple[Cohort, ...] = ()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Unrounded, under the names that `to_json` has."""
        tests = ("comparisons", "without_exclusions", "exploratory")
        rest = {key: self.to_json()[key] for key in ("conditions", "other_means", "reliability", "flow")}
        rest |= self._counts
        tables = {key: frames.findings_frame(getattr(self, key)) for key in tests}
        return tables | {key: pd.json_normalize(rows) for key, rows in rest.items()}

    @property
    def _counts(self) -> dict[str, Any]:
        return {table.name: table.records for table in count_tables(self.data)}

    @property
    def remarks(self) -> list[str]:
        """What follows the tests in a printout: reliability, what advice columns mean, rows left out, and warnings."""
        alphas = [(r.scale, r.alpha, r.note) for r in self.reliabilities]
        alphas += [(a.code, a.alpha, a.note) for a in self.data.agreements]
        lines = [f"{name}: {f'{a.name} = {wording.with_interval(a)}' if a else note}" for name, a, note in alphas]
        lines += reliance.definitions(self.data)
        if dropped := self.data.dropped:
            lines.append("Rows left out: " + "; ".join(f"{why}: {rows:,}" for why, rows in dropped.items()) + ".")
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def __repr__(self) -> str:
        lines = (f"{wording.headline(found)} {wording.apa(found)}".strip() for found in self.comparisons)
        return "\n".join([self._heading, *lines, *self.remarks])

    def _repr_html_(self) -> str:
        counts = list(count_tables(self.data))
        return frames.as_html(self._heading, self.summaries, self.comparisons, self.remarks, counts)

    @property
    def _heading(self) -> str:
        return self.data.title + f". {SIMULATED}" * self.data.simulated

    def to_json(self) -> dict[str, Any]:
        """What `analyze --json` prints."""
        manifest = self.data.manifest
        return {
            "format": FORMAT,
            "title": self.data.title,
            "simulated": self.data.simulated,
            "protocols": list(manifest.protocols) if manifest else [],
            "labels": self.data.plan.labels,
            "comparisons": [finding.to_json() for finding in self.comparisons],
            "without_exclusions": [finding.to_json() for finding in self.without_exclusions],
            "exploratory": [finding.to_json() for finding in self.exploratory],
            "conditions": [summary.to_json() for summary in self.summaries if not summary.table],
            "other_means": [summary.to_json() for summary in self.summaries if summary.table],
            "reliability": [asdict(reliability) for reliability in self.reliabilities],
            "agreement": [asdict(agreement) for agreement in self.data.agreements],
            **self._counts,
            "flow": [asdict(flow) for flow in self.flow],
            **(manifest.model_dump(mode="json", include={"earlier_wave"}) if manifest else {}),
            "by_protocol": [asdict(cohort) for cohort in self.cohorts],
            "history": [step.model_dump(mode="json") for step in manifest.history] if manifest else [],
            "dropped_rows": self.data.dropped,
            "warnings": list(self.warnings),
        }


def analyse(everyone: Dataset, extra: Plan | None = None) -> Results:
    """`extra` holds comparisons asked for after the fact. They are exploratory."""
    cleaned = exclude(everyone, everyone.plan.exclude)
    data, frozen = cleaned.data, everyone.manifest is not None
    only_reliability = not frozen and bool(data.design.scales)
    asked = [] if only_reliability else questions(data.plan, data.design)
    comparisons = _family(data, asked, planned=frozen)
    loose = exclude(everyone, no_exclusions(data.plan.exclude)).data
    same = len(loose.trials) == len(data.trials) and (data.people is None or loose.people.shape == data.people.shape)  # type: ignore[union-attr]
    without = [] if same else _family(loose, asked, planned=frozen)
    if extra is not None:
        comparisons += _family(replace(data, plan=extra), questions(extra, data.design), planned=False)
    again = [one for one in map(_with_variants_random, comparisons) if one and one not in asked]
    further = dict.fromkeys([*again, *_further(data, asked)] if frozen else [])
    exploratory = [found for question in further for found in answer(data, question)]
    return Results(
        data=data,
        flow=cleaned.flow,
        comparisons=tuple(comparisons),
        without_exclusions=tuple(without),
        exploratory=tuple(found for found in exploratory if found.test),
        summaries=tuple(summaries(data, comparisons)),
        reliabilities=tuple(_reliabilities(data)),
        warnings=(
            *data.warnings,
            *cautions(data, cleaned.flow, cleaned.cohorts),
            *baseline_warnings(data),
            *imbalance_warnings(data, comparisons),
        ),
        cohorts=cleaned.cohorts,
    )


def _family(data: Dataset, asked: list[ResearchQuestion], *, planned: bool) -> list[Finding]:
    findings = [replace(found, planned=planned) for question in asked for found in answer(data, question)]
    findings = [replace(found, secondary=found.question.outcome in data.plan.secondary) for found in findings]
    for kind in {(found.follow_up, found.secondary) for found in findings}:
        family = [
            index
            for index, found in enumerate(findings)
            if (found.follow_up, found.secondary) == kind and not find_test(found.question.test).describes
        ]
        own, valid = [findings[index].p for index in family], [_valid_p(data, findings[index]) for index in family]
        for index, p, with_variants in zip(family, holm(own), holm(valid), strict=True):
            findings[index] = replace(findings[index], p_adjusted=p, p_variants_random=with_variants)
    return findings


def _with_variants_random(found: Finding) -> ResearchQuestion | None:
    """The default test of a comparison whose own test covers only the variants shown."""
    pair = found.means and not found.follow_up and find_test(found.question.test).covers == "pair"
    return replace(found.question, test=DEFAULT_COMPARISON) if pair and found.variants == "fixed" else None


def _valid_p(data: Dataset, found: Finding) -> float | None:
    if question := _with_variants_random(found):
        return answer(data, question)[0].p
    return None if found.variants == "fixed" else found.p


def _further(data: Dataset, asked: list[ResearchQuestion]) -> list[ResearchQuestion]:
    """What a reader will wonder about next: the other outcomes, guessing, and confidence."""
    design, plan = data.design, data.plan
    pairs = [entry.levels for entry in plan.compare] or [
        (level, factor.levels[0]) for factor in design.varied for level in factor.levels[1:]
    ]
    names = [*design.main_outcomes, "confidence", "rt_ms"]
    names += [*(scale.name for scale in design.scales), *plan.codes]
    names += [stem for stem, columns in design.rounds.items() if any(name in columns for name in names)]
    covered = {(q.outcome, frozenset(q.levels)) for q in asked if q.test in TESTS}
    further = [
        ResearchQuestion(DEFAULT_COMPARISON, name, pair, blocks=blocks_for(name, plan, design))
        for name in names
        for pair in dict.fromkeys(pairs)
        if (name, frozenset(pair)) not in covered
    ]
    tests = {question.test for question in asked}
    further += [
        ResearchQuestion(test.name, test.needs.outcome, blocks=blocks_for(test.needs.outcome, plan, design))
        for test in TESTS.values()
        if test.explored and test.name not in tests
    ]
    surveyed = [name for name in names if is_personal(name, plan, design) or name in design.rounds]
    return [q for q in further if q.outcome in surveyed or blocks_of(q, plan, design)]


def _reliabilities(data: Dataset) -> Iterator[Reliability]:
    table = data.trials if data.people is None else data.people
    for scale in data.design.scales:
        items = [item for item in scale.items if item not in scale.partial]
        answers = table[[value_column(item) for item in items]].dropna().to_numpy(float)
        answers = np.where(np.isin(items, scale.reversed), scale.low + scale.high - answers, answers)
        try:
            yield Reliability(scale.name, len(answers), cronbach(answers))
        except Undefined as why:
            yield Reliability(scale.name, len(answers), None, str(why))
