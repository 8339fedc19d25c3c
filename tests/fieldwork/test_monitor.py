"""The monitor keeps up with people who come and go."""

from statistics import fmean

from pytest import approx

from studies.fieldwork import outcomes
from studies.models import Role
from studies.services import withdraw
from tests import kit
from tests.studies.console import lab


def take_part(study, *choices):
    person = kit.Person(study).start()
    for choice in choices:
        person.answer(choice=choice)
    return person


def test_outcomes_equal_the_export_after_each_finisher_and_each_withdrawal(small, tmp_path):
    study = small(flow=[{"trials": kit.TRIALS | {"shuffle": False}}], participants=8)
    seen = []

    def compare():
        tables = kit.exported(study, tmp_path / f"data{len(seen)}")
        completed = {row["participant"] for row in tables["participants"] if row["state"] == "completed"}
        marks = {}
        for row in (row for row in tables["trials"] if row["participant"] in completed):
            marks.setdefault(row["condition"], []).append(int(row["correct"]))
        seen.append({one.name: (one.answers, one.share) for one in outcomes.by_condition(study)})
        assert seen[-1] == {name: (len(some), approx(fmean(some))) for name, some in marks.items()}

    first, slow = take_part(study, 0, 0, 0, 1), take_part(study, 1, 1, 1)
    outcomes.unblind(study, "eve")
    compare()
    take_part(study, 0, 1, 1, 1)
    compare()
    slow.answer(choice=1)
    compare()
    withdraw.withdraw(first.row)
    take_part(study, 1, 0, 1, 0)  # so that as many have completed as at the last visit
    compare()
    assert [sum(answers for answers, _ in visit.values()) for visit in seen] == [4, 8, 12, 12]
    assert seen[2] != seen[3]


def test_people_with_the_same_flag_are_each_counted(small):
    study = small(flow=[{"trials": kit.TRIALS}])
    for pasted in (True, True, False):
        kit.Person(study).start().answer(choice=0, pasted=pasted)
    assert "Pasted text 2 people" in lab.Researcher("eve", study, Role.ANALYST).read("monitor")
