"""Trials of several panels: what is shown, what is refused, and what is logged."""

import io
import json
import re
import shutil
import zipfile

import av
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from agents.storage import save
from analysis.data.exclusions import exclude
from analysis.reading.export import read_export
from studies.outputs import packs
from studies.outputs.export import export
from studies.protocols.frozen import frozen
from studies.studyfile import InvalidStudy, load
from tests import composed, kit
from tests.saliency.players import untrained

MIXED = {"mixed": composed.BLOCKS["mixed"]}


def changed(name, right, wrong):
    assert right in composed.TABLES[name]
    return {name: composed.TABLES[name].replace(right, wrong)}


def people(study, count):
    return [kit.Person(study).start() for _ in range(count)]


def report(person, page, *panels, serial=1):
    return {"position": person.stage["position"], "page": page, "serial": serial, "panels": panels}


def test_own_files_become_panels_and_pairs_change_sides(database, tmp_path):
    study = kit.publish(composed.write_study(tmp_path))
    protocol = frozen(study.protocol_id)
    plain, first, second = (
        protocol.find("predict-action/mixed", position, (level,)).content.sides[0].panels
        for position, level in ((0, "plain"), (0, "saliency"), (1, "saliency"))
    )
    assert [panel.heading for panel in plain] == ["Game"]
    assert [panel.kind for panel in first] == [panel.kind for panel in second] == ["video", "slider", "bars", "text"]
    assert [[bar.share for bar in panels[2].chart.bars] for panels in (first, second)] == [[2 / 4, -1 / 4], [1, 0]]

    careful_left = []
    for person in people(study, 8):
        html, level = person.stage["html"], person.row.condition
        assert "What happens &lt;next&gt;?" in html and "Don&#x27;t move" in html
        assert ("<strong>avoids</strong> the &lt;b&gt;ghost" in html) == (level == "saliency")
        person.answer(choice=1)
        person.answer(choice=0)
        html = person.stage["html"]
        assert not re.search("careful|greedy|plain|saliency", html)
        assert html.index("Agent A") < html.index("Agent B") < html.index("the same level")
        careful = protocol.find("compare-agents/pairs", 0, (level,)).content.files[0]
        left = person.client.get(re.search('data-src="(.*?)"', html)[1]).getvalue()
        careful_left.append(left == default_storage.open(careful).read())
        person.finish(choice=0)
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert sum(careful_left) == 4
    assert [row["correct"] == "1" for row in rows if row["item"] == "p"] == careful_left
    assert {(row["item"], row["response"], row["correct"]) for row in rows if row["item"] != "p"} == {
        ("m0", "'=jump", "0"),
        ("m1", "don't move", "0"),
        ("q", "match", "1"),
    }

    packs.pack(study.protocol, out := io.BytesIO())
    with zipfile.ZipFile(out) as pack:
        slider = json.loads(pack.read("pack.json"))["items"][0]["stimuli"]["saliency"]["sides"][0]["panels"][1]
        assert pack.read(slider["after"]) == default_storage.open(first[1].after).read()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (changed("small.csv", "Food,2", "Food,much"), "mixed.csv:4: small.csv, line 2: the value 'much' is no number"),
        (changed("small.csv", "label", "name"), "small.csv is shown as bars, and the table needs a header line"),
        (changed("mixed.csv", "m0,saliency,What if,red.png", "m0,saliency,What if,why.md"), "`after` needs a picture"),
        (changed("mixed.csv", ",options", ",text"), "two columns named text"),
        (changed("mixed.csv", "don't move; =jump", "=jump"), 'there is no option "don\'t move"'),
        (changed("pairs.csv", "p,saliency,greedy,,c1saliency.mp4,,\n", ""), "no row for one of its agents"),
        (changed("pairs.csv", "saliency,greedy", "saliency,lazy"), "needs rows for exactly two agents"),
        (changed("match.csv", "Yes", ""), "Write match or mismatch"),
        ({"match.csv": "clip,file,answer\nq,red.png,match"}, "further rows with other headings"),
        ({"small.csv": "label,value\n"}, "small.csv has 0 bars"),
        (changed("small.csv", "Food", ""), "small.csv, line 2: a label has from 1 to"),
        ({"why.md": "\n"}, "why.md is empty"),
        (
            {"match.csv": "clip,panel,file,answer" + "".join(f"\nq,P{n},red.png,match" for n in range(13))},
            "than 12 panels",
        ),
        (changed("pairs.csv", "greedy", "cant-tell"), "an agent cannot be called cant-tell"),
    ],
)
def test_a_mistake_in_a_panel_is_named(tmp_path, files, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(composed.write_study(tmp_path, files=files))


def test_a_treatment_does_not_vanish_in_silence(tmp_path):
    assert load(composed.write_study(tmp_path)).warnings == []
    file = kit.write_study(tmp_path, items=3, flow=[{"trials": {"task": "rate-clip", "clips": "main"}}])
    table = (tmp_path / "clips.csv").read_text().replace("answer", "answer,Caption").replace("right", "right,It flees")
    (tmp_path / "clips.csv").write_text(table)
    shutil.copyfile(tmp_path / "c1plain.mp4", tmp_path / "c1saliency.mp4")
    assert load(file).warnings[1:] == [
        "clips.csv has a column that nobody will see: there is no column 'caption'. Did you mean 'options'?",
        "rate-clip has no right answer, so it ignores the column `answer` of clips.csv",
        "the clip set 'main' shows the same file under every condition for c1",
    ]


def test_use_adds_up_over_reloads_and_leaves_out_only_those_who_had_the_panel(database, tmp_path):
    rule = {"measure": "slider_moves", "at_least": 1, "panel": "What if"}
    study = kit.publish(composed.write_study(tmp_path, MIXED, analysis={"exclude": {"panel_use": [rule]}}))
    everyone = people(study, 4)
    keen, idle = (person for person in everyone if person.row.condition == "saliency")
    before = report(keen, "a", {"plays": 1, "pauses": 2, "watched": 0.95}, {"slider_moves": 1, "enlargements": 1})
    for _ in range(2):  # a report that comes twice counts once
        keen.client.post(keen.base + "seen", before, content_type="application/json")
    keen.answer(report=report(keen, "b", {"plays": 1, "scrubs": 3, "watched": 0.5}, {"slider_moves": 1}, {}, {}))
    for person in everyone:
        while person.stage["kind"] != "end":
            person.answer(report=report(person, "c", {"plays": 1}))

    manifest = export(study, out := tmp_path / "out")
    rows = [row for row in kit.read_csv(out / manifest.panels.path) if row["participant"] == keen.row.pseudonym]
    names = ("heading", "used", "plays", "pauses", "scrubs", "watched", "slider_moves", "enlargements")
    assert [[row[name] for name in names] for row in rows[:3]] == [
        ["Game", "1", "2", "2", "3", "0.95", "", "0"],
        ["What if", "1", "", "", "", "", "2", "1"],
        ["Rewards", "0", "", "", "", "", "", ""],
    ]
    assert {row["column"] for row in kit.read_csv(out / "codebook.csv") if row["table"] == "panels"} == {*rows[0]}
    trials = kit.read_csv(out / manifest.files["trials"].path)
    assert sorted(row["panel_slider_moves"] for row in trials) == ["", "", "", "", "0", "0", "0", "2"]
    data = read_export(out)
    kept = exclude(data, data.plan.exclude).data.people.index
    assert {person.row.pseudonym for person in everyone} - {*kept} == {idle.row.pseudonym}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"measure": "used", "panel": "What iff"}, "Did you mean 'What if'?"),
        ({"measure": "slider_moves", "panel": "Game"}, "needs a slider"),
        ({"measure": "pauses"}, "needs a block with `player: free`"),
    ],
)
def test_a_rule_that_could_leave_out_nobody_is_refused(tmp_path, rule, message):
    plan = {"exclude": {"panel_use": [rule | {"at_least": 1}]}}
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(composed.write_study(tmp_path, {"mixed": {"task": "predict-action"}}, analysis=plan))


def test_what_a_method_shows_beside_the_game_gets_panels_of_its_own(small, settings, tmp_path):
    settings.AGENTS_FOLDER = tmp_path
    save(untrained("stacking"), tmp_path / "mine.safetensors")
    study = small(
        items=0,
        format=2,
        conditions={"levels": {"none": None, "bars": {"explain": "action-values"}, "film": {"explain": "what-if"}}},
        clips={"main": {"agent": "mine", "at": [{"seed": 3, "step": 40}], "seconds": 0.4}},
        flow=[{"trials": {"task": "rate-clip", "clips": "main"}}],
    )
    [plain], [game, bars], films = (
        frozen(study.protocol_id).find("rate-clip/main", 0, (level,)).content.sides[0].panels
        for level in ("none", "bars", "film")
    )
    for panel in (game, *films):
        with av.open(default_storage.path(panel.file)) as video:
            assert (panel.width, panel.seconds, video.streams.video[0].frames) == (plain.width, plain.seconds, 6)
    steps = json.loads(bars.translated_timeline)
    assert [second for second, _ in steps] == pytest.approx([step / 15 for step in range(6)], abs=0.001)
    assert steps[-1][1] == [[bar.label, bar.share] for bar in bars.chart.bars]
    assert max(abs(share) for _, state in steps for _, share in state) == 1
    assert len(films) > 1


def test_a_slider_needs_two_still_pictures_of_one_shape(database, tmp_path):
    file = composed.write_study(tmp_path, MIXED)
    Image.new("RGB", (300, 300), "blue").save(tmp_path / "blue.png")
    assert "red.png is 400 by 300 pixels and blue.png is 300 by 300" in kit.render(file).error
    first, second = (Image.new("RGB", (40, 30), colour) for colour in ("blue", "green"))
    first.save(tmp_path / "blue.png", save_all=True, append_images=[second], duration=100)
    assert "two still pictures, and blue.png moves" in kit.render(file).error


def test_a_rule_on_panels_finds_none_in_an_agents_clips(tmp_path):
    plan = {"exclude": {"panel_use": [{"measure": "slider_moves", "at_least": 1}]}}
    with pytest.raises(InvalidStudy, match="needs a slider"):
        load(kit.write_study(tmp_path, 0, clips={"main": {"agent": "pong"}}, analysis=plan))
