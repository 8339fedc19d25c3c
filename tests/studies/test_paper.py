"""From a study to its Method and its supplement."""

import base64
import html
import io
import json
import re
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

import saliency
from agents.boards.stockfish import DEPTH
from analysis import AnalysisError, analyze_export
from analysis.references import cite
from analysis.report.paper.sections import method_section
from saliency.boards import chess_svg
from saliency.boards.pieces import DEEP
from saliency.describing import describe
from saliency.explanation import Explanation
from saliency.registry.table import METHODS
from studies.models import Job, PlayedGame, Pool, Protocol, Study
from studies.outputs.export import export
from studies.outputs.paper.dealing import Dealt
from studies.outputs.paper.stills import still
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.protocols.templates import create
from studies.studyfile.loading import load
from tests import kit
from tests.analysis.test_commands import run
from tests.typesetting import trouble

GRID = {"name": "trust", "type": "likert", "ask": "Your view", "statements": {"safe": "It is safe", "odd": "It is odd"}}
CHECK = {"name": "know", "ask": "What do you predict?", "options": ["A move", "The score"], "answer": "A move"}
WHY = {"name": "why", "type": "text", "ask": {"plain": "Why <so>?", "saliency": "What did the map show?"}}
FLOW = [
    {"consent": "consent.md"},
    {"page": "page.md", "only": ["saliency"]},
    {"comprehension": {"questions": [CHECK]}},
    {"trials": kit.TRIALS | {"feedback": True, "confidence": True, "replays": 1, "questions": [WHY]}},
    {"survey": {"title": "Trust", "questions": [GRID | {"reversed": ["odd"]}]}},
    {"survey": "demographics"},
]


def words(page):
    return " ".join(html.unescape(re.sub("(?s)<style>.*?</style>|<[^>]*>", " ", page)).split())


def pictures(page):
    found = re.findall(r'src="data:image/jpeg;base64,([^"]*)', page)
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(one)))) for one in found]


def test_the_method_of_a_study_of_an_agent_compiles(small, tmp_path):
    levels = {"plain": None, "saliency": {"explain": "perturbation", "stride": 20}}
    levels |= {"cam": {"explain": "grad-cam", "layout": "beside"}}
    study = small(
        items=0,
        participants={"count": 12, "pay": "£2.25", "bonus_per_correct": 0.05},
        conditions={"levels": levels},
        clips={
            "main": {"agent": "breakout", "at": [{"seed": 3, "step": 60}, {"seed": 3, "step": 90}], "seconds": 0.25}
        },
        flow=[*FLOW[:3], {"trials": {"task": "rate-clip", "clips": "main", "replays": 1}}, *FLOW[4:]],
        analysis={"outcomes": ["rating", "trust"], "labels": {"saliency": "Heat map"}},
    )
    simulate(study, 9, Crowd())
    export(study, tmp_path / "data", Pool.SIMULATED)
    analyze_export(tmp_path / "data", tmp_path / "report")
    folder = tmp_path / "report" / "method"
    text = (folder / "method.md").read_text()
    for phrase in (
        "The participants are simulated",
        "The reward for finishing was £2.25",
        "a bonus of £0.05 for each right answer",
        "The agent “breakout” played Breakout in the Arcade Learning Environment (Bellemare et al., 2013).",
        "The mean score of “breakout” was 175.3 over 20 games.",
        "The set “main” had 2 clips of 0.25 s. Moments were chosen by hand.",
        "Under “plain”, participants saw the clip with no explanation.",
        "(Greydanus et al., 2018), with stride = 20, mask sigma = 5, blur sigma = 3, target = actor.",
        "the clip beside a Grad-CAM map of the preferred action (Selvaraju et al., 2017).",
        "Those under “Heat map” read the page “A page”. All had 2 tries",
        "The block “main” had 2 trials in random order. Participants rated each clip.",
        "the mean of 2 statements, 1 of them reversed",
        "![Figure 1](stimuli-1.png)",
    ):
        assert phrase in text
    assert trouble(folder) == []
    assert {"greydanus2018", "selvaraju2017", "bellemare2013"} <= set(
        re.findall(r"\]\{(\w+)\}", (folder / "preview.bbl").read_text())
    )
    assert len(list((tmp_path / "data/materials/stills").iterdir())) >= 3  # no two conditions look alike
    assert "How old are you?" in (folder / "supplement.html").read_text()


def test_the_supplement_has_what_each_participant_reads_and_opens_nothing(real_workers, tmp_path):
    people = {"count": 10, "codes": {"completed": "SECRET7"}}
    file = kit.write_study(tmp_path / "study", items=2, flow=FLOW, participants=people, language="de")
    run("supplement", file, "--out", tmp_path / "all.html")
    page = (tmp_path / "all.html").read_text()
    assert not Study.objects.exists()
    assert "SECRET7" not in page
    assert not re.search(r'(?:src|href)="(?!data:)|<script|<so>', page)

    jobs, study = Job.objects.count(), kit.publish(file)
    assert Job.objects.count() == jobs
    for _ in kit.LEVELS:
        person, stages = kit.Person(study).start(), 0
        while person.stage["kind"] != "end":
            of_another_answer = "verdict" in person.stage["html"]  # the supplement has one example of feedback
            assert of_another_answer or words(person.stage["html"]) in words(page)
            rest = {"q0": ["Because"]} if person.stage["kind"] == "trials" else {"q0": ["0"]}
            fields = {"q0-0": ["1"], "q0-1": ["1"]} if "It is odd" in person.stage["html"] else rest
            person.answer(fields={} if 'name="q3"' in person.stage["html"] else fields, confidence=1)
            stages += 1
        assert stages >= 4
    assert "Diesmal nicht. Die richtige Antwort war: Links" in words(page)
    assert re.findall(r'class="label">\s*([^<]*?)\s+<span class="tag">(\w+)', page) == [
        ("2. Page", "saliency"),
        ("4. Trials “main”, item 1", "plain"),
        ("4. Trials “main”, item 1, after a wrong answer", "plain"),
        ("4. Trials “main”, item 1", "saliency"),
        ("4. Trials “main”, item 1, after a wrong answer", "saliency"),
    ]
    # kit's clips are grey, of shade 0 and 10.
    assert [round(np.median(picture) / 10) for picture in pictures(page)] == [0, 0, 1, 1]

    run("supplement", kit.write_study(tmp_path / "study", items=2, title="Another"), "--out", tmp_path / "next.html")
    assert "Another" in (tmp_path / "next.html").read_text()
    assert (
        list(Protocol.objects.values_list("pk", flat=True)) == [Study.objects.get().protocol_id] == [study.protocol_id]
    )


def test_each_protocol_that_people_took_has_a_supplement_even_if_a_clip_is_lost(small, tmp_path):
    kit.Person(small(items=2)).start().answer()
    study = small(amend=True, items=3, files={"consent.md": "# Consent\n\nNew words"})
    for shown in frozen(study.protocol_id).stimuli.values():
        default_storage.delete(shown.content.files[0])
    manifest = export(study, tmp_path / "data")
    old, new = (
        (tmp_path / f"data/materials/supplement-{one[:12]}.html").read_text()
        for one in (*manifest.protocols, manifest.protocol)
    )
    assert ("May we?" in old, "New words" in old, "New words" in new) == (True, False, True)
    assert "This file is missing." in new


def test_a_parameter_that_only_the_legend_names_is_told_where_a_summary_replaces_the_legend(registering):
    @saliency.method("grid", legend="{stride} px", summary="a coarse grid")
    def grid(agent, step, stride: int = 5):
        return step.observation[0, ::stride, ::stride]

    assert "stride = 7" in describe(Explanation(explain="grid", stride=7), cite)


def test_the_depths_that_a_method_section_gives_are_the_engines():
    assert METHODS["sarfa"].chess_summary.endswith(f"depth {DEPTH}")
    assert METHODS["sarfa-deep"].chess_summary.endswith(f"depth {DEEP.depth}")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "worst action lay furthest apart"),
        ({"importance": "critic"}, "critic gave the state fell most"),
    ],
)
def test_the_method_says_what_made_a_highlight(keys, words, tmp_path):
    file = create("huber-2021", tmp_path / "study")
    bundle = load(file)
    clips = bundle.study.clips["summaries"]
    clips = type(clips).model_validate(clips.model_dump(exclude_unset=True, exclude={"importance"}) | keys)
    sentences = clips.describe(bundle.deck(next(block for block in bundle.study.blocks if block.clips == "summaries")))
    assert [words in sentence for sentence in sentences if "HIGHLIGHTS" in sentence] == [True]


@pytest.mark.parametrize(
    ("template", "keys", "words", "wrong"),
    [
        ("predict-action", {}, "just before a large move", "surest"),
        ("predict-action", {"predicts": "action"}, "surest of its next action", "large move"),
        ("lander", {}, "a multilayer perceptron that chose its action through hidden layers of 64 and 64", "mlp"),
        ("lander", {}, "perturbation saliency", "blur"),
        ("iyer-2018-prediction", {}, "(a ring around the player) with object saliency", "3 stills with"),
    ],
)
def test_the_method_says_how_a_set_was_really_chosen(template, keys, words, wrong, tmp_path):
    bundle = load(create(template, tmp_path / "study"))
    clips, deck = bundle.study.clips["main"].model_copy(update=keys), bundle.deck(bundle.study.blocks[-1])
    text = " ".join([*clips.describe_agents(deck), *clips.describe(deck)])
    text += " ".join(clips.describe_condition(deck, condition) for condition in deck.conditions)
    assert words in text and wrong not in text


@pytest.mark.parametrize(("select", "opened"), [("junction", True), ("random", False)])
def test_a_random_opening_is_told_where_the_stored_games_have_one(small, tmp_path, select, opened):
    clips = {"main": {"agent": "ms-pacman", "select": select, "count": 1, "seconds": 0.25, "episodes": 2}}
    study = small(items=0, conditions=[], clips=clips, flow=[{"trials": {"task": "rate-clip", "clips": "main"}}])
    export(study, tmp_path / "data")
    text = (tmp_path / "data/materials/method.json").read_text()
    assert ("The games began with 6 to 12 s of random actions" in text) == opened
    assert "[Say whether the games began" not in text and "[Say how consent was obtained.]" in text
    PlayedGame.objects.all().delete()  # as in a protocol from before games were stored
    export(study, tmp_path / "data")
    text = (tmp_path / "data/materials/method.json").read_text()
    assert "[Say whether the games began with random actions" in text and "games began with 6" not in text


def test_scores_are_defined_and_nothing_is_claimed_of_an_unmarked_block(small, tmp_path):
    worth = {"name": "cues", "type": "multiple", "ask": "Which?", "options": {"b": "Ball", "p": "Paddle", "w": "Wall"}}
    rating = {"task": "rate-clip", "clips": "main", "name": "rate", "practice": True}
    scored = kit.TRIALS | {"questions": [worth | {"points": {"b": 2, "w": -1}}]}
    survey = {"questions": [GRID], "scores": {"total": {"sum": ["trust"], "reversed": ["odd"]}}}
    study = small(items=2, flow=[*FLOW[:1], {"trials": rating}, {"trials": scored}, {"survey": survey}])
    export(study, tmp_path / "data")
    _, _, practice, main, after = json.loads((tmp_path / "data/materials/method.json").read_text())["procedure"]
    assert "There was no feedback." in practice and "Chance" not in practice
    assert "⟦cues_score⟧ was the sum of the chosen options' points, which were 2 for “Ball” and -1 for “Wall”" in main
    assert "⟦total⟧ was the sum of the answers to ⟦trust⟧, with 1 of them reversed." in after


def test_a_repeated_survey_and_points_for_many_items_are_not_spelt_out(small, tmp_path):
    worth = {"name": "cue", "ask": "Which?", "options": ["b", "p"], "points": {f"c{n}": {"b": n} for n in range(5)}}
    survey = {"survey": {"title": "Trust", "questions": [GRID]}}
    flow = [survey, {"trials": kit.TRIALS | {"questions": [worth]}}, survey | {"suffix": "after"}]
    study = small(items=5, conditions=[], flow=flow)
    export(study, tmp_path / "data")
    text = " ".join(json.loads((tmp_path / "data/materials/method.json").read_text())["procedure"])
    assert "answered the survey “Trust” (2 questions)." in text and "answered the survey “Trust” again." in text
    assert "which differed by item [give them]" in text


def test_the_pay_for_an_hour_is_worked_out_from_the_median_time(small, tmp_path):
    study = small(**kit.one_page("xy", count=3, pay="£2.25"))
    for minutes in (10, 15, 50):
        row = kit.Person(study).start().finish().row
        study.participants.filter(pk=row.pk).update(started_at=row.finished_at - timedelta(minutes=minutes))
    export(study, tmp_path / "data")
    paragraphs = method_section(analyze_export(tmp_path / "data")).parts[0].paragraphs
    assert "£2.25, which is £9.00 an hour at that median." in " ".join(paragraphs)
    (tmp_path / "data/materials/method.json").write_text("{")
    with pytest.raises(AnalysisError, match=r"method\.json is damaged"):
        method_section(analyze_export(tmp_path / "data"))


def test_the_preregistration_tells_no_latin_square_of_a_block_with_one_condition(tmp_path):
    blocks = [kit.TRIALS | {"name": "learn"}, kit.TRIALS | {"name": "test", "condition": "plain", "repeat": True}]
    keys = {"conditions": {"assign": "within", "levels": dict.fromkeys(kit.LEVELS)}}
    bundle = load(
        kit.write_study(tmp_path, flow=[{"trials": blocks[0] | {"repeat": True}}, {"trials": blocks[1]}], **keys)
    )
    assert list(Dealt(bundle).sentences("sees")) == [
        "In the block “learn”, each person sees each of their items under each of the 2 within-participants conditions."
    ]


def test_a_board_has_a_still_with_its_colours(database):
    def drawn(scores):
        file = default_storage.save(
            "board.svg", ContentFile(chess_svg("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", scores).encode())
        )
        return np.asarray(Image.open(io.BytesIO(still(file, "PNG"))), int)

    rows, columns = np.nonzero(np.abs(drawn({"a1": 1.0}) - drawn(None)).sum(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == pytest.approx((630, 719, 0, 89), abs=2)
