import pytest

from studies.models import Response
from studies.studyfile import InvalidStudy, load
from tests import kit

QUESTIONS = [
    {"name": "hand", "ask": "Which hand?", "options": {"l": "Left", "r": "Right"}},
    {"name": "games", "ask": "Which games?", "type": "multiple", "options": ["Pong", "Chess", "Go"]},
    {"name": "trust", "ask": "Agree?", "type": "likert", "statements": {"t1": "Yes", "t2": "No"}, "reversed": ["t2"]},
    {"name": "mood", "ask": "Mood?", "type": "slider"},
    {"name": "years", "ask": "Years?", "type": "number", "min": 0, "max": 99, "screen_out_below": 18},
    {"name": "note", "ask": "<b>More</b>?", "type": "text", "optional": True},
]
FORM = {"q0": ["1"], "q1": ["2", "0"], "q2-0": ["3"], "q2-1": ["0"], "q3": ["72"], "q4": ["30.5"]}
CHECK = {"name": "check", "ask": "Which?", "options": ["a", "b"]}
PAGE = {"page": "page.md"}


def test_every_type_of_question_is_stored_and_a_reversed_item_counts_the_other_way(small, tmp_path):
    study = small(items=1, flow=[{"survey": {"questions": QUESTIONS}}])
    person = kit.Person(study).start()
    assert "&lt;b&gt;More" in person.stage["html"]
    person.answer(fields=FORM)
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    expected = {"hand": "r", "games": "Pong;Go", "t1": "4", "t2": "1", "trust": "4.5", "mood": "72", "years": "30.5"}
    assert row == row | expected | {"note": "", "state": "completed"}


def test_an_answer_that_does_not_fit_is_refused_with_its_question_and_can_be_mended(small):
    person = kit.Person(small(items=1, flow=[{"survey": {"questions": QUESTIONS}}])).start()
    wrong = {"q0": ["2"], "q1": [], "q2-1": [], "q3": ["nan"], "q4": ["100"]}
    for (field, value), question in zip(wrong.items(), QUESTIONS, strict=False):
        response = person.send(fields=FORM | {field: value})
        assert (response.status_code, question["ask"] in response.json()["error"]) == (400, True)
    assert person.answer(fields=FORM)["stage"]["kind"] == "end"


def test_a_comma_is_a_decimal_mark_unless_it_could_set_off_thousands(small):
    question = {"name": "n", "ask": "How many?", "type": "number", "min": -9999, "max": 9999}
    study = small(items=1, flow=[{"survey": {"questions": [question]}}])
    stored = {"2,5": 2.5, "0,125": 0.125, "1.250": 1.25, "\N{MINUS SIGN}3": -3, "\N{FULLWIDTH DIGIT SEVEN}": 7}
    for text, number in stored.items():
        kit.Person(study).start().answer(fields={"q0": [text]})
        assert Response.objects.latest("pk").data["n"] == number
    person = kit.Person(study).start()
    for text in ("1,250", "2,5,1", "2 5", "2_5", "thirty"):
        assert "How many?" in person.send(fields={"q0": [text]}).json()["error"]


def test_who_is_screened_out_frees_their_place(small):
    study = small(items=1, participants=1, flow=[{"survey": {"questions": QUESTIONS}}, PAGE])
    young = kit.Person(study).start()
    young.answer(fields=FORM | {"q4": ["17"]})
    assert (young.stage["kind"], young.row.state) == ("end", "screened_out")
    assert kit.Person(study).start().row.slot_number == 0


@pytest.mark.parametrize(("second", "state"), [("1", "active"), ("0", "failed_comprehension")])
def test_a_comprehension_check_gives_two_tries_with_the_text_still_in_view(small, second, state):
    check = {"text": "page.md", "questions": [CHECK | {"answer": "b"}]}
    person = kit.Person(small(items=1, flow=[{"comprehension": check}, PAGE])).start()
    again = person.answer(fields={"q0": ["0"]})["stage"]
    assert (again["position"], "1 more try" in again["html"], "Read this." in again["html"]) == (0, True, True)
    person.answer(fields={"q0": [second]})
    assert person.row.state == state


def test_the_study_ends_at_the_stated_number_of_failed_attention_checks(small):
    flow = [{"survey": {"questions": [CHECK | {"name": name, "attention": "b"}]}} for name in "xyz"]
    person = kit.Person(small(items=1, participants={"count": 1, "attention_failures": 2}, flow=[*flow, PAGE])).start()
    kinds = [person.answer(fields={"q0": [choice]})["stage"]["kind"] for choice in "010"]
    assert (kinds, person.row.state) == (["survey", "survey", "end"], "failed_attention")


def test_a_question_inside_rounds_has_a_column_for_each_level(small, tmp_path):
    conditions = {"assign": "within", "order": "fixed", "levels": dict.fromkeys(kit.LEVELS)}
    study = small(items=1, conditions=conditions, flow=[{"rounds": [{"survey": {"questions": [CHECK]}}]}])
    person = kit.Person(study).start()
    for choice in "01":
        person.answer(fields={"q0": [choice]})
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert (row["check_plain"], row["check_saliency"]) == ("a", "b")


def test_html_in_a_page_stays_text(small):
    files = {"page.md": "<script>x()</script> <img src=https://tracker.example/a.png> [b](javascript:x())"}
    html = kit.Person(small(items=1, flow=[PAGE], files=files)).start().stage["html"]
    assert "&lt;script&gt;" in html
    assert not any(part in html for part in ("<script", "<img", 'href="javascript'))


def test_a_number_with_only_a_highest_value_is_told_no_lowest_and_a_huge_answer_is_refused(small):
    question = {"name": "n", "ask": "How cold?", "type": "number", "max": 5}
    person = kit.Person(small(items=1, flow=[{"survey": {"questions": [question, QUESTIONS[-1]]}}])).start()
    assert person.send(fields={"q0": ["6"]}).json()["error"] == "Please give a number of 5 or less: How cold?"
    refused = person.send(fields={"q0": ["5"], "q1": ["x" * 3_000_000]})
    assert (refused.status_code, "too long" in refused.json()["error"]) == (413, True)
    assert person.answer(fields={"q0": ["-300"]})["stage"]["kind"] == "end"


@pytest.mark.parametrize(
    ("questions", "score", "message"),
    [
        (QUESTIONS, {"mean": ["mood"], "sum": ["years"]}, "under either `mean` or `sum`"),
        (QUESTIONS, {"mean": ["mood", "t1"], "reversed": ["years"]}, "no part of this score 'years'"),
        ([QUESTIONS[3] | {"max": 0}], {"mean": ["mood"]}, "`min` must be below `max`"),
    ],
)
def test_a_score_that_cannot_be_made_has_one_cause(tmp_path, questions, score, message):
    with pytest.raises(InvalidStudy, match=message) as raised:
        load(kit.write_study(tmp_path, 1, flow=[{"survey": {"questions": questions, "scores": {"all": score}}}]))
    assert len(raised.value.mistakes) == 1
