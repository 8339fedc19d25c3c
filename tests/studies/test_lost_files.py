"""Stored files that go missing, or are cut short."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage

from studies.errors import StudyError
from studies.jobs.integrity import serving, survey
from studies.models import Job, Role, StoredFile
from studies.operating.backup import lost_files
from studies.outputs import packs
from studies.services.repair import repair
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.studies.console import lab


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


def test_a_clip_that_would_come_out_otherwise_is_not_replaced(study):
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


@pytest.mark.parametrize("text", ["", " \n", "#\n", "<!-- to do -->"])
def test_an_empty_consent_page_is_a_mistake(tmp_path, text):
    with pytest.raises(InvalidStudy, match=r"consent\.md is empty"):
        load(kit.write_study(tmp_path, items=2, files={"consent.md": text}))
