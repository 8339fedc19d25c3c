"""What has been marked as paid stays so, whichever backup is restored."""

import shutil

import pytest
from django.conf import settings

from studies.fieldwork.pay import pay_lists
from studies.fieldwork.pay.payments import reconcile
from studies.models import PayList, Study
from studies.operating.backup import apply_erasures, backup, restore
from studies.services import withdraw
from tests import kit
from tests.fieldwork.test_payments import table

FILE = table(*((name, "APPROVED", "DONE") for name in ("ann", "bob", "cy")))


@pytest.fixture
def study(sites, tmp_path):
    """Ann and Bob have two of four right, at 0.25 each."""
    sites.open("sqlite")
    people = {"count": 8, "recruiter": "prolific", "bonus_per_correct": 0.25}
    study = kit.publish(kit.write_study(tmp_path / "study", participants=people))
    for name in ("ann", "bob"):
        kit.Person(study, f"?PROLIFIC_PID={name}").start().finish()
    return study


def restored(sites, file, vendor="sqlite"):
    sites.open(vendor)
    restore(file)
    return Study.objects.get()


@pytest.mark.parametrize("vendor", ["sqlite", "postgresql"])
def test_a_bonus_that_was_paid_after_the_backup_is_not_offered_again_but_a_rise_is(sites, study, tmp_path, vendor):
    backup(file := tmp_path / "backup.zip")
    assert reconcile(study, FILE).bonus_text == "ann,0.50\nbob,0.50\n"
    pay_lists.mark(study, [1])
    study = restored(sites, file, vendor)
    withdraw.catch_up()
    assert reconcile(study, FILE).bonus_text == "" and PayList.objects.get().number == 1
    clips = tmp_path / "study/clips.csv"
    clips.write_text(clips.read_text().replace(".mp4,right", ".mp4,left", 2))
    study = kit.publish(tmp_path / "study/study.yaml", amend=True)
    assert reconcile(study, FILE).bonus_text == "ann,0.25\nbob,0.25\n"


def test_a_mark_that_only_the_database_has_is_kept_at_the_next_start(sites, study, tmp_path):
    backup(file := tmp_path / "backup.zip")
    reconcile(study, FILE)
    pay_lists.mark(study, [1])
    shutil.rmtree(settings.HOME / "files/erasures")
    withdraw.catch_up()
    assert reconcile(restored(sites, file), FILE).bonus_text == ""


def test_a_mark_that_was_taken_back_stays_taken_back(sites, study, tmp_path):
    reconcile(study, FILE)
    pay_lists.mark(study, [1])
    backup(file := tmp_path / "backup.zip")
    pay_lists.mark(study, [1], undo=True)
    assert reconcile(restored(sites, file), FILE).bonus_text == "ann,0.50\nbob,0.50\n"


def test_a_newer_backup_brings_its_marks_though_their_number_is_taken(sites, study, tmp_path):
    backup(old := tmp_path / "old.zip")
    reconcile(study, table(("ann", "APPROVED", "DONE")))
    pay_lists.mark(study, [1])
    backup(newer := tmp_path / "newer.zip")
    shutil.rmtree(settings.HOME / "files/erasures")
    reconcile(study := restored(sites, old), FILE)
    apply_erasures([newer])
    assert reconcile(study, FILE).bonus_text == "bob,0.50\n"


def test_the_bonus_of_someone_who_withdrew_does_not_come_back(sites, study, tmp_path):
    backup(file := tmp_path / "backup.zip")
    reconcile(study, FILE)
    pay_lists.mark(study, [1])
    withdraw.erase_person(study, "ann")
    assert not any(b'"0.5' in one.read_bytes() for one in (settings.HOME / "files/erasures").iterdir())
    bob = restored(sites, file).participants.get(identity__recruiter_id="bob")
    assert PayList.objects.get().amounts == {str(bob.pk): ["0.50", "0.50"]}
