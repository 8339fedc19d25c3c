"""Advice on a researcher's own files, from the study file through the participant's routes to the export."""

import re
from collections import Counter
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from analysis.advice_dealing import wrongly_advised
from studies.errors import InvalidStudy
from studies.studyfile import load
from tests import kit, support

COLOURS = ("black", "red")  # in the order of the buttons
LEVELS = {"alone": {"advice": "none"}, "advised": None, "explained": None}
DEBRIEF = "# Debrief\n\nSome of the advice was wrong on purpose."


def picture(shade):
    Image.new("L", (40, 40), shade).save(file := BytesIO(), "PNG")
    return file.getvalue()


def cards(folder, items=4, levels=LEVELS, advice=None, assign="between", wrong_shade=90, rows=None, **block):
    """Card games, of which the even ones are black. Under `explained` each advice has a reason and a picture."""
    table = ["clip,condition,file,text,panel,answer,advice"]
    for item in range(items):
        table.append(f"g{item},,cards.png,,,{COLOURS[item % 2]},")
        for colour in COLOURS:
            file = "right.png" if colour == COLOURS[item % 2] else "wrong.png"
            reason = f"explained,{file},Because of {colour:.1} {item},Reason" if "explained" in levels else ",,,"
            table.append(f"g{item},{reason},,{colour}")
    trials = {
        "task": "predict-action",
        "clips": "main",
        "options": list(COLOURS),
        "ask": "Which colour?",
        "shuffle": False,
    }
    file = kit.write_study(
        folder,
        items=0,
        conditions={"assign": assign, "levels": levels},
        flow=[{"trials": trials | {"advice": advice or {"right": 0.75}} | block}, {"page": "page.md"}],
        files={"clips.csv": "\n".join(rows or table), "page.md": DEBRIEF},
    )
    for name, shade in {"cards.png": 200, "right.png": 90, "wrong.png": wrong_shade}.items():
        (folder / name).write_bytes(picture(shade))
    return file


def advice_on(person):
    found = re.search(r"advises: <strong>(\w+)", person.stage["html"])
    return found and found[1].lower()


def ask(person, view=1, page="a"):
    report = {"position": person.stage["position"], "attempt": person.stage["attempt"], "page": page, "serial": 1}
    reply = person.client.post(person.base + "request", report | {"view": view}, content_type="application/json")
    person.stage = reply.json()["stage"]


def served(person):
    """How many of the trial's files this link can fetch."""
    addresses = (f"{person.base}media/{person.stage['position']}/{index}" for index in range(8))
    return sum(person.client.get(address).status_code == 200 for address in addresses)


def test_the_advice_leaves_the_server_only_after_the_first_answer_is_locked(database, tmp_path):
    study = kit.publish(cards(tmp_path, levels={"explained": None}, confidence=True))
    person = kit.Person(study).start()
    assert (advice_on(person), "Because" in person.stage["html"], served(person)) == (None, False, 1)
    person.answer(choice=1, confidence=None, fields={"first_confidence": ["0"]})
    advice = advice_on(person)
    assert f"Because of {advice:.1} 0" in person.stage["html"] and served(person) == 3
    assert not person.send(attempt=0, choice=0, fields={"first_confidence": ["4"]}).json()["stored"]
    after_reload = person.client.post(person.base + "resume").json()["stage"]["html"]
    assert "Your first answer: <strong>red" in after_reload
    person.finish(choice=0, confidence=5, fields={"first_confidence": ["0"]})
    row = kit.exported(study, tmp_path / "out")["trials"][0]
    said = [row[name] for name in ("first_response", "first_confidence", "advice", "response", "confidence")]
    assert said == ["red", "1", advice, "black", "5"]


def test_people_of_known_habits_get_the_reliance_that_those_habits_imply(database, tmp_path):
    """Everyone first says black, which is right on four of eight games. Then they say what is advised."""
    study = kit.publish(cards(tmp_path, items=8))
    for _ in range(12):
        person = kit.Person(study).start()
        while person.stage["kind"] == "trials":
            person.answer(choice=COLOURS.index(advice_on(person) or "black"))
        person.finish()
    rows = kit.exported(study, tmp_path / "out")["trials"]

    def cells(column, condition):
        return Counter(row[column] for row in rows if row["condition"] == condition)

    for level in ("advised", "explained"):  # four people, each with six right and two wrong
        assert cells("correct", level) == cells("advice_correct", level) == {"1": 24, "0": 8}
        assert cells("first_correct", level) == {"1": 16, "0": 16}
        assert cells("over_reliance", level) == {"1": 8, "": 24}
        assert cells("under_reliance", level) == {"0": 24, "": 8}
        assert cells("rair", level) == {"1": 12, "": 20} and cells("rsr", level) == {"0": 4, "": 28}
    assert cells("followed", "alone") == {"1": 16, "0": 16} and cells("first_response", "alone") == {"": 32}
    assert cells("over_reliance", "alone") == {"1": 4, "0": 4, "": 24}
    wrong = Counter((row["condition"], row["item"]) for row in rows if row["advice_correct"] == "0")
    assert len(wrong) == 24 and set(wrong.values()) == {1}
    assert set(Counter(row["participant"] for row in rows if row["advice_correct"] == "0").values()) == {2}


def test_advice_on_request_is_covered_and_logged_once(database, tmp_path):
    study = kit.publish(cards(tmp_path, levels={"explained": None}, advice={"when": "asked", "right": 0.5}))
    person = kit.Person(study).start()
    assert (advice_on(person), "Show the advice" in person.stage["html"], served(person)) == (None, True, 1)
    ask(person), ask(person)  # the first reply was lost
    assert advice_on(person) and "Because" in person.stage["html"] and served(person) == 3
    person.answer()
    assert (advice_on(person), served(person)) == (None, 1)
    person.finish()
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["asked"], row["panel_requests"]) for row in rows] == [("1", "1"), *[("0", "0")] * 3]
    assert {row["followed"] for row in rows} <= {"0", "1"} and "first_response" not in rows[0]


def test_within_people_each_level_has_its_own_parts_and_its_exact_share(database, tmp_path):
    levels = {"late": None, "at-once": {"advice": {"when": "with"}}}
    study = kit.publish(cards(tmp_path, items=8, levels=levels, assign="within", feedback=True))
    for _ in range(2):
        kit.Person(study).start().finish()
    rows = kit.exported(study, tmp_path / "out")["trials"]
    wrong = Counter((row["participant"], row["condition"]) for row in rows if row["advice_correct"] == "0")
    assert list(wrong.values()) == [1] * 4
    assert {(row["condition"], row["first_response"], row["first_rt_ms"]) for row in rows} == {
        ("late", "black", "900.0"),
        ("at-once", "", ""),
    }


def test_a_corrected_key_marks_the_first_answer_and_the_advice_again(database, tmp_path):
    def table(key):
        return ["clip,file,answer,advice", f"g,cards.png,{key},", "g,,,red"]

    keys = {"levels": {"advised": None}, "advice": {"when": "after"}}
    study = kit.publish(cards(tmp_path, rows=table("black"), **keys))
    kit.Person(study).start().finish(choice=0)
    study = kit.publish(cards(tmp_path, rows=table("red"), **keys), amend=True)
    [row] = kit.exported(study, tmp_path / "out")["trials"]
    assert [row[name] for name in ("first_correct", "advice_correct", "rair", "rsr")] == ["0", "1", "0", ""]


def test_a_browser_that_took_over_is_not_told_the_first_answer(database, tmp_path):
    file = cards(tmp_path, levels={"advised": None})
    file.write_text(
        file.read_text().replace(
            "participants: 100", "participants: {count: 9, recruiter: prolific, parameter: id, time_limit_minutes: 60}"
        )
    )
    study = kit.publish(file)
    person = kit.Person(study, "?id=abc").start()
    person.answer(choice=1)
    person.fall_silent()
    other = kit.Person(study, "?id=abc").start()
    assert advice_on(other) and "Your first answer" not in other.stage["html"]


def test_wrong_advice_that_is_always_brighter_is_refused_unless_it_is_allowed_or_published(database, tmp_path):
    assert not kit.render(cards(tmp_path / "alike", items=8)).findings["warnings"]
    file, found = cards(tmp_path / "bright", items=8, wrong_shade=250), "wrong advice has brighter pictures for 8 of 8"
    assert found in kit.render(file).error
    text = file.read_text()
    file.write_text(text.replace("table: clips.csv", "table: clips.csv\n    blind_limit: 1"))
    kit.publish(file)
    file.write_text(text)
    assert found in kit.publish(file).protocol.findings["warnings"][0]


def test_planted_advice_needs_a_debrief_that_discloses_it(tmp_path):
    file = cards(tmp_path)
    assert not [one for one in load(file).warnings if "debrief" in one]
    (tmp_path / "page.md").write_text("Thank you. If something went wrong, write to us.")
    assert [one for one in load(file).warnings if "no debrief that says so" in one]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"items": 5}, "write 0.8 for 4 of them"),
        ({"advice": {"when": "with"}}, "several kinds of advice, so `advice` needs `right`"),
        ({"rows": ["clip,file,answer", "g,cards.png,red"]}, "has no `advice` in its table"),
        ({"rows": ["clip,file,answer,advice", "g,cards.png,red,red"]}, "needs a row with no `condition` and no"),
        ({"rows": ["clip,file,answer,advice", "g,cards.png,red,", "g,,,blue"]}, "blue"),
        ({"rows": ["clip,file,answer,advice", "g,cards.png,red,", "g,,,red"]}, "whose advice is wrong"),
        ({"questions": [{"name": "followed", "type": "text", "ask": "Did you?"}]}, "already a column"),
        ({"rows": ["clip,file,answer,advice", "g,cards.png,red,", "g,,,black"]}, "whose advice is right"),
        ({"rows": ["clip,file,answer,advice", "g,cards.png,,", "g,,,red"]}, "needs the right answer of the clip 'g'"),
        ({"levels": {"alone": {"advice": "none", "explain": "sarfa"}}}, "this level gets none"),
    ],
)
def test_advice_that_cannot_be_dealt_is_refused_with_its_cause(tmp_path, keys, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(cards(tmp_path, **keys))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 24), st.data())
def test_each_person_has_the_exact_share_and_each_item_its_turn(items, data):
    wrong, answers = data.draw(st.integers(0, items)), [COLOURS[item % 2] for item in range(items)]
    dealt = [
        wrongly_advised(dict.fromkeys(range(items), turn), answers, 1 - wrong / items, "s") for turn in range(items)
    ]
    assert {len(one) for one in dealt} == {wrong}
    assert Counter(item for one in dealt for item in one) == dict.fromkeys(range(items) if wrong else (), wrong)


@pytest.mark.parametrize("group", ["A", "B", "BP", "C"])
def test_a_person_of_corvelo_benz_gets_their_rows_back(database, tmp_path, group):
    every = kit.read_csv(support.public_data("corvelo-benz-2025/decisions.csv"))
    theirs = [row for row in every if row["person"] == next(one["person"] for one in every if one["group"] == group)]
    table = [f"t{n},cards.png,{row['best']},\nt{n},,,{row['advice']}" for n, row in enumerate(theirs)]
    file = cards(tmp_path, rows=["clip,file,answer,advice", *table], levels={group: None}, advice={"when": "after"})
    person = kit.Person(study := kit.publish(file)).start()
    for row in theirs:
        person.answer(choice=COLOURS.index(row["first"]))
        assert advice_on(person) == row["advice"]
        person.answer(choice=COLOURS.index(row["final"]))
    rows = kit.exported(study, tmp_path / "out")["trials"]
    names = {"first_response": "first", "advice": "advice", "response": "final", "answer_key": "best"}
    assert [[row[name] for name in names] for row in rows] == [[row[name] for name in names.values()] for row in theirs]
    switched = [str(int(row["final"] == row["advice"])) * (row["first"] != row["advice"]) for row in theirs]
    assert [row["switched"] for row in rows] == switched and any(switched)
