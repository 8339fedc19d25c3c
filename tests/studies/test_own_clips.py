import os
import shutil

import av
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from studies.protocols.frozen import frozen
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.support import public_data

CLEAN = (
    "clip,condition,file,answer\nc0,plain,c0plain.mp4,left\nc0,saliency,c0saliency.mp4,left\nc1,,c1plain.mp4,right\n"
)


def clips(folder, table):
    bundle = load(kit.write_study(folder, files={"clips.csv": table}))
    return [
        (clip.name, clip.answer, [(row.levels, row.file) for row in clip.rows])
        for clip in bundle.study.clips["main"].clips(bundle.materials)
    ]


def panels(study):
    return {(s.item, s.condition): s.content.sides[0].panels[0] for s in frozen(study.protocol_id).stimuli.values()}


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace(",", ", "),
        "My clips,,,\n,,,\n" + CLEAN.replace("\nc1", "\n\n,,,\nc1"),
        CLEAN.replace("clip,condition,file,answer", "Clip,CONDITION,File,Right answer").replace(",plain,", ",Plain,"),
        CLEAN.replace("saliency.mp4,left", "saliency.mp4,LEFT").replace(",c0plain", ",.\\c0plain"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, table):
    assert clips(tmp_path, table) == clips(tmp_path, CLEAN)


def test_an_accent_typed_apart_is_the_same_name(tmp_path):
    apart, joined = (CLEAN.replace("c0,", f"caf{letter},") for letter in ("e\u0301", "\xe9"))
    assert clips(tmp_path, apart) == clips(tmp_path, joined)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("c0,saliency", "c0,salience", "clips.csv:3: there is no level 'salience'. Did you mean 'saliency'?"),
        ("c0,saliency", "c0,plain", "clips.csv:3: the clip 'c0' is listed twice"),
        ("saliency.mp4,left", "saliency.mp4,right", "clips.csv:3: the clip 'c0' has the answer 'left' in another row"),
        ("c1plain.mp4", "gone.mp4", "clips.csv:4: there is no file gone.mp4"),
        ("c1,,", "c1,plain,", "the clip 'c1' has no row for the condition 'saliency'"),
        (",file,", ",video,", "needs a header line with the columns clip, file"),
        ("c1,,", "=c1,,", "clips.csv:4: '=c1' cannot be a name"),
        ("c1,,", "c\0,,", "clips.csv is not UTF-8 text"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, right, wrong, message):
    with pytest.raises(InvalidStudy) as caught:
        clips(tmp_path, CLEAN.replace(right, wrong))
    assert message in str(caught.value)


def test_real_videos_become_plain_h264_with_the_index_at_the_front(database, tmp_path):
    file = kit.write_study(tmp_path, files={"clips.csv": CLEAN})
    for name, ours in {"agent1_random_9.mp4": "c0plain.mp4", "agent1_random_lrp_9.mp4": "c0saliency.mp4"}.items():
        shutil.copyfile(public_data(f"huber-2021/{name}"), tmp_path / ours)
    panel = panels(kit.publish(file))["c0", "saliency"]

    with av.open(tmp_path / "c0saliency.mp4") as given, av.open(default_storage.path(panel.file)) as made:
        [stream] = made.streams
        assert (stream.codec_context.name, stream.format.name) == ("h264", "yuv420p")
        assert stream.frames == given.streams.video[0].frames
        assert panel.seconds == pytest.approx(given.duration / av.time_base, abs=0.1)
    data = default_storage.open(panel.file).read()
    assert data.index(b"moov") < data.index(b"mdat")


def test_pictures_lose_their_metadata_and_unequal_conditions_get_a_warning(database, tmp_path):
    table = CLEAN.replace("c0plain.mp4", "a.jpg").replace("c0saliency.mp4", "b.gif")
    file = kit.write_study(tmp_path, files={"clips.csv": table})
    Image.new("RGB", (41, 31), "red").save(tmp_path / "a.jpg", comment="the plain condition")
    first, *rest = (Image.new("RGB", (41, 31), colour) for colour in ("red", "green", "blue"))
    first.save(tmp_path / "b.gif", save_all=True, append_images=rest, duration=200)
    study = kit.publish(file)

    picture, animation = panels(study)["c0", "plain"], panels(study)["c0", "saliency"]
    assert (picture.kind, animation.kind, animation.seconds) == ("image", "video", pytest.approx(0.6))
    assert b"plain" not in default_storage.open(picture.file).read()
    assert [warning.split(":")[0][-6:] for warning in study.protocol.findings["warnings"]] == ["length", "n size"]


@pytest.mark.parametrize(
    "content", [b"", b"not a video", b"ffconcat version 1.0\nfile c1plain.mp4\n", kit.video(0)[:900]]
)
def test_a_file_that_is_no_video_fails_by_its_name(database, tmp_path, content):
    file = kit.write_study(tmp_path, items=2)
    (tmp_path / "c0plain.mp4").write_bytes(content)
    protocol = kit.render(file)
    assert (protocol.state, protocol.error[:22]) == ("failed", "c0plain.mp4 is damaged")


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("clips.csv", 1_000_001, "clips.csv is larger than 1,000 kB$"),
        ("c0plain.mp4", 500_000_001, "c0plain.mp4 is larger than 500 MB"),
    ],
)
def test_a_file_that_is_too_large_is_refused_unread(tmp_path, name, size, message):
    file = kit.write_study(tmp_path, items=2)
    os.truncate(tmp_path / name, size)
    with pytest.raises(InvalidStudy, match=message):
        load(file)


@pytest.mark.parametrize(
    ("column", "cell", "task", "warning"),
    [
        ("advice", "left", "predict-action", "no block has `advice`, so the column `advice` of clips.csv is ignored"),
        ("options", "left; right", "rate-clip", "rate-clip has its own options, so it ignores the column `options`"),
    ],
)
def test_a_column_that_would_do_nothing_is_warned_of(tmp_path, column, cell, task, warning):
    rows = [f"clip,file,answer,{column}", "c0,c0.mp4,left,", "c1,c1.mp4,right,"]
    rows += [f"c0,,,{cell}"] if column == "advice" else [f"c2,c2.mp4,left,{cell}"]
    keys = {"conditions": [], "flow": [{"trials": {"task": task, "clips": "main"}}]}
    assert warning in " ".join(load(kit.write_study(tmp_path, files={"clips.csv": "\n".join(rows)}, **keys)).warnings)
