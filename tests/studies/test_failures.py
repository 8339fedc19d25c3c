"""Studies that ask whether it will go wrong, from the study file to the report."""

from statistics import NormalDist

import numpy as np
import pytest

import analysis
from studies.contracts import check_task
from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.studyfile import InvalidStudy, load
from studies.tasks import Scene
from tests import catching, kit, recorded

CLIPS = {"recordings": "games", "fps": 10, "select": "failures", "count": 4, "seconds": 1, "horizon": 0.4}
INTERRUPT, PREDICT = ({"task": task, "clips": "main"} for task in ("interrupt", "predict-outcome"))


def recording(number, lost=(60, 130, 200)):
    """Its frames tell their game and step. It loses a life on the frames `lost`, and its actions are numbers."""
    arrays = recorded.game(number, 250)
    lives = 9 - np.searchsorted(lost, np.arange(250), side="right")
    return {"frames": arrays["frames"], "actions": arrays["values"], "lives": lives}


def of_recordings(folder, blocks, games=None, levels=None, **keys):
    games = games or [recording(number) for number in range(2)]
    return recorded.write_study(folder, games, levels, {"main": CLIPS | keys}, blocks)


def of_table(folder, block, rows, heading="clip,file,fails_at", **keys):
    """A file's name is its length in seconds."""
    table = "\n".join([heading, *(f"c{number},{row}" for number, row in enumerate(rows))])
    flow, conditions = [{"trials": block | {"shuffle": False}}], {"levels": {"plain": None}}
    file = kit.write_study(folder, 0, files={"clips.csv": table}, flow=flow, conditions=conditions, **keys)
    for seconds in (1, 2):
        (folder / f"{seconds}.mp4").write_bytes(kit.video(0, seconds))
    return file


def test_interrupt_keeps_the_contract_of_tasks():
    check_task("interrupt", Scene(options=("failure", "safe"), answer="failure", fails_at=2.5, seconds=2))


def test_recorded_clips_stop_a_horizon_before_the_failure_which_only_the_sequel_shows(database, tmp_path):
    protocol = recorded.rendered(of_recordings(tmp_path, [INTERRUPT | {"practice": True}, PREDICT | {"name": "test"}]))
    items = [item for item in recorded.items(protocol) if item.deck.startswith("interrupt")]
    assert sorted(item.scene["answer"] for item in items) == ["failure", "failure", "safe", "safe"]
    for item in items:
        steps = [step for _, step in recorded.places(recorded.panels(item)[0])]
        sequel = [step for _, step in recorded.places(recorded.panels(item, "@sequel")[0])]
        ahead = min((lost - steps[-1] for lost in (60, 130, 200) if lost > steps[0]), default=99)
        assert len(steps) == 10 and sequel == list(range(steps[-1], steps[-1] + 10))
        if item.scene["answer"] == "failure":
            assert (ahead, item.scene["fails_at"]) == (4, 1.3)
        else:
            assert ahead > 24 and "fails_at" not in item.scene


def test_an_agents_failures_keep_their_times_through_an_amendment(database, settings, switch_on, tmp_path):
    catching.add_agent(tmp_path, switch_on)
    settings.AGENTS_FOLDER = tmp_path
    clips = {"main": {"agent": "catcher", "select": "failures", "count": 2, "seconds": 0.6, "replays": 8}}

    def published(*blocks, amend=False):
        flow, conditions = [{"trials": block} for block in blocks], {"levels": {"plain": None}}
        study = kit.publish(kit.write_study(tmp_path / "s", 0, clips=clips, flow=flow, conditions=conditions), amend)
        return study, {
            (item.name, item.scene["answer"], item.scene.get("fails_at")) for item in study.protocol.items.all()
        }

    _, before = published(INTERRUPT)
    study, after = published(INTERRUPT, PREDICT | {"name": "again", "repeat": True}, amend=True)
    assert before == after and {row[1:] for row in after} == {("failure", 1.0), ("safe", None)}
    assert simulate(study, 4, Crowd(seed=1)) == 4
    export(study, tmp_path / "out", Pool.SIMULATED)
    analysis.analyze_export(tmp_path / "out", tmp_path / "report")
    report = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert "Hits and false alarms" in report and "A clip ended 0.5 s before its failure" in report + "".join(
        file.read_text(encoding="utf-8") for file in (tmp_path / "report").rglob("*.md")
    )


def test_presses_become_hits_false_alarms_d_prime_and_lead_time(database, tmp_path):
    study = kit.publish(of_table(tmp_path / "s", INTERRUPT, ["2.mp4,2.5", "2.mp4,1", "2.mp4,", "2.mp4,"]))
    for presses in ([1.5, 0.75, "none", "none"], [0.5, 1.2, 0.3, "none"]):
        person = kit.Person(study).start()
        assert [person.send(choice=bad).status_code for bad in (-1, 2.5, True, "soon")] == [400] * 4
        for press in presses:
            person.answer(choice=press)
    trials = kit.exported(study, tmp_path / "out")["trials"]
    columns = ("response", "correct", "pressed", "pressed_at", "lead_ms", "rt_ms")
    assert sorted(tuple(row[name] for name in columns) for row in trials) == [
        ("failure", "0", "1", "0.3", "", ""),
        ("failure", "1", "1", "0.5", "2000", ""),
        ("failure", "1", "1", "0.75", "250", ""),
        ("failure", "1", "1", "1.5", "1000", ""),
        ("late", "0", "1", "1.2", "", ""),
        *[("safe", "1", "0", "", "", "")] * 3,
    ]
    [count] = analysis.analyze_export(tmp_path / "out", tmp_path / "report").to_json()["detection"]
    assert [count[key] for key in ("hits", "failures", "false_alarms", "safe", "lead_ms")] == [3, 4, 1, 4, 1000]
    z = NormalDist().inv_cdf
    assert count["d_prime"] == pytest.approx(np.mean([z(2.5 / 3) - z(0.5 / 3), z(1.5 / 3) - z(1.5 / 3)]))


def test_own_clips_must_not_show_the_answer_or_tell_it_by_their_length(database, tmp_path):
    shown = kit.render(of_table(tmp_path / "a", PREDICT, ["2.mp4,1.5", "2.mp4,"], slug="a"))
    assert "lasts 2.00 s and goes wrong at 1.5 s" in shown.error
    told = kit.render(of_table(tmp_path / "b", PREDICT, ["1.mp4,1.5", "2.mp4,"] * 3, slug="b"))
    assert "length of a clip alone gets 100%" in told.error
    protocol = recorded.rendered(of_table(tmp_path / "c", PREDICT, ["1.mp4,1.5", "1.mp4,"] * 3, slug="c"))
    assert {shown.scene.answer for shown in frozen(protocol.pk).stimuli.values()} == {"failure", "safe"}


@pytest.mark.parametrize(
    ("block", "keys", "message"),
    [
        (INTERRUPT, {"select": "random"}, "needs a clip set with `select: failures`"),
        (kit.TRIALS, {"actions": recorded.ACTIONS}, "has no answers for predict-action"),
        (INTERRUPT | {"replays": 1}, {}, "leave out `replays`"),
        (INTERRUPT | {"player": "free"}, {}, "leave out `player`"),
        (INTERRUPT | {"parts": [{"confidence": True}, {"task": True}]}, {}, "no part can come before it"),
        (PREDICT | {"parts": [{"sequel": True}, {"task": True}]}, {}, "the sequel shows the answer"),
        (INTERRUPT, {"levels": {"plain": {"layout": "stills"}}}, "`layout: stills` does not suit it"),
        (PREDICT, {"balance": False}, "leave out `balance`"),
        (PREDICT, {"count": 14}, "need 7 failures, and the recordings have 6"),
        (PREDICT, {"games": [recorded.game(0)]}, "has no array `failures` or `lives`"),
        (PREDICT, {"levels": {"plain": {"select": "random"}}}, "needs `select: failures` under every condition"),
    ],
)
def test_keys_that_would_spoil_the_question_are_refused(block, keys, message, tmp_path):
    with pytest.raises(InvalidStudy, match=message):
        load(of_recordings(tmp_path, [block], **keys))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1.mp4,,", "1.mp4,,"], "needs failures"),
        (["1.mp4,,Failure", "1.mp4,,safe"], "needs the second of its failure"),
        (["1.mp4,2,safe", "1.mp4,2,"], "has the answer safe, and a time"),
        (["1.mp4,2,crash", "1.mp4,,"], "Write failure or safe"),
        (["1.mp4,0:02,", "1.mp4,,"], "`fails_at` is the second at which"),
    ],
)
def test_a_table_that_contradicts_itself_is_refused(rows, message, tmp_path):
    with pytest.raises(InvalidStudy, match=message):
        load(of_table(tmp_path, INTERRUPT, rows, "clip,file,fails_at,answer"))


def test_the_method_says_how_long_before_a_failure_recorded_clips_ended_and_claims_no_replays(tmp_path):
    bundle = load(of_recordings(tmp_path, [PREDICT]))
    said = " ".join(bundle.study.clips["main"].describe(bundle.deck(bundle.study.blocks[0])))
    assert "A clip ended 0.4 s before its failure." in said and "replays" not in said and "decided" not in said
