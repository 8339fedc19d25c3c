"""H.264 that every browser plays. The settings are the same for every clip, and no metadata describes it."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from agents.files import replacing

ZOOM = 4  # even, so that each pixel of the game has colour samples of its own in yuv420p
# Pixel art gains little from a slower search, which would take longer than scoring the frame. A constant
# quantiser keeps the game equally sharp with and without an overlay.
X264 = {"preset": "ultrafast", "qp": "24"}
# Unless x264 is given all four, Chromium guesses the matrix from the height. It rounds BT.709's blue more coarsely than
# BT.601's. With sRGB's curve a video shows a colour as a picture would.
COLOUR_TAGS = "colormatrix=smpte170m:range=tv:colorprim=bt709:transfer=iec61966-2-1"


def write_video(frames: Iterable[NDArray[np.uint8]], fps: float, out: Path, zoom: int = ZOOM) -> tuple[int, int, int]:
    """Encodes RGB frames one at a time, enlarged. Returns the width, the height and the number of frames."""
    reformatter, count, colours = VideoReformatter(), 0, "yuv420p" if zoom == 1 else "yuv444p"
    with replacing(out) as draft, av.open(draft, "w", "mp4", options={"movflags": "+faststart"}) as video:
        options = X264 | {"x264-params": f"cabac=1:{COLOUR_TAGS}"}
        stream = video.add_stream("libx264", rate=Fraction(fps).limit_denominator(100), options=options)
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        for count, picture in enumerate(frames, start=1):
            if zoom == 1:  # yuv420p needs sides of even length
                picture = np.ascontiguousarray(picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2])
            if count == 1:
                stream.height, stream.width = zoom * picture.shape[0], zoom * picture.shape[1]
            # Colours are converted before enlarging, on a sixteenth of the pixels.
            small = reformatter.reformat(av.VideoFrame.from_ndarray(picture, "rgb24"), format=colours, threads=1)
            video.mux(stream.encode(small if zoom == 1 else _enlarged(np.asarray(small.to_ndarray(), np.uint8), zoom)))
        video.mux(stream.encode())
        size = stream.width, stream.height
    return *size, count


def _enlarged(planes: NDArray[np.uint8], zoom: int) -> av.VideoFrame:
    """Nearest neighbour, from Y, U and V (3, rows, columns) to yuv420p."""
    _, rows, columns = planes.shape
    frame = av.VideoFrame(zoom * columns, zoom * rows, "yuv420p")
    for source, plane, times in zip(planes, frame.planes, (zoom, zoom // 2, zoom // 2), strict=True):
        # Multiplying by 0x0101... repeats each byte along the row, several times faster than `repeat`.
        wide = (source.astype(f"u{times}") * int("01" * times, 16)).view(np.uint8)
        target = np.frombuffer(memoryview(plane), np.uint8).reshape(rows, times, plane.line_size)
        target[..., : times * columns] = wide[:, None]
    return frame
