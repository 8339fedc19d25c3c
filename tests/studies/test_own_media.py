"""A researcher's files keep their length, colour, transparency and shape. tests/browser reads colours back too."""

from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image, ImageCms

from studies.errors import StudyError
from studies.jobs.payloads import Conversion
from studies.models import Job
from studies.protocols.content import Drawn
from studies.sources.own_files.jobs import convert
from studies.storage.files import store
from tests.support import ROOT

CASES = ROOT / "tests/fixtures/media"
RED, WHITE = (224, 32, 32), (255, 255, 255)


def converted(path):
    payload = Conversion(upload=store(f"uploads/{path.name}", path), name=path.name)
    return Drawn.of(convert(Job(key="a" * 64), None, payload)).side.panels[0]


def frames(panel):
    if panel.kind == "image":
        return [np.asarray(Image.open(default_storage.path(panel.file)), int)]
    with av.open(default_storage.path(panel.file)) as video:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]


def film(path, codec, pixels="yuv420p", count=50, sound=0, rotation=0, shape=None, options=None):
    """25 frames a second of 64 by 48. The left half is red, and the right is transparent noise."""
    with av.open(path, "w") as out:
        stream = out.add_stream(codec, 25, options, width=64, height=48, pix_fmt=pixels)
        audio = out.add_stream("mp2", 32000, layout="mono") if sound else None
        if rotation:
            stream.set_display_rotation(rotation)
        if shape:
            stream.codec_context.sample_aspect_ratio = shape
        for number in range(count):
            rgba = np.random.default_rng(number).integers(0, 255, (48, 64, 4), np.uint8)
            rgba[:, :32], rgba[:, 32:, 3] = (*RED, 255), 0
            out.mux(stream.encode(av.VideoFrame.from_ndarray(rgba, "rgba")))
        out.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000 * sound), np.int16), "s16", "mono")
            silence.sample_rate = 32000
            out.mux([*audio.encode(silence), *audio.encode()])
    return path


@pytest.mark.parametrize(
    ("name", "seconds"), [("freeze.gif", 3.0), ("hold800.gif", 1.7), ("anim.webp", 1.0), ("alpha.png", 1.0)]
)
def test_an_animation_lasts_as_long_as_its_frames_say_and_rests_on_the_last(name, seconds):
    panel = converted(CASES / name)
    shown = frames(panel)
    assert (panel.kind, panel.seconds, len(shown)) == ("video", pytest.approx(seconds), round(10 * seconds))
    assert np.abs(shown[9] - shown[-1]).mean() < 0.5 < np.abs(shown[0] - shown[-1]).mean()


def test_frames_without_a_delay_last_a_tenth_of_a_second_as_in_browsers(tmp_path):
    first, *rest = (Image.new("RGB", (8, 8), colour) for colour in ("red", "green", "blue"))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[0, 10, 40])
    assert converted(tmp_path / "a.gif").seconds == pytest.approx(0.24)


def test_transparency_becomes_white(tmp_path):
    assert frames(converted(CASES / "alpha.png"))[0][0, 0] == pytest.approx(WHITE, abs=2)
    for name, codec, pixels in [("a.webm", "libvpx-vp9", "yuva420p"), ("a.mov", "qtrle", "argb")]:
        last = frames(converted(film(tmp_path / name, codec, pixels, count=2)))[-1]
        assert (*last[99, 9], *last[99, -9]) == pytest.approx((*RED, *WHITE), abs=5)


def test_pixels_that_are_not_square_are_stretched_before_a_video_is_turned(tmp_path):
    panel = converted(CASES / "sar.mp4")
    assert (panel.width, panel.height) == (640, 360)
    panel = converted(film(tmp_path / "a.mp4", "libx264", count=2, rotation=90, shape=Fraction(2)))
    assert panel.height / panel.width == pytest.approx(128 / 48)
    assert frames(panel)[0][-9, 99] == pytest.approx(RED, abs=5)


def test_deep_pictures_and_videos_keep_their_shades(tmp_path):
    [grey] = frames(converted(CASES / "g16.png"))
    assert list(grey[32, :, 0]) == list(range(256))
    Image.fromarray(np.full((4, 4), 0.2, np.float32)).save(tmp_path / "a.tif")
    assert frames(converted(tmp_path / "a.tif"))[0][0, 0, 0] == 51
    deep = film(tmp_path / "a.mkv", "ffv1", "yuv444p10le", count=2)
    assert frames(converted(deep))[0][99, 9] == pytest.approx(RED, abs=3)
    Image.fromarray(np.full((4, 4), 7.5, np.float32)).save(tmp_path / "b.tif")
    with pytest.raises(StudyError, match=r"b\.tif has grey values outside 0 to 1"):
        converted(tmp_path / "b.tif")


def test_a_colour_profile_is_applied_before_it_is_dropped(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    picture = Image.new("RGBA", (4, 4), (*RED, 255))
    picture.putpixel((0, 0), (0, 0, 0, 0))
    picture.save(tmp_path / "a.png", icc_profile=swapped)
    [shown] = frames(converted(tmp_path / "a.png"))
    assert (*shown[2, 2], *shown[0, 0]) == pytest.approx((*RED[::-1], *WHITE), abs=1)


def test_a_video_in_display_p3_is_brought_to_srgb(tmp_path):
    """By the matrix of CSS Color 4, (224, 32, 32) in Display P3 is (244, 0, 12) in sRGB, with green out of range."""
    tags = {"x264-params": "colorprim=smpte432:transfer=iec61966-2-1:colormatrix=smpte170m", "qp": "1"}
    shown = frames(converted(film(tmp_path / "a.mp4", "libx264", count=2, options=tags)))[0]
    assert shown[99, 9] == pytest.approx((244, 0, 12), abs=8)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "libx264"), ("a.webm", "libvpx"), ("a.avi", "mpeg4"), ("a.flv", "flv")],
)
def test_a_whole_video_keeps_its_length_and_half_of_it_is_refused(tmp_path, name, codec):
    path = film(tmp_path / name, codec, count=30)
    assert converted(path).seconds == pytest.approx(1.2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(StudyError, match=f"{name} is damaged"):
        converted(path)


@pytest.mark.parametrize("name", ["a.mkv", "a.mov", "a.ts"])
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, name):
    assert converted(film(tmp_path / name, "libx264", count=10, sound=2)).seconds == pytest.approx(0.4)


@pytest.mark.parametrize("name", ["freeze.gif", "alpha.png", "anim.webp", "g16.png"])
def test_half_a_picture_is_refused(tmp_path, name):
    data = (CASES / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(StudyError, match=f"{name} is damaged"):
        converted(tmp_path / name)


def test_a_cut_video_is_told_how_much_is_missing():
    with pytest.raises(StudyError, match=r"cut short: it should last 8\.0 s, and ends after 3\.0 s"):
        converted(CASES / "cut.mkv")


@pytest.mark.parametrize("edge", [5000, 10_000, 20_000])
def test_a_picture_that_is_too_large_is_called_so(tmp_path, edge):
    Image.new("1", (1, 1)).save(data := BytesIO(), "BMP")
    (tmp_path / "a.bmp").write_bytes(data.getvalue()[:18] + 2 * edge.to_bytes(4, "little") + data.getvalue()[26:])
    with pytest.raises(StudyError, match=r"a\.bmp is too large: .*16 million pixels"):
        converted(tmp_path / "a.bmp")


def test_the_transparent_shade_of_a_deep_grey_picture_becomes_white(tmp_path):
    Image.fromarray(np.array([[0, 257, 258]], np.uint16)).save(tmp_path / "a.png", transparency=257)
    assert list(frames(converted(tmp_path / "a.png"))[0][0, :, 0]) == [0, 255, 1]


def test_a_colour_profile_that_cannot_be_read_is_passed_over(tmp_path):
    Image.new("RGB", (4, 4), RED).save(tmp_path / "a.png", icc_profile=b"no profile")
    assert tuple(frames(converted(tmp_path / "a.png"))[0][0, 0]) == RED


def test_sound_alone_and_an_overlong_animation_are_refused(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as out:
        audio = out.add_stream("mp2", 32000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 3200), np.int16), "s16", "mono")
        silence.sample_rate = 32000
        out.mux([*audio.encode(silence), *audio.encode()])
    with pytest.raises(StudyError, match=r"a\.mkv has no picture"):
        converted(tmp_path / "a.mkv")
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "green"))
    first.save(tmp_path / "a.webp", save_all=True, append_images=[second], duration=[1_201_000, 1000])
    with pytest.raises(StudyError, match=r"a\.webp is longer than 20 minutes"):
        converted(tmp_path / "a.webp")
