"""What people have earned with right answers and points, outside practice."""

from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

from studies.fieldwork.runs import Run
from studies.models import Participant, Response, Study
from studies.protocols.frozen import frozen
from studies.studyfile.question_columns import SCORE, totalled


def earned_bonuses(study: Study, run: Run) -> dict[int, Decimal]:
    """By participant, at the rates of the protocol that each took part under. Lost points never cost a right answer's
    bonus."""
    finishers = study.participants.filter(state=Participant.State.COMPLETED, **run.columns)
    answers = Response.objects.filter(stage__participant__in=finishers).values_list(
        "stage__participant", "stage__participant__protocol", "stage__entry", "correct", "data"
    )
    right: Counter[tuple[int, int]] = Counter()
    points: Counter[tuple[int, int]] = Counter()
    for person, protocol, entry, correct, data in answers.iterator():
        if (trials := frozen(protocol).study.entries[entry].step.trials) and not trials.practice:
            right[person, protocol] += bool(correct)
            for column in totalled(trials):
                (points if column.endswith(SCORE) else right)[person, protocol] += data.get(column) or 0
    earned = {}
    for (person, protocol), count in right.items():
        rates, score = frozen(protocol).study.participants, max(0, round(points[person, protocol], 9))
        amount = count * Decimal(str(rates.bonus_per_correct)) + Decimal(str(score)) * Decimal(
            str(rates.bonus_per_point)
        )
        earned[person] = amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
    return earned
