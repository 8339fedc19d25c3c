"""Studies with samples, variants and fixed cells, from the study file to the export."""

import io
import json
from collections import Counter
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from studies.models import Participant, Stage, Stimulus, Study
from studies.outputs import packs
from studies.protocols.frozen import frozen
from studies.protocols.summary import summarise
from studies.studyfile import InvalidStudy, load
from tests import kit

WITHIN = {"assign": "within", "levels": dict.fromkeys(kit.LEVELS)}
CROSSED = [{"name": "map", "levels": dict.fromkeys(kit.LEVELS)}, {"name": "pace", "levels": {"slow": {}, "fast": {}}}]
GROUPED = [f"c{item},,{item}.png,{'ab'[item % 2]},g{item // 4}," for item in range(8)]
VARIED = [f"c{item},plain,{3 * item + n}.png,{'ab'[item]},,v{n}" for item in range(2) for n in range(3)]
VARIED += ["c0,saliency,6.png,,,", "c1,saliency,7.png,,,"]


def write(folder, rows, block, **keys):
    files = {"clips.csv": "\n".join(["clip,condition,file,answer,group,variant", *rows])}
    file = kit.write_study(folder, items=0, files=files, **{"flow": [{"trials": kit.TRIALS | block}]} | keys)
    for shade in range(8):
        Image.new("L", (64, 64), 30 * shade).save(folder / f"{shade}.png")
    return file


def shade(content):
    return round(Image.open(io.BytesIO(content)).convert("L").getpixel((5, 5)) / 30)


def test_samples_stay_even_when_places_are_refilled_and_the_study_is_amended(database, tmp_path):
    keys = {"conditions": WITHIN, "participants": 8}
    study = kit.publish(write(tmp_path / "study", GROUPED, {"sample": 4, "strata": "group"}, **keys))
    assert summarise(frozen(study.protocol_id).bundle).trials == 4
    first, leaver, third = (kit.Person(study).start() for _ in range(3))
    first.finish(), leaver.answer(), third.finish()
    Participant.objects.filter(pk=leaver.row.pk).update(deadline=timezone.now() - timedelta(1))
    amended = write(tmp_path / "study", GROUPED, {"sample": 4, "strata": "group", "confidence": True}, **keys)
    study = kit.publish(amended, amend=True)
    for _ in range(6):
        kit.Person(study).start().finish()
    tables = kit.exported(study, tmp_path / "out")
    rows = [row for row in tables["trials"] if row["participant"] != leaver.row.pseudonym]
    group = {row["item"]: row["group"] for row in tables["items"]}
    assert list(Counter((row["item"], row["condition"]) for row in rows).values()) == [2] * 16
    assert len({(row["participant"], group[row["item"]], row["condition"]) for row in rows}) == 8 * 4
    assert "variant" not in rows[0]


def test_each_person_gets_one_variant_which_the_export_and_a_pack_keep(database, tmp_path):
    study, seen = kit.publish(write(tmp_path / "study", VARIED, {"shuffle": False}, participants=12)), {}
    for _ in range(12):
        person = kit.Person(study).start()
        seen[person.row.pseudonym] = shade(person.client.get(f"{person.base}media/0/0").getvalue())
        person.finish()
    rows = kit.exported(study, tmp_path / "out")["trials"]
    dealt = {(row["participant"], row["condition"], row["variant"]) for row in rows}
    assert Counter(variant for *_, variant in dealt) == {"v0": 2, "v1": 2, "v2": 2, "": 6}
    assert {who: int(variant[1]) if variant else 6 for who, _, variant in dealt} == seen
    [block] = json.loads((tmp_path / "out/manifest.json").read_text(encoding="utf-8"))["design"]["blocks"]
    assert (block["items"], block["variants"]) == (2, {"plain": 3})

    def stimuli():
        return sorted(Stimulus.objects.values_list("item__name", "condition", "variant"))

    before = stimuli()
    with (tmp_path / "pack.zip").open("wb") as file:
        packs.pack(study.protocol, file)
    Participant.objects.all().delete(), Study.objects.all().delete()
    packs.unpack(tmp_path / "pack.zip")
    assert stimuli() == before and len(before) == 8


def test_reveal_shows_the_variant_that_was_just_seen(database, tmp_path):
    rows = [f"c0,{level},{3 * index + n}.png,a,,v{n}" for index, level in enumerate(kit.LEVELS) for n in range(3)] + [
        "c1,,7.png,b,,"
    ]
    study = kit.publish(write(tmp_path / "study", rows, {"condition": "plain", "reveal": True, "shuffle": False}))
    for person in (kit.Person(study).start() for _ in range(6)):
        person.answer()
        asked, revealed = (shade(person.client.get(f"{person.base}media/0/{n}").getvalue()) for n in range(2))
        assert revealed == asked + 3 * (person.row.condition == "saliency")


def test_condition_names_a_level_of_each_of_several_factors(database, tmp_path):
    study = kit.publish(write(tmp_path / "study", GROUPED[:2], {"condition": "fast + plain"}, conditions=CROSSED))
    assert len({kit.Person(study).start().row.condition for _ in range(4)}) == 4
    assert set(Stage.objects.values_list("stimulus__condition", flat=True)) == {"plain+fast"}


def test_an_agent_s_variants_come_from_different_games(small):
    keys = {"agent": "breakout-20k", "select": "episode", "seconds": 0.5, "join": True, "variants": 3}
    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    study = small(items=0, conditions=[], clips={"main": keys}, flow=flow)
    shown = frozen(study.protocol_id).stimuli.values()
    assert {(one.item, one.variant) for one in shown} == {("main", "01"), ("main", "02"), ("main", "03")}
    assert len({span["seed"] for one in shown for span in one.content.look["spans"]}) == 3
    assert all(default_storage.exists(one.content.sides[0].panels[0].file) for one in shown)
    assert len({kit.Person(study).start().row.stages.get().stimulus_id for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("rows", "block", "keys", "words"),
    [
        (GROUPED, {"sample": 9}, {}, "has 8 items, so nobody can get 9"),
        (GROUPED, {"strata": "group"}, {}, "`strata` needs `sample`"),
        (GROUPED, {"sample": 3, "strata": "group"}, {}, "group has 2 values"),
        (GROUPED, {"sample": 2, "strata": "gruop"}, {}, "'gruop'.*group"),
        (GROUPED[:5], {"sample": 4, "strata": "group"}, {}, "2 items of each group, and 'g1' has 1"),
        ([*GROUPED, "odd,,0.png,a,,"], {"sample": 2, "strata": "group"}, {}, "'odd' has no group"),
        (GROUPED, {"condition": "plain+saliency"}, {}, "levels of one factor"),
        (GROUPED, {"condition": "plain+fsat"}, {"conditions": CROSSED}, "'fsat'.*fast"),
        (VARIED, {"condition": "saliency", "reveal": True}, {}, "'plain' needs those of 'saliency'"),
        (VARIED, {}, {"conditions": WITHIN | {"name": "variant"}}, "'variant' is a column"),
        (GROUPED, {}, {"clips": {"main": {"agent": "pong", "variants": 2}}}, "need `join: true`"),
    ],
)
def test_a_design_that_cannot_be_dealt_is_refused(tmp_path, rows, block, keys, words):
    with pytest.raises(InvalidStudy, match=words):
        load(write(tmp_path, rows, block, **keys))


MAP_ONLY = {"compare": [["saliency", "plain"]]}
BY_MODEL, BY_PEOPLE, OF_ONE_ITEM = (
    {"compare": [{"levels": ["saliency", "plain"]} | keys]}
    for keys in ({"test": "glmm"}, {"test": "t-test"}, {"item": "c0"})
)
UNLIKE = VARIED[1:]  # one item has two variants, and the other three
LONG = {"main": {"agent": "breakout", "select": "random", "count": 500, "seconds": 20}}


@pytest.mark.parametrize(
    ("rows", "block", "keys", "words", "warned"),
    [
        (GROUPED, {"sample": 2}, {"participants": 14}, "seen by 1.8 people", True),
        (GROUPED, {"sample": 2}, {"participants": 16}, "seen by", False),
        (GROUPED[:6], {"sample": 2, "strata": "group"}, {}, "have 2 to 4 items", True),
        (GROUPED, {"sample": 6}, {"conditions": WITHIN}, "into samples", False),
        (VARIED, {}, {}, "no p-value", False),
        (VARIED, {}, {"analysis": BY_MODEL}, "no p-value: with fewer than 6 items it needs 6 variants", True),
        (UNLIKE, {}, {}, "no p-value: people get different mixes of variants", True),
        (UNLIKE, {}, {"analysis": BY_PEOPLE}, "no p-value", False),
        (UNLIKE, {}, {"analysis": OF_ONE_ITEM}, "no p-value", False),
        (VARIED, {}, {"participants": 4}, "3 variants of a clip that 2 people see", True),
        (GROUPED, {}, {"conditions": CROSSED, "analysis": MAP_ONLY}, "'fast' is in no comparison", True),
        (GROUPED, {}, {"conditions": CROSSED, "analysis": MAP_ONLY | {"tests": ["anova"]}}, "no comparison", False),
        (GROUPED, {}, {"conditions": CROSSED}, "no comparison", False),
        (GROUPED, {}, {"clips": LONG}, "about 3.3 hours", True),  # 500 trials of 20 + 4 seconds
        (GROUPED, {"sample": 50}, {"clips": LONG}, "hours", False),
    ],
)
def test_a_design_that_is_probably_not_meant_gets_a_warning(tmp_path, rows, block, keys, words, warned):
    assert any(words in warning for warning in load(write(tmp_path, rows, block, **keys)).warnings) == warned
