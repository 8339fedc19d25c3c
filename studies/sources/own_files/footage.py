"""Frames with their times, from a video or an animated picture, and the H.264 that is made of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from saliency.drawing.video import COLOUR_TAGS
from studies.errors import StudyError

MAX_SECONDS = 1200
MAX_PIXELS = 4096 * 4096
MAX_RATE = 60
LARGEST = 1920  # longer edges are scaled down to this
SMALLEST = 480  # smaller videos are enlarged by a whole number, so that pixel art stays sharp
PIXEL_LIMIT = f"the limit is {MAX_PIXELS // 1_000_000} million pixels. Scale it down"
EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP


@dataclass(frozen=True)
class Footage:
    frames: Iterator[tuple[av.VideoFrame, float]]  # upright and opaque, each with the second until which it shows
    rate: Fraction
    pixel_shape: Fraction = Fraction(1)  # width over height
    has_sound: bool = False


def encode(footage: Footage, out: Path) -> tuple[int, int, float]:
    """H.264 in yuv420p at a constant rate, with the index at the front, and without sound or metadata. Returns the
    width, the height and the seconds."""
    rate, reformatter, count = min(footage.rate, Fraction(MAX_RATE)), VideoReformatter(), 0
    with av.open(out, "w", options={"movflags": "+faststart"}) as made:
        # With mbtree, the same file can come out as other bytes, and a lost one could not be made as it was.
        options = {"crf": "20", "preset": "veryfast", "x264-params": f"mbtree=0:{COLOUR_TAGS}"}
        stream = made.add_stream("libx264", rate, options)
        for frame, until in footage.frames:
            check_length(until)
            if count == 0:
                stream.width, stream.height = _fitted(frame.width * footage.pixel_shape, frame.height)
            if (due := max(1, round(until * rate))) > count:
                scaled = _scaled(reformatter, frame, stream.width, stream.height)
                for number in range(count, due):
                    scaled.pts, scaled.time_base = number, 1 / rate
                    made.mux(stream.encode(scaled))
                count = due
        if count == 0:
            raise StudyError("is damaged or cut short")
        made.mux(stream.encode())
        return stream.width, stream.height, float(count / rate)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise StudyError(f"is too large: it is {width} by {height} pixels, and {PIXEL_LIMIT}")


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise StudyError(f"is longer than {MAX_SECONDS // 60} minutes")


def _scaled(reformatter: VideoReformatter, frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    enlarged = width > frame.width and width % frame.width == height % frame.height == 0
    scaled = reformatter.reformat(
        frame,
        width,
        height,
        "yuv420p",
        dst_colorspace=Colorspace.ITU601,
        dst_color_range=ColorRange.MPEG,
        interpolation=EXACT | (Interpolation.POINT if enlarged else Interpolation.AREA),
    )
    scaled.pict_type = 0  # the encoder would otherwise copy the source's choice of key frames
    return scaled


def _fitted(width: Fraction, height: int) -> tuple[int, int]:
    longest = max(width, Fraction(height))
    scale = LARGEST / longest if longest > LARGEST else 2 * -(-SMALLEST // (2 * longest)) if longest < SMALLEST else 1
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)
