"""Who was analysed: their age and gender, how alike the groups were, and how long they took."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
from scipy import stats

from analysis.data.dataset import Dataset
from analysis.data.description import StudyDescription, label
from analysis.design import factor_column, value_column
from analysis.phrases import listed, percent, rounded
from analysis.reading.export import inside, plain
from analysis.reading.sheet import read_sheet
from analysis.reading.values import labels
from analysis.report.table import ReportTable
from analysis.results import wording
from analysis.traits import TRAITS, trait_of

UNANSWERED, OTHER = "no answer", "another answer"
MOST_ANSWERS = 8  # the rarer ones of a free text are put together


@dataclass(frozen=True)
class Background:
    """Of the people who are analysed."""

    group: pd.Series  # the between-participants condition
    age: pd.Series  # in years. All are missing if it was not asked as a number
    minutes: pd.Series  # of those who finished. Simulated people have none, since theirs is the computer's time
    answers: dict[str, pd.Series]  # by the trait's name, in words
    labels: Mapping[str, str]

    @classmethod
    def read(cls, data: Dataset, study: StudyDescription | None) -> "Background | None":
        if data.people is None or data.manifest is None or data.people.empty:
            return None
        people, path = data.people, inside(data.source, data.manifest.files["participants"].path)
        options, design = study.options if study else {}, data.design
        columns = _trait_columns([*design.measures, *design.choices, *design.texts])
        age = columns.get("Age", "")
        # A band of ages may be stored as a number too.
        in_years = age in design.measures and age not in options and not re.search("(?i)group|range|band", age)
        names = {trait: name for trait, name in columns.items() if trait != "Age" or not in_years}
        cells = read_sheet(path, ["participant"], list(names.values())).cells
        answers = {
            trait: _worded(cells[name][people.line].set_axis(people.index), options.get(name, {}))
            for trait, name in names.items()
            if name in cells
        }
        between = [factor for factor in data.design.varied if factor.assign == "between"]
        levels = people[[factor_column(factor.name) for factor in between]].astype(object).fillna("none")
        group = pd.Series(["+".join(row) for row in levels.to_numpy()], people.index, dtype=object)
        planned = data.design.model_copy(update={"factors": tuple(between)}).cells
        order = [name for name in dict.fromkeys([*planned, *group.unique()]) if (group == name).any()]
        return cls(
            group.astype(pd.CategoricalDtype(order)),
            people[value_column(age)]
            if in_years and not data.manifest.public
            else pd.Series(float("nan"), people.index),
            (people[value_column("duration_s")] / 60).where((people.state == "completed") & (not data.simulated)),
            answers,
            data.plan.labels,
        )

    def table(self) -> ReportTable:
        groups = {name: self.group == name for name in self.group.cat.categories if len(self.group.cat.categories) > 1}
        chosen = [*groups.values(), self.group.notna()]
        rows = [["Participants", *(f"{some.sum():,}" for some in chosen)]]
        if self.age.notna().any():
            rows.append(["Age, M (SD)", *(_mean(self.age[some].dropna()) for some in chosen)])
        for trait, answers in self.answers.items():
            for answer in answers.cat.categories:
                rows.append([f"{trait}: {answer}", *(f"{(answers[some] == answer).sum():,}" for some in chosen)])
        if self.minutes.notna().any():
            rows.append(["Minutes, median", *(_tenths(self.minutes[some].median()).strip("na") for some in chosen)])
        header = ("", *(label(name, self.labels) for name in groups), "All")
        return ReportTable("background", "The participants who were analysed.", header, rows)


def sentences(people: Background | None) -> Iterator[str]:
    if people:
        yield from (*_traits(people), *_balance(people), *_duration(people))
    else:
        yield "[Give the participants' age and gender.]"


def _trait_columns(columns: list[str]) -> dict[str, str]:
    """The first column that goes by each trait's name. An export may not list the questions with one choice."""
    found = {trait: next((name for name in columns if trait_of(name) == trait), "") for trait in TRAITS}
    return {trait: name or trait.lower().replace(" ", "_") for trait, name in found.items()}


def _worded(cells: pd.Series, options: dict[str, str]) -> pd.Series:
    answers = labels(cells, lambda text: options.get(plain(text), plain(text).strip().lower()) or UNANSWERED)
    common = list(answers.value_counts().drop(UNANSWERED, errors="ignore").index[:MOST_ANSWERS])
    order = dict.fromkeys([*options.values(), *common, OTHER, UNANSWERED])
    answers = answers.astype(object).where(answers.isin(order), OTHER)
    return answers.astype(pd.CategoricalDtype(list(order))).cat.remove_unused_categories()


def _tenths(value: float) -> str:
    return rounded(value, ".1f")


def _mean(values: pd.Series) -> str:
    if len(values) < 2:
        return "".join(f"{one:g}" for one in values)
    return f"{_tenths(values.mean())} ({_tenths(values.std())})"


def _traits(people: Background) -> Iterator[str]:
    """A question that we do not recognise may have asked all the same, so nothing is called unrecorded."""
    if len(age := people.age.dropna()) > 1:
        missing = f"; missing for {len(people.age) - len(age):,}" * (len(age) < len(people.age))
        spread = f"M = {_tenths(age.mean())}, SD = {_tenths(age.std())}{missing}"
        yield f"Those analysed were {age.min():g} to {age.max():g} years old ({spread})."
    elif "Age" not in people.answers:
        yield "[Give the participants' age, or say that it was not recorded.]"
    unquoted = {UNANSWERED: "gave no answer", OTHER: "gave another answer"}
    for trait, answers in people.answers.items():
        if trait in ("Age", "Gender", "Sex"):
            counts = answers.value_counts(sort=False)
            said = [f"{count:,} {unquoted.get(str(one), f'answered “{one}”')}" for one, count in counts.items()]
            yield f"For their {trait.lower()}, {listed(said)}."
    if people.answers.keys().isdisjoint(("Gender", "Sex")):
        yield "[Give the participants' gender, or say that it was not recorded.]"


def _balance(people: Background) -> Iterator[str]:
    """A test is given only where its approximation holds. The table has the counts in any case."""
    if len(people.group.cat.categories) < 2:
        return
    ages = [ages.dropna() for _, ages in people.age.groupby(people.group, observed=True)]
    if min(map(len, ages)) > 1 and any(one.nunique() > 1 for one in ages):
        test, means = stats.f_oneway(*ages), [one.mean() for one in ages]
        df = f"{len(ages) - 1}, {sum(map(len, ages)) - len(ages)}"
        yield (
            f"The groups' mean ages lay between {_tenths(min(means))} and {_tenths(max(means))} years, "
            f"F({df}) = {rounded(test.statistic, '.2f')}, p {wording.p_value(test.pvalue)}."
        )
    for trait in sorted(people.answers.keys() & {"Gender", "Sex"}):
        counts = pd.crosstab(people.group, people.answers[trait])
        if (commonest := counts.sum().idxmax()) in (UNANSWERED, OTHER) or counts.shape[1] < 2:
            continue
        shares = counts[commonest] / counts.sum(axis=1)
        test = stats.chi2_contingency([counts[commonest], counts.sum(axis=1) - counts[commonest]], correction=False)
        tested = f", χ²({test.dof}) = {rounded(test.statistic, '.2f')}, p {wording.p_value(test.pvalue)}"
        yield (
            f"Between {percent(shares.min())} and {percent(shares.max())} of a group answered “{commonest}”"
            f"{tested * bool(test.expected_freq.min() >= 5)}."
        )


def _duration(people: Background) -> Iterator[str]:
    if len(minutes := people.minutes.dropna()):
        low, middle, high = map(_tenths, minutes.quantile([0.25, 0.5, 0.75]))
        who = "Those analysed" + " who finished" * (len(minutes) < len(people.minutes))
        yield f"{who} took a median of {middle} minutes (interquartile range {low} to {high})."
