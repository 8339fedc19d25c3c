"""Reads a researcher's picture, still or animated, as a browser would show it on a white page."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from studies.errors import StudyError
from studies.sources.own_files.footage import LARGEST, PIXEL_LIMIT, Footage, check_length, check_size

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
ANIMATED = ("PNG", "GIF", "WEBP", "AVIF")  # the further pictures of a JPEG or TIFF are previews or pages
SHORTEST_MS, USUAL_MS = 10, 100  # browsers show a frame that asks for no more than the first for the second
WHITE = {"I": 65535, "F": 1}  # by the first letter of a deep grey mode


def opened(path: Path) -> Image.Image | None:
    """None if it is no picture."""
    with _reading(), warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        try:
            with Image.open(path, formats=FORMATS) as header:
                check_size(*header.size)
        except UnidentifiedImageError:
            return None
        return Image.open(path, formats=FORMATS)


def still(picture: Image.Image) -> Image.Image:
    with _reading():
        shown = _shown(picture)
    shown.thumbnail((LARGEST, LARGEST))
    return shown


def animation(picture: Image.Image) -> Footage | None:
    """None if it is a still."""
    with _reading():
        if picture.format not in ANIMATED or not getattr(picture, "is_animated", False):
            return None
    times = []
    for until in _times(picture):
        check_length(until / 1000)
        times.append(until)

    def frames() -> Iterator[tuple[av.VideoFrame, float]]:
        for until in _times(picture):
            yield av.VideoFrame.from_image(_shown(picture)), until / 1000

    return Footage(frames(), Fraction(1000, math.gcd(USUAL_MS, *times)))


def on_white(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def _times(picture: Image.Image) -> Iterator[int]:
    """Goes to each frame in turn, and yields the millisecond until which it shows."""
    until = 0.0
    with _reading():
        # An animated PNG may start with a picture for programs that cannot animate.
        for number in range(int(picture.info.get("default_image", 0)), getattr(picture, "n_frames", 1)):
            picture.seek(number)
            check_size(*picture.size)
            picture.load()
            asked = picture.info.get("duration", 0)
            until += asked if asked > SHORTEST_MS else USUAL_MS
            yield round(until)


def _shown(picture: Image.Image) -> Image.Image:
    """Upright, in 8-bit sRGB."""
    upright = _eight_bits(ImageOps.exif_transpose(picture))
    if not (profile := picture.info.get("icc_profile")):
        return on_white(upright)
    colours = upright.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(upright.mode, "RGBA"))
    try:
        converted = ImageCms.profileToProfile(
            colours, BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:  # browsers too pass over a profile that does not fit
        return on_white(upright)
    assert converted
    converted.putalpha(upright.convert("RGBA").getchannel("A"))
    return on_white(converted)


def _eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow would cut deep grey off at 255."""
    if (white := WHITE.get(picture.mode[0])) is None:
        return picture
    values = np.asarray(picture)
    if not 0 <= values.min() <= values.max() <= white:
        raise StudyError(
            f"has grey values outside 0 to {white:,}, so its black and white are unknown. Save it as a PNG"
        )
    grey = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    if "transparency" in picture.info:
        grey.putalpha(Image.fromarray(values != picture.info["transparency"]))
    return grey


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise StudyError(f"is too large: {PIXEL_LIMIT}") from None
    except (OSError, EOFError, SyntaxError, ValueError, IndexError, struct.error):
        raise StudyError("is damaged or cut short") from None
