import csv
import zipfile
from io import BytesIO

import openpyxl
import pytest

from studies.models import Study
from studies.outputs.packs import pack, unpack
from studies.services import drafts
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.studies.console import lab

ROWS = [["Clip", "File", "Answer"], [1, "c0plain.mp4", "left"], [], [2, "c1plain.mp4", "right, then up"]]
BOOK = {"clips": {"main": {"table": "clips.xlsx"}}}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the clips"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in [["A title"], [], *rows]:
            sheet.append(row)
    book.save(data := BytesIO())
    return data.getvalue()


def scenes(folder, name, data, **keys):
    file = kit.write_study(folder, **keys)
    (folder / name).write_bytes(data)
    bundle = load(file)
    return bundle.scenes(bundle.study.blocks[0])


def test_a_workbook_reads_like_the_same_rows_in_csv(tmp_path):
    with (tmp_path / "rows").open("w", newline="") as file:
        csv.writer(file).writerows(ROWS)
    plain = scenes(tmp_path, "clips.csv", (tmp_path / "rows").read_bytes())
    assert scenes(tmp_path, "clips.xlsx", workbook(mine=ROWS), **BOOK) == plain and len(plain) == 2


def test_puzzles_come_from_a_workbook(tmp_path):
    keys = {"clips": {"main": {"puzzles": "p.xlsx", "count": 1}}, "conditions": []}
    keys["flow"] = [{"trials": {"task": "solve-puzzle", "clips": "main"}}]
    data = workbook(mine=[["FEN", "Move"], ["6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1", "Ra8#"]])
    assert [scene.answer for scene in scenes(tmp_path, "p.xlsx", data, **keys)] == ["a1a8"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"mine": [*ROWS, [3, "gone.mp4", "left"]]}, "clips.xlsx:7: there is no file gone.mp4"),
        ({"old": ROWS, "new": ROWS}, r"several sheets with these columns \(old, new\). Keep one"),
        ({}, "clips.xlsx: there is no column 'clip'"),
        (None, "clips.xlsx cannot be read as an xlsx workbook"),
        ({"mine": [*ROWS, *[[3, "x" * 30_000, "left"]] * 34]}, "clips.xlsx holds more than 1,000 kB of text"),
    ],
)
def test_a_mistake_in_a_workbook_is_named(tmp_path, sheets, message):
    with pytest.raises(InvalidStudy, match=message):
        scenes(tmp_path, "clips.xlsx", b"clip,file" if sheets is None else workbook(**sheets), **BOOK)


def test_an_uploaded_workbook_is_frozen_and_comes_back_from_a_pack(database, settings, tmp_path):
    lab.isolate(settings, tmp_path)
    owner, data = lab.Researcher("owner"), workbook(mine=ROWS)
    study = owner.draft(**BOOK)
    assert "No mistakes" in owner.do("upload", files=lab.file("clips.xlsx", data))
    protocol = owner.render()
    with (tmp_path / "pack.zip").open("wb") as out:
        pack(protocol, out)
    drafts.delete(study)
    assert unpack(tmp_path / "pack.zip").hash == protocol.hash
    assert drafts.checked(Study.objects.get()).texts == protocol.texts
    assert (settings.STUDIES_FOLDER / "small/clips.xlsx").read_bytes() == data


def test_a_workbook_that_unpacks_to_too_much_is_refused_unread(tmp_path):
    with zipfile.ZipFile(data := BytesIO(workbook(mine=ROWS)), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/media/image1.bmp", bytes(50_000_000))
    with pytest.raises(InvalidStudy, match="unpacks to more than 50 MB"):
        scenes(tmp_path, "clips.xlsx", data.getvalue(), **BOOK)
