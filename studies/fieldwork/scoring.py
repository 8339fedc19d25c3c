"""The item and the marks of each stored answer. The monitor, the export and the bonuses all get them here, and so
agree. Nothing that is stored changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import Min, QuerySet

from analysis.data.manifest import ChangedKey
from analysis.phrases import natural
from studies.fieldwork.items import TASK, Asking, ItemVersion, item_versions
from studies.models import Pool, Response, Study
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.studyfile.flow import Trials

Cells = dict[str, Any]
OF_TASK = ("answer_key", "correct")  # the other marks are those of questions
STAGE = ("participant", "participant__protocol", "entry", "condition", "stimulus")


class Answer(NamedTuple):
    """To a trial, as it is stored."""

    person: int
    protocol: int
    entry: int
    condition: str
    stimulus: int
    status: str
    correct: bool | None
    data: Cells

    def reached(self, question: str) -> bool:
        """Someone may leave, and a clip may fail, between two parts."""
        if question == TASK:
            return self.status in (Response.Status.ANSWERED, Response.Status.TIMEOUT)
        return question in self.data


class Turn(NamedTuple):
    """A protocol, from when newcomers got it."""

    protocol: int
    since: datetime


@dataclass(frozen=True)
class Trial:
    """What an answer was given to."""

    block: Trials
    item: ItemVersion
    then: dict[str, Asking]  # by the question's name
    now: dict[str, Asking]  # those of them whose keys have changed
    since: dict[str, datetime]  # by column, when its key was last changed


class Scoring:
    """Of one pool, by the keys and the plan of the last of `turns`. An item that it lacks has its own last keys."""

    def __init__(self, responses: QuerySet[Response], turns: Sequence[Turn], items: Mapping[Any, ItemVersion]) -> None:
        self.turns, self.items, self._responses = turns, items, responses
        self.protocol: FrozenProtocol = frozen(turns[-1].protocol)
        self.rescores = self.protocol.study.analysis.changed_keys == "rescore"
        self._trial = cache(self._find)

    @classmethod
    def of(cls, study: Study, pool: Pool) -> "Scoring":
        """The main study follows its history. Pilots and rehearsals follow the protocols that their people had."""
        people = study.participants.filter(pool=pool)
        taken = [protocol for protocol, _ in people.values_list("protocol").annotate(first=Min("pk")).order_by("first")]
        given: Iterable[tuple[int, datetime]] = people.order_by("pk").values_list("protocol", "started_at")
        if pool == Pool.REAL or not taken:
            steps = list(study.steps.order_by("number").values_list("pool", "protocol", "at"))
            given = [step[1:] for step in steps if step[0] == pool or step is steps[-1]]
        turns = [Turn(*next(run)) for _, run in groupby(given, lambda one: one[0])]
        known = list(dict.fromkeys([*(turn.protocol for turn in turns), *taken]))
        items = item_versions(tuple(map(frozen, known)), (*taken, turns[-1].protocol))
        theirs = {"study": study, "pool": pool, "protocol__in": known}
        responses = Response.objects.filter(**{f"stage__participant__{key}": value for key, value in theirs.items()})
        return cls(responses.exclude(stage__stimulus=None), turns, items)

    def as_at(self, turn: int) -> "Scoring":
        """As it was while the protocol at this place of `turns` was in force."""
        return Scoring(self._responses, self.turns[: turn + 1], self.items)

    def answers(self, **people: object) -> Iterator[Answer]:
        """To trials, of the participants whom these lookups find."""
        theirs = self._responses.filter(**{f"stage__participant__{key}": value for key, value in people.items()})
        return _answers(theirs)

    def trial(self, answer: Answer) -> Trial:
        return self._trial(answer.protocol, answer.entry, answer.condition, answer.stimulus)

    def original_marks(self, answer: Answer) -> Cells:
        """`answer_key`, `correct` and the questions' marks, by the keys of the person's own protocol."""
        marks: Cells = dict.fromkeys(OF_TASK)
        for name, asking in self.trial(answer).then.items():
            marks |= _task_marks(asking, answer) if name == TASK else {key: answer.data.get(key) for key in asking.keys}
        return marks

    def marks(self, answer: Answer) -> Cells:
        """The same as the plan counts them."""
        return self.original_marks(answer) | (self._corrections(answer) if self.rescores else {})

    @cached_property
    def changed_keys(self) -> list[ChangedKey]:
        """Those under which somebody had answered."""
        people, differing = defaultdict(set), defaultdict(set)
        earlier = (item for item in self.items.values() if item.protocol.pk != self.protocol.pk)
        stimuli = [shown.pk for item in earlier if item.has_several_keys for shown in item.stimuli]
        for answer in _answers(self._responses.filter(stage__stimulus__in=stimuli)):
            if not (trial := self.trial(answer)).now:
                continue
            original, corrected = self.original_marks(answer), self._corrections(answer)
            for name, now in (pair for pair in trial.now.items() if answer.reached(pair[0])):
                for column in _differing(then := trial.then[name], now):
                    keys = then.keys.get(column), now.keys.get(column)
                    change = trial.item.name, column, *keys, trial.since[column], trial.block.practice
                    people[change].add(answer.person)
                    if original.get(column) != corrected[column]:
                        differing[change].add(answer.person)
        found = (
            ChangedKey(
                **dict(zip(("item", "column", "was", "now", "at", "practice"), change, strict=True)),
                people=len(who),
                marked_differently=len(differing[change]),
            )
            for change, who in people.items()
        )
        return sorted(found, key=lambda one: (one.at, natural(one.item), one.column, one.was or "", one.practice))

    def newest(self, item: ItemVersion) -> ItemVersion:
        return next((item.same[pk] for pk, _ in reversed(self.turns) if pk in item.same), item)

    def _corrections(self, answer: Answer) -> Cells:
        trial, cells = self.trial(answer), Cells()
        for name, now in trial.now.items():
            if now.posed is None:
                cells |= _task_marks(now, answer)
            else:
                marks = now.posed.question.marks(now.posed, answer.data[name]) if name in answer.data else {}
                cells |= {column: marks.get(column) for column in _differing(trial.then[name], now)}
        return cells

    def _find(self, pk: int, entry: int, condition: str, stimulus: int) -> Trial:
        protocol, levels = frozen(pk), levels_of(condition)
        block, shown = protocol.study.entries[entry].step.trials, protocol.stimuli[stimulus]
        assert block
        item = self.items[pk, shown.deck, shown.item]
        then = {
            name: asking
            for name, askings in item.asked.items()
            for asking in askings
            if asking.block is block and asking.levels in ((), levels)
        }
        now, since = dict(then), dict[str, datetime]()
        own = max((place for place, turn in enumerate(self.turns) if turn.protocol == pk), default=len(self.turns))
        for turn in self.turns[own:]:
            for name, asking in now.items():
                if turn.protocol in item.same and (
                    later := _like(asking, item.same[turn.protocol].asked.get(name, []))
                ):
                    since |= dict.fromkeys(_differing(asking, later), turn.since)
                    now[name] = later
        return Trial(block, item, then, {name: one for name, one in now.items() if one.keys != then[name].keys}, since)


def _answers(responses: QuerySet[Response]) -> Iterator[Answer]:
    fields = *(f"stage__{name}" for name in STAGE), "status", "correct", "data"
    return map(Answer._make, responses.values_list(*fields).iterator())


def _like(asking: Asking, others: list[Asking]) -> Asking | None:
    """The same question in another protocol: in the same block and under the same levels, if it still has those."""
    return max(
        (other for other in others if other.words == asking.words),
        key=lambda other: (other.block.block == asking.block.block, len({*other.levels} & {*asking.levels})),
        default=None,
    )


def _differing(first: Asking, second: Asking) -> list[str]:
    return [column for column in first.keys | second.keys if first.keys.get(column) != second.keys.get(column)]


def _task_marks(asking: Asking, answer: Answer) -> Cells:
    correct = answer.correct
    if asking.accepted is not None and answer.reached(TASK):
        correct = answer.data.get("response") in asking.accepted if asking.accepted else None
    return {"answer_key": asking.answer_key, "correct": correct}
