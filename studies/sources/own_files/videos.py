"""Reads a researcher's video with the colours, shape and length that its file states."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from PIL import Image

from studies.errors import StudyError
from studies.sources.own_files.footage import EXACT, Footage, check_length, check_size
from studies.sources.own_files.pictures import on_white

# Not the formats that are playlists: those would make FFmpeg open the files and addresses that they name.
CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,ogg,asf,flv", "protocol_whitelist": "file"}
WIDE_GAMUTS = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)
KEEPING_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop a WebM's transparency
SLACK_SECONDS = 0.2  # by which a whole file may fall short of its stated length, besides one frame


@contextmanager
def footage(source: Path) -> Iterator[Footage]:
    with av.open(str(source), options=CONTAINERS) as given:
        if not given.streams.video:
            raise StudyError("has no picture")
        track = given.streams.video[0]
        check_size(track.width, track.height)
        check_length(_stated_seconds(given))
        rate = Fraction(track.guessed_rate or 30).limit_denominator(1001)
        frames = _decoded(given, rate)
        if (first := next(frames, None)) is None:
            raise StudyError("is damaged or cut short")
        shape, reformatter = Fraction(track.sample_aspect_ratio or 1), VideoReformatter()
        shown = ((_shown(frame, reformatter), until) for frame, until in _timed(chain([first], frames), rate))
        yield Footage(shown, rate, 1 / shape if first.rotation % 180 else shape, bool(given.streams.audio))


def _stated_seconds(given: InputContainer) -> float:
    track = given.streams.video[0]
    if given.format.name == "avi":  # for which FFmpeg scales the length down to the bytes that are there
        return float(track.frames * (track.time_base or 0))
    return (given.duration or 0) / av.time_base


def _decoded(given: InputContainer, rate: Fraction) -> Iterator[av.VideoFrame]:
    """The stated length is that of the longest track, so the sound counts toward it too."""
    track = given.streams.video[0]
    decoder, reached = track.codec_context, 0.0
    if any(key.lower() == "alpha_mode" for key in track.metadata) and decoder.name in KEEPING_ALPHA:
        decoder = av.CodecContext.create(KEEPING_ALPHA[decoder.name], "r")  # type: ignore[assignment]
    for packet in given.demux():
        if (start := packet.dts if packet.pts is None else packet.pts) is not None:
            reached = max(reached, float((start + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == track.index:
            if packet.is_corrupt:
                raise StudyError("is damaged or cut short")
            for frame in decoder.decode(packet):
                frame.time_base = track.time_base
                yield frame
    if reached < (stated := _stated_seconds(given)) - SLACK_SECONDS - 1 / rate:
        raise StudyError(f"is damaged or cut short: it should last {stated:.1f} s, and ends after {reached:.1f} s")


def _timed(frames: Iterator[av.VideoFrame], rate: Fraction) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame shows until the next, and the last for its own duration. Screen recordings hold some for long."""
    shown = next(frames)
    origin, now = 0.0 if shown.pts is None else shown.time, 0.0
    for frame in frames:
        now = now + float(1 / rate) if frame.pts is None else frame.time - origin
        yield shown, now
        shown = frame
    yield shown, now + float((shown.duration or 0) * (shown.time_base or 0) or 1 / rate)


def _shown(frame: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
    check_size(frame.width, frame.height)
    see_through = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
    wide = frame.color_primaries in WIDE_GAMUTS
    if not (see_through or wide or frame.rotation):
        return frame
    rgba = reformatter.reformat(
        frame,
        format="rgba",
        interpolation=EXACT,
        dst_color_primaries=ColorPrimaries.BT709 if wide else None,
        dst_color_trc=ColorTrc.IEC61966_2_1 if wide else None,
    )
    return av.VideoFrame.from_image(on_white(Image.fromarray(rgba.to_ndarray())).rotate(frame.rotation, expand=True))
