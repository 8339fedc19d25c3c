"""What has been erased stays erased, whichever backup is restored and wherever."""

import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from studies.errors import StudyError
from studies.fieldwork import links
from studies.models import Identity, Invitation, Participant, Response, Study
from studies.operating.backup import apply_erasures, backup, restore
from studies.protocols import history
from studies.services import withdraw
from tests import kit
from tests.fieldwork.remote import query
from tests.servers import Running, wait_until
from tests.support import Cli

FLOW = [{"consent": "consent.md"}, {"survey": {"questions": [{"name": "note", "ask": "Anything?", "type": "text"}]}}]


@pytest.fixture
def study(sites, tmp_path):
    sites.open("sqlite")
    keys = kit.one_page("xy", count=9, recruiter="personal") | {"flow": FLOW}
    return kit.publish(kit.write_study(tmp_path / "study", **keys))


def take_part(study, words):
    query = "?" + links.invite(study, 1)[0].partition("?")[2]
    return kit.Person(study, query).start().finish(fields={"q0": [words]})


def notes():
    return sorted(data["note"] for data in Response.objects.values_list("data", flat=True))


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_report_made_since_the_backup_is_not_left_in_the_data_folder(sites, study, tmp_path):
    take_part(study, "to be kept")
    backup(tmp_path / "backup.zip")
    default_storage.save(f"reports/{'f' * 32}/data.zip", ContentFile(b"of someone who came later"))
    sites.open("sqlite", settings.HOME)
    restore(tmp_path / "backup.zip")
    assert b"came later" not in on_disk(settings.HOME) and notes() == ["to be kept"]


def test_the_list_holds_nothing_that_names_a_person(study):
    person = take_part(study, "to be forgotten")
    row, identity = person.row, Identity.objects.get()
    withdraw.withdraw(row)
    history.close(study, "ada")
    withdraw.erase_identities(Study.objects.get())
    listed = on_disk(settings.HOME / "files/erasures").decode()
    assert re.fullmatch("([0-9a-f]{64}\n){2}", listed)
    assert not any(name in listed for name in (row.token, row.pseudonym[1:], identity.digest, identity.recruiter_id))


def test_on_another_machine_the_command_asks_for_the_list_and_takes_it_from_a_newer_backup(study, tmp_path):
    gone, _ = take_part(study, "to be forgotten"), take_part(study, "to be kept")
    backup(old := tmp_path / "old.zip")
    withdraw.withdraw(gone.row)
    backup(newer := tmp_path / "newer.zip")
    shutil.rmtree(settings.HOME / "files")
    with zipfile.ZipFile(other := tmp_path / "other.zip", "w") as archive:
        archive.writestr("a", "")

    new = Cli(tmp_path / "new")
    assert "neither a backup nor a data folder" in new.refusal("restore", old, "--erasures", other)
    assert "found no list of erasures" in new.run("restore", old).stderr
    assert b"to be forgotten" in on_disk(new.home)
    assert new.json("restore", "--erasures", newer) == {"erased": 1, "erased_ids": 0}
    assert b"to be forgotten" not in on_disk(new.home) and b"to be kept" in on_disk(new.home)
    assert query(new, "SELECT text FROM studies_event") == [(f"Erased the answers of {gone.row.pseudonym} again.",)]


@pytest.mark.parametrize("gone_on", [False, True])
def test_erased_ids_go_again_but_not_those_of_people_who_came_after_the_restore(sites, study, tmp_path, gone_on):
    take_part(study, "first")
    backup(file := tmp_path / "backup.zip")
    history.close(study, "ada")
    withdraw.erase_identities(Study.objects.get())
    sites.open("sqlite", (home := settings.HOME))
    if gone_on:
        (out_of_reach := tmp_path / "old").mkdir()
        (home / "files").rename(out_of_reach / "files")
        restore(file)
        later = take_part(study, "later")
        assert apply_erasures([out_of_reach]).ids == 1
        assert [one.participant for one in Identity.objects.all()] == [later.row]
    else:
        assert restore(file).erased.ids == 1
    assert (Identity.objects.count(), Invitation.objects.count()) == (gone_on, gone_on)
    assert Study.objects.get().state == ("open" if gone_on else "closed") and "first" in notes()


def test_a_starting_server_lists_who_is_not_listed_and_erases_who_is_back(sites, study, tmp_path):
    """As after an upgrade, and after the database has been put back by its own tools."""
    back, unlisted = take_part(study, "brought back"), take_part(study, "never listed")
    backup(file := tmp_path / "backup.zip")
    withdraw.withdraw(unlisted.row)
    shutil.rmtree(listed := settings.HOME / "files/erasures")
    with closing(sqlite3.connect(settings.SQLITE_FILE)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        withdraw.withdraw(back.row)
        copy.backup(live)
    assert notes() == ["brought back"]
    with Running(Cli(settings.HOME), "serve", "--port", 0):
        wait_until(lambda: notes() == [] and len(list(listed.glob("*.txt"))) == 2, "the list to be applied")
    sites.open("sqlite")
    assert restore(file).erased.people == 2


def test_a_move_to_postgres_deletes_the_old_database_unless_that_would_lose_something(sites, study, tmp_path):
    gone = take_part(study, "to be forgotten")
    backup(early := tmp_path / "early.zip")
    take_part(study, "came late")
    backup(whole := tmp_path / "whole.zip")
    withdraw.withdraw(gone.row)
    (cut := tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-50])
    sites.open("postgresql", settings.HOME)
    before = settings.SQLITE_FILE.read_bytes()

    with Running(Cli(settings.HOME), "serve", "--port", 0), pytest.raises(StudyError, match="is in use"):
        restore(whole)
    for file, message in ((early, r"lacks \(participants: 1, responses: 1\)"), (cut, "is damaged")):
        with pytest.raises(StudyError, match=message):
            restore(file)
    assert settings.SQLITE_FILE.read_bytes() == before and not Participant.objects.exists()

    assert restore(whole).deleted == settings.SQLITE_FILE
    assert notes() == ["came late"] and b"came late" not in on_disk(settings.HOME)
    assert not list(settings.HOME.glob("*.sqlite3*"))
