"""The displays that a method returns for a step, and the arrays under which they are stored."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.messages import Message, dump, load
from agents.spec import MOST_FEATURES
from saliency.errors import SaliencyError

if TYPE_CHECKING:
    from agents.agent import Agent

Arrays = dict[str, NDArray[Any]]
MOST_DISPLAYS, MOST_BARS, MOST_LETTERS, LONGEST_LABEL, LONGEST_SIDE = 6, 24, 600, 60, 2048
MOST_IN_CAPTION = 10_000  # letters. It is not drawn, so it may be longer.
LABELS = "labels_"  # begins the name of the array that holds another's labels
MESSAGES = LABELS + "messages"  # a step's texts and pictures' labels again, since an array keeps only their English
OVER_INPUT, OVER_PICTURE, OBJECTS = "heat", "heat_over_picture", "objects"
ON_GAME, FEATURE_BARS = ("heat", "boxes", "outlines"), "featurebars"  # as a record names them
# A step's displays share these arrays, which say where the values lie: on a grid, on objects or on features.
STRIDE, BOXES, KINDS, FEATURE_NAMES = "stride", "boxes", "kinds", LABELS + "features"
LABEL = "label"  # stands for LABELS and the display's own name
REAL = "real_"  # begins the names under which the motion sham keeps the real maps, whose brightness it takes
TAKEN = (
    OVER_INPUT,
    OVER_PICTURE,
    OBJECTS,
    STRIDE,
    BOXES,
    KINDS,
    "bars",
    "text",
    "picture",
    "format",
    "scoring",
    "start",
)
Stored = tuple[
    str, NDArray[Any], Arrays
]  # a display's name unless it is given one, its values, and what goes with them


@dataclass(frozen=True, eq=False)
class Heat:
    """A map (rows, columns) of any size. It covers the network's input, or the whole picture that people see.
    Negative values get a second colour. With a `stride`, the values lie at the input's pixels 0, stride, 2 * stride...
    and are drawn as round blobs."""

    values: ArrayLike
    over: Literal["input", "picture"] = "input"
    stride: int | None = None

    def stored(self) -> Stored:
        if self.over not in ("input", "picture"):
            raise SaliencyError(f"Heat over {self.over!r}, where it can be over 'input' or 'picture'")
        values = _numbers(self.values, "Heat", keep_small=self.stride is not None)
        if values.ndim != 2 or not 1 <= min(values.shape) <= max(values.shape) <= LONGEST_SIDE:
            raise SaliencyError(f"Heat of shape {values.shape}, not (rows, columns) of 1 to {LONGEST_SIDE:,} each")
        if self.stride is None:
            return OVER_INPUT if self.over == "input" else OVER_PICTURE, values, {}
        if self.over != "input" or not isinstance(self.stride, int) or self.stride < 1:
            raise SaliencyError("Heat with a stride that is not a whole number of the input's pixels")
        return OVER_INPUT, values, {STRIDE: np.array(self.stride)}


@dataclass(frozen=True, eq=False)
class Boxes:
    """Objects on the screen, each shaded by its value. Negative values get a second colour. A box is one of
    `agents.objects.detect`, or (top, left, bottom, right) in the screen's pixels with the ends excluded."""

    boxes: Sequence[Any]
    values: ArrayLike

    def stored(self) -> Stored:
        values = _numbers(self.values, "Boxes")
        if values.shape != (len(self.boxes),):
            raise SaliencyError(f"{len(self.boxes)} Boxes with values of shape {values.shape}, not with one each")
        kinds = np.array([getattr(box, "kind", "") for box in self.boxes], str)
        return OBJECTS, values, {BOXES: _edges(self.boxes), KINDS: kinds}


@dataclass(frozen=True, eq=False)
class Outlines:
    """A frame around each of some boxes, which are given as for Boxes."""

    boxes: Sequence[Any]

    def stored(self) -> Stored:
        return OBJECTS, np.ones(len(self.boxes)), {BOXES: _edges(self.boxes)}


@dataclass(frozen=True, eq=False)
class Bars:
    """Labelled numbers, drawn beside the game in this order."""

    values: Mapping[str, float]
    most: ClassVar[int] = MOST_BARS

    def stored(self) -> Stored:
        if not isinstance(self.values, Mapping) or not 1 <= len(self.values) <= self.most:
            raise SaliencyError(f"Bars that are no dict of 1 to {self.most} labels with their numbers")
        values = [_numbers(value, "Bars") for value in self.values.values()]
        if any(value.size != 1 for value in values):
            raise SaliencyError("Bars with the wrong shape: each label has one number")
        labels = [_words(str(label), "a label of Bars", LONGEST_LABEL) for label in self.values]
        if not all(labels):
            raise SaliencyError("Bars with an empty label")
        return "bars", np.concatenate([value.ravel() for value in values]), {LABEL: np.array(labels)}


class FeatureBars(Bars):
    """One bar for each of the agent's features. Where they are too many to read, a clip shows its longest."""

    most = MOST_FEATURES

    def __init__(self, agent: "Agent", values: ArrayLike) -> None:
        numbers = _numbers(values, "FeatureBars").ravel()
        if len(numbers) != len(agent.spec.features):
            raise SaliencyError(f"FeatureBars of {len(numbers)} numbers, for {len(agent.spec.features)} features")
        super().__init__(dict(zip(agent.feature_names, numbers.tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class Text:
    """Words, drawn beside the game. Those of a clip's last step are its caption too."""

    words: str

    def stored(self, most: int = MOST_LETTERS) -> Stored:
        return "text", np.array(_words(self.words, "Text", most)), {}


@dataclass(frozen=True, eq=False)
class Picture:
    """Colours (rows, columns, 3), as whole numbers from 0 to 255 or as fractions from 0 to 1. It is drawn beside the
    game, so that the pictures of a clip's steps make a second clip."""

    rgb: ArrayLike
    label: str = ""

    def stored(self) -> Stored:
        rgb = _numbers(self.rgb, "a Picture")
        if rgb.ndim != 3 or rgb.shape[2] != 3 or not 1 <= min(rgb.shape) <= max(rgb.shape) <= LONGEST_SIDE:
            raise SaliencyError(f"a Picture of shape {rgb.shape}, not (rows, columns, 3) of at most {LONGEST_SIDE:,}")
        if _array(self.rgb).dtype.kind in "fb" and rgb.max() <= 1:
            rgb = rgb * 255
        if not 0 <= rgb.min() <= rgb.max() <= 255:
            raise SaliencyError("a Picture with colours outside 0 to 255")
        return "picture", rgb.round().astype(np.uint8), {LABEL: np.array(_words(self.label, "a label", LONGEST_LABEL))}


Display = Heat | Boxes | Outlines | Bars | Text | Picture


def listed(returned: object) -> list[Display]:
    """One step's displays. An error says what was returned."""
    several = list(returned.values()) if isinstance(returned, dict) else returned
    displays: list[Any] = list(several) if isinstance(several, list | tuple) else [several]
    if not 1 <= len(displays) <= MOST_DISPLAYS:
        raise SaliencyError(f"a list of {len(displays)} displays, not of 1 to {MOST_DISPLAYS}")
    for display in displays:
        if not isinstance(display, Display):
            found = "nothing" if display is None else f"a {type(display).__name__}"
            raise SaliencyError(f"{found}, not a saliency.Heat, Boxes, Outlines, Bars, Text or Picture, or several")
    return displays


def as_arrays(returned: object) -> Arrays:
    """One step's displays under the names of their dict, or else as `heat`, `bars`, a second as `bars.2`, and so on."""
    arrays, seen, displays = Arrays(), Counter[str](), listed(returned)
    for name, display in zip(returned if isinstance(returned, dict) else [None] * len(displays), displays, strict=True):
        kind, values, others = (
            display.stored(MOST_IN_CAPTION) if name and isinstance(display, Text) else display.stored()
        )
        seen[kind] += 1
        if name is None:
            name = kind if seen[kind] == 1 else f"{kind}.{seen[kind]}"
        elif not isinstance(name, str) or not name.isidentifier() or name in TAKEN or name.startswith((LABELS, REAL)):
            raise SaliencyError(f"a display named {name!r}, which is not a free name of letters, digits and _")
        elif kind not in (OVER_INPUT, OBJECTS, "text") and not isinstance(display, FeatureBars):
            raise SaliencyError(
                f"{name}, but only Heat over the input, Boxes, Outlines, FeatureBars and Text have names"
            )
        arrays[name] = values
        for key, array in others.items():
            key = key if key != LABEL else FEATURE_NAMES if isinstance(returned, dict) else LABELS + name
            if key in arrays and not np.array_equal(arrays[key], array):
                raise SaliencyError(f"displays that differ in their {key}")
            arrays[key] = array
    words = [
        each.words if isinstance(each, Text) else each.label for each in displays if isinstance(each, Text | Picture)
    ]
    if words:
        arrays[MESSAGES] = np.array(json.dumps([dump(text) for text in words if isinstance(text, Message)]))
    return arrays


def messages_in(arrays: Mapping[str, NDArray[Any]]) -> list[str]:
    return [load(stored) for row in set(arrays.get(MESSAGES, ())) for stored in json.loads(row)]


def kind_of(name: str) -> str:
    return name.partition(".")[0]


def named(names: Iterable[str], *kinds: str) -> list[str]:
    """Those of the arrays that hold a display of these kinds."""
    return [name for name in names if kind_of(name) in kinds]


def heats(names: Iterable[str]) -> list[str]:
    return named(names, OVER_INPUT, OVER_PICTURE)


def _array(values: Any) -> NDArray[Any]:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)  # a tensor of torch


def _edges(boxes: Sequence[Any]) -> NDArray[np.int16]:
    sides = [(box.top, box.left, box.bottom, box.right) if hasattr(box, "top") else box for box in boxes]
    edges = _numbers(sides, "a box") if sides else np.zeros((0, 4))
    if edges.shape[1:] != (4,) or (edges[:, :2] > edges[:, 2:]).any() or (np.abs(edges) > LONGEST_SIDE).any():
        raise SaliencyError("a box that is not (top, left, bottom, right) in the screen's pixels")
    return edges.round().astype(np.int16)


def _numbers(values: Any, what: str, *, keep_small: bool = False) -> NDArray[Any]:
    """A copy, since a method may fill one array again at each step."""
    try:
        given = _array(values)
        numbers = given.astype(np.float32 if keep_small and given.dtype == np.float32 else float, casting="same_kind")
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
