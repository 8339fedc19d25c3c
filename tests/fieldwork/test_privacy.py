import re
import threading
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.test import Client

from studies.database import snapshot
from studies.errors import StudyError
from studies.fieldwork import monitor
from studies.fieldwork.links import entry_path
from studies.models import Job, Pool, Response
from studies.protocols import history
from studies.services import reports, withdraw
from tests import kit

FLOW = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}]


@pytest.fixture
def study(small):
    return small(items=2, flow=FLOW, participants={"count": 2, "recruiter": "prolific"})


def everything_stored():
    """All rows and, with SQLite, every byte of its files."""
    rows = repr([list(model.objects.values_list()) for model in apps.get_models()])
    if connection.vendor != "sqlite":
        return rows
    file = Path(connection.settings_dict["NAME"])
    return rows + "".join(part.read_bytes().decode("latin-1") for part in (file, file.with_name(file.name + "-wal")))


def test_no_address_and_no_browser_name_is_stored(study):
    person = kit.Person(study, "?PROLIFIC_PID=abc&SESSION_ID=mysession")
    person.client = Client(REMOTE_ADDR="192.0.2.7", HTTP_X_FORWARDED_FOR="192.0.2.8", HTTP_USER_AGENT="Mosaic")
    person.start().finish(reason="my own words")
    assert re.findall("192.0.2|Mosaic|mysession", stored := everything_stored()) == []
    assert "my own words" in stored


def test_who_declines_leaves_only_a_count_however_often_it_is_sent(study):
    for name in ("decliner1", "decliner1", "decliner2"):
        Client().post(f"{entry_path(study)}leave?PROLIFIC_PID={name}", {"ending": "no_consent"})
    study.refresh_from_db()
    assert (study.declined, study.participants.count()) == (2, 0)
    assert "decliner" not in everything_stored()


@pytest.mark.parametrize("way", ["link", "id", "pseudonym"])
def test_erasing_a_person_leaves_no_trace_of_their_words_and_keeps_the_counts(study, tmp_path, way):
    gone = kit.Person(study, "?PROLIFIC_PID=abc123def").start().finish(reason="to be forgotten")
    kit.Person(study, "?PROLIFIC_PID=other").start().finish(reason="to be kept")
    if way == "link":
        assert "cannot be undone" in gone.client.get(gone.base + "withdraw").text
        assert Response.objects.count() == 4
        gone.client.post(gone.base + "withdraw")
    else:
        withdraw.erase_person(study, " ABC123DEF" if way == "id" else gone.row.pseudonym)
    gone.send(position=1, choice=0, reason="to be forgotten")

    assert re.findall("to be forgotten|abc123def", everything_stored()) == []
    tables = kit.exported(study, tmp_path / "out")
    assert [row["state"] for row in tables["participants"]] == ["withdrawn", "completed"]
    assert [row["reason"] for row in tables["trials"]] == ["to be kept"] * 2
    assert [group.started for group in monitor.groups(study)] == [1, 1]
    assert kit.Person(study, "?PROLIFIC_PID=third").start().row.condition == gone.row.condition


def test_erasing_takes_an_id_as_it_is_spelt_and_refuses_a_name_that_fits_two(small):
    panel = {"count": 9, "recruiter": "general", "codes": {"completed": "DONE"}}
    study = small(items=2, participants=panel)
    lower, upper = (kit.Person(study, f"?id={name}").start().finish() for name in ("ab12cd", "AB12CD"))
    with pytest.raises(StudyError, match="nobody"):
        withdraw.erase_person(study, "Ab12Cd")
    for _ in range(2):
        assert withdraw.erase_person(study, "AB12CD") == upper.row
    copycat = kit.Person(study, f"?id={lower.row.pseudonym}").start().finish()
    with pytest.raises(StudyError, match=f"more than one person .{lower.row.pseudonym}, {copycat.row.pseudonym}"):
        withdraw.erase_person(study, lower.row.pseudonym)

    shouting = kit.Person(study, "?id=FF00").start()
    study = small(items=2, amend=True, participants=panel | {"recruiter": "prolific"})
    from_prolific = kit.Person(study, "?PROLIFIC_PID=FF00").start()
    with pytest.raises(StudyError, match="more than one person"):
        withdraw.erase_person(study, "FF00")
    states = [person.row.state for person in (lower, upper, copycat, shouting, from_prolific)]
    assert states == ["completed", "withdrawn", "completed", "active", "active"]


def test_a_withdrawal_is_logged_once_and_without_the_id(study):
    person = kit.Person(study, "?PROLIFIC_PID=abc123def").start()
    person.answer()
    for _ in range(2):
        person.client.post(person.base + "withdraw")
    line = f"{person.row.pseudonym} withdrew after 1 of 2 pages and trials, which erased their answers."
    assert list(study.events.values_list("actor", "text")) == [("(participant)", line)]


def test_withdrawing_by_link_deletes_the_consoles_copy_of_the_export(study):
    person = kit.Person(study, "?PROLIFIC_PID=a").start().finish()
    history.close(study, "ada")
    job = reports.request(study, User.objects.create(username="ada"), Pool.REAL).job
    name = default_storage.save(f"reports/{job.key}-data.zip", ContentFile(b"their answers"))
    Job.objects.filter(pk=job.pk).update(state="done", result={"stored": {"data": name}})
    person.client.post(person.base + "withdraw")
    assert not default_storage.exists(name)


def test_erasing_all_ids_keeps_the_answers(study, tmp_path):
    kit.Person(study, "?PROLIFIC_PID=abc123def").start().finish()
    before = kit.exported(study, tmp_path / "out")
    with pytest.raises(StudyError, match="close the study first"):
        withdraw.erase_identities(study)
    history.close(study, "ada")
    assert withdraw.erase_identities(study) == 1
    assert "abc123def" not in everything_stored()
    assert kit.exported(study, tmp_path / "out") == before
    with pytest.raises(StudyError, match="nobody"):
        withdraw.erase_person(study, "abc123def")


def test_a_withdrawal_does_not_wait_for_a_running_export(study):
    """While it waited, nobody else's answer could be stored."""
    person, reading, done = kit.Person(study, "?PROLIFIC_PID=a").start().finish(), threading.Event(), threading.Event()
    counts = []

    def read():
        with snapshot():
            counts.append(Response.objects.count())
            reading.set()
            counts.extend([done.wait(20), Response.objects.count()])
        connection.close()

    (reader := threading.Thread(target=read)).start()
    reading.wait()
    withdraw.withdraw(person.row)
    done.set()
    reader.join()
    assert (counts, Response.objects.count()) == ([2, True, 2], 0)


def test_pages_allow_nothing_from_elsewhere_and_escape_what_researchers_wrote(small):
    markup = "<script>alert(1)</script>"
    study = small(
        items=2, title=markup, files={"consent.md": markup}, flow=[FLOW[0], {"trials": kit.TRIALS | {"ask": markup}}]
    )
    person = kit.Person(study).start()
    assert markup not in person.stage["html"]
    for path in (entry_path(study), person.base, person.base + "withdraw", "/missing"):
        page = person.client.get(path)
        assert markup not in page.text
        sources = {word for rule in page["Content-Security-Policy"].split("; ") for word in rule.split()[1:]}
        assert sources == {"'none'", "'self'", "blob:"}
        assert (page["Referrer-Policy"], page["Cache-Control"]) == ("same-origin", "no-store")


def test_the_deployment_check_is_clean_behind_https(cli):
    cli.environment["SECONDGUESS_URL"] = "https://study.invalid"
    done = cli.run("check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr
    assert (cli.home / "secret-key").stat().st_mode & 0o777 == 0o600
