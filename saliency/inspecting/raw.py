"""The numbers behind a clip, as an .npz file for other programs."""

import shutil
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from agents.playing import Step
from saliency.displays.kinds import BOXES, MESSAGES
from saliency.explanation import Explanation
from saliency.shot import Shot


class RawFile:
    """Observations wait in the temporary file `spool`, so that a long clip needs no more memory than a short one."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._shape: tuple[int, ...] = ()

    def add(self, step: Step) -> None:
        self._shape = step.observation.shape
        self._spool.write(step.observation.astype("<f4").tobytes())

    def write(self, shot: Shot, explanation: Explanation, path: Path) -> None:
        arrays: dict[str, Any] = {"actions": np.array(shot.recording.actions[shot.start : shot.stop])}
        if scores := shot.scores:
            names = ("scores", "critic_scores") if explanation.targets else ("scores",)
            arrays |= {key: scores[name] for key, name in zip(names, scores.scaled(explanation), strict=False)}
            arrays |= {} if explanation.targets else scores.arrays
            arrays |= {name: its for name, its in scores.arrays.items() if name == BOXES or its.dtype.kind == "U"}
        arrays.pop(MESSAGES, None)
        with path.open("wb") as file:
            np.savez(file, **arrays)
        with ZipFile(path, "a") as archive, archive.open("observations.npy", "w", force_zip64=True) as entry:
            header = {"descr": "<f4", "fortran_order": False, "shape": (len(shot), *self._shape)}
            np.lib.format.write_array_header_1_0(entry, header)
            self._spool.seek(0)
            shutil.copyfileobj(self._spool, entry)
