"""A method's unscaled numbers for a stretch of steps, and their file format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as DamagedStream

import numpy as np
from numpy.typing import NDArray

from agents.files import replacing
from saliency.displays.kinds import BOXES, FEATURE_NAMES, LABELS, MOST_BARS, OBJECTS, STRIDE, Arrays, heats, named
from saliency.errors import SaliencyError
from saliency.explanation import Explanation, Scoring

FORMAT = 2
SHOWN_BARS = 12  # of more than MOST_BARS


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array has one row per step from `start` on. docs/guides/explanations/methods.md lists the arrays of each
    method."""

    scoring: Scoring
    start: int
    arrays: Mapping[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.arrays:
            raise SaliencyError(f"these scores have no {name} array, only {', '.join(self.arrays)}.")
        return self.arrays[name]

    @property
    def stop(self) -> int:
        return self.start + len(self)

    def maps(self, explanation: Explanation) -> list[str]:
        """The names of the heat that lies on the game."""
        targets = [name for name in explanation.targets if name in self.arrays and self[name].ndim == 3]
        return targets or heats(self.arrays)[:1]

    def objects(self, explanation: Explanation) -> str | None:
        """The name of the values of the boxes, if there are any."""
        return (*explanation.targets, OBJECTS)[0] if BOXES in self.arrays else None

    def scaled(self, explanation: Explanation) -> list[str]:
        """The names of the arrays that are drawn on a scale, with the maps first."""
        targets = [name for name in explanation.targets if name in self.arrays]
        return targets or [*heats(self.arrays), *named(self.arrays, OBJECTS), *named(self.arrays, "bars")]

    def as_bars(self, explanation: Explanation) -> "Scores":
        """Targets on features as the bars that show them, with the method's power applied. Others stay as they are."""
        if FEATURE_NAMES not in self.arrays:
            return self
        arrays = Arrays()
        for bars, name in zip(("bars", "bars.2"), explanation.targets, strict=False):
            lengths = np.sign(self[name]) * np.abs(self[name]) ** explanation.shown.power
            arrays |= {bars: lengths, LABELS + bars: self[FEATURE_NAMES]}
        return replace(self, arrays=arrays)

    def displayed(self, explanation: Explanation) -> "Scores":
        """As one clip shows them. Of too many bars it keeps those that are longest on average, in their order.
        The last step is the decision."""
        arrays = dict(self.as_bars(explanation).arrays)
        for name in named(list(arrays), "bars"):
            if arrays[name].shape[1] > MOST_BARS:
                kept = np.sort(np.argsort(-np.abs(arrays[name]).mean(axis=0), kind="stable")[:SHOWN_BARS])
                arrays |= {each: arrays[each][:, kept] for each in (name, LABELS + name)}
        for name in named(list(arrays), "text") if explanation.show_words == "decision" else ():
            arrays[name] = np.broadcast_to(arrays[name][-1], len(self))
        for name in arrays.keys() - {STRIDE} if explanation.at_decision else ():
            # Bars and pictures keep the decision's labels, so that their panels have one size throughout.
            blank = arrays[name][-1] if name.startswith(LABELS) else np.zeros_like(arrays[name][-1:])[0]
            arrays[name] = np.stack([*[blank] * (len(self) - 1), arrays[name][-1]])
        return replace(self, arrays=arrays)

    def caption(self, step: int, explanation: Explanation) -> str:
        words = named(self.arrays, explanation.shown.caption, "text")
        return "\n".join(str(self[name][step - self.start]) for name in words)

    def row(self, step: int) -> Arrays:
        return {name: array[step - self.start] for name, array in self.arrays.items()}

    def span(self, start: int, stop: int) -> "Scores":
        """The scores of the steps from `start` to before `stop`."""
        if not self.start <= start < stop <= self.stop:
            raise SaliencyError(f"steps {self.start} to {self.stop - 1} were scored, not {start} to {stop - 1}.")
        rows = slice(start - self.start, stop - self.start)
        return Scores(self.scoring, start, {name: array[rows] for name, array in self.arrays.items()})

    def check(self, explanation: Explanation) -> None:
        if self.scoring != explanation.scoring:
            raise SaliencyError(f"these scores were made with {self.scoring!r}, not {explanation.scoring!r}.")
        if missing := [name for name in explanation.targets if name not in self.arrays]:
            raise SaliencyError(f"the method {explanation.shown.name!r} gave no display {missing[0]!r}.")

    def save(self, path: Path) -> None:
        about: dict[str, Any] = {"format": FORMAT, "scoring": self.scoring.model_dump_json(), "start": self.start}
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **about, **self.arrays)

    @classmethod
    def load(cls, path: Path) -> "Scores":
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                if archive.zip and archive.zip.testzip():
                    raise BadZipFile("a checksum does not match")
                arrays = dict(archive)
            if (version := int(arrays.pop("format"))) <= FORMAT:
                scoring, start = Scoring.model_validate_json(str(arrays.pop("scoring"))), int(arrays.pop("start"))
                return cls(scoring, start, arrays if version == FORMAT else _with_stride(arrays, scoring.wrapped))
        except (BadZipFile, DamagedStream, KeyError, TypeError, ValueError) as error:
            raise SaliencyError(f"{path} is not a file of scores, or is damaged.") from error
        raise SaliencyError(f"{path} holds scores of format {version}, and this version reads format {FORMAT}.")


def _with_stride(arrays: Arrays, scoring: Scoring) -> Arrays:
    """Format 1 left the stride of these two methods' maps to the scoring."""
    if scoring.method not in ("perturbation", "gradient") or FEATURE_NAMES in arrays:
        return arrays
    return arrays | {STRIDE: np.full(len(arrays["actor"]), scoring.arguments.get("stride", 1))}


def stack(steps: Iterable[Arrays]) -> Arrays:
    """Joins one set of arrays per step. Where the number of objects varies, shorter rows are filled with zeros."""
    columns: dict[str, list[NDArray[Any]]] = {}
    for arrays in steps:
        for name, array in arrays.items():
            columns.setdefault(name, []).append(array)
    return {name: _padded(rows) for name, rows in columns.items()}


def _padded(rows: list[NDArray[Any]]) -> NDArray[Any]:
    shape = map(max, zip(*{row.shape for row in rows}, strict=True))
    joined = np.zeros((len(rows), *shape), np.result_type(*{row.dtype for row in rows}))
    for index, row in enumerate(rows):
        joined[index, ...][tuple(slice(size) for size in row.shape)] = row
    return joined
