"""Stored files that go missing, or are cut short."""

import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from agents import catalog
from studies.errors import StudyError
from studies.jobs import mend_orders
from studies.jobs.integrity import serving, survey
from studies.models import Job, Role, StoredFile
from studies.operating.backup import lost_files
from studies.outputs import packs
from studies.services.repair import repair
from studies.storage import hashes
from studies.storage.files import agent_file
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.agents.checkpoints import balancer
from tests.studies.console import lab
from tests.studies.test_commands import said
from tests.studies.test_puzzle_studies import MAPS, puzzles


@pytest.fixture
def study(small, settings, tmp_path):
    lab.isolate(settings, tmp_path / "site")
    serving._trusted.clear()
    return small(items=2, conditions=None, flow=[{"trials": kit.TRIALS | {"shuffle": False}}])


def clips():
    return [Path(default_storage.path(name)) for _, name in survey.needed() if name.endswith(".mp4")]


def spoil():
    """Deletes the first clip and cuts the second in half. Returns what they were."""
    first, second = clips()
    whole = [first.read_bytes(), second.read_bytes()]
    first.unlink()
    second.write_bytes(whole[1][: len(whole[1]) // 2])
    return whole


def test_a_participant_meets_a_lost_clip_the_console_says_so_and_it_comes_back(study):
    whole, person = spoil(), kit.Person(study).start()
    owner = lab.Researcher("owner", study, Role.OWNER)

    def fetch():
        return [person.client.get(f"{person.base}media/{position}/0") for position in (0, 1)]

    assert [reply.status_code for reply in fetch()] == [404, 404]
    assert "2 stored files are missing or damaged" in owner.read("monitor")
    lab.work()
    assert [reply.getvalue() for reply in fetch()] == whole
    assert "missing or damaged" not in owner.read("monitor")
    assert owner.read("log").count("It is the same, byte for byte") == 2
    assert person.finish().row.position == 2


@pytest.mark.parametrize("hashes_recorded", [True, False])
def test_backup_and_pack_notice_and_a_copy_brings_the_files_back(study, tmp_path, hashes_recorded):
    with ZipFile(tmp_path / "backup.zip", "w") as archive:
        for clip in clips():
            archive.write(clip, f"files/stimuli/{clip.name}")
    if not hashes_recorded:  # as the first release left them
        StoredFile.objects.all().delete()
    whole = spoil()
    assert [one.fault for one in lost_files(lambda *_: None)] == ["missing", "damaged"]
    with pytest.raises(StudyError, match="the pack would not be whole"):
        packs.pack(study.protocol, BytesIO())
    outcome = repair(survey.needed(), tmp_path / "backup.zip")
    assert (len(outcome.mended), outcome.lost) == (2, [])
    assert [clip.read_bytes() for clip in clips()] == whole


def test_a_clip_whose_upload_is_lost_too_waits_for_the_upload(study, tmp_path):
    whole, owner = spoil(), lab.Researcher("owner", study, Role.OWNER)
    for name in study.protocol.uploads.values():
        default_storage.delete(name)
    assert len(survey.inspect(survey.needed())) == 4
    owner.do("mend_files")
    lab.work()
    assert "It is made from c0.mp4, which is lost" in owner.read("editor")
    kit.render(tmp_path / "study/study.yaml")
    owner.do("mend_files")
    lab.work()
    assert [clip.read_bytes() for clip in clips()] == whole


def test_a_clip_that_would_come_out_otherwise_is_not_replaced_and_an_amendment_gets_its_own(study, tmp_path):
    first = clips()[0]
    first.unlink()
    StoredFile.objects.filter(name__endswith=first.name).update(sha256="0" * 64)
    maker = Job.objects.get(key=first.stem)
    maker.result["side"]["panels"][0]["seconds"] = 9
    maker.save()
    person = kit.Person(study).start()
    person.client.get(f"{person.base}media/0/0")
    lab.work()
    [lost] = survey.noticed()
    assert "would not be what participants have seen" in lost.obstacle
    assert not first.exists()
    file = tmp_path / "study/study.yaml"
    file.write_text(file.read_text().replace("A small study", "Amended"))
    newcomer = kit.Person(kit.publish(file, amend=True)).start()
    assert newcomer.client.get(f"{newcomer.base}media/0/0").status_code == 200 and not first.exists()


def drawn_again(name):
    """Why a file stays lost after the job that mends it, if it does."""
    hashes.check(name)
    mend_orders.mend([name])
    lab.work()
    return "".join(one.obstacle for one in survey.noticed())


@pytest.mark.parametrize(("recorded", "logged"), [("0" * 64, "its bytes differ"), ("", "no hash of it was recorded")])
def test_a_clip_that_is_not_known_to_be_the_same_is_replaced_with_one_warning(study, recorded, logged):
    for clip in clips():
        whole = clip.read_bytes()
        clip.unlink()
        StoredFile.objects.filter(name__endswith=clip.name).update(sha256=recorded)
        assert drawn_again(f"stimuli/{clip.name}") == "" and clip.read_bytes() == whole
    study.protocol.refresh_from_db()
    assert sum("were drawn again" in warning for warning in study.protocol.findings["warnings"]) == 1
    assert lab.Researcher("owner", study, Role.OWNER).read("log").count(logged) == 2


@pytest.mark.parametrize(("lighter", "refused"), [(1, False), (2, True)])
def test_a_clip_is_not_replaced_if_the_picture_that_is_left_differs_by_more_than_rounding(study, lighter, refused):
    clip = clips()[-1]
    clip.unlink()
    picture = Job.objects.get(key=clip.stem).result["thumbnail"]
    path = default_storage.path(picture)
    pixels = np.array(Image.open(path).convert("RGB"), int)
    Image.fromarray(np.where(pixels < 128, pixels + lighter, pixels - lighter).astype(np.uint8)).save(path)
    StoredFile.objects.filter(name__contains=clip.stem).delete()  # as the first release left them
    assert ("its pictures differ from those that are left" in drawn_again(f"stimuli/{clip.name}")) == refused
    assert clip.exists() != refused


@pytest.mark.parametrize("ending", [".svg", ".json", ".npz"])
def test_a_file_without_a_recorded_hash_is_damaged_if_it_is_cut_short(study, ending):
    np.savez_compressed(scores := BytesIO(), actor=np.arange(100))
    whole = {".svg": b"<svg><g/></svg>", ".json": b'{"a": [1]}', ".npz": scores.getvalue()}[ending]
    path = clips()[0].with_suffix(ending)
    for content, fault in ((whole[:-3], "damaged"), (whole, "")):
        path.write_bytes(content)
        assert hashes.check(f"stimuli/{path.name}").fault == fault


@pytest.mark.parametrize(
    ("made_with", "cause"),
    [({}, "the board's picture differs"), ({"engine": "Older 1"}, "it was made with Older 1, and the engine is now")],
)
def test_a_board_that_would_come_out_otherwise_is_not_replaced(small, settings, tmp_path, made_with, cause):
    lab.isolate(settings, tmp_path / "site")
    small(**puzzles("7k/8/6K1/8/8/8/8/R7 w - - 0 1,a1a8") | {"conditions": MAPS})
    maker = next(job for job in Job.objects.filter(kind="board") if job.result.get("engine"))
    maker.result |= made_with
    maker.save()
    default_storage.delete(name := maker.result["files"][0])
    StoredFile.objects.filter(name=name).update(sha256="0" * 64)
    assert cause in drawn_again(name) and not default_storage.exists(name)


def test_a_stored_agent_comes_back_from_among_the_site_s(study, settings):
    settings.AGENTS_FOLDER.mkdir()
    balancer(settings.AGENTS_FOLDER)
    card = catalog.find("balancer", settings.AGENTS_FOLDER)
    name, whole = hashes.keep(agent_file(card.fingerprint), card.path), card.path.read_bytes()
    (stored := Path(default_storage.path(name))).write_bytes(whole[:-9])
    assert repair({("small", name): "the agent"}).mended == ["small: the agent was damaged, and is back"]
    assert stored.read_bytes() == whole
    stored.unlink(), card.path.unlink()
    drawn_again(name)
    assert "no longer has that agent" in hashes.known(name).obstacle


def test_commands_name_what_is_lost_and_wait_for_a_worker_to_mend_it(real_workers, small, tmp_path):
    study = small(items=2, conditions=None)
    whole, [lost, _] = spoil(), clips()
    upload = default_storage.path(study.protocol.uploads["c0.mp4"])
    Path(upload).unlink()
    warned = said("backup", tmp_path / "backup.zip")[1]
    assert f"small: the video of c0 under all is missing (stimuli/{lost.name}).\n" in warned
    assert "the backup lacks good copies of these" in warned
    assert "neither a backup nor a study pack" in said("doctor", "--mend-from", clips()[1], status=1)[1]
    report = json.loads(said("doctor", "--mend", "--json", status=1)[0])
    assert report["mended"] == ["small: the video of c1 under all was damaged, and is back"]
    [failed] = [check["detail"] for check in report["checks"] if check["required"] and not check["ok"]]
    assert "missing or damaged: 2" in failed and "It is made from c0.mp4, which is lost" in failed
    assert clips()[1].read_bytes() == whole[1]


@pytest.mark.parametrize("text", ["", " \n", "#\n", "<!-- to do -->"])
def test_an_empty_consent_page_is_a_mistake(tmp_path, text):
    with pytest.raises(InvalidStudy, match=r"consent\.md is empty"):
        load(kit.write_study(tmp_path, items=2, files={"consent.md": text}))
