"""What people have earned with right answers, points and the scores of games, outside practice."""

from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

from studies.fieldwork.play.marks import game_score
from studies.fieldwork.runs import Run
from studies.fieldwork.scoring import Scoring
from studies.models import Participant, Pool, Study
from studies.protocols.frozen import frozen
from studies.questions.base import SCORE


def earned_bonuses(study: Study, run: Run) -> dict[int, Decimal]:
    """By participant, at the rates of the protocol that each took part under. A bonus never falls: it is the most that
    the person's own keys, or those of any protocol since they started, have given."""
    finishers = study.participants.filter(state=Participant.State.COMPLETED, **run.columns)
    people = {
        pk: (protocol, started) for pk, protocol, started in finishers.values_list("pk", "protocol", "started_at")
    }
    scoring = Scoring.of(study, Pool.PILOT if run.pilot else Pool.REAL)
    ended = [(turn.since, scoring.as_at(place)) for place, turn in enumerate(scoring.turns[1:])]
    scorings = {pk: [scoring, *(one for end, one in ended if end > started)] for pk, (_, started) in people.items()}
    right, points = (defaultdict[int, defaultdict[int, float]](lambda: defaultdict(float)) for _ in range(2))
    for answer in scoring.answers(state=Participant.State.COMPLETED, pilot=run.pilot):
        if answer.person in people and not scoring.trial(answer).block.practice:
            ways = [scoring.original_marks(answer), *(one.marks(answer) for one in scorings[answer.person])]
            for way, marks in enumerate(ways):
                points[answer.person][way] += game_score(scoring.trial(answer).block, answer.data) or 0
                for column, mark in marks.items():
                    if column != "answer_key":
                        (points if column.endswith(SCORE) else right)[answer.person][way] += mark or 0
    return {
        person: max(_amount(people[person][0], round(count), points[person][way]) for way, count in counts.items())
        for person, counts in right.items()
    }


def _amount(protocol: int, right: int, points: float) -> Decimal:
    """Lost points never cost a right answer's bonus."""
    rates, score = frozen(protocol).study.participants, Decimal(str(max(0, round(points, 9))))
    amount = right * Decimal(str(rates.bonus_per_correct)) + score * Decimal(str(rates.bonus_per_point))
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
