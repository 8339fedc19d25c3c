import json
from datetime import timedelta

from django.db.models import F

from analysis import analyze_export
from studies.models import Pool
from studies.participant.simulation import Crowd, simulate
from tests import kit


def accuracy(rows, condition):
    marks = [int(row["correct"]) for row in rows if row["condition"] == condition]
    return sum(marks) / len(marks)


def test_simulated_people_are_balanced_uncapped_marked_and_kept_from_the_real_export(small, tmp_path):
    study = small(participants=2)
    assert simulate(study, 6, Crowd(effect=20)) == 6

    tables = kit.exported(study, tmp_path / "simulated", Pool.SIMULATED)
    assert sorted(row["condition"] for row in tables["participants"]) == ["plain"] * 3 + ["saliency"] * 3
    assert {row["simulated"] for row in tables["trials"] + tables["participants"]} == {"1"}
    assert "SIMULATED" in json.loads((tmp_path / "simulated/dataset_description.json").read_text())["description"]
    assert accuracy(tables["trials"], "plain") < accuracy(tables["trials"], "saliency") == 1
    assert kit.exported(study, tmp_path / "real")["participants"] == []


def test_a_seed_gives_the_same_answers(small, tmp_path):
    def answers(slug, seed):
        simulate(study := small(slug=slug), 3, Crowd(seed))
        rows = kit.exported(study, tmp_path / slug, Pool.SIMULATED)["trials"]
        return [(row["condition"], row["item"], row["response"], row["rt_ms"]) for row in rows]

    assert answers("first", 1) == answers("second", 1) != answers("third", 2)


def test_those_who_drop_out_are_not_counted_as_completed(small, tmp_path):
    completed = simulate(study := small(items=2), 8, Crowd(dropout=0.5))
    states = [row["state"] for row in kit.exported(study, tmp_path / "out", Pool.SIMULATED)["participants"]]
    assert 0 < completed == states.count("completed") < len(states) == 8
    assert simulate(study, 3, Crowd(dropout=1)) == 0


def test_a_moderator_that_nobody_is_asked_leaves_the_effect_whole(small, tmp_path):
    check = {"name": "check", "ask": "Pick a", "options": ["a", "b"], "attention": "a"}
    age = {"name": "age", "type": "number", "ask": "Age?", "if": {"check": "b"}}
    flow, rows = [{"survey": {"questions": [check, age]}}, {"trials": kit.TRIALS}], []
    for slug, plan in (("without", {}), ("with", {"moderator": "age"})):
        simulate(study := small(slug=slug, flow=flow, analysis=plan), 6, Crowd(effect=2))
        rows.append([row["response"] for row in kit.exported(study, tmp_path / slug, Pool.SIMULATED)["trials"]])
    assert rows[0] == rows[1]


def test_simulated_people_are_adults_of_a_usual_age_where_the_question_allows_it(small, tmp_path):
    limits = {"your_age": {}, "age_years": {"min": 70, "max": 120}, "age_yrs": {"min": 6, "max": 12}}
    own = [{"name": name, "type": "number", "ask": "How old?"} | keys for name, keys in limits.items()]
    flow = [{"survey": "demographics"}, {"survey": {"questions": own}}]
    simulate(study := small(**kit.one_page(["only"], count=2) | {"flow": flow}), 12, Crowd())
    people = kit.exported(study, tmp_path / "out", Pool.SIMULATED)["participants"]
    for name, (low, high) in {"age": (18, 65), "your_age": (18, 65), "age_years": (70, 90), "age_yrs": (6, 12)}.items():
        ages = {int(person[name]) for person in people}
        assert low <= min(ages) < max(ages) <= high


def test_a_shortest_duration_leaves_simulated_people_in(small, tmp_path):
    study = small(participants={"count": 8}, analysis={"exclude": {"min_duration_s": 60}})
    simulate(study, 8, Crowd())
    kit.exported(study, tmp_path / "out", Pool.SIMULATED)
    assert [flow.analysed for flow in analyze_export(tmp_path / "out").flow] == [4, 4]


def test_the_method_states_no_hourly_pay_however_long_simulated_people_take(small, tmp_path):
    study = small(participants={"count": 8, "pay": "£2"})
    simulate(study, 8, Crowd())
    study.participants.update(finished_at=F("started_at") + timedelta(minutes=10))
    kit.exported(study, tmp_path / "out", Pool.SIMULATED)
    analyze_export(tmp_path / "out", tmp_path / "report")
    method = (tmp_path / "report/method/method.md").read_text(encoding="utf-8")
    assert "£2" in method and "an hour" not in method
