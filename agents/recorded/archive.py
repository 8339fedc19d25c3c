"""Reads an .npz a row at a time, and never unpickles. An error's words follow the file's name."""

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from agents.errors import AgentError

MOST_ARRAYS = 100
MOST_UNPACKED = 8_000_000_000  # bytes, of all arrays together
MOST_AT_ONCE = 64_000_000  # bytes of a row, or of an array that is read whole
HEADERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
DAMAGED = "is damaged, cut short, or no .npz file. Write it with numpy.savez_compressed"


class ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    by_columns: bool  # as a transposed array is saved, so that no row lies in one piece
    offset: int

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def has_row_for_each(self, steps: int) -> bool:
        """One more row is what came after the last action, which Gymnasium's RecordVideo and Minari keep too."""
        return self.shape[:1] in ((steps,), (steps + 1,))


class ArrayArchive:
    def __init__(self, file: IO[bytes]) -> None:
        with _reading():
            self._zip = ZipFile(file)
            members = [member for member in self._zip.infolist() if member.filename.endswith(".npy")]
            if len(self._zip.infolist()) > MOST_ARRAYS:
                raise AgentError(f"has more than {MOST_ARRAYS} arrays. Keep all steps of a kind in one array")
            if sum(member.file_size for member in self._zip.infolist()) > MOST_UNPACKED:
                raise AgentError(f"unpacks to more than {MOST_UNPACKED // 10**9} GB. Use smaller frames, or a video")
            if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in self._zip.infolist()):
                raise AgentError(DAMAGED)
            self.headers = {member.filename[:-4]: self._header(member.filename) for member in members}

    def _header(self, member: str) -> ArrayHeader:
        with self._zip.open(member) as stream:
            shape, by_columns, dtype = HEADERS[npy.read_magic(stream)](_Bounded(stream))
            header, name = ArrayHeader(shape, dtype, by_columns, stream.tell()), repr(member[:-4][:60])
        if dtype.hasobject:
            raise AgentError(
                f"has pickled Python objects in {name}, which are never read. Save numbers or text in a regular shape"
            )
        if min(shape, default=0) < 0 or header.offset + header.size != self._zip.getinfo(member).file_size:
            raise AgentError(DAMAGED)
        return header

    def verify(self) -> None:
        """Reading a few rows would not notice a wrong checksum."""
        with _reading():
            if self._zip.testzip():
                raise AgentError(DAMAGED)

    def whole(self, name: str) -> NDArray[Any]:
        header = self.headers[name]
        if header.size > MOST_AT_ONCE:
            advice = ". Save it with numpy.ascontiguousarray" if header.by_columns else ""
            raise AgentError(f"has more than {MOST_AT_ONCE // 10**6} MB in {name!r}{advice}")
        with _reading(), self._zip.open(f"{name}.npy") as stream:
            stream.seek(header.offset)
            flat = np.frombuffer(stream.read(header.size), header.dtype)
            return flat.reshape(header.shape, order="F" if header.by_columns else "C")

    def rows(self, name: str, steps: Iterable[int]) -> Iterator[NDArray[Any]]:
        """`steps` are in rising order."""
        header = self.headers[name]
        if header.by_columns:
            yield from map(self.whole(name).__getitem__, steps)
            return
        if (size := header.size // header.shape[0]) > MOST_AT_ONCE:
            raise AgentError(f"has more than {MOST_AT_ONCE // 10**6} MB a step in {name!r}")
        with _reading(), self._zip.open(f"{name}.npy") as stream:
            for step in steps:
                stream.seek(header.offset + step * size)
                yield np.frombuffer(stream.read(size), header.dtype).reshape(header.shape[1:])


class _Bounded:
    """NumPy would read a header of any stated length before it refuses a long one."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        if not 0 <= size <= 2**16:
            raise AgentError(DAMAGED)
        return self._stream.read(size)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except AgentError:
        raise
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, TokenError, OSError):
        raise AgentError(DAMAGED) from None
