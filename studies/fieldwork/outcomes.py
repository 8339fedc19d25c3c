"""How people did. A pilot's answers are open to the team. The main study's stay hidden until it is closed or
someone unblinds it, since a look at them could sway when to stop."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from math import isclose
from statistics import fmean

from analysis.data.changed_keys import key_sentences
from analysis.plan import Plan
from analysis.plan.questions import blocks_for
from analysis.procedures import DEFAULT_COMPARISON, TESTS
from analysis.stats.thresholds import MAX_UNSHARED, MIN_ITEMS
from studies.errors import StudyError
from studies.fieldwork.play.marks import game_score
from studies.fieldwork.scoring import Answer, Scoring, Trial
from studies.models import Participant, Pool, Study
from studies.protocols import history
from studies.questions.base import SCORE

Marks = dict[tuple[str, object], list[float]]  # by condition, and item or participant
Mark = tuple[str, str, str, str, float]  # with its block, condition, item and column before it
PEOPLE_AT_ONCE = 500


@dataclass(frozen=True)
class ConditionAccuracy:
    name: str
    right: float
    answers: int
    thumbnail: int | None = None  # the item's key, if it has one
    column: str = ""  # of a question, if these are not the task's answers
    mean: float | None = None  # of items' or participants' means, where it is not that of all answers
    averaged: str = ""  # "items" or "participants"

    @property
    def points(self) -> bool:
        """Whether `right` adds up points, so that `share` is their mean."""
        return f"_{self.column}".endswith(SCORE)

    @property
    def share(self) -> float:
        return self.right / self.answers if self.mean is None else self.mean


def hidden(study: Study) -> bool:
    return study.state != Study.State.CLOSED and history.unblinded_at(study) is None


def unblind(study: Study, actor: str) -> None:
    """Recorded even when the sample is full, since its size can still be raised."""
    if not hidden(study):
        raise StudyError("the outcomes are not hidden")
    if not history.look(study, history.Look.MONITOR, actor):
        raise StudyError("nobody has taken part in the main study yet")


def changed_keys(study: Study, scoring: Scoring) -> str:
    """In the report's words. How many marks a key changes is an outcome too."""
    return "" if hidden(study) else " ".join(key_sentences(scoring.changed_keys, scoring.protocol.study.analysis))


def by_condition(study: Study, scoring: Scoring | None = None) -> list[ConditionAccuracy]:
    """Of those who completed, outside practice, before any exclusion, and averaged as the planned test averages."""
    if hidden(study) or study.protocol_id is None:
        return []
    scoring = scoring or Scoring.of(study, Pool.REAL)
    plan = scoring.protocol.study.analysis
    usual = blocks_for("", plan, scoring.protocol.bundle.outline()) if plan.baseline else plan.block
    planned = cache(partial(_planned, plan, usual))
    marks: dict[str, dict[str, Marks]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for person, theirs in _of_finishers(study, scoring).items():
        for block, condition, item, column, mark in theirs:
            if not (blocks := planned(column)[1]) or block in blocks:
                marks[column]["items"][condition, item].append(mark)
                marks[column]["participants"][condition, person].append(mark)
    found = []
    for column, by in marks.items():
        test, enough = TESTS.get(planned(column)[0]), len({item for _, item in by["items"]}) >= MIN_ITEMS
        shared = fmean(len(some) == 1 for some in by["items"].values()) <= MAX_UNSHARED
        averaged = "items" if test and test.unit == "both" and enough and shared else "participants"
        for name in {condition for condition, _ in by[averaged]}:
            groups = [some for (condition, _), some in by[averaged].items() if condition == name]
            right, count, mean = sum(map(sum, groups)), sum(map(len, groups)), fmean(map(fmean, groups))
            own = None if isclose(mean, right / count) else mean
            found.append(ConditionAccuracy(name, right, count, None, column, own, averaged))
    return sorted(found, key=lambda one: (one.column, one.name))


def _of_finishers(study: Study, scoring: Scoring) -> dict[str, list[Mark]]:
    """By pseudonym. The monitor asks every few seconds, and the answers of someone who has completed never change. So
    only newcomers are read, for as long as the same protocols are in force."""
    items = tuple((item.protocol, item.name) for item in scoring.items.values())
    known = dict(remembered := _remembered(tuple(scoring.turns), items))
    people = study.participants.filter(pool=Pool.REAL, state=Participant.State.COMPLETED)
    names = dict(people.values_list("pk", "pseudonym"))
    fresh: dict[int, list[Mark]] = {pk: [] for pk, name in names.items() if name not in known}
    for start in range(0, len(fresh), PEOPLE_AT_ONCE):
        for answer, trial, column, mark in _marks(scoring, pk__in=list(fresh)[start : start + PEOPLE_AT_ONCE]):
            fresh[answer.person].append((trial.block.block, answer.condition, trial.item.name, column, mark))
    known |= {names[pk]: theirs for pk, theirs in fresh.items()}
    current = {name: known[name] for name in names.values()}
    remembered.clear()  # so that nothing stays of someone who has withdrawn
    remembered.update(current)
    return current


@lru_cache(maxsize=4)
def _remembered(*protocols: object) -> dict[str, list[Mark]]:
    return {}


def _planned(plan: Plan, usual: tuple[str, ...], column: str) -> tuple[str, tuple[str, ...]]:
    """The first test of this column, and its blocks. `usual` are those of a test that names none."""
    outcome = column or "correct"
    for entry in plan.compare or plan.tests:
        if entry.response is None and outcome in (entry.outcome or plan.outcomes or (outcome,)):
            return entry.test, entry.block or usual
    return DEFAULT_COMPARISON, usual


def pilot_items(scoring: Scoring, pilot: int) -> list[ConditionAccuracy]:
    """Over all conditions, the hardest first."""
    marks = defaultdict(list)
    for _, trial, column, mark in _marks(scoring, pilot=pilot):
        marks[trial.item, column].append(mark)
    found = [
        ConditionAccuracy(item.name, sum(some), len(some), item.row.pk if item.row.thumbnail else None, column)
        for (item, column), some in marks.items()
    ]
    return sorted(found, key=lambda one: (one.column, one.share, one.name))


def _marks(scoring: Scoring, **people: object) -> Iterator[tuple[Answer, Trial, str, float]]:
    """Each mark outside practice, with its question's column or, for a task's, the empty text."""
    for answer in scoring.answers(**people):
        if not (trial := scoring.trial(answer)).block.practice:
            played = {} if (score := game_score(trial.block, answer.data)) is None else {"score": score}
            for column, mark in (scoring.marks(answer) | played).items():
                if mark is not None and column != "answer_key":
                    yield answer, trial, "" if column == "correct" else column, mark
