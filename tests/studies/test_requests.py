"""Explanations that stay covered until they are asked for, on a real agent."""

import re

import av
import numpy as np
import pytest
from django.core.files.storage import default_storage

import analysis
from studies.errors import InvalidStudy
from studies.models import Participant, Pool, Study
from studies.outputs import packs
from studies.outputs.export import export
from studies.outputs.paper.supplement import supplement
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.services import review
from studies.studyfile import load
from tests import kit
from tests.studies.test_advice import ask, served

WHY = {"explain": "gradient", "on_request": True}
WHY_NOT = {"explain": "what-if", "action": "asked"}


def breakout(folder, levels, **block):
    clips = {"agent": "breakout", "at": [{"seed": 1, "step": 33}], "seconds": 0.5, "replays": 5, "stability": 0}
    flow = [{"trials": {"task": "predict-action", "clips": "main"} | block}]
    return kit.write_study(folder, items=0, conditions={"levels": levels}, clips={"main": clips}, flow=flow)


def offered(person):
    return {
        label: int(view) for view, label in re.findall(r'value="(\d+)"[^>]*disabled>([^<]+)<', person.stage["html"])
    }


def shown(person):
    return [person.client.get(address).content for address in re.findall(r'data-src="([^"]+)"', person.stage["html"])]


def panel_table(study, folder):
    return kit.read_csv(folder / export(study, folder).panels.path)


def test_a_covered_map_is_the_plain_clip_until_the_server_has_logged_a_request(database, tmp_path):
    study = kit.publish(breakout(tmp_path, {"plain": None, "always": {"explain": "gradient"}, "why": WHY}, replays=0))
    people = {one.row.condition: one for one in (kit.Person(study).start() for _ in range(3))}
    person = people["why"]
    assert (shown(person), served(person), offered(person)) == (shown(people["plain"]), 1, {"Show the explanation": 1})
    ask(people["plain"])
    assert served(people["plain"]) == 1 and not offered(people["always"])

    for page, view in enumerate([1, 0, 1]):
        ask(person, view, page=str(page))
        assert shown(person) == shown(people["always" if view else "plain"])
    assert 'data-replays="2"' in person.stage["html"]  # Each request brings its own viewing.
    for one in people.values():
        one.finish(report={"position": 0, "page": "f", "serial": 1, "panels": [{}, {"watched": 1}]})
    trials = kit.exported(study, tmp_path / "out")["trials"]
    assert {row["condition"]: row["panel_requests"] for row in trials} == {"plain": "", "always": "", "why": "2"}
    rows = [row for row in panel_table(study, tmp_path / "out") if row["condition"] == "why"]
    assert [(row["requests"], row["used"]) for row in rows] == [("", "0"), ("2", "1")]


def paddle_path(name):
    """The middle of the paddle in each frame, as a share of the picture's width."""
    with default_storage.open(name) as file, av.open(file, "r") as video:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    height, width, _ = frames[0].shape
    strips = (frame[round(height * 190.5 / 210), round(width * 0.06) : round(width * 0.94)] for frame in frames)
    return [0.06 + np.flatnonzero(strip[:, 0] - strip[:, 1] > 60).mean() / width for strip in strips]


def test_why_not_offers_each_other_action_after_the_answer_and_shows_where_it_leads(database, tmp_path):
    study = kit.publish(breakout(tmp_path, {"why-not": WHY_NOT, "plain": None}, condition="plain", reveal=True))
    protocol = frozen(study.protocol_id)
    person = next(one for one in (kit.Person(study).start() for _ in range(2)) if one.row.condition == "why-not")
    assert not offered(person)
    person.answer()
    key = "move " + protocol.decks["predict-action/main"][0]
    others = {"move left", "move right", "stay"} - {key}
    assert set(offered(person)) == {f"Why not: {action.capitalize()}?" for action in others}
    ask(person, 2)
    assert f"What happened: {key}" in person.stage["html"] and served(person) == 4
    person.finish(report={"position": 0, "attempt": 1, "page": "f", "serial": 1, "panels": [{}]})
    assert [row["requests"] for row in panel_table(study, tmp_path / "out")] == ["", "0", "0", "1", "1"]
    assert [row["panel_requests"] for row in kit.exported(study, tmp_path / "out")["trials"]] == ["1"]

    for view in (one.content for one in protocol.stimuli.values() if one.content.foil):
        happened, instead = (paddle_path(panel.file) for panel in view.sides[0].panels)
        assert happened[0] == instead[0]
        heading = {"move left": -1, "stay": 0, "move right": 1}[view.foil]
        assert round(np.clip(10 * (instead[6] - instead[1]), -1, 1)) == heading


@pytest.mark.parametrize(
    ("level", "block", "message"),
    [
        (WHY_NOT, {"feedback": True}, "gives away the answer to predict-action"),
        ({"on_request": True}, {}, "this level has no `explain`"),
        ({"advice": "none"}, {}, "no block has that key"),
        ({}, {"advice": "after"}, "`advice` needs `puzzles`, or a `table`"),
    ],
)
def test_what_cannot_be_offered_is_refused(tmp_path, level, block, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(breakout(tmp_path, {"one": level}, **block))


def test_what_is_offered_reaches_the_paper_and_survives_an_amendment_and_a_pack(database, tmp_path):
    levels, block = {"plain": None, "why": WHY, "why-not": WHY_NOT}, {"condition": "plain", "reveal": True}
    study = kit.publish(breakout(tmp_path, levels, **block))
    before = {(one.condition, one.view): one.content.files for one in frozen(study.protocol_id).stimuli.values()}
    study = kit.publish(breakout(tmp_path, levels | {"always": {"explain": "gradient"}}, **block), amend=True)
    after = {(one.condition, one.view): one.content.files for one in frozen(study.protocol_id).stimuli.values()}
    assert len(before) == 6 and before.items() <= after.items()
    captions = [caption for _, caption, _ in review.describe(study.protocol.items.get()).stimuli]
    assert captions[:4] == ["plain", "why, while covered", "why", "why-not"] and "why-not, why not stay" in captions

    assert simulate(study, 8, Crowd()) == 8
    export(study, tmp_path / "out", Pool.SIMULATED)
    analysis.analyze_export(tmp_path / "out", tmp_path / "report")
    method = (tmp_path / "report/method/method.md").read_text()
    assert (
        "“why”, the explanation stayed covered" in method and "“why-not”, each action that the agent did not" in method
    )
    assert "What happened: move" in supplement(frozen(study.protocol_id))
    with (tmp_path / "pack.zip").open("wb") as file:
        packs.pack(study.protocol, file)
    Participant.objects.all().delete(), Study.objects.all().delete()
    unpacked = frozen(packs.unpack(tmp_path / "pack.zip").pk).stimuli.values()
    assert {(one.condition, one.view): len(one.content.files) for one in unpacked} == {
        place: len(files) for place, files in after.items()
    }
