"""How people did. A pilot's answers are open to the team. The main study's stay hidden until it is closed or
someone unblinds it, since a look at them could sway when to stop."""

from collections import defaultdict
from collections.abc import Callable, Iterator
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

Total = tuple[float, int]  # the sum of some marks, and their number
Totals = dict[tuple[str, str, str, object], Total]  # by column, "items" or "participants", condition, and which one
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
    columns: dict[str, dict[str, dict[str, list[Total]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    items: dict[str, set[object]] = defaultdict(set)
    for (column, averaged, condition, whose), total in _of_finishers(study, scoring, planned).items():
        columns[column][averaged][condition].append(total)
        if averaged == "items":
            items[column].add(whose)
    found = []
    for column, by in columns.items():
        test, enough = TESTS.get(planned(column)[0]), len(items[column]) >= MIN_ITEMS
        shared = fmean([count == 1 for totals in by["items"].values() for _, count in totals]) <= MAX_UNSHARED
        averaged = "items" if test and test.unit == "both" and enough and shared else "participants"
        for name, totals in by[averaged].items():
            rights, counts = zip(*totals, strict=True)
            mean = fmean([right / count for right, count in totals])
            own = None if isclose(mean, sum(rights) / sum(counts)) else mean
            found.append(ConditionAccuracy(name, sum(rights), sum(counts), None, column, own, averaged))
    return sorted(found, key=lambda one: (one.column, one.name))


def _of_finishers(study: Study, scoring: Scoring, planned: Callable[[str], tuple[str, tuple[str, ...]]]) -> Totals:
    """Even the database needs over a second to add up 600,000 answers, and the monitor asks every five seconds. The
    answers of someone who has completed never change, so only newcomers are added to the totals of the last visit."""
    last = _last_visit(tuple(scoring.turns), tuple((item.protocol, item.name) for item in scoring.items.values()))
    people = study.participants.filter(pool=Pool.REAL, state=Participant.State.COMPLETED)
    finishers, (counted, totals) = frozenset(people.values_list("pk", "pseudonym")), last[0]
    if not counted <= finishers:  # Someone has withdrawn, and nothing of them may stay.
        counted, totals = frozenset(), {}
    fresh, totals = [pk for pk, _ in finishers - counted], dict(totals)  # Another thread may be reading them.
    for start in range(0, len(fresh), PEOPLE_AT_ONCE):
        for answer, trial, column, mark in _marks(scoring, pk__in=fresh[start : start + PEOPLE_AT_ONCE]):
            if not (blocks := planned(column)[1]) or trial.block.block in blocks:
                for averaged, whose in (("items", trial.item.name), ("participants", answer.person)):
                    right, count = totals.get(key := (column, averaged, answer.condition, whose), (0, 0))
                    totals[key] = right + mark, count + 1
    last[0] = finishers, totals
    return totals


@lru_cache(maxsize=4)
def _last_visit(*protocols: object) -> list[tuple[frozenset[tuple[int, str]], Totals]]:
    """Holds the finishers and their totals, for as long as the same protocols are in force."""
    return [(frozenset(), {})]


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
