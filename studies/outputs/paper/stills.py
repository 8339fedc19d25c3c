"""A stored picture or video as one still."""

import io

from django.core.files import File
from django.core.files.storage import default_storage
from PIL import Image

LARGEST = (800, 800)


def still(file: str, kind: str) -> bytes | None:
    """As PNG or JPEG. Of a video it is the last frame. None if it is lost or damaged, which stops no export."""
    import av  # the web process loads this module, and seldom gets here

    try:
        return _encoded(file, kind)
    except (OSError, ValueError, av.FFmpegError):
        return None


def _encoded(file: str, kind: str) -> bytes:
    with default_storage.open(file) as stored:
        read = _last_frame if file.endswith(".mp4") else _drawn if file.endswith(".svg") else Image.open
        picture = read(stored).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    flat.thumbnail(LARGEST)
    flat.save(buffer := io.BytesIO(), kind, quality=90, subsampling=0)
    return buffer.getvalue()


def _drawn(stored: File) -> Image.Image:
    """Only our own boards are stored as SVG, and they need no fonts."""
    import resvg_py

    return Image.open(io.BytesIO(resvg_py.svg_to_bytes(stored.read().decode(), skip_system_fonts=True)))


def _last_frame(stored: File) -> Image.Image:
    import av

    with av.open(stored, "r", format="mp4") as video:
        video.seek(video.duration or 0)
        last = None
        for last in video.decode(video=0):  # noqa: B007
            pass
        if last is None:
            raise OSError("the video has no frame")
        return last.to_image()
