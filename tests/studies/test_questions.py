"""Questions on a trial, from the page to the export."""

import html
import itertools
import json
import re

import pytest

from studies.studyfile import InvalidStudy, load
from tests import kit

OBJECTS = {
    "name": "objects",
    "type": "multiple",
    "max": 2,
    "ask": "Which objects?",
    "options": ["ball", "wall", "paddle"],
    "points": {"c0": {"ball": 0.1, "wall": 0.2, "paddle": -7.25}, "c1": {"paddle": 1}},
}
QUESTIONS = [
    OBJECTS,
    {"name": "side", "ask": "Which side?", "options": {"l": "Left", "r": "Right"}, "answer": {"c0": "l", "c1": "r"}},
    {"name": "order", "ask": "Rank!", "type": "ranking", "options": ["x", "y", "z"], "max": 2, "answer": ["z", "x"]},
    {"name": "clear", "ask": "How clear?", "type": "likert", "labels": ["Dim", "So-so", "Clear"]},
    {"name": "trust", "ask": "Agree?", "type": "likert", "statements": {"t1": "A", "t2": "B"}, "reversed": ["t2"]},
    {"name": "count", "ask": "How many?", "type": "number", "answer": [3, 4]},
    {"name": "risk", "ask": "How risky?", "type": "slider"},
    {"name": "word", "ask": "Which word?", "type": "text", "answer": ["blue ghost", "inky"]},
]
FORM = {"q0": ["1", "0"], "q1": ["0"], "q2-0": ["2"], "q2-1": ["0"], "q3": ["2"], "q4-0": ["3"], "q4-1": ["0"]}
FORM |= {"q5": ["4"], "q6": ["72"], "q7": ["Blue  Ghost"]}
BLOCK = {"clips": "main", "shuffle": False, "questions": QUESTIONS}


def block(**keys):
    return {"items": 2, "flow": [{"trials": BLOCK | keys}]}


def codebook(folder):
    described = json.loads((folder / "dataset_description.json").read_text(encoding="utf-8"))["variableMeasured"]
    return {column["name"]: column["description"] for column in described}


def offered(page, field):
    return [html.unescape(label) for label in re.findall(rf'name="{field}" value="\d+"[^>]*>\s*<span>([^<]*)<', page)]


def test_every_type_of_question_is_marked_by_its_items_key_and_totalled(small, tmp_path):
    study = small(**block())
    person = kit.Person(study).start()
    first = person.stage["html"]
    assert person.answer(fields=FORM)["stage"]["html"].replace("/media/1/", "/media/0/") == first  # whatever the keys
    assert not any(secret in first for secret in ("7.25", "inky"))
    person.answer(fields=FORM | {"q2-0": ["0"], "q2-1": ["2"], "q5": ["4.5"], "q7": ["=1+1"]})
    kit.Person(study).start().answer(fields=FORM)

    tables = kit.exported(study, tmp_path / "out")
    one, two, _ = tables["trials"]
    assert one == one | {"objects": "ball;wall", "objects_score": "0.3", "objects=ball": "1", "objects=paddle": "0"}
    assert one == one | {"side": "l", "side_correct": "1", "order": "z;x", "order_correct": "1", "correct": ""}
    assert one == one | {
        "order=x": "2",
        "order=y": "",
        "clear": "3",
        "t1": "4",
        "t2": "1",
        "trust": "4.5",
        "risk": "72",
    }
    assert one == one | {"count_correct": "1", "word": "Blue  Ghost", "word_correct": "1", "rt_ms": "900.0"}
    assert two == two | {"objects_score": "0", "word": "'=1+1"}
    assert [two[f"{name}_correct"] for name in ("side", "order", "count", "word")] == ["0"] * 4
    totals = [(row["objects_score_total"], row["side_correct_total"]) for row in tables["participants"]]
    assert totals == [("0.3", "1"), ("", "")]  # the second has not finished
    meanings = codebook(tmp_path / "out")
    assert meanings.keys() >= {*one, *tables["participants"][0]}
    assert "for c0, ball 0.1, wall 0.2, paddle -7.25; for c1, paddle 1" in meanings["objects_score"]


def test_an_answer_that_does_not_fit_is_refused_and_a_stale_tab_changes_nothing(small):
    person = kit.Person(small(**block())).start()
    for fields, words in (
        ({"q0": ["0", "1", "2"]}, "at most 2 answers: Which objects?"),
        ({"q0": []}, "Please answer: Which objects?"),
        ({"q2-1": ["2"]}, "a different answer in each place: Rank!"),
        ({"q2-1": [""]}, "a different answer in each place: Rank!"),
        ({"q3": ["3"]}, "from the answers given: How clear?"),
    ):
        assert words in person.send(fields=FORM | fields).json()["error"]
    replies = [person.send(fields=FORM | other, rt_ms=900).json()["stored"] for other in ({}, {}, {"q1": ["1"]})]
    assert replies == [True, True, False]


def test_a_timeout_keeps_what_was_answered_and_a_failed_clip_leaves_no_total(small, tmp_path):
    study = small(**block(time_limit=5, feedback=True))
    slow, unlucky = kit.Person(study).start(), kit.Person(study).start()
    feedback = slow.past_feedback(status="timeout", fields={"q1": ["0"], "q2-0": ["2"], "q5": ["three"]})
    for words in ("Time ran out.", "Your points: 0 of 0.3.", "best answer was: wall, ball", "was: z, x", "from 3 to 4"):
        assert words in feedback
    slow.finish(fields=FORM)
    assert not unlucky.past_feedback(status="playback_failure", fields=FORM)
    unlucky.finish(fields=FORM)

    tables = kit.exported(study, tmp_path / "out")
    names = ("status", "side", "side_correct", "order_correct", "objects_score", "objects=ball")
    assert [tuple(map(row.get, names)) for row in tables["trials"][::2]] == [
        ("timeout", "l", "1", "0", "0", ""),
        ("playback_failure", "", "", "", "", ""),
    ]
    assert [row["order_correct_total"] for row in tables["participants"]] == ["1", ""]


def test_shuffled_options_are_each_persons_own_and_stay_put_and_are_marked_by_value(small, tmp_path):
    question = {"name": "pick", "ask": "Pick!", "options": list("pqrs"), "answer": "p"}
    task = {"task": "name-object", "options": ["left", "right", "up", "down"], "shuffle_options": True}
    study, seen = small(**block(questions=[question], **task)), []
    for person in (kit.Person(study).start() for _ in range(6)):
        while person.stage["kind"] != "end":
            page = person.stage["html"]
            assert person.client.post(person.base + "resume").json()["stage"]["html"] == page
            values, keys, labels = zip(
                *re.findall(r'choice" value="(\d)" data-key="(\w)"[^>]*>\s*<span>(\w+)<', page), strict=True
            )
            assert ("".join(values), "".join(keys)) == ("0123", "abcd")  # which tell nothing of the first order
            seen.append((";".join(labels), ";".join(picks := offered(page, "q0"))))
            assert person.send(choice=4, fields={"q0": ["0"]}).status_code == 400
            person.answer(choice=labels.index("left"), fields={"q0": [str(picks.index("p"))]})

    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["option_order"], row["pick_order"]) for row in rows] == seen
    assert min(len(set(orders)) for orders in zip(*seen, strict=True)) > 5
    marks = [(row["response"], row["correct"], row["pick"], row["pick_correct"]) for row in rows]
    assert marks == [("left", "1", "p", "1"), ("left", "0", "p", "1")] * 6


def test_a_second_question_on_a_pair_stores_the_agent_on_whichever_side_it_was(small, tmp_path):
    safer = {"name": "safer", "ask": "Which is safer?", "type": "agent", "answer": "timid", "points": {"bold": -1}}
    table = "clip,agent,file\nduel,bold,c0plain.mp4\nduel,timid,c0saliency.mp4\n"
    study = small(files={"clips.csv": table}, **block(task="compare-agents", answer="bold", questions=[safer]))
    for person in [kit.Person(study).start() for _ in range(4)]:
        assert offered(person.stage["html"], "q0") == ["Agent A", "Agent B", "I can't tell"]
        assert not re.search("bold|timid", person.stage["html"])
        person.answer(choice=0, fields={"q0": ["1"]})
    names = ("flipped", "response", "correct", "safer", "safer_correct", "safer_score", "safer=bold")
    assert {tuple(map(row.get, names)) for row in kit.exported(study, tmp_path / "out")["trials"]} == {
        ("0", "bold", "1", "timid", "1", "0", "0"),
        ("1", "timid", "0", "bold", "0", "-1", "1"),
    }


def test_confidence_and_reason_take_their_own_words_and_scale(small, tmp_path):
    sure = {"ask": "Would you bet?", "labels": list("abcdefg")}
    study = small(
        items=1,
        flow=[
            {"trials": kit.TRIALS | {"options": ["left", "right"], "confidence": sure, "reason": {"ask": "How so?"}}}
        ],
    )
    person = kit.Person(study).start()
    assert all(words in person.stage["html"] for words in ("Would you bet?", 'value="6" data-key="7"', "How so?"))
    assert person.send(choice=0, confidence=8).status_code == 400
    person.answer(confidence=7, reason="So.")
    [row] = kit.exported(study, tmp_path / "out")["trials"]
    assert (row["confidence"], row["reason"]) == ("7", "So.")
    assert "7 = g" in codebook(tmp_path / "out")["confidence"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"questions": []}, "needs a `task`, `questions` or both"),
        ({"questions": [OBJECTS | {"points": {"c9": {"ball": 1}}}]}, "item or agent label 'c9'"),
        ({"questions": [OBJECTS | {"points": {"c0": {"bal": 1}}}]}, "option 'bal'"),
        ({"questions": [OBJECTS | {"points": {"ball": "many"}}]}, "must be a number"),
        ({"questions": [OBJECTS | {"answer": ["ball", "wall", "paddle"]}]}, "never right"),
        ({"questions": [OBJECTS | {"max": 4}]}, "a whole number from 1 to 3"),
        ({"questions": [OBJECTS | {"name": "response"}]}, "'response' is already a column"),
        ({"questions": [OBJECTS, QUESTIONS[6] | {"name": "objects_score"}]}, "'objects_score' is already a column"),
        ({"questions": [OBJECTS | {"only": ["saliency"]}]}, "no question is left under 'plain'"),
        ({"questions": [OBJECTS | {"ask": {"plain": "Which?"}}]}, "no wording for 'saliency'"),
        ({"task": "rate-clip", "questions": [{"name": "who", "ask": "Who?", "type": "agent"}]}, "shows two agents"),
        ({"questions": [QUESTIONS[5] | {"answer": "few"}]}, "`answer` is a number here"),
        ({"questions": [QUESTIONS[6]], "shuffle_options": True}, "no options that could be shuffled"),
        ({"questions": [QUESTIONS[6]], "feedback": True}, "`feedback` needs a right answer"),
        ({"confidence": {"lables": ["a", "b"]}}, "labels"),
        ({"options": ["a", "b"]}, "`options` has no meaning"),
        ({"questions": [OBJECTS | {"answer": ["ball", "ball"]}]}, "lists an option twice"),
        ({"questions": [OBJECTS | {"min": 3}]}, "`min` must not be above `max`"),
        ({"questions": [QUESTIONS[2] | {"options": ["x", "y;z"]}]}, "exported with ; between them"),
        ({"questions": [QUESTIONS[1] | {"options": ["l"]}]}, "'side' needs two `options` or more"),
        ({"questions": [QUESTIONS[1] | {"attention": "Left"}]}, "no option 'Left'"),
        ({"questions": [QUESTIONS[3] | {"labels": ["Dim"]}]}, "'clear' needs two `labels` or more"),
        ({"questions": [QUESTIONS[4] | {"reversed": ["t3"]}]}, "no statement 't3'"),
        ({"questions": [QUESTIONS[5] | {"max": 2}]}, "`answer` lies outside `min` and `max`"),
        ({"questions": [QUESTIONS[6] | {"min": 100}]}, "`min` must be below `max`"),
        ({"questions": [QUESTIONS[6] | {"labels": ["a", "b", "c"]}]}, "a slider has two `labels`"),
        ({"questions": [QUESTIONS[6] | {"type": "slidr"}]}, "Did you mean 'slider'?"),
    ],
)
def test_a_mistake_in_a_blocks_questions_is_named(tmp_path, keys, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)) as raised:
        load(kit.write_study(tmp_path, **block(**keys)))
    assert len(raised.value.mistakes) == 1


def test_an_item_without_a_key_is_warned_of(tmp_path):
    study = kit.write_study(tmp_path, **block(questions=[OBJECTS]) | {"items": 3})
    assert "'objects' has no `points` for the item 'c2', which will go unmarked" in load(study).warnings


@pytest.mark.parametrize(
    ("limits", "hint", "sent", "refusal"),
    [
        ({"type": "multiple", "min": 2, "max": 2}, "Choose 2.", ["0"], "at least 2 answers"),
        ({"type": "multiple", "min": 2, "max": 3}, "Choose from 2 to 3.", ["0", "1", "2", "3"], "at most 3 answers"),
        ({"type": "choice"}, "Pick!", ["0", "1"], "choose one answer"),
    ],
)
def test_people_are_told_how_many_options_to_choose(small, limits, hint, sent, refusal):
    question = {"name": "pick", "ask": "Pick!", "options": list("pqrs")} | limits
    person = kit.Person(small(**kit.one_page("a", count=1) | {"flow": [{"survey": {"questions": [question]}}]})).start()
    assert hint in person.stage["html"] and refusal in person.send(fields={"q0": sent}).json()["error"]


def test_ticking_at_random_has_a_chance_only_where_the_number_of_ticks_is_fixed(tmp_path):
    def chance(**limits):
        question = {"name": "pick", "type": "multiple", "ask": "Pick!", "options": list("pqrst"), "answer": ["p", "q"]}
        [outline] = load(kit.write_study(tmp_path, **block(questions=[question | limits]))).outline().blocks
        return outline.chance_of("pick_correct")

    assert chance(min=2, max=2) == pytest.approx(1 / len([*itertools.combinations("pqrst", 2)]))
    assert chance(max=2) is None


def test_a_key_that_names_neither_agent_of_a_pair_is_refused(tmp_path):
    safer = {"name": "safer", "ask": "Which is safer?", "type": "agent", "answer": "timmid"}
    files = {"clips.csv": "clip,agent,file\nduel,bold,c0plain.mp4\nduel,timid,c0saliency.mp4\n"}
    with pytest.raises(InvalidStudy, match="duel: there is no option 'timmid'"):
        load(kit.write_study(tmp_path, files=files, **block(task="compare-agents", answer="bold", questions=[safer])))
