"""The displays that a method returns for a step, and the arrays under which they are stored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.environments.naming import features_of
from agents.spec import MOST_FEATURES
from saliency.errors import SaliencyError

if TYPE_CHECKING:
    from agents.agent import Agent

Arrays = dict[str, NDArray[Any]]
MOST_DISPLAYS, MOST_BARS, MOST_LETTERS, LONGEST_LABEL, LONGEST_SIDE = 6, 24, 600, 60, 2048
LABELS = "labels_"  # begins the name of the array that holds another's labels
FEATURE_NAMES = LABELS + "features"  # present in the scores of our first methods, where the agent sees features
OVER_INPUT, OVER_PICTURE = "heat", "heat_over_picture"


@dataclass(frozen=True, eq=False)
class Heat:
    """A map (rows, columns) of any size. It covers the network's input, or the whole picture that people see.
    Negative values get a second colour."""

    values: ArrayLike
    over: Literal["input", "picture"] = "input"

    def stored(self) -> tuple[str, NDArray[Any], NDArray[np.str_] | None]:
        if self.over not in ("input", "picture"):
            raise SaliencyError(f"Heat over {self.over!r}, where it can be over 'input' or 'picture'")
        values = _numbers(self.values, "Heat")
        if values.ndim != 2 or not 1 <= min(values.shape) <= max(values.shape) <= LONGEST_SIDE:
            raise SaliencyError(f"Heat of shape {values.shape}, not (rows, columns) of 1 to {LONGEST_SIDE:,} each")
        return OVER_INPUT if self.over == "input" else OVER_PICTURE, values, None


@dataclass(frozen=True, eq=False)
class Bars:
    """Labelled numbers, drawn beside the game in this order."""

    values: Mapping[str, float]
    most: ClassVar[int] = MOST_BARS

    def stored(self) -> tuple[str, NDArray[Any], NDArray[np.str_] | None]:
        if not isinstance(self.values, Mapping) or not 1 <= len(self.values) <= self.most:
            raise SaliencyError(f"Bars that are no dict of 1 to {self.most} labels with their numbers")
        values = [_numbers(value, "Bars") for value in self.values.values()]
        if any(value.size != 1 for value in values):
            raise SaliencyError("Bars with the wrong shape: each label has one number")
        labels = [_words(str(label), "a label of Bars", LONGEST_LABEL) for label in self.values]
        if not all(labels):
            raise SaliencyError("Bars with an empty label")
        return "bars", np.concatenate([value.ravel() for value in values]), np.array(labels)


class FeatureBars(Bars):
    """One bar for each of the agent's features. Where they are too many to read, a clip shows its longest."""

    most = MOST_FEATURES

    def __init__(self, agent: "Agent", values: ArrayLike) -> None:
        numbers = _numbers(values, "FeatureBars").ravel()
        if len(numbers) != len(agent.spec.features):
            raise SaliencyError(f"FeatureBars of {len(numbers)} numbers, for {len(agent.spec.features)} features")
        super().__init__(dict(zip(features_of(agent.spec), numbers.tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class Text:
    """Words, drawn beside the game. Those of a clip's last step are its caption too."""

    words: str

    def stored(self) -> tuple[str, NDArray[Any], NDArray[np.str_] | None]:
        return "text", np.array(_words(self.words, "Text", MOST_LETTERS)), None


@dataclass(frozen=True, eq=False)
class Picture:
    """Colours (rows, columns, 3), as whole numbers from 0 to 255 or as fractions from 0 to 1. It is drawn beside the
    game, so that the pictures of a clip's steps make a second clip."""

    rgb: ArrayLike
    label: str = ""

    def stored(self) -> tuple[str, NDArray[Any], NDArray[np.str_] | None]:
        rgb = _numbers(self.rgb, "a Picture")
        if rgb.ndim != 3 or rgb.shape[2] != 3 or not 1 <= min(rgb.shape) <= max(rgb.shape) <= LONGEST_SIDE:
            raise SaliencyError(f"a Picture of shape {rgb.shape}, not (rows, columns, 3) of at most {LONGEST_SIDE:,}")
        if _array(self.rgb).dtype.kind in "fb" and rgb.max() <= 1:
            rgb = rgb * 255
        if not 0 <= rgb.min() <= rgb.max() <= 255:
            raise SaliencyError("a Picture with colours outside 0 to 255")
        return "picture", rgb.round().astype(np.uint8), np.array(_words(self.label, "a label", LONGEST_LABEL))


Display = Heat | Bars | Text | Picture


def as_arrays(returned: object) -> Arrays:
    """One step's displays by name: `heat`, `bars`, a second as `bars.2`, and so on. An error says what was returned."""
    displays = list(returned) if isinstance(returned, list | tuple) else [returned]
    if not 1 <= len(displays) <= MOST_DISPLAYS:
        raise SaliencyError(f"a list of {len(displays)} displays, not of 1 to {MOST_DISPLAYS}")
    arrays, seen = {}, Counter[str]()
    for display in displays:
        if not isinstance(display, Display):
            found = "nothing" if display is None else f"a {type(display).__name__}"
            raise SaliencyError(f"{found}, not a saliency.Heat, Bars, Text or Picture, or a list of them")
        kind, values, labels = display.stored()
        seen[kind] += 1
        name = kind if seen[kind] == 1 else f"{kind}.{seen[kind]}"
        arrays[name] = values
        if labels is not None:
            arrays[LABELS + name] = labels
    return arrays


def kind_of(name: str) -> str:
    return name.partition(".")[0]


def named(names: Iterable[str], *kinds: str) -> list[str]:
    """Those of the arrays that hold a display of these kinds."""
    return [name for name in names if kind_of(name) in kinds]


def heats(names: Iterable[str]) -> list[str]:
    return named(names, OVER_INPUT, OVER_PICTURE)


def _array(values: Any) -> NDArray[Any]:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)  # a tensor of torch


def _numbers(values: Any, what: str) -> NDArray[np.float64]:
    """A copy, since a method may fill one array again at each step."""
    try:
        numbers = _array(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise SaliencyError(f"{what} that is not made of numbers in a regular shape") from None
    if not np.isfinite(numbers).all():
        raise SaliencyError(f"{what} with {'NaN' if np.isnan(numbers).any() else 'an infinite value'} in it")
    return numbers


def _words(words: object, what: str, most: int) -> str:
    if not isinstance(words, str) or len(words) > most:
        raise SaliencyError(f"{what} that is no string of at most {most} characters")
    # No database stores the characters that go.
    return words.replace("\0", "").encode(errors="replace").decode()
