"""Colour is the stimulus, so it is read back from the screen."""

from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from saliency.drawing.video import write_video
from studies.sources.own_files import videos
from studies.sources.own_files.footage import encode
from tests.support import ROOT

RED, GREEN, BLUE = (224, 32, 32), (32, 192, 64), (47, 184, 255)
LOADED = "video => video.readyState > 1 || new Promise((resolve) => video.addEventListener('loadeddata', resolve))"


def screen(page, path):
    """The video's first frame as Chromium shows it."""
    path.with_suffix(".html").write_text(f'<video src="{path.name}" width="320"></video>')
    page.goto(path.with_suffix(".html").as_uri())
    page.locator("video").evaluate(LOADED)
    return np.asarray(Image.open(BytesIO(page.locator("video").screenshot())).convert("RGB"), int)


def converted(source, out):
    with videos.footage(source) as footage:
        encode(footage, out)
    return out


def test_own_and_rendered_clips_show_their_colours(page, tmp_path):
    for name in ("c709.mp4", "full.mp4"):
        shown = screen(page, converted(ROOT / "tests/fixtures/media" / name, tmp_path / name))
        for colour in (RED, GREEN):
            assert (np.abs(shown - colour).max(axis=2) <= 4).mean() > 0.05, (name, colour)

    # Browsers guess by a video's height where it does not say which colours it means.
    for rows in (30, 210):
        bars = np.array([[RED, GREEN, BLUE]], np.uint8).repeat(rows, 0).repeat(60, 1)
        write_video([bars] * 2, 20, tmp_path / f"ours{rows}.mp4")
        with av.open(tmp_path / "untagged.mp4", "w") as out:
            stream = out.add_stream("libx264", 20, {"qp": "1"}, width=720, height=4 * rows)
            out.mux([*stream.encode(av.VideoFrame.from_ndarray(bars, "rgb24")), *stream.encode()])
        for clip in (tmp_path / f"ours{rows}.mp4", converted(tmp_path / "untagged.mp4", tmp_path / f"own{rows}.mp4")):
            shown = screen(page, clip)[20, [50, 160, 270]]
            assert shown.ravel() == pytest.approx([*RED, *GREEN, *BLUE], abs=4), clip.name
