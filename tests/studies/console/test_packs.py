import io
import json
import zipfile

import pytest
from django.urls import reverse

from studies.errors import StudyError
from studies.models import Job, Study
from studies.outputs import packs
from studies.protocols.frozen import frozen
from tests import kit
from tests.studies.console import lab
from tests.studies.test_commands import said


@pytest.fixture
def packed(small, settings, tmp_path):
    """The files of a pack from an installation that is then gone."""
    study, out = small(items=2, participants=lab.PROLIFIC), io.BytesIO()
    kit.Person(study, "?PROLIFIC_PID=abc123def").start().finish()
    packs.pack(study.protocol, out, with_codes=True)
    study.delete()
    Job.objects.all().delete()
    lab.isolate(settings, tmp_path / "elsewhere")
    with zipfile.ZipFile(out) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(files, path, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return path


def edited(files, change):
    change(index := json.loads(files["pack.json"]))
    return files | {"pack.json": json.dumps(index)}


def test_another_installation_runs_a_pack_unchanged_and_without_rendering(packed, owner, tmp_path):
    assert not any(b"abc123def" in content for content in packed.values())
    # As after a browser has unzipped it, and its owner has zipped the folder again.
    again = {f"small-pack/{name}": content for name, content in packed.items()} | {
        "__MACOSX/small-pack/._pack.json": ""
    }
    upload = lab.file("small.zip", zipped(again, tmp_path / "p.zip").read_bytes())
    owner.client.post(reverse("console:import_pack"), {"file": upload})
    lab.work()
    assert "Imported small" in lab.words(owner.client.get("/console/"))
    assert not list((tmp_path / "elsewhere/files/incoming").iterdir())
    assert "differ from what was last rendered" not in owner.read("editor")
    owner.do("start", wave="main", anyway="on")

    study, index = Study.objects.get(), json.loads(packed["pack.json"])
    assert study.protocol.hash == index["hash"] and not study.protocol.jobs.exists()
    person = kit.Person(study, "?PROLIFIC_PID=f00").start()
    shown = frozen(study.protocol_id).stimuli[person.row.stages.first().stimulus_id]
    panel = index["items"][shown.position]["stimuli"][shown.condition]["sides"][0]["panels"][0]
    assert lab.body(person.client.get(f"{person.base}media/0/0")) == packed[panel["file"]]
    assert "DONE42" in person.finish().stage["html"]
    with pytest.raises(StudyError, match="already a study named 'small'"):
        packs.unpack(tmp_path / "p.zip")


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"recruiter": "prolific", "codes": {"completed": "SECRET7"}}, {"recruiter": "prolific"}),
        ({"recruiter": "sona", "credit_url": "https://school.invalid/?experiment_id=7&credit_token=SECRET7"}, {}),
        ({"recruiter": "general", "parameter": "pid", "exits": {"completed": "https://panel.invalid/SECRET7"}}, {}),
    ],
)
def test_a_pack_is_the_study_without_what_grants_credit_or_pay(database, tmp_path, given, left):
    def written(people):
        return kit.write_study(tmp_path / "study", items=2, participants={"count": 4} | people)

    bare = kit.publish(written(left)).protocol.hash
    written(given)
    with (tmp_path / "study/study.yaml").open("a", encoding="utf-8") as file:
        file.write(f"# {given}\n" if left else "# Ask Ann first.\n")
    study = kit.publish(tmp_path / "study")
    printed = said("pack", "export", "small", "--out", path := tmp_path / "p.zip")[0]
    assert "--with-codes" in printed and "SECRET7" in Study.objects.get().protocol.source
    with zipfile.ZipFile(path) as file:
        assert not any(b"SECRET7" in file.read(name) for name in file.namelist())
    original = study.protocol.hash
    study.delete()
    assert f"protocol {original[:12]} without its" in said("pack", "import", path)[1]
    study = Study.objects.get()
    assert study.protocol.hash == bare != original
    assert left or "# Ask Ann first." in study.protocol.source
    assert kit.Person(study, "?PROLIFIC_PID=f00").start().finish().row.state == "completed"


def test_the_consoles_pack_has_the_codes_only_on_request(owner):
    def has_code(**form):
        with zipfile.ZipFile(io.BytesIO(lab.body(owner.client.post(owner.url("pack"), form)))) as archive:
            return b"DONE42" in archive.read("pack.json")

    owner.draft(items=2, conditions=None, participants=lab.PROLIFIC)
    owner.render()
    assert 'name="with_codes"' in owner.get("results").text
    assert (has_code(), has_code(with_codes="on")) == (False, True)


def test_a_bad_pack_is_refused_with_its_cause_and_leaves_nothing(packed, tmp_path):
    clip = next(name for name in packed if name.endswith(".mp4"))
    cases = [
        *(("leaves the archive", packed | {name: "x"}) for name in ("../x", "/x", "a/../../x", "..\\x", "C:x")),
        ("has been changed", packed | {clip: b"another video"}),
        ("it lacks stimuli/", {name: content for name, content in packed.items() if name != clip}),
        ("no study pack", {"study.yaml": "slug: small"}),
        ("pack.json is damaged", packed | {"pack.json": "[" * 100_000}),
        ("newer version", edited(packed, lambda index: index.update(format=4))),
        ("cannot name a file", edited(packed, lambda index: index["texts"].update({"../../x": "x"}))),
        ("it lacks ../secret-key", edited(packed, lambda index: index["items"][0].update(thumbnail="../secret-key"))),
        ("changed since it was frozen", edited(packed, lambda index: index["texts"].update({"consent.md": "Other"}))),
        ("do not fit", edited(packed, lambda index: index["items"].pop())),
        ("share a name", edited(packed, lambda index: index["texts"].update({"consent.md/x.md": "x"}))),
        ("pack.json is larger than 50 MB", packed | {"pack.json": " " * 50_000_001}),
        ("NUL", edited(packed, lambda index: index["findings"].update(warnings=["a\0"]))),
    ]
    for why, files in cases:
        with pytest.raises(StudyError, match=why):
            packs.unpack(zipped(files, tmp_path / "p.zip"))
    with pytest.raises(StudyError, match="unusually compressed"):
        packs.unpack(zipped(packed, tmp_path / "p.zip", zipfile.ZIP_BZIP2))
    (tmp_path / "p.zip").write_bytes(zipped(packed, tmp_path / "p.zip").read_bytes()[:-100])
    with pytest.raises(StudyError, match="cut short"):
        packs.unpack(tmp_path / "p.zip")
    assert not Study.objects.exists() and not list((tmp_path / "elsewhere").iterdir())


def test_a_pack_is_refused_by_its_unpacked_size(packed, tmp_path):
    with zipfile.ZipFile(path := zipped(packed, tmp_path / "p.zip"), "a") as file:
        file.writestr("padding", b"")
        file.getinfo("padding").file_size = 5_000_000_000  # The archive's list of files says so.
    assert path.stat().st_size < 100_000
    with pytest.raises(StudyError, match="a pack may hold"):
        packs.unpack(path)


def test_the_commands_import_a_pack_and_write_the_same_one_again(packed, cli, tmp_path):
    imported = cli.json("pack", "import", zipped(packed, tmp_path / "in.zip"))
    assert imported["protocol"] == json.loads(packed["pack.json"])["hash"] and "/s/" in imported["link"]
    with zipfile.ZipFile(
        cli.json("pack", "export", "small", "--with-codes", "--out", tmp_path / "out.zip")["file"]
    ) as file:
        assert json.loads(file.read("pack.json")) == json.loads(packed["pack.json"])
        assert set(file.namelist()) == set(packed)


def test_after_a_pilot_the_page_says_which_protocol_a_pack_holds(owner):
    def packed_hash(**form):
        with zipfile.ZipFile(io.BytesIO(lab.body(owner.client.post(owner.url("pack"), form)))) as archive:
            return json.loads(archive.read("pack.json"))["hash"]

    owner.draft(items=2, conditions=None)
    piloted = owner.render().hash
    owner.do("start", wave="pilot", people=2, anyway="on")
    owner.save("consent.md", "May we, please?")
    newer, page = owner.render().hash, owner.read("results")
    assert f"{newer[:12]} , which is under review" in page and f"{piloted[:12]} , which the pilot had" in page
    assert (packed_hash(), packed_hash(protocol=piloted)) == (newer, piloted)
    assert "has changed since" in owner.do("pack", protocol="0" * 64)
