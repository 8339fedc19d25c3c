"""The console's stored export and report: when they are out of date, and that erased answers leave none behind."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings as site
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from studies.console.jobs import statistics
from studies.jobs import queue
from studies.jobs.workers.worker import work_once
from studies.models import Job, Role
from studies.outputs.export import materials
from studies.protocols import history
from studies.services import report_files, withdraw
from tests import kit
from tests.studies.console import lab

FLOW = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}]
SECRET = b"to be forgotten"


@pytest.fixture
def study(small):
    return small(items=2, flow=FLOW)


@pytest.fixture
def owner(study):
    return lab.Researcher("owner", study, Role.OWNER)


def on_disk():
    """The bytes of all that is stored or half made, with archives opened."""
    folders = (site.STUDIES_FOLDER.parent / "files/reports", site.HOME / report_files.UNFINISHED)
    contents = [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]
    archives = [zipfile.ZipFile(io.BytesIO(one)) for one in contents if zipfile.is_zipfile(io.BytesIO(one))]
    return b"".join([*contents, *(archive.read(name) for archive in archives for name in archive.namelist())])


def test_an_export_is_out_of_date_once_anything_in_it_would_differ(study, owner):
    def remade():
        owner.do("make_report", pool="real")
        lab.work()
        assert owner.get("download", "real", "report.html").status_code == 200
        return owner.read("results")

    slow = kit.Person(study).start()
    owner.do("unblind")
    assert "are out of date" not in remade()
    slow.answer()
    assert "out of date. More answers have come in. Make" in owner.read("results")
    kit.Person(study).start().finish()
    history.resize(study, 7, "owner")
    owner.do("close")
    reasons = "1 more person has started. 1 more person has finished. Set the number of participants to 7. Closed the"
    assert f"out of date. {reasons}" in owner.read("results")
    assert "are out of date" not in remade()
    slow.finish()
    page = owner.read("results")
    assert "out of date. 1 more person has finished. Make" in page and "Download the old data" in page
    assert "2 participants and 4 trials" in (page := remade()) and "are out of date" not in page


@pytest.mark.parametrize("moment", ["queued", "reading", "analysing", "storing", "finishing", "done", "killed"])
def test_erased_answers_are_in_no_file_whenever_the_erasure_comes(study, owner, monkeypatch, moment):
    gone = kit.Person(study).start().finish(reason=SECRET.decode()).row
    kit.Person(study).start().finish(reason="to be kept")
    owner.do("close")
    owner.do("make_report", pool="real")

    def erase_before(module, name):
        real = getattr(module, name)

        def once(*arguments, **keywords):
            monkeypatch.setattr(module, name, real)
            with ThreadPoolExecutor(1) as elsewhere:  # on a connection of its own, as the web server has
                elsewhere.submit(lambda: (withdraw.withdraw(gone), connection.close())).result()
            return real(*arguments, **keywords)

        monkeypatch.setattr(module, name, once)

    hooks = {
        "reading": (materials, "describe"),
        "analysing": (statistics, "_zipped"),
        "storing": (report_files, "store"),
        "finishing": (queue, "finish"),
    }
    if moment in hooks:
        erase_before(*hooks[moment])
        work_once()
    else:
        if moment == "done":
            lab.work()
        if moment == "killed":
            key = queue.claim().key
            default_storage.save(f"reports/{key}/.half.part", ContentFile(SECRET))
            (left := site.HOME / report_files.UNFINISHED / f"{key}-x").mkdir(parents=True)
            (left / "trials.csv").write_bytes(SECRET)
        assert (SECRET in on_disk()) == (moment != "queued")
        withdraw.withdraw(gone)
    assert SECRET not in on_disk()

    if moment == "done":
        assert not on_disk()
        assert "deleted, because someone's answers have been erased" in owner.read("results")
        owner.do("make_report", pool="real")
    lab.work()
    assert Job.objects.get(kind="report").state == "done" and SECRET not in on_disk()
    assert b"to be kept" in on_disk() and owner.get("download", "real", "report.html").status_code == 200
