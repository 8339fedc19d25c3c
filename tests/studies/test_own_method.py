"""A study with a researcher's own method: as a plugin, and as results that were computed elsewhere."""

import io
import json
import zipfile
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from itertools import combinations
from pathlib import Path

import av
import numpy as np
import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

import agents
from saliency import Scores, score
from studies.errors import StudyError
from studies.models import Job, Study
from studies.outputs import packs
from studies.protocols.frozen import frozen
from studies.services import publish
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.studies.console import lab
from tests.studies.test_commands import said

PLUGIN = """
import numpy as np
import saliency

@saliency.method("corner", legend="A corner, {size} cells wide")
def corner(agent, step, size: int = 1):
    heat = np.zeros((8, 8))
    heat[:size, :size] = step.index
    return saliency.Heat(heat)
"""
PLACES = [{"seed": 3, "step": 60}, {"seed": 4, "step": 90}]
IMPORTED = {"explain": "imported", "folder": "maps", "legend": "Where it looked"}


def keys(levels, places=PLACES, **block):
    return {
        "items": 0,
        "format": 2,
        "conditions": {"levels": levels},
        "clips": {"main": {"agent": "breakout", "at": places, "seconds": 0.25, "stability": 0}},
        "flow": [{"trials": {"task": "rate-clip", "clips": "main"} | block}],
    }


def shown(protocol, level, position=0):
    return frozen(protocol.pk).find("rate-clip/main", position, (level,)).content


def frames_of(content):
    with av.open(default_storage.path(content.sides[0].panels[0].file)) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)], int)


def test_a_plugin_gets_a_legend_a_scale_and_a_sham_and_its_study_outlives_it(small, switch_on, tmp_path):
    (file := tmp_path / "corner_plugin.py").write_text(PLUGIN)
    switch_on(file)
    levels = {"plain": None, "mine": {"explain": "corner", "size": 2}, "placebo": {"explain": "sham", "like": "mine"}}
    first = small(**keys(levels)).protocol

    plain, mine, placebo = (shown(first, level) for level in levels)
    assert [swatch.text for swatch in mine.legend] == ["A corner, 2 cells wide"] and placebo.legend == mine.legend
    assert mine.look["scale"] == shown(first, "mine", 1).look["scale"]
    real, sham = (np.abs(frames_of(each) - frames_of(plain))[-1].sum(axis=2) > 60 for each in (mine, placebo))
    assert real[160:260, 40:140].mean() > 0.5 and not real[400:].any()
    assert sham.any() and (real & sham).sum() < 0.1 * real.sum()

    before = Counter(Job.objects.values_list("kind", flat=True))
    file.write_text(PLUGIN.replace("= step.index", "= 1"))
    edited = small(**keys(levels)).protocol
    added = Counter(Job.objects.values_list("kind", flat=True)) - before
    assert edited.hash != first.hash and (added["scores"], added["clip"], added["moments"]) == (4, 4, 0)

    packs.pack(edited, packed := io.BytesIO())
    (tmp_path / "pack.zip").write_bytes(packed.getvalue())
    switch_on()
    with pytest.raises(StudyError, match=r"'corner'(.|\n)*SECONDGUESS_PLUGINS"):
        load(tmp_path / "study/study.yaml", settings.AGENTS_FOLDER)
    assert kit.Person(edited.study).start().finish().row.state == "completed"
    edited.study.participants.all().delete()
    Study.objects.all().delete()
    Job.objects.all().delete()
    unpacked = packs.unpack(tmp_path / "pack.zip", None)
    assert unpacked.hash == edited.hash
    assert kit.Person(publish.launch(unpacked)).start().finish().row.state == "completed"


@pytest.mark.parametrize(
    ("method", "block", "refused"),
    [
        ("action-values", {}, True),
        ("what-if", {}, True),
        ("grad-cam", {}, False),
        ("action-values", {"feedback": True}, False),
        ("what-if", {"task": "rate-clip"}, False),
        ("action-values", {"condition": "plain", "reveal": True}, False),
    ],
)
def test_validate_refuses_a_method_that_gives_the_answer_away(method, block, refused, tmp_path):
    study = keys({"plain": None, "told": {"explain": method}}, **{"task": "predict-action"} | block)
    with pytest.raises(InvalidStudy, match=f"the method {method} shows") if refused else nullcontext():
        assert "gives away" not in " ".join(load(kit.write_study(tmp_path, **study)).warnings)


def test_a_study_whose_record_calls_feature_bars_just_bars_keeps_its_hash(database, switch_on, tmp_path):
    code = "@saliency.method('mine', legend='Mine', displays=[saliency.FeatureBars])\ndef mine(agent, step): ..."
    (plugin := tmp_path / "bars_plugin.py").write_text(f"import saliency\n{code}")
    switch_on(plugin)
    clips = {"main": {"agent": "lunar-lander", "count": 2}}
    file = kit.write_study(tmp_path / "study", **keys({"mine": {"explain": "mine"}}) | {"clips": clips})
    new = load(file)
    record = json.loads(new.texts["plugin-methods.json"])["mine"]
    assert "featurebars" in record["displays"]
    text = json.dumps({"mine": record | {"displays": ["bars"]}}, indent=2) + "\n"  # as dda3036 wrote it
    old = replace(new, texts=new.texts | {"plugin-methods.json": text})
    assert publish.freeze(load(file, published=lambda slug: old)).hash == publish.freeze(old).hash
    plugin.write_text(f"import saliency\n{code.replace('Mine', 'Changed')}")
    assert load(file, published=lambda slug: old).methods["mine"].legend == "Changed"


def moments(folder):
    call_command("moments", folder, "--out", folder.parent / "moments", "--json", stdout=(printed := io.StringIO()))
    return [Path(file) for file in json.loads(printed.getvalue())["files"]]


def test_moments_go_out_and_maps_come_back_beside_rendered_conditions(real_workers, tmp_path):
    levels = {
        "plain": None,
        "mine": IMPORTED,
        "ours": {"explain": "gradient"},
        "placebo": {"explain": "sham", "like": "mine"},
    }
    file = kit.write_study(tmp_path / "study", **keys(levels))
    first, second = moments(file.parent)
    agent = agents.load("breakout")
    steps = list(agents.replay(agent, agents.record(agent, 3, 60), 55))
    with np.load(first) as moment:
        np.testing.assert_array_equal(moment["observations"], [step.observation for step in steps])
        np.testing.assert_array_equal(moment["frames"], [step.picture for step in steps])
        assert moment["actions"].tolist() == [step.action for step in steps]

    (maps := file.parent / "maps").mkdir()
    np.save(maps / f"{first.stem}.npy", heat := np.arange(5.0 * 12).reshape(5, 3, 4))
    np.save(maps / "main-breakout-0123456789ab.npy", heat)
    refusal = kit.render(file).error
    assert f"missing: maps/{second.stem}.npy" in refusal and "stale" in refusal and "0123456789ab" in refusal

    np.save(maps / f"{second.stem}.npy", heat[:4])
    assert f"maps/{second.stem}.npy has the shape (4, 3, 4), and needs (5, rows, columns)" in kit.render(file).error
    np.save(maps / f"{second.stem}.npy", np.array([{}]), allow_pickle=True)
    assert f"maps/{second.stem}.npy is damaged, or is no array of numbers" in kit.render(file).error

    np.save(maps / f"{second.stem}.npy", 2 * heat)
    protocol = kit.publish(file).protocol
    [job] = [
        job
        for job in protocol.jobs.filter(kind="imported")
        if first.stem in str(job.payload["results"]) and "lent" not in job.payload
    ]
    np.testing.assert_array_equal(Scores.load(Path(default_storage.path(job.result["files"][0])))["heat"], heat)
    assert [swatch.text for swatch in shown(protocol, "mine").legend] == ["Where it looked"]
    frames = [frames_of(shown(protocol, level)) for level in levels]
    differences = [np.abs(a - b).max() for a, b in combinations(frames, 2)]
    assert min(differences) > 60, differences

    kit.write_study(file.parent, **keys(levels, [PLACES[0], {"seed": 4, "step": 91}]))
    assert second.stem in kit.render(file).error.partition("stale")[2]


def test_the_console_hands_out_moments_and_takes_words_and_videos_back(database, settings, tmp_path):
    lab.isolate(settings, tmp_path / "site")
    owner = lab.Researcher("owner")
    owner.draft(**keys({"plain": None, "mine": IMPORTED}, PLACES[:1]))
    protocol = owner.render()
    assert "Waiting for 1 imported result" in owner.read("review")
    archive = zipfile.ZipFile(
        io.BytesIO(lab.body(owner.client.post(owner.url("moments"), {"protocol": protocol.hash})))
    )
    [stem] = [name.removesuffix(".npz") for name in archive.namelist()]
    missing = owner.client.post(owner.url("moments"), {"protocol": protocol.hash, "missing": "on"})
    assert zipfile.ZipFile(io.BytesIO(lab.body(missing))).namelist() == [f"{stem}.npz"]

    results = [lab.file(f"{stem}.md", "It *waits* for <the ball>."), lab.file(f"{stem}.mp4", kit.video(90, 0.25))]
    owner.do("import_results", into="maps", files=results)
    lab.work()
    protocol = publish.candidate(Study.objects.get())
    assert protocol.state == "ready", protocol.error
    assert shown(protocol, "mine").sides[0].caption == "It waits for <the ball>."


@pytest.mark.parametrize("sham", ["unrelated", "motion"])
def test_a_sham_that_starts_from_stored_scores_is_the_sham_that_computes_them(small, sham):
    levels = {"real": {"explain": "sarfa"}, "placebo": {"explain": "sham", "like": "real", "sham": sham}}
    small(**keys(levels, PLACES[:1]))
    real, placebo = Job.objects.filter(kind="scores").order_by("pk")
    assert placebo.payload["real"] == real.result["files"][0]
    shot, stored = placebo.payload["shot"], Scores.load(default_storage.path(placebo.result["files"][0]))
    game = agents.Recording(**shot["recording"])
    alone = score(agents.load("breakout"), game, shot["start"], shot["stop"], stored.scoring)
    np.testing.assert_equal(dict(stored.arrays), dict(alone.arrays))


def rendered_without_its_plugin(switch_on, file):
    """As by a `serve` that was started before the researcher switched the plugin on."""
    file.write_text(PLUGIN)
    switch_on(file)
    protocol = publish.freeze(load(kit.write_study(file.parent / "study", **keys({"mine": {"explain": "corner"}}))))
    switch_on()
    lab.work()
    protocol.refresh_from_db()
    return protocol


def test_a_worker_leaves_the_jobs_whose_plugin_it_lacks_to_one_that_has_it(real_workers, switch_on, tmp_path):
    protocol = rendered_without_its_plugin(switch_on, file := tmp_path / "left_plugin.py")
    assert list(protocol.jobs.filter(kind="scores").values_list("state", "attempts")) == [("queued", 0)] * 2
    switch_on(file)
    publish.wait(protocol, lambda status: None, pytest.fail)
    assert protocol.state == "ready"


def test_a_plugin_that_no_worker_has_is_named(database, settings, switch_on, tmp_path):
    protocol = rendered_without_its_plugin(switch_on, tmp_path / "absent_plugin.py")
    Job.objects.update(finished_at=timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS))
    lab.work()
    protocol.refresh_from_db()
    assert protocol.state == "failed" and "the plugin absent_plugin, which is missing here" in protocol.error


def test_moments_warns_of_files_that_belong_to_no_moment_and_says_when_nothing_is_missing(real_workers, tmp_path):
    file, out = kit.write_study(tmp_path / "study", **keys({"mine": IMPORTED}, PLACES[:1])), tmp_path / "moments"
    [moment] = moments(file.parent)
    (maps := file.parent / "maps").mkdir()
    for stem in (moment.stem, "main-breakout-0123456789ab"):
        np.save(maps / f"{stem}.npy", np.ones((5, 3, 4)))
    (out / "earlier.npz").touch()
    printed, warned = said("moments", file, "--out", out)
    assert printed == f"Wrote 1 moment to {out}.\nNo result is missing.\n"
    assert "none of this study's moments: earlier.npz" in warned and moment.stem not in warned
    assert "maps/main-breakout-0123456789ab.npy" in warned.partition("stale")[2]
    assert (
        "so it has no moments" in said("moments", kit.write_study(tmp_path / "own", items=2), "--out", out, status=1)[1]
    )


def test_a_result_that_is_too_large_is_refused_before_it_is_read(tmp_path):
    file = kit.write_study(tmp_path, **keys({"mine": IMPORTED}))
    (tmp_path / "maps").mkdir()
    with (tmp_path / "maps/main-breakout-0123456789ab.npy").open("wb") as sparse:
        sparse.truncate(500_000_001)
    with pytest.raises(InvalidStudy, match=r"0123456789ab\.npy is larger than 500 MB"):
        load(file)
