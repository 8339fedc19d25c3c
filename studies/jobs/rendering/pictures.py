"""Stores still pictures."""

from collections import deque
from io import BytesIO
from pathlib import Path

import av
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from studies.protocols.content import Panel

THUMBNAIL = (240, 210)


def store_picture(name: str, picture: Image.Image) -> Panel:
    """As a PNG of the pixels alone. Metadata could tell the condition."""
    data = BytesIO()
    Image.frombytes("RGB", picture.size, picture.convert("RGB").tobytes()).save(data, "PNG")
    file = default_storage.save(f"{name}.png", ContentFile(data.getvalue()))
    return Panel(kind="image", file=file, width=picture.width, height=picture.height)


def store_thumbnail(name: str, source: Image.Image | Path) -> str:
    """A small copy of a picture, or of a video's last frame."""
    if isinstance(source, Path):
        with av.open(str(source)) as video:
            video.seek(video.duration or 0)
            small = deque(video.decode(video=0), maxlen=1)[0].to_image()
    else:
        small = source.copy()
    small.thumbnail(THUMBNAIL, Image.Resampling.BOX)
    return store_picture(f"{name}-small", small).file
