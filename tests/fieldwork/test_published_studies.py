"""A study that was published with a release keeps its people, its hash, its items, its keys and its clips."""

import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import av
import numpy as np
import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from analysis import analyze_export
from studies.errors import StudyError
from studies.jobs.integrity import mending
from studies.jobs.workers.worker import work_once
from studies.models import Job, Membership, Participant, Pool, Protocol, Stimulus, Study
from studies.operating.backup import restore
from studies.outputs.export import export
from studies.outputs.packs import pack, unpack
from studies.protocols import history
from studies.protocols.content import Content
from studies.protocols.published import as_published
from studies.services import publish
from studies.storage import hashes
from studies.studyfile import InvalidStudy, load
from studies.texts.language import Phrasebook, speaking, translated
from tests import kit, lamp, recorded
from tests.fieldwork.remote import Remote, query
from tests.servers import Running
from tests.studies.console import lab
from tests.support import ROOT

FIRST, SECOND = ROOT / "tests/fixtures/e695fc9", ROOT / "tests/fixtures/dda3036"
releases = pytest.mark.parametrize("kept", [FIRST, SECOND], ids=lambda folder: folder.name)
ADDED = "  levels:\n", "  levels:\n    added: {colour: '#ff00ff'}\n"


def pins(kept):
    return json.loads((kept / "pins.json").read_text())


def each_of(*cases):
    return pytest.mark.parametrize(("kept", "slug"), cases, ids=lambda value: getattr(value, "name", value))


def amended(kept, slug, folder, *change, consent="# Consent\n\nIn other words, may we?"):
    """The protocol of the release's study file, with other words and perhaps one more change."""
    file = shutil.copytree(kept / "studies" / slug, folder / slug, dirs_exist_ok=True) / "study.yaml"
    file.with_name("consent.md").write_text(consent)
    if change:
        assert change[0] in file.read_text()
        file.write_text(file.read_text().replace(*change, 1))
    protocol = publish.freeze(load(file, settings.AGENTS_FOLDER, as_published), amend=True)
    while work_once():
        pass
    protocol.refresh_from_db()
    assert protocol.state == "ready", protocol.error
    return protocol


def files(protocol):
    stimuli = Stimulus.objects.filter(item__protocol=protocol).select_related("item")
    return {
        (one.item.deck, one.item.name, one.condition, one.variant): [
            panel["file"] for side in one.content["sides"] for panel in side["panels"] if panel["file"]
        ]
        for one in stimuli
    }


def items(protocol):
    """Each item's key and options, and its first and last frames."""
    return {
        (item.deck, item.name): (
            item.scene["answer"],
            item.scene["options"],
            [(span["key"], span["start"], span["stop"]) for span in item.recipe["spans"]],
        )
        for item in protocol.items.all()
    }


def frames(name):
    return np.array(recorded.frames_of(name), float)


def tagged(name):
    with av.open(default_storage.path(name)) as video:
        return video.streams.video[0].codec_context.color_primaries == 1


def assert_drawn_anew_from_the_same_frames(before, after):
    assert items(after) == items(before)
    then, now = files(before), files(after)
    assert now.keys() > then.keys()
    for stimulus, names in then.items():
        for old, new in zip(names, now[stimulus], strict=True):
            assert old != new
            if new.endswith(".mp4"):
                assert tagged(new)
                assert np.abs(frames(old) - frames(new)).mean() < 1, stimulus


def report(study, folder):
    export(study, folder)
    return " ".join(analyze_export(folder).warnings), (folder / "materials/method.json").read_text()


@pytest.fixture
def empty(database, settings, tmp_path):
    """No rows, and no files either."""
    stored = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": stored}


@pytest.fixture
def restored(empty, kept):
    restore(kept / "backup.zip")


@releases
def test_people_who_were_halfway_go_on_in_the_data_folder(kept, cli):
    shutil.copytree(kept / "home", cli.home)
    with Running(cli, "serve", "--port", 0) as server:
        halfway = query(
            cli, "SELECT token, position FROM studies_participant WHERE pool = 'real' AND position < length"
        )
        assert len(halfway) == len(pins(kept)["studies"].keys() - {"small", "history"})
        for token, position in halfway:
            person = Remote(server.printed["address"], {"link": "", "protocol": ""})
            person.base = f"/p/{token}/"
            assert person.resume().stage["position"] == position
            assert person.request(f"{person.base}")[0] == 200
            assert "You have finished" in person.finish().stage["html"]


@releases
def test_the_backup_exports_the_same_in_every_study_and_pool(restored, kept, tmp_path):
    # Those who were halfway then have run out of time since.
    Participant.objects.filter(state="active").update(deadline=timezone.now() + timedelta(hours=1))
    for folder in (kept / "exports").iterdir():
        slug, pool = folder.name.split("-")
        now = kit.exported(Study.objects.get(slug=slug), tmp_path / folder.name, Pool(pool))
        for name, file in json.loads((folder / "manifest.json").read_text())["files"].items():
            then = kit.read_csv(folder / file["path"])
            assert then and [{column: row[column] for column in then[0]} for row in now[name]] == then


def words(content):
    for side in content.sides:
        yield side.caption
        for panel in side.panels:
            yield from (panel.heading, panel.text, *(bar.label for bar in (panel.chart.bars if panel.chart else ())))
    yield from (swatch.text for swatch in content.legend)


def assert_our_words_are_messages(stimuli):
    ours = {text for one in stimuli for text in words(Content(**one.content)) if text}
    with speaking(Phrasebook("zh")):
        assert ours and [text for text in ours if re.search("[A-Za-z]{2}", translated(text))] == []


@releases
def test_the_backups_words_keep_their_english_and_can_be_translated(restored, kept, tmp_path):
    with closing(sqlite3.connect(shutil.copy(kept / "home/secondguess.sqlite3", tmp_path))) as then:
        before = {pk: json.loads(text) for pk, text in then.execute("SELECT id, content FROM studies_stimulus")}
    for one in Stimulus.objects.all():
        now, old = Content(**one.content), Content(**before[one.pk])
        assert [*words(now)] == [*words(old)]
        for side, earlier in zip(now.sides, old.sides, strict=True):
            assert [panel.timeline and panel.translated_timeline for panel in side.panels] == [
                panel.timeline for panel in earlier.panels
            ]
    assert_our_words_are_messages(
        Stimulus.objects.filter(item__protocol__study__slug__in=["breakout", "chess", "craft"])
    )


@each_of((FIRST, "breakout"), (SECOND, "craft"))
def test_a_packs_words_can_be_translated(empty, kept, slug):
    unpack(kept / f"packs/{slug}.zip")
    assert_our_words_are_messages(Stimulus.objects.all())


@pytest.mark.parametrize("kept", [FIRST])
def test_the_backup_gets_a_history_and_the_defaults_of_its_release(restored):
    steps = history.record(Study.objects.get(slug="history"))
    assert [(step.kind, step.state, step.places, step.completed) for step in steps] == [
        ("pilot", "pilot", 6, 0),
        ("launch", "open", 6, 0),
        ("look", "open", 6, 4),
        ("resize", "open", 10, 4),
        ("amend", "open", 10, 5),
    ]
    assert {protocol.defaults["/analysis"]["alpha"] for protocol in Protocol.objects.all()} == {0.05}


@releases
def test_publishing_again_changes_nothing_and_new_wording_keeps_every_clip(restored, kept, tmp_path):
    jobs = Job.objects.count()
    for slug in pins(kept)["studies"].keys() - {"small"}:
        before = Study.objects.get(slug=slug).protocol
        assert before.hash == pins(kept)["studies"][slug]["hash"]
        assert publish.freeze(load(kept / "studies" / slug, settings.AGENTS_FOLDER, as_published)) == before
        after = amended(kept, slug, tmp_path)
        assert after != before and (files(after), items(after)) == (files(before), items(before))
        assert after.findings == before.findings and after.games.count() == before.games.count()
    assert Job.objects.count() == jobs


@each_of((FIRST, "breakout"), (FIRST, "maze"), (SECOND, "craft"), (SECOND, "lamp"), (SECOND, "roads"))
def test_an_added_condition_has_the_same_frames_drawn_again_for_newcomers_only(restored, kept, slug, tmp_path):
    study = Study.objects.get(slug=slug)
    before, seen = study.protocol, files(study.protocol)
    added = ADDED if slug != "roads" else (ADDED[0], ADDED[1].replace("{", "{select: highlights, "))
    after = amended(kept, slug, tmp_path, *added)
    assert files(before) == seen and after.findings["flaws"] == before.findings["flaws"]
    assert after.findings["blind_scores"] == before.findings["blind_scores"]
    assert not after.jobs.filter(kind__in=("game", "forks", "recorded game", "replay")).exists()
    assert_drawn_anew_from_the_same_frames(before, after)
    if slug == "craft":  # whose keys are late, so that the values have to be those of the step after the clip
        for scene in (item.scene for item in after.items.filter(deck__startswith="predict-action")):
            assert scene["options"][np.argmax(scene["values"])] == scene["answer"]
    if slug == "maze":
        looks = [one.content["look"]["explanation"] for one in Stimulus.objects.filter(item__protocol=after)]
        assert {look["shapes"] for look in looks if look.get("explain")} == {"boxes"}
        assert not any(look.get("still_gap") for look in looks)


@each_of((FIRST, "breakout"), (SECOND, "lamp"), (SECOND, "roads"))
def test_sets_that_are_renamed_in_the_forms_keep_their_clips_and_flaws(restored, kept, slug, settings, tmp_path):
    def assert_kept(after):
        assert {(deck.replace("/new-", "/"), name): one for (deck, name), one in items(after).items()} == items(before)
        for key in ("flaws", "blind_scores"):
            assert after.findings[key] == {f"new-{name}": found for name, found in before.findings[key].items()}
        assert not after.jobs.exclude(pk__in=before.jobs.all()).filter(kind__in=("game", "replay")).exists()

    settings.STUDIES_FOLDER = tmp_path / "studies"
    forms, before = lab.Forms(lab.Researcher("renamer", admin=True)), Study.objects.get(slug=slug).protocol
    forms.researcher.slug = slug
    forms.open()
    for place, name in enumerate(forms.data()["clips"]):
        forms.do("rename", f"clips/{place}", f"new-{name}")
    forms.researcher.send("save_all", files=forms.files)
    assert_kept(renamed := forms.researcher.render())
    assert sorted(files(renamed).values()) == sorted(files(before).values())
    if slug == "lamp":  # which is the quickest to draw again
        forms.researcher.save("study.yaml", forms.text().replace(*ADDED))
        assert_kept(added := forms.researcher.render())
        assert len(files(added)) > len(files(before))


@each_of((SECOND, "matching"))
def test_a_matching_trial_keeps_its_foil_and_the_opening_of_its_game(restored, kept, slug, tmp_path):
    before = Study.objects.get(slug=slug).protocol
    before.games.all().delete()  # as if it had come in a pack
    after = amended(kept, slug, tmp_path, "  levels:\n", "  levels:\n    added: {explain: object, style: grey}\n")
    assert sorted(len(spans) for _, _, spans in items(after).values()) == [1, 2]
    assert_drawn_anew_from_the_same_frames(before, after)


@each_of((FIRST, "history"))
def test_own_videos_are_all_converted_anew_when_one_is_added(restored, kept, slug, tmp_path):
    before = files(Study.objects.get(slug=slug).protocol)
    after = files(amended(kept, slug, tmp_path, "table: clips.csv", "table: ./clips.csv"))
    assert after.keys() == before.keys() and not any(tagged(name) for [name] in before.values())
    assert all(tagged(name) for [name] in after.values())
    study = publish.launch(Protocol.objects.latest("pk"), amend=True)
    assert not any("@" in row["item"] for row in kit.exported(study, tmp_path / "export")["items"])


@each_of((FIRST, "history"), (SECOND, "lamp"))
def test_what_a_release_rendered_serves_no_new_study(restored, kept, slug, tmp_path):
    old = set(Job.objects.values_list("key", flat=True))
    new = amended(kept, slug, tmp_path, f"slug: {slug}", "slug: another")
    assert old.isdisjoint(new.jobs.values_list("key", flat=True)) and not new.findings["flaws"]
    assert all(tagged(name) for names in files(new).values() for name in names)


@each_of((SECOND, "draft"))
def test_clips_that_were_rendered_and_never_published_are_not_used(restored, kept, slug):
    [protocol] = Study.objects.get(slug=slug).protocols.all()
    assert protocol.state == "failed" and "Render again" in protocol.error and not protocol.items.exists()
    again = publish.freeze(load(kept / "studies" / slug, settings.AGENTS_FOLDER))
    assert (again, again.state, again.defaults["/clips/main"]["lasts"]) == (protocol, "rendering", 0.2)


@each_of((SECOND, "lamp"))
def test_late_keys_stay_and_are_reported_until_the_set_is_rendered_anew(restored, kept, slug, client, tmp_path):
    def by_the_lamp(protocol):
        clips = {name: names[0] for (_, name, level, _), names in files(protocol).items() if level == "plain"}
        keys = {name: answer for (deck, name), (answer, _, _) in items(protocol).items() if deck.endswith("/main")}
        return [lamp.read(frames(clips[name])[-1]) == key for name, key in keys.items()]

    study = Study.objects.get(slug=slug)
    assert not all(by_the_lamp(study.protocol))
    client.force_login(Membership.objects.get(study=study).user)
    warnings, method = report(study, tmp_path / "before")
    old_export = " ".join(analyze_export(kept / "exports/lamp-real").warnings)
    for text in (client.get("/console/studies/lamp/monitor/").content.decode(), warnings, old_export):
        assert "asked for the action after next" in text and "another `seed`" in text
    assert "ended one frame before the frame on which the agent decided" in method

    anew = amended(kept, slug, tmp_path, "count: 6", "count: 6\n    seed: 5")
    assert all(by_the_lamp(anew)) and list(anew.findings["flaws"]) == ["warmup"]
    kit.Person(study := publish.launch(anew, amend=True)).start().finish()
    tables = kit.exported(study, tmp_path / "after")
    names = [
        {row["item"] for row in tables["trials"] if row["block"] == "main" and (row["protocol"] == anew.hash) == new}
        for new in (False, True)
    ]
    assert len(names[1]) == 6 and names[0].isdisjoint(names[1])
    warnings, method = report(study, tmp_path / "after")
    assert f"Under protocol {pins(kept)['studies'][slug]['hash'][:12]}: The clips in main and warmup asked" in warnings
    assert "ended on the frame on which the agent decided" in method


@each_of((FIRST, "breakout"))
def test_a_set_that_only_named_rules_were_tried_on_says_so(restored, kept, slug, tmp_path):
    warnings, method = report(Study.objects.get(slug=slug), tmp_path / "export")
    assert "limited only a few named rules" in warnings and "a few simple, named rules" in method


@each_of((SECOND, "craft"))
def test_a_published_leak_may_be_amended_and_a_new_one_is_refused(restored, kept, slug, tmp_path):
    assert "gives away the answer" in " ".join(load(kept / "studies/craft", None, as_published).warnings)
    for change in (("slug: craft", "slug: another"), ("count: 4", "count: 5")):
        with pytest.raises(InvalidStudy, match="what-if shows how the game goes on"):
            amended(kept, slug, tmp_path, *change)


def test_a_study_whose_files_leave_things_open_goes_on_and_a_new_one_is_refused(empty, tmp_path):
    """The pack is what dda3036 made of this study file."""
    cases = shutil.copytree(ROOT / "tests/studies/cases", tmp_path / "studies/open")
    open_things = ("may be 4 grey frames", "reach into another game", "'left.' is nearly", "fills in {{expertise}}")
    before = unpack(cases / "dda3036.zip")
    bundle = load(cases, None, as_published)
    assert publish.freeze(bundle) == before and all(words in " ".join(bundle.warnings) for words in open_things)
    after = amended(tmp_path, "open", tmp_path / "amended", ADDED[0], "  levels:\n    added:\n")
    assert_drawn_anew_from_the_same_frames(before, after)
    kit.Person(study := publish.launch(after)).start().finish()
    assert len(kit.exported(study, tmp_path / "export")["trials"]) == 7
    pack(after, io.BytesIO())
    for change, refused in (("slug: open", "slug: new"), open_things), (("step: 15", "step: 16"), open_things[1:2]):
        with pytest.raises(InvalidStudy) as caught:
            amended(tmp_path, "open", tmp_path / "amended", *change)
        assert tuple(words for words in open_things if words in str(caught.value)) == refused


@each_of((SECOND, "breakout"))
def test_a_lost_clip_is_made_again_as_it_was(restored, kept, slug):
    [name] = files(Study.objects.get(slug=slug).protocol)["predict-action/main", "main-01", "motion", ""]
    seen = frames(name)
    default_storage.delete(name)
    mending._mend(hashes.stem_of(name), "test", lambda done, total: None)
    assert np.array_equal(frames(name), seen)


@each_of((FIRST, "history"))
def test_a_lost_clip_that_would_look_otherwise_is_replaced_for_newcomers_only(restored, kept, slug, tmp_path):
    [name] = files(Study.objects.get(slug=slug).protocol)["predict-action/main", "c0", "plain", ""]
    default_storage.delete(name)
    with pytest.raises(StudyError, match="Publish any amendment"):
        mending._mend(hashes.stem_of(name), "test", lambda done, total: None)
    assert all(default_storage.exists(one) for names in files(amended(kept, slug, tmp_path)).values() for one in names)


@each_of(*((kept, file.stem) for kept in (FIRST, SECOND) for file in sorted(kept.glob("packs/*.zip"))))
def test_a_pack_imports_is_taken_amended_and_packed_with_the_same_clips(empty, kept, slug, tmp_path):
    protocol = unpack(kept / "packs" / f"{slug}.zip")
    assert protocol.hash == pins(kept)["studies"][slug]["hash"]
    assert all(default_storage.exists(name) for names in files(protocol).values() for name in names)
    reworded = amended(kept, slug, tmp_path)
    assert (files(reworded), items(reworded)) == (files(protocol), items(protocol)) and not Job.objects.exists()
    assert kit.Person(publish.launch(reworded)).start().finish().row.state == "completed"
    pack(reworded, packed := io.BytesIO())
    before = files(reworded), items(reworded), reworded.findings["flaws"]
    Participant.objects.all().delete()
    Study.objects.all().delete()
    (tmp_path / "again.zip").write_bytes(packed.getvalue())
    again = unpack(tmp_path / "again.zip")
    assert (files(again), items(again), again.findings["flaws"]) == before
    assert bool(again.findings["flaws"]) == (slug in ("breakout", "craft", "lamp"))


@each_of((FIRST, "breakout"), (SECOND, "craft"), (SECOND, "roads"))
def test_a_pack_without_its_games_gets_a_condition_on_the_same_frames(empty, kept, slug, tmp_path):
    before = unpack(kept / "packs" / f"{slug}.zip")
    added = ADDED if slug != "roads" else (ADDED[0], ADDED[1].replace("{", "{select: highlights, "))
    after = amended(kept, slug, tmp_path, *added)
    assert_drawn_anew_from_the_same_frames(before, after)
    assert after.games.exists() and not before.games.exists()


@each_of(*((kept, name) for kept in (FIRST, SECOND) for name in pins(kept)["templates"]))
def test_its_templates_open_and_keep_their_hashes(empty, kept, slug):
    bundle = load(kept / "templates" / slug, settings.AGENTS_FOLDER)
    assert publish.freeze(bundle).hash == pins(kept)["templates"][slug]
