"""An amendment corrects a key, or changes an item. The monitor, the export, the report and the bonuses agree on it.

The right answers to c0 to c5 are in TRUE, and the table first gives left for c0. Everyone gets c1 to c4 right and c5
wrong. Of four people before the correction, the two in `plain` answer right to c0, and the two in `saliency` left.
One more in each answers right after it.
"""

import pytest
from PIL import Image

from analysis import analyze_export
from analysis.report.prose import methods
from studies import tasks
from studies.fieldwork import outcomes
from studies.fieldwork.pay import pay_lists
from studies.fieldwork.pay.payments import reconcile
from studies.models import PayList, Pool, Response, Role
from studies.protocols import history
from studies.protocols.frozen import frozen
from studies.services import withdraw
from studies.tasks.predict_action import PredictAction
from tests import kit
from tests.studies.console import lab

TRUE = {"c0": "right", "c1": "right", "c2": "left", "c3": "right", "c4": "left", "c5": "right"}
MISTAKEN, SAID = TRUE | {"c0": "left"}, TRUE | {"c5": "left"}
PAID = {"count": 20, "recruiter": "prolific", "bonus_per_correct": 0.1, "bonus_per_point": 0.01}


@pytest.fixture
def publish(database, tmp_path):
    """Publishes or amends a study of six own pictures. `rows` replace the table's rows of the same clip and level."""

    def publish(answers=TRUE, block=None, rows=None, shade=0, pilot=None, **keys):
        table = {(clip, ""): f"{clip}.png,{answer},," for clip, answer in answers.items()} | (rows or {})
        lines = ["clip,condition,file,answer,ask,options", *(",".join([*where, row]) for where, row in table.items())]
        keys = {"participants": PAID, "flow": [{"trials": kit.TRIALS | (block or {})}]} | keys
        file = kit.write_study(tmp_path / "study", items=0, files={"clips.csv": "\n".join(lines)}, **keys)
        for number, name in enumerate([*TRUE, "other"]):
            Image.new("RGB", (60, 60), (40 * number, 90, 0 if number else shade)).save(file.with_name(f"{name}.png"))
        return kit.publish(file, amend=True, pilot=pilot)

    return publish


def take_part(study, c0="right", **answer):
    """`c0` is the answer to that clip, or one for each condition."""
    person = kit.Person(study, f"?PROLIFIC_PID=p{study.participants.count()}").start()
    said = SAID | {"c0": c0[person.row.condition] if isinstance(c0, dict) else c0}
    for clip in person.row.stages.order_by("position").values_list("stimulus__item__name", flat=True):
        person.answer(**{"choice": ("left", "right").index(said.get(clip, "left"))} | answer)
    return person.row


def corrected(publish, **keys):
    study = publish(MISTAKEN, **keys)
    for _ in range(4):
        take_part(study, {"plain": "right", "saliency": "left"})
    study = publish(TRUE, **keys)
    for _ in range(2):
        take_part(study)
    return study


def reported(study, tmp_path):
    """The export's tables, and its analysis, whose means have to be the monitor's."""
    tables, results = kit.exported(study, tmp_path / "data"), analyze_export(tmp_path / "data")
    means = {row.condition: row.mean.value for row in results.summaries if not (row.table or row.question.items)}
    assert {one.name: one.share for one in outcomes.by_condition(study) if not one.column} == pytest.approx(means)
    return tables, results, means


def pay(study):
    rows = "".join(f"p{number},APPROVED\n" for number in range(study.participants.count()))
    return reconcile(study, "Participant id,Status\n" + rows)


def bonuses(study):
    return {bonus.id: str(bonus.amount) for bonus in pay(study).bonuses}


def monitor(study, **query):
    return lab.Researcher(f"eve{study.memberships.count()}", study, Role.ANALYST).read("monitor", **query)


def test_everyone_is_scored_by_the_corrected_key_and_every_page_says_so(publish, tmp_path):
    study = corrected(publish)
    stored = list(Response.objects.values_list("correct", "data").order_by("pk"))
    assert "c0" not in monitor(study)  # how many marks changed would tell of the outcomes

    tables, results, means = reported(study, tmp_path)

    assert means == pytest.approx({"plain": 5 / 6, "saliency": (4 + 1 / 3) / 6})
    assert {row["item"]: row["answer_key"] for row in tables["items"]} == TRUE
    assert results.comparisons[0].random_items == 6
    columns = ("condition", "response", "answer_key", "correct", "answer_key@original", "correct@original")
    assert sorted(tuple(row[name] for name in columns) for row in tables["trials"] if row["item"] == "c0") == [
        *[("plain", "right", "right", "1", "left", "0")] * 2,
        ("plain", "right", "right", "1", "right", "1"),
        *[("saliency", "left", "right", "0", "left", "1")] * 2,
        ("saliency", "right", "right", "1", "right", "1"),
    ]
    assert set(columns) <= {row["column"] for row in kit.read_csv(tmp_path / "data/codebook.csv")}
    page = monitor(study)
    assert "plain 83% of 18 answers right" in page and "saliency 72% of 18 answers right" in page
    for text in (page, " ".join(results.warnings), methods(results)["Analysis"]):
        assert (
            "the key of “c0” from “left” to “right” (4 participants had answered it, and the new key gives 4 of them "
            "another mark). All answers are scored by the corrected key." in text
        )
    assert list(Response.objects.values_list("correct", "data").order_by("pk")) == stored


def test_a_plan_may_keep_the_marks_that_people_got(publish, tmp_path):
    study = corrected(publish, analysis={"changed_keys": "keep"})
    tables, results, means = reported(study, tmp_path)
    assert means == pytest.approx({"plain": (4 + 1 / 3) / 6, "saliency": 5 / 6})
    assert len(tables["items"]) == 6 and "correct@original" not in tables["trials"][0]
    assert "Each answer is scored by the key that held when" in " ".join(results.warnings)
    assert sorted(bonuses(study).values()) == ["0.40"] * 2 + ["0.50"] * 4


def test_a_key_that_is_corrected_after_the_last_person_and_a_look_counts_and_is_named_so(publish, tmp_path):
    take_part(study := publish(MISTAKEN))
    take_part(study, status="playback_failure")
    history.look(study, history.Look.MONITOR, "ann")
    publish(TRUE)
    study = publish({clip: TRUE[clip] for clip in ("c1", "c2")})  # an item that is gone keeps its last key
    tables, results = kit.exported(study, tmp_path / "data"), analyze_export(tmp_path / "data")
    assert [row["correct"] for row in tables["trials"] if row["item"] == "c0"] == ["1", ""]
    text = " ".join(results.warnings)
    assert "after the results had been looked at, an amendment changed the key of “c0”" in text
    assert "(1 participant had answered it" in text
    assert "6 items: 2 of the protocol in force, and 4 that an amendment replaced or removed" in text


def test_a_bonus_rises_once_and_never_falls(publish):
    study = publish(MISTAKEN)
    gains, _ = take_part(study), take_part(study, "left")
    assert bonuses(study) == {"p0": "0.40", "p1": "0.50"}
    pay_lists.mark(study, [1])

    take_part(study := publish(TRUE))
    assert bonuses(study) == {"p0": "0.10", "p2": "0.50"}
    assert "only what is left to pay, as after a corrected key: 1." in " ".join(pay(study).remarks)

    take_part(study := publish(MISTAKEN))  # who never had the key by which their answer is right
    assert bonuses(study) == {"p0": "0.10", "p2": "0.50", "p3": "0.40"}
    assert [one.number for one in pay_lists.standing(study)] == [3, 2, 1]
    assert "twice" not in pay_lists.mark(study, [3])
    assert bonuses(study) == {} and [one.number for one in pay_lists.standing(study)] == [3, 1]
    assert "has 2 of them too" in pay_lists.mark(study, [2])
    pay_lists.mark(study, [1, 2], undo=True)
    assert bonuses(study) == {"p0": "0.40", "p1": "0.50"}
    withdraw.withdraw(gains)
    assert not any(str(gains.pk) in one.amounts for one in PayList.objects.all())


def test_a_list_whose_amounts_rose_gets_another_number_and_swapped_keys_do_not_both_pay(publish):
    take_part(study := publish(MISTAKEN))
    assert pay(study).offers["bonuses"].number == 1
    offer = pay(study := publish(TRUE)).offers["bonuses"]
    assert (offer.number, offer.earlier) == (2, (1,))
    assert bonuses(publish(TRUE | {"c1": "left", "c5": "left"})) == {"p0": "0.50"}


def test_the_keys_and_points_of_a_trial_s_questions_are_corrected_with_their_totals(publish, tmp_path):
    def block(side, worth, count, **keys):
        questions = [
            {"name": "side", "ask": "Which?", "options": ["a;b", "c"], "answer": {"c0": side, "c1": "a;b"}},
            {"name": "seen", "ask": "What?", "type": "multiple", "options": ["x", "y", "z"], "points": worth},
            {"name": "count", "ask": "How many?", "type": "number", **count},
        ]
        return {"questions": questions, **keys}

    form = {"q0": ["0"], "q1": ["0", "2"], "q2": ["3"]}
    take_part(publish(block=block("c", {"x": 1, "y": 5}, {})), fields=form)
    study = publish(block=block("a;b", {"x": 1, "z": 2}, {"answer": ["2", "4"]}, name="renamed"))

    tables, results = kit.exported(study, tmp_path / "data"), analyze_export(tmp_path / "data")
    [row], [person] = [row for row in tables["trials"] if row["item"] == "c0"], tables["participants"]
    columns = ("side_correct", "seen_score", "count_correct")
    assert [(row[name + "@original"], row[name]) for name in columns] == [("0", "1"), ("1", "3"), ("", "1")]
    assert [person[name + "_total"] for name in columns] == ["2", "18", "6"] and "correct@original" not in row
    shown = {one.column: one.share for one in outcomes.by_condition(study)}
    assert shown == pytest.approx({"": 5 / 6, "side_correct": 1, "seen_score": 3, "count_correct": 1})
    assert bonuses(study) == {"p0": "1.48"}  # 5 + 2 + 6 right answers, and 18 points
    text = " ".join(results.warnings)
    assert "the points of “seen” on “c0” from “x 1, y 5” to “x 1, z 2”" in text and "; and 3 more" in text
    assert "the key of “count” on “c0” from none to “2 to 4”" in text


WHY = {"name": "why", "ask": "Why?", "type": "text", "optional": True}
LEVELS = {"assign": "between", "levels": dict.fromkeys(["plain", "saliency", "added"])}
SPEED = {"name": "speed", "assign": "between", "levels": {"slow": None, "fast": None}}
ALL = list(TRUE)


@pytest.mark.parametrize(
    ("before", "after", "apart"),
    [
        ({}, {"shade": 200}, ["c0"]),
        ({}, {"rows": {("c0", "saliency"): "other.png,right,,"}}, ["c0"]),
        ({}, {"rows": {("c0", ""): "c0.png,right,Which way did it come?,"}}, ["c0"]),
        ({}, {"rows": {("c0", ""): "c0.png,right,,left;right;up"}}, ["c0"]),
        ({}, {"block": {"ask": "Which way will it not go?"}}, ALL),
        ({}, {"block": {"options": {"left": "Right", "right": "Left"}}}, ALL),
        ({"block": {"questions": [WHY | {"answer": "a"}]}}, {"block": {"questions": [WHY | {"ask": "How?"}]}}, ALL),
        ({"block": {"questions": [WHY]}}, {"block": {"questions": [WHY | {"ask": "How so?"}]}}, []),
        ({}, {"block": {"questions": [WHY], "name": "renamed", "options": {"right": "Right", "left": "Left"}}}, []),
        ({}, {"conditions": LEVELS, "rows": {("c0", "added"): "other.png,right,,"}}, []),
        (
            {},
            {
                "conditions": [kit.STUDY["conditions"] | {"name": "map"}, SPEED],
                "rows": {("c0", "fast"): "other.png,right,,"},
            },
            [],
        ),
        ({}, {"clips": {"new": {"table": "clips.csv", "first_named": "main"}}, "block": {"clips": "new"}}, []),
    ],
)
def test_an_item_that_shows_or_asks_something_else_is_another_and_keeps_its_marks(
    publish, tmp_path, before, after, apart
):
    take_part(publish(MISTAKEN, **before))
    tables = kit.exported(study := publish(TRUE, **after), tmp_path / "data")
    assert [row["item"] for row in tables["items"]] == ALL + [f"{clip}@{study.protocol.hash[:8]}" for clip in apart]
    assert [row["correct"] for row in tables["trials"] if row["item"] == "c0"] == ["0" if apart else "1"]


def test_a_task_that_marks_in_its_own_way_is_not_marked_again(publish, tmp_path, registering):
    @tasks.register
    class OwnMarks(PredictAction):
        name = "own-marks"

        def mark(self, *arguments):
            return super().mark(*arguments)

    tables, _, means = reported(corrected(publish, block={"task": "own-marks"}), tmp_path)
    assert len(tables["items"]) == 7 and means == pytest.approx({"plain": 5 / 7, "saliency": 6 / 7})


def test_a_replaced_picture_is_counted_apart_everywhere_and_the_plan_means_the_new_one(publish, tmp_path):
    plan = {"compare": [["saliency", "plain"], {"levels": ["saliency", "plain"], "item": "c0", "test": "fisher"}]}
    for shade, people, c0 in ((0, 2, "left"), (200, 4, "right")):
        study = publish(shade=shade, analysis=plan)
        for _ in range(people):
            take_part(study, c0)
    _, results, means = reported(study, tmp_path)
    assert means == pytest.approx({"plain": 5 / 7, "saliency": 5 / 7})
    assert [found.participants for found in results.comparisons] == [6, 4]
    assert results.data.plan.problems(results.data.design) == []
    text = methods(results)["Participants"]
    assert "7 items: 6 of the protocol in force, and 1 that an amendment replaced or removed (“c0”)." in text


def test_the_pilot_s_view_and_export_keep_to_the_pilot_s_protocol(publish, tmp_path):
    take_part(publish(MISTAKEN, pilot=2, participants=PAID | {"minutes": 3}))
    pages = [{"trials": kit.TRIALS | {"name": "longer", "reason": True}}, *[{"page": "page.md"}] * 20]
    study = publish(TRUE, flow=pages)
    pilot, main = monitor(study, pool="pilot"), monitor(study)
    assert "Trials: main" in pilot and "longer" not in pilot and "page.md" not in pilot and "c0 0 of 1 right" in pilot
    minutes = [round(frozen(pk).minutes) for pk in (*history.protocols(study, Pool.PILOT), study.protocol_id)]
    assert minutes[0] < minutes[1]
    assert f"(planned: {minutes[0]})" in pilot and f"(planned: {minutes[1]})" in main
    rows = kit.exported(study, tmp_path / "data", Pool.PILOT)["trials"]
    assert [row["correct"] for row in rows if row["item"] == "c0"] == ["0"]
