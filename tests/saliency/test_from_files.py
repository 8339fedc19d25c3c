"""Results that were computed elsewhere: imported files, and the arrays of a recording."""

import av
import numpy as np
import pytest
from PIL import Image

from agents import AgentError
from agents.recorded import videos
from saliency import Explanation, SaliencyError
from saliency.imported import formats
from saliency.recorded.scoring import recorded_scores
from saliency.recorded.shot import RecordedShot
from saliency.shot import frames
from tests import recorded

SIZE = (40, 40)


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (np.uint8([[[10, 20, 30]]]), [10, 20, 30]),
        (np.uint8([[[0, 0, 255, 0]]]), [255, 255, 255]),
        (np.uint8([[[0, 0, 255, 51]]]), [204, 204, 255]),  # a fifth of it, on white
        (np.uint16([[100 * 257]]), [100, 100, 100]),
    ],
)
def test_a_picture_keeps_its_colours_at_every_step(pixels, expected, tmp_path):
    Image.fromarray(pixels).save(tmp_path / "one.png")
    assert formats.still(tmp_path / "one.png", 3, SIZE).tolist() == [[[expected]]] * 3


def test_a_picture_is_turned_upright_and_shrunk_in_proportion(tmp_path):
    pixels, exif = np.zeros((40, 160), np.uint8), Image.Exif()
    pixels[:, :80], exif[0x0112] = 255, 6  # Exif's orientation 6: the first column is the top
    Image.fromarray(pixels).save(tmp_path / "one.png", exif=exif)
    [shown] = formats.still(tmp_path / "one.png", 1, SIZE)
    assert (shown.shape, shown[0].min(), shown[-1].max()) == ((40, 10, 3), 255, 0)


@pytest.mark.parametrize(
    ("size", "kind", "steps", "cause"),
    [
        ((2, 2), "JPEG", 1, "no PNG picture"),
        ((4097, 4096), "PNG", 1, "is 4097 by 4096 pixels"),
        ((2, 2), "PNG", 1201, "with pictures the limit is 1,200"),
    ],
)
def test_a_picture_that_cannot_be_shown_is_refused(size, kind, steps, cause, tmp_path):
    Image.new("1", size).save(tmp_path / "one.png", kind)
    with pytest.raises(SaliencyError, match=cause):
        formats.still(tmp_path / "one.png", steps, SIZE)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones((2, 1, 1), complex), "holds complex128"),
        (np.ones((2, 1, 2049)), "limits are 2,048 a side"),
        (np.array([[[0]], [[np.inf]]]), "first in the map at index 1"),
    ],
)
def test_a_map_that_cannot_be_shown_is_refused(array, cause, tmp_path):
    np.save(tmp_path / "one.npy", array)
    with pytest.raises(SaliencyError, match=cause):
        formats.maps(tmp_path / "one.npy", 2)


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "one.mp4").write_text("step,score\n")
    with pytest.raises(SaliencyError, match="no MP4 video"):
        formats.video(tmp_path / "one.mp4", 2, 10, SIZE)


def test_words_lose_markdown_s_marks_and_lists_keep_theirs(tmp_path):
    (tmp_path / "one.md").write_text("# Why\n\n- the *ball*\n- the paddle\n\n3. wait\n4. `go`\n\nThen\nrest.")
    assert formats.words(tmp_path / "one.md") == "Why\n• the ball\n• the paddle\n3. wait\n4. go\nThen rest."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Grüße".encode("latin-1"), "not UTF-8"),
        ("Why".encode("utf-16-le"), "not UTF-8"),
        (b" \n", "has 0 characters"),
        (b"x" * 601, "has 601 characters, and needs 1 to 600"),
        (b"x" * 20_001, "larger than 20 kB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_words_that_cannot_be_shown_are_refused(content, cause, tmp_path):
    (tmp_path / "one.md").write_bytes(content)
    with pytest.raises(SaliencyError, match=cause):
        formats.words(tmp_path / "one.md")


def shown(**arrays):
    """Of the steps 1 and 2 of the array `mine`."""
    game = recorded.opened(recorded.game(0, steps=3) | arrays)
    return recorded_scores(game, 1, 3, Explanation(**recorded.recorded("mine")).scoring)


def test_a_recorded_picture_of_fractions_is_that_of_its_step():
    pictures = np.array([0, 0.2, 1]).reshape(3, 1, 1, 1) * np.array([1, 0, 1])
    assert shown(mine=pictures)["picture"].tolist() == [[[[51, 0, 51]]], [[[255, 0, 255]]]]


def test_recorded_bars_take_their_labels_and_alike_ones_are_told_apart():
    bars = np.arange(6).reshape(3, 2)
    scores = shown(mine=bars, mine_labels=np.array([b"Food", b"Risk"]))
    assert (scores["bars"].tolist(), scores["labels_bars"][0].tolist()) == ([[2, 3], [4, 5]], ["Food", "Risk"])
    assert shown(mine=bars, mine_labels=np.array(["Food"] * 2))["labels_bars"][0].tolist() == ["Food (1)", "Food (2)"]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"mine": np.array([0, 0, np.nan])}, "'mine' at step 2: it gives Bars with NaN"),
        ({"mine": np.ones((3, 2)), "mine_labels": np.array(["Food"])}, "'mine_labels' must be a list of 2 texts"),
        ({"mine": np.ones((3, 25))}, "the limit is 24 bars"),
        ({"mine": np.ones((3, 4, 4, 2))}, r"of the shape \(steps, 4, 4, 2\)"),
    ],
)
def test_a_recorded_array_that_cannot_be_shown_is_refused(arrays, cause):
    with pytest.raises(SaliencyError, match=cause):
        shown(**arrays)


def test_a_recording_has_no_known_score_so_hiding_it_leaves_a_picture_whole():
    pictures = np.random.default_rng(0).integers(0, 256, (3, 210, 160, 3), np.uint8)
    shot = RecordedShot(lambda steps: iter(pictures[steps]), (210, 160), 10, 1, 3, shown(mine=pictures))
    first = next(frames(shot, Explanation(**recorded.recorded("mine", hide_score=True)), None))
    assert np.array_equal(first[::2, -320::2], pictures[1]) and np.array_equal(first[::2, :320:2], pictures[1])


def write_mp4(path, count, *, sound=False):
    """Ten frames a second, or else only silence."""
    with av.open(path, "w") as file:
        track = file.add_stream("aac", 8000) if sound else file.add_stream("mpeg4", 10, width=16, height=16)
        for _ in range(count):
            if sound:
                frame = av.AudioFrame.from_ndarray(np.zeros((2, 1024), np.float32), "fltp", "stereo")
                frame.sample_rate = 8000
            else:
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
            file.mux(track.encode(frame))
        file.mux(track.encode())
    return path


def test_a_video_that_outlasts_its_clip_or_has_only_sound_is_refused(tmp_path):
    with pytest.raises(SaliencyError, match=r"has 6 frames in 0\.60 s.* clip's 4 steps, or to last the clip's 0\.40 s"):
        formats.video(write_mp4(tmp_path / "long.mp4", 6), 4, 10, SIZE)
    with pytest.raises(SaliencyError, match="has no picture"):
        formats.video(write_mp4(tmp_path / "sound.mp4", 2, sound=True), 4, 10, SIZE)


def test_a_recording_s_video_without_the_step_s_picture_is_refused(tmp_path):
    (text := tmp_path / "text.mp4").write_text("step,score\n")
    for path in (write_mp4(tmp_path / "short.mp4", 3), write_mp4(tmp_path / "sound.mp4", 4, sound=True), text):
        with path.open("rb") as file, pytest.raises(AgentError, match="cut short, too large or without a picture"):
            list(videos.frames(file, [3]))
