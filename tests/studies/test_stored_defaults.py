"""A default that changes in a later version does not reach a protocol that is stored already."""

import io
import json
import zipfile

import pytest

from analysis.plan import Plan
from studies.errors import StudyError
from studies.models import Participant, Study
from studies.outputs import packs
from studies.protocols.frozen import frozen, thaw
from studies.storage.upgrades.protocols import first_defaults
from studies.studyfile import StudyFile, read
from studies.studyfile.defaults import defaults_of, inherited, with_defaults
from studies.studyfile.methods import explanation_keys
from tests import kit
from tests.support import ROOT

CROSSED = """
slug: crossed
title: Crossed
participants: 8
conditions:
  - {name: map, levels: {plain: {}, heat: {explain: perturbation}}}
  - {name: grain, assign: within, levels: {fine: {stride: 2}, usual: {}}}
clips: {main: {agent: breakout}}
flow:
  - rounds: [{trials: {task: predict-action, clips: main}}]
"""


@pytest.fixture
def raise_alpha():
    """Changes a default, as a later version might."""

    def default_to(value):
        Plan.model_fields["alpha"].default = value
        for model in (Plan, StudyFile):
            model.model_rebuild(force=True)
        frozen.cache_clear()

    before = Plan.model_fields["alpha"].default
    yield lambda: default_to(0.2)
    default_to(before)


def test_a_running_study_its_export_and_its_pack_keep_their_plan(small, raise_alpha, tmp_path):
    protocol = small(analysis={"outcomes": ["correct"]}).protocol
    packs.pack(protocol, packed := io.BytesIO())
    raise_alpha()
    assert read(protocol.source).analysis.alpha == 0.2
    assert frozen(protocol.pk).study.analysis.alpha == 0.05
    assert kit.render(tmp_path / "study") == protocol
    kit.exported(kit.Person(protocol.study).start().study, tmp_path / "out")
    [shared] = (tmp_path / "out/materials").glob("protocol-*.json")
    assert json.loads(shared.read_text(encoding="utf-8"))["defaults"]["/analysis"]["alpha"] == 0.05
    assert json.loads((tmp_path / "out/manifest.json").read_text(encoding="utf-8"))["plan"]["alpha"] == 0.05
    Participant.objects.all().delete()

    def unpacked(edit):
        Study.objects.all().delete()
        with zipfile.ZipFile(packed) as old, zipfile.ZipFile(tmp_path / "pack.zip", "w") as new:
            edit(index := json.loads(old.read("pack.json")))
            for name in old.namelist():
                new.writestr(name, json.dumps(index) if name == "pack.json" else old.read(name))
        return thaw(packs.unpack(tmp_path / "pack.zip")).analysis.alpha

    assert unpacked(lambda index: None) == 0.05
    assert unpacked(lambda index: index.pop("defaults")) == 0.05  # as the first release wrote it
    with pytest.raises(StudyError, match="stored default is not valid"):
        unpacked(lambda index: index["defaults"]["/analysis"].update(alpha=7))


def test_an_earlier_default_applies_only_where_the_file_says_nothing():
    earlier = first_defaults()
    earlier["/conditions/*/levels/*"]["stride"] = 9
    earlier["/clips/*"]["seconds"] = 2.0
    earlier["/flow/*/trials"]["shuffle"] = False
    earlier["/participants"]["count"] = 99
    today = read(CROSSED)
    assert today.blocks[0].shuffle
    study = with_defaults(today, earlier)
    assert [study.changes(("heat", grain))["stride"] for grain in ("fine", "usual")] == [2, 9]
    assert (study.clips["main"].seconds, study.blocks[0].shuffle, study.participants.count) == (2.0, False, 8)


def test_words_change_at_every_step_in_a_protocol_from_before_show_words_and_in_its_amendment():
    levels = "{plain: {}, heat: {explain: sarfa}, said: {explain: says}, placebo: {explain: sham, like: said}}"
    today = read(CROSSED.replace("{plain: {}, heat: {explain: perturbation}}", levels))
    published = with_defaults(today, first_defaults())
    amended = with_defaults(today, inherited(today, today, published))
    for study, words in (
        (published, "every-step"),
        (amended, "every-step"),
        (with_defaults(today, defaults_of(today)), None),
    ):
        shown = [
            explanation_keys(study, (level,), {}).get("show_words") for level in ("plain", "heat", "said", "placebo")
        ]
        assert shown == [None, None, words, words]


@pytest.mark.parametrize(
    "file", sorted((ROOT / "studies/examples").glob("*/study.yaml")), ids=lambda file: file.parent.name
)
def test_defaults_that_have_not_changed_leave_a_study_as_it_is(file):
    study = read(
        file.read_text(encoding="utf-8"), {one.name: one.read_text("utf-8") for one in file.parent.glob("*.yaml")}
    )
    assert with_defaults(study, json.loads(json.dumps(defaults_of(study)))) is study
