import hashlib
import json
import re
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import openpyxl
import pandas as pd
import pytest
from django.db import connection

from analysis.reading.export import read_export, read_manifest
from benchmarks.load.site import grow
from studies.errors import StudyError
from studies.models import Participant, Response
from studies.outputs.export import export
from studies.services import withdraw
from tests import kit
from tests.support import program

PLAIN = ["😀 你好 é", 'She said "no", twice;\nthen left.', "back\\slash\ttab"]
RISKY = ["=1+1", "007", "12e345", "-5", "@SUM(A1)", "+cmd|'/c calc'!A0", "'quoted"]
NOTE = {"survey": {"questions": [{"name": "note", "ask": "Anything?", "type": "text"}]}}
FLOW = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}, NOTE]


def test_text_survives_in_pandas_r_and_a_spreadsheet(small, tmp_path):
    study, out, texts = (
        small(items=2, flow=FLOW),
        tmp_path / "out",
        [*PLAIN, *RISKY, "<r><b</r>", "nul\0 here\r\nand on"],
    )
    for text in texts:
        kit.Person(study).start().finish(reason=text, fields={"q0": [text]})
    files = export(study, out, xlsx=True).files
    in_csv = [*PLAIN, *(f"'{text}" for text in RISKY), "<r><b</r>", "nul here\nand on"]

    assert list(pd.read_csv(out / files["participants"].path)["note"]) == in_csv
    assert list(pd.read_csv(out / files["trials"].path)["reason"][::2]) == in_csv
    script = 'for (x in read.csv(commandArgs(TRUE), encoding="UTF-8")$note) cat(utf8ToInt(x), "\\n")'
    command = [program("Rscript"), "--default-packages=utils", "-e", script, out / files["participants"].path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert ["".join(chr(int(point)) for point in line.split()) for line in lines] == in_csv
    header, *rows = openpyxl.load_workbook(out / "data.xlsx")["participants"].rows
    cells = [row[[cell.value for cell in header].index("note")] for row in rows]
    assert [cell.value.strip() for cell in cells] == [*PLAIN, *RISKY, *in_csv[-2:]]
    assert {cell.data_type for cell in cells} == {"s"}


def test_the_folder_follows_psych_ds_and_agrees_with_its_manifest(small, tmp_path):
    study, out = small(items=2, flow=FLOW, slug="my-study_2"), tmp_path / "out"
    for _ in range(3):
        kit.Person(study).start().finish(fields={"q0": ["x"]})
    export(study, out)
    manifest, description = (json.loads((out / f"{n}.json").read_text()) for n in ("manifest", "dataset_description"))

    assert {name: file["rows"] for name, file in manifest["files"].items()} == {
        "trials": 6,
        "participants": 3,
        "items": 2,
    }
    columns = set()
    for file in manifest["files"].values():
        assert re.fullmatch(r"data/([a-z]+-[a-zA-Z0-9]+_)+data\.csv", file["path"])
        assert hashlib.sha256((out / file["path"]).read_bytes()).hexdigest() == file["sha256"]
        rows = kit.read_csv(out / file["path"])
        assert len(rows) == file["rows"]
        columns |= set(rows[0])
    assert {variable["name"] for variable in description["variableMeasured"]} == columns
    assert (description["@type"], description["@context"]) == ("Dataset", "https://schema.org/")
    protocol = json.loads((out / f"materials/protocol-{manifest['protocols'][0][:12]}.json").read_text())
    assert (protocol["study"]["flow"][2], len(protocol["stimuli"])) == (NOTE, 4)
    assert {"secondguess", "av"} <= manifest["software"].keys()


def test_times_are_utc_with_their_offset(small, tmp_path, settings):
    study, settings.TIME_ZONE = small(items=2), "Asia/Kolkata"
    kit.Person(study).start().finish()
    tables = kit.exported(study, tmp_path / "out")
    [person] = tables["participants"]
    times = [person["started_at"], *(row["answered_at"] for row in tables["trials"]), person["finished_at"]]
    assert times == sorted(times) and all(time.endswith("+00:00") for time in times)
    assert Response.objects.latest("created_at").created_at == Participant.objects.get().finished_at
    assert datetime.now(UTC) - datetime.fromisoformat(times[0]) < timedelta(minutes=20)


def test_a_large_export_is_whole_and_needs_no_more_memory(small, tmp_path):
    study, peaks = small(), []
    kit.Person(study).start().finish()
    for responses in (4000, 10_000):  # 500 people, with 2,000 of these, are read at once
        grow(study, responses)
        tracemalloc.start()
        files = export(study, tmp_path / "out").files
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (files["trials"].rows, files["participants"].rows) == (responses, responses // 4)
    assert (
        len({(row["participant"], row["item"]) for row in kit.read_csv(tmp_path / "out" / files["trials"].path)})
        == 10_000
    )
    assert peaks[1] < 1.5 * peaks[0]


def test_an_interrupted_export_leaves_the_earlier_one_and_nothing_else(small, tmp_path):
    study, out = small(), tmp_path / "exports" / "out"
    kit.Person(study).start().finish()
    earlier = export(study, out)
    grow(study, 400)

    def interrupt(*_):
        raise KeyboardInterrupt

    for folder in (out, out.with_name("new")):
        with pytest.raises(KeyboardInterrupt):
            export(study, folder, progress=interrupt)
    assert list(out.parent.iterdir()) == [out]
    assert len(kit.read_csv(out / earlier.files["trials"].path)) == 4


def test_exporting_again_drops_the_old_workbook_and_keeps_the_users_files(small, tmp_path):
    study, out = small(items=2), tmp_path / "out"
    person = kit.Person(study).start().finish()
    export(study, out, xlsx=True)
    (out / "notes.txt").write_text("mine")
    withdraw.withdraw(person.row)
    assert kit.exported(study, out)["trials"] == []
    assert ((out / "data.xlsx").exists(), (out / "notes.txt").read_text()) == (False, "mine")
    with pytest.raises(StudyError, match="not empty"):
        export(study, tmp_path)


def test_people_stay_on_their_protocol_after_an_amendment(small, tmp_path):
    early = kit.Person(small(items=2)).start()
    study = small(items=2, flow=FLOW, amend=True)
    kit.Person(study).start().finish(fields={"q0": ["new"]})
    early.finish()
    rows = kit.exported(study, tmp_path / "out")["participants"]
    assert [(row["protocol"], row["note"]) for row in rows] == [
        (early.row.protocol.hash, ""),
        (study.protocol.hash, "new"),
    ]


def test_the_codebook_has_every_wording_with_its_protocol(small, tmp_path):
    def flow(trial, *questions):
        survey = {"questions": [NOTE["survey"]["questions"][0], *questions]}
        return [FLOW[0], {"trials": kit.TRIALS | {"ask": trial}}, {"survey": survey}]

    trust, age = {"name": "trust", "type": "number", "optional": True}, {"name": "age", "ask": "Age?", "type": "number"}
    hashes = []
    for keys in (
        {"flow": flow("Where next?", trust | {"ask": "Do you trust it?"})},
        {"flow": flow("Where next?", trust | {"ask": "Do you trust it?"}), "title": "Another"},
        {"flow": flow("Which way?", trust | {"ask": "Do you distrust it?"}, age | {"optional": True})},
    ):
        study = small(items=2, amend=True, **keys)
        hashes.append(kit.Person(study).start().finish(fields={"q0": ["x"]}).row.protocol.hash[:12])
    export(study, tmp_path / "out")
    book = {row["column"]: row["description"] for row in kit.read_csv(tmp_path / "out/codebook.csv")}
    old, new = f"Protocols {hashes[0]}, {hashes[1]}:", f"Protocol {hashes[2]}:"
    assert book["trust"] == f'{old} "Do you trust it?" A number. {new} "Do you distrust it?" A number.'
    assert book["age"] == f'{old} No such column. {new} "Age?" A number.'
    assert re.fullmatch(f'{old} .*"Where next\\?". {new} .*"Which way\\?".', book["response"])
    assert book["note"].startswith('"Anything?"')


def test_exports_to_one_folder_take_turns(small, tmp_path):
    study, out = small(items=2), tmp_path / "exports" / "out"
    kit.Person(study).start().finish()

    def run(xlsx):
        with closing(connection):
            return export(study, out, xlsx=xlsx)

    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(run, [True, False] * 4))
    assert read_manifest(out) == max(made, key=lambda manifest: manifest.exported_at)
    assert (len(read_export(out).trials), read_export(out).warnings, list(out.parent.iterdir())) == (2, (), [out])
