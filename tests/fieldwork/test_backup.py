import json
import shutil
import threading
import zipfile
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection

from studies.errors import StudyError
from studies.models import Event, Membership, StartCount, Study
from studies.operating.backup import backup, restore, schema
from studies.protocols.frozen import frozen
from tests import kit
from tests.fieldwork.remote import Remote, query
from tests.servers import Running
from tests.support import Cli


def export_files(cli, folder):
    cli.json("export", "small", "--out", folder)
    files = {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.*")}
    manifest = json.loads(files["manifest.json"])
    history = [step | {"repeats": 0, "until": None} for step in manifest["history"]]  # each export is one more look
    return files | {"manifest.json": manifest | {"exported_at": None, "history": history}}


def test_a_backup_gives_the_same_export_on_the_other_database_and_the_study_goes_on(live, postgres, tmp_path):
    live.person("done").start().finish()
    halfway = live.person("halfway", "b" * 32).start()
    halfway.answer(reason='"é" 😀\n=1', rt_ms=1234.5)
    before = export_files(live.cli, tmp_path / "before")
    live.cli.json("backup", tmp_path / "backup.zip")
    other = {} if "DATABASE_URL" in live.cli.environment else {"DATABASE_URL": postgres.new_database()}
    new = Cli(tmp_path / "home", **other)

    new.json("restore", tmp_path / "backup.zip")

    assert export_files(new, tmp_path / "after") == before
    with Running(new, "serve", "--port", 0) as server:
        again = Remote(server.printed["address"], live.published, halfway.query, "b" * 32).start()
        assert (again.base, again.stage) == (halfway.base, halfway.stage)
        assert again.request(again.base + "media/1/0") == halfway.request(again.base + "media/1/0")
        assert Remote(server.printed["address"], live.published, "?PROLIFIC_PID=new").start().answer()
        assert ">DONE<" in again.finish().stage["html"]
    assert query(new, "SELECT COUNT(*) FROM django_migrations") == query(
        live.cli, "SELECT COUNT(*) FROM django_migrations"
    )


@pytest.fixture
def home(database, tmp_path, settings):
    """This process's files, in a folder of the test's own."""
    folder = tmp_path / "home"
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": folder / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    settings.AGENTS_FOLDER, settings.STUDIES_FOLDER = folder / "agents", folder / "studies"
    return folder


def wipe(home):
    call_command("flush", interactive=False)
    frozen.cache_clear()
    shutil.rmtree(home)


def state(home):
    kept = [model for model in apps.get_models(include_auto_created=True) if model is not StartCount]
    rows = {model: list(model.objects.order_by("pk").values()) for model in kept}
    return rows, {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}


def test_a_backup_holds_every_table_and_file_as_at_one_moment(home, small, tmp_path):
    study = small(items=2)
    person = kit.Person(study).start()
    Membership.objects.create(study=study, user=User.objects.create(username="ada"), role=3)
    Event.objects.create(study=study, actor="ada", text="published")
    for name in ("agents/mine.safetensors", "studies/é/pages/a.md"):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(name)
    before = state(home)

    def answer_meanwhile(done, total):
        if done == 1:
            (thread := threading.Thread(target=lambda: (person.finish(), connection.close()))).start()
            thread.join()

    backup(tmp_path / "backup.zip", answer_meanwhile)
    assert person.row.state == "completed"
    assert (tmp_path / "backup.zip").stat().st_mode & 0o777 == 0o600
    with pytest.raises(StudyError, match="exists already"):
        backup(tmp_path / "backup.zip")
    with pytest.raises(StudyError, match="holds data already"):
        restore(tmp_path / "backup.zip")

    wipe(home)
    restore(tmp_path / "backup.zip")
    assert state(home) == before


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name, content in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, content)
    return target


def with_contents(members, **keys):
    return members | {"backup.json": json.dumps(json.loads(members["backup.json"]) | keys)}


def test_a_bad_backup_is_refused_and_leaves_nothing(home, small, tmp_path):
    kit.Person(small(items=2)).start().finish()
    backup(good := tmp_path / "good.zip")
    wipe(home)
    table = "tables/studies.response.jsonl"
    for message, change in [
        ("leads out of it", lambda all: all | {"files/../../outside": "x"}),
        ("leads out of it", lambda all: all | {str(tmp_path / "outside"): "x"}),
        ("leads out of it", lambda all: all | {"agents/..\\outside": "x"}),
        ("newer version", lambda all: with_contents(all, format=2)),
        ("newer version", lambda all: with_contents(all, migrations=[["studies", "9999_later"]])),
        ("rows are missing", lambda all: all | {table: all[table].splitlines()[0]}),
        ("is damaged", lambda all: all | {table: all[table][:-9]}),
        ("is damaged", lambda all: {name: all[name] for name in all if not name.endswith(".mp4")}),
        ("no backup", lambda all: {"other.txt": "x"}),
    ]:
        with pytest.raises(StudyError, match=message):
            restore(rewritten(good, tmp_path / "bad.zip", change))
        assert not Study.objects.exists() and state(home)[1] == {} and not (tmp_path / "outside").exists()
    (tmp_path / "bad.zip").write_bytes(good.read_bytes()[:-100])
    with pytest.raises(StudyError, match="is damaged"):
        restore(tmp_path / "bad.zip")


def test_files_that_are_there_already_must_be_the_same(home, small, tmp_path):
    small(items=2)
    backup(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    clip = next(Path(home).rglob("*.mp4"))
    original = clip.read_bytes()
    clip.write_text("something else")
    with pytest.raises(StudyError, match="exists already, and differs"):
        restore(tmp_path / "backup.zip")
    clip.write_bytes(original)
    assert restore(tmp_path / "backup.zip").contents.rows["studies.study"] == Study.objects.count() == 1


def test_a_backup_from_before_a_migration_is_brought_up_to_date(home, small, tmp_path):
    kit.Person(small(items=2)).start().finish()
    now = schema.applied()
    try:
        schema.migrate_to([step for step in now if step[0] != "studies" or step[1] < "0008"])
        backup(tmp_path / "old.zip")
    finally:
        schema.migrate_to(now)
    before = state(home)  # as the migrations leave it
    wipe(home)
    assert ("studies", "0008_reveals") not in restore(tmp_path / "old.zip").contents.migrations
    assert (state(home), schema.applied()) == (before, now)


def test_the_use_of_a_revealed_panel_is_kept_by_the_migration_to_parts(home, small, tmp_path):
    flow = [{"trials": kit.TRIALS | {"condition": "plain", "reveal": True, "player": "free"}}]
    kit.Person(study := small(items=2, flow=flow)).start().finish()
    now, seen = schema.applied(), {"page": {"serial": 1, "panels": [{"watched": 1, "pauses": 3}]}}
    try:
        schema.migrate_to([step for step in now if step[0] != "studies" or step[1] < "0016"])
        with connection.cursor() as cursor:
            cursor.execute("SELECT MIN(id) FROM studies_response")
            cursor.execute(
                "INSERT INTO studies_reveal (response_id, viewings) VALUES (%s, %s)",
                [*cursor.fetchone(), json.dumps(seen)],
            )
    finally:
        schema.migrate_to(now)
    kit.exported(study, tmp_path / "out")
    [row] = kit.read_csv(next((tmp_path / "out").rglob("*panels*.csv")))
    assert row == row | {"trial": "1", "revealed": "1", "pauses": "3", "used": "1"}
