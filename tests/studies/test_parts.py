"""Trials in parts, from the study file to the export."""

import re
import shutil

import pytest

from studies import tasks
from studies.fieldwork.scoring import Scoring
from studies.models import Pool, Study
from studies.outputs import packs
from studies.outputs.paper.blocks import aspects
from studies.outputs.paper.supplement import supplement
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.studyfile import InvalidStudy, load
from studies.tasks.predict_action import PredictAction
from studies.tasks.widget import Widget
from tests import kit, recorded

BEFORE, AFTER = ({"name": name, "ask": f"{name}?", "options": ["left", "right"], "answer": "left"} for name in "ab")
PARTS = [
    {"condition": "plain", "questions": [BEFORE]},
    {"task": "predict-action", "confidence": True},
    {"sequel": True},
]
TABLE = """clip,condition,panel,file,text,answer,sequel
c0,plain,,c0plain.mp4,,left,c1plain.mp4
c0,saliency,,c0saliency.mp4,,,
c0,saliency,Why,,Because of the ball.,,
"""


def study_of(parts, **keys):
    block = {"clips": "main", "options": ["left", "right"], "parts": parts} | keys
    flow = [{"trials": {key: value for key, value in block.items() if value is not None}}]
    return {"items": 2, "flow": flow, "files": {"clips.csv": TABLE}}


def explained(study):
    people = (kit.Person(study).start() for _ in range(2))
    return next(person for person in people if person.row.condition == "saliency")


def fetched(person, count=3):
    replies = (person.client.get(f"{person.base}media/0/{number}") for number in range(count))
    return [reply.getvalue() if reply.status_code == 200 else None for reply in replies]


def test_each_part_comes_only_after_the_last_is_locked_and_the_trial_is_one_row(small, tmp_path):
    person = explained(study := small(**study_of(PARTS)))
    assert "Because" not in person.stage["html"] and fetched(person)[1:] == [None, None]
    assert person.send(attempt=1, choice=0, confidence=1).json()["stored"] is False  # it cannot be skipped
    assert "Because" in person.answer(fields={"q0": ["1"]}, rt_ms=700)["stage"]["html"] and fetched(person)[2] is None
    assert person.send(attempt=0, fields={"q0": ["0"]}).json()["stored"] is False
    [left] = kit.exported(study, tmp_path / "left")["trials"]
    assert left == left | {"status": "unfinished", "a": "right", "a_correct": "0", "correct": "", "response": ""}

    sequel = person.answer(choice=0, report={"position": 0, "attempt": 1, "page": "0", "serial": 1, "panels": [{}]})
    assert "what happened next" in sequel["stage"]["html"] and "Because" not in sequel["stage"]["html"]
    assert len(set(fetched(person))) == 3 and person.row.state == "active"
    person.answer(report={"position": 0, "attempt": 2, "page": "1", "serial": 1, "panels": [{"watched": 1}]})
    tables = kit.exported(study, tmp_path / "out")
    [row] = tables["trials"]
    assert row == row | {"status": "answered", "a": "right", "response": "left", "correct": "1", "shown": "saliency"}
    assert (row["rt_ms_part1"], row["rt_ms"], row["confidence"], person.row.state) == (
        "700.0",
        "900.0",
        "3",
        "completed",
    )
    panels = [
        (one["part"], one["heading"], one["revealed"])
        for one in kit.read_csv(next((tmp_path / "out").rglob("*panels*.csv")))
    ]
    assert panels == [("2", "", "0"), ("2", "Why", "0"), ("3", "", "1")]


def test_a_part_shows_only_its_panels_and_one_that_shows_the_same_shares_the_viewings(small, tmp_path):
    parts = [{"panels": ["Clip"], "questions": [BEFORE]}, {"panels": ["why"]}, {}, {"task": True}]
    person = explained(study := small(**study_of(parts, task="predict-action", replays=1)))
    seen = []
    while person.stage["kind"] != "end":
        html, attempt = person.stage["html"], person.stage["attempt"]
        seen.append(("<video" in html, "Because" in html, "data-rests" in html, person.stage["seen"]["played"]))
        report = {"position": 0, "attempt": attempt, "page": str(attempt), "serial": 1, "played": 1}
        person.answer(fields={"q0": ["0"]}, report=report)
    assert seen == [(True, False, False, 0), (False, True, False, 0), (True, True, False, 0), (True, True, True, 1)]
    assert [(row["clip_viewings"], row["replays"]) for row in kit.exported(study, tmp_path / "out")["trials"]] == [
        ("2", "1")
    ]


def test_a_clip_that_fails_costs_no_answer_and_makes_none_wrong(small, tmp_path):
    study = small(**study_of([*PARTS[:2], {"condition": "plain", "questions": [AFTER]}]))
    for failing in range(3):
        person = kit.Person(study).start()
        while person.stage["kind"] != "end":
            person.answer(
                fields={"q0": ["0"]}, status="playback_failure" if person.stage["attempt"] == failing else "answered"
            )
    tables = kit.exported(study, tmp_path / "out")
    assert [(row["status"], row["a_correct"], row["correct"], row["b_correct"]) for row in tables["trials"]] == [
        ("playback_failure", "", "", ""),
        ("playback_failure", "1", "", ""),
        ("answered", "1", "1", ""),
    ]
    assert [row["b_correct_total"] for row in tables["participants"]] == [""] * 3


def test_practice_plays_the_sequel_with_its_feedback_where_there_is_one(small):
    practice = {"flow": [{"trials": kit.TRIALS | {"practice": True, "options": ["left", "right"]}}]}
    html = kit.Person(small(**study_of([]) | practice)).start().past_feedback(choice=0)
    assert "Correct." in html and "what happened next" in html and "media/0/1" in html
    html = kit.Person(small(slug="other", **practice)).start().past_feedback()
    assert "The answer was" in html and "what happened next" not in html and "data-rests" in html


def test_simulation_and_the_supplement_go_through_every_part(small, tmp_path):
    study = small(**study_of(PARTS, feedback=True))
    assert simulate(study, 4, Crowd()) == 4
    rows = kit.exported(study, tmp_path / "out", Pool.SIMULATED)["trials"]
    assert len(rows) == 4 and all(row["a"] and row["response"] and row["confidence"] for row in rows)
    assert set(re.findall(r"item 1, (part \d[^<]*?)\s*<", supplement(frozen(study.protocol_id)))) == {
        "part 1",
        "part 2",
        "part 3, after a wrong answer",
    }


@pytest.mark.parametrize(
    ("parts", "keys", "words"),
    [
        ([{"sequel": True}, {"task": "predict-action"}], {}, "the sequel shows the answer"),
        ([{"condition": "plain"}, {}], {"task": "predict-action"}, "say which part asks predict-action"),
        ([{"task": "predict-action"}, {"task": "rate-clip"}], {}, "a block has one task"),
        ([{"feedback": True}, {"task": "predict-action"}], {}, "none of those asks anything"),
        ([{"task": "predict-action"}, {"time_limit": 5}], {}, "this part asks nothing"),
        ([{"task": "predict-action", "condition": "plane"}], {}, "Did you mean 'plain'"),
        ([PARTS[1], {"confidence": True}], {}, "only one part can ask it"),
        ([PARTS[0], PARTS[1], PARTS[0]], {}, "'a' is already a column"),
        ([PARTS[1], {"sequal": True}], {}, "Did you mean 'sequel'"),
        ([{"task": True}, {"task": True}], {"task": "predict-action"}, "only one part can ask the task"),
        ([PARTS[0] | {"task": True}], {"options": None}, "no task to ask here"),
        ([{"condition": "plain"}, {}], {"options": None, "questions": [BEFORE]}, "asks the block's `questions`"),
        ([PARTS[1], {"sequel": True, "condition": "plain"}], {}, "so `condition` would have no effect"),
    ],
)
def test_parts_that_cannot_work_are_refused(tmp_path, parts, keys, words):
    with pytest.raises(InvalidStudy, match=words):
        load(kit.write_study(tmp_path, **study_of(parts, **keys)))


def test_a_sequel_or_a_panel_that_is_not_there_is_named(database, tmp_path):
    with pytest.raises(InvalidStudy, match="each has a file under `sequel`"):
        load(kit.write_study(tmp_path, **study_of(PARTS) | {"files": {}}))
    protocol = kit.render(kit.write_study(tmp_path, **study_of([PARTS[1] | {"panels": ["Wyh"]}])))
    assert "there is no panel 'Wyh'" in protocol.error


def test_a_pack_keeps_the_sequels(small, tmp_path):
    study = small(**study_of(PARTS))
    with (tmp_path / "pack.zip").open("wb") as file:
        packs.pack(study.protocol, file)
    before = [one.content.seconds for one in frozen(study.protocol_id).sequels]
    Study.objects.all().delete()
    assert [one.content.seconds for one in frozen(packs.unpack(tmp_path / "pack.zip").pk).sequels] == before == [0.5]


def test_levels_with_moments_of_their_own_get_their_own_sequels_and_never_share_a_trial(database, tmp_path):
    levels = {"any": None, "best": {"select": "highlights"}}
    with pytest.raises(InvalidStudy, match="'any' has other moments than 'best'"):
        block = kit.TRIALS | {"parts": [{"condition": "any"}, {"task": True}]}
        load(recorded.write_study(tmp_path, levels=levels, blocks=[block]))
    file = recorded.write_study(tmp_path, levels=levels, blocks=[kit.TRIALS | {"practice": True}], count=1)
    protocol, decisions = frozen(recorded.rendered(file).pk), set()
    for shown in protocol.stimuli.values():
        clip, sequel = (recorded.places({"file": one.content.files[0]}) for one in (shown, protocol.sequel(shown)))
        assert sequel[0] == clip[-1]
        decisions.add(clip[-1])
    assert len(decisions) == 2


def test_a_clip_that_stays_through_several_parts_has_one_row_of_panel_use(small, tmp_path):
    parts = [{"questions": [BEFORE]}, {"feedback": True}, {"task": "predict-action"}, {"confidence": True}]
    study = small(**study_of(parts))
    person = kit.Person(study).start()
    for attempt, use in enumerate([{"plays": 1, "watched": 1}, {"plays": 1, "watched": 0.5}, {}, {}]):
        report = {"position": 0, "attempt": attempt, "page": str(attempt), "serial": 1}
        person.answer(fields={"q0": ["0"]}, report=report | {"panels": [use | {"visible_ms": 100}]})
    kit.exported(study, tmp_path / "out")
    [row] = (row for row in kit.read_csv(next(tmp_path.rglob("*panels*.csv"))) if row["kind"] == "video")
    assert row == row | {"part": "1", "used": "1", "plays": "2", "watched": "1.0", "visible_ms": "400"}


def test_a_part_in_which_a_person_has_no_question_has_no_clock_and_no_response_time(small, tmp_path):
    parts = [{"condition": "plain", "questions": [BEFORE]}, {"questions": [AFTER | {"only": ["saliency"]}]}]
    study, limits = small(**study_of(parts, time_limit=5, options=None)), {}
    for _ in range(2):
        person = kit.Person(study).start()
        html = person.answer(fields={"q0": ["0"]})["stage"]["html"]
        [limits[person.finish(fields={"q0": ["0"]}).row.condition]] = re.findall('time-limit="(.*?)"', html)
    assert limits == {"plain": "", "saliency": "5.0"}
    times = {
        row["condition"]: (row["rt_ms_part1"], row["rt_ms"]) for row in kit.exported(study, tmp_path / "out")["trials"]
    }
    assert times == {"plain": ("900.0", ""), "saliency": ("900.0", "900.0")}


def test_feedback_before_the_task_neither_replaces_its_own_nor_excuses_a_leak(small, tmp_path):
    parts = [{"questions": [BEFORE]}, {"feedback": True}, {"task": "predict-action"}]
    study = small(**study_of(parts, practice=True))
    assert "Correct." in kit.Person(study).start().past_feedback(fields={"q0": ["1"]}, choice=0)
    protocol = frozen(study.protocol_id)
    said = aspects(protocol, protocol.study.blocks[0])["feedback"]
    assert said.endswith("came in part 2 and after the last part, while the clip played on.")
    block = {"clips": "main", "parts": parts}
    with pytest.raises(InvalidStudy, match="gives away the answer"):
        load(recorded.write_study(tmp_path, levels={"bars": recorded.recorded("values")}, blocks=[block]))


def test_a_question_whose_clip_failed_gets_no_verdict(small):
    parts = [{"task": "predict-action"}, {"condition": "plain", "questions": [AFTER]}, {"feedback": True}]
    person = kit.Person(small(**study_of(parts))).start()
    person.answer(choice=0)
    html = person.answer(status="playback_failure")["stage"]["html"]
    assert "Correct." in html and "Not this time." not in html


def test_a_tasks_overlay_lies_on_the_last_picture_that_its_part_shows(small, registering, tmp_path):
    folder = shutil.copytree(PredictAction.widget.folder, tmp_path / "widget")
    (folder / "overlay.html").write_text("<b>On top</b>")

    @tasks.register
    class Overlaid(PredictAction):
        name, widget = "overlaid", Widget(folder)

    person = explained(small(**study_of([{"task": "overlaid", "panels": ["clip"]}])))
    assert person.stage["html"].count('class="overlay"') == 1


def test_a_part_can_empty_the_blocks_keys_as_it_must_where_late_answers_are_to_be_left_out(tmp_path):
    def loaded(**own):
        keys = study_of([{"questions": [BEFORE]} | own, PARTS[1]], time_limit=5, condition="plain")
        return load(kit.write_study(tmp_path, **keys, analysis={"exclude": {"timeouts": "missing"}}))

    with pytest.raises(InvalidStudy, match="a late answer in this one would count as wrong"):
        loaded()
    parts = loaded(time_limit=None, condition="").study.blocks[0].all_parts
    assert [(part.time_limit, part.fixed_levels) for part in parts] == [(None, set()), (5, {"plain"})]


def test_a_corrected_key_counts_those_who_answered_its_part_and_they_go_on_from_there(small, tmp_path):
    def parts(key):
        return study_of([{"questions": [one | {"answer": key}]} for one in (BEFORE, AFTER)], options=None)

    study = small(**parts("left"))
    failed, midway = kit.Person(study).start(), kit.Person(study).start()
    for person in (failed, midway):
        person.answer(fields={"q0": ["1"]})
    failed.answer(status="playback_failure")
    study = small(amend=True, **parts("right"))
    assert [(one.column, one.people) for one in Scoring.of(study, Pool.REAL).changed_keys] == [("a_correct", 2)]
    midway.answer(fields={"q0": ["1"]})
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["a_correct"], row["b_correct"]) for row in rows] == [("1", ""), ("1", "1")]
