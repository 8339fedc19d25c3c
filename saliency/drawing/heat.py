"""A smooth glow under and around the sprites."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy.ndimage import gaussian_filter, maximum_filter, minimum_filter

from agents.environments.frames import Screen
from agents.spec import Preprocessing
from saliency.displays.kinds import STRIDE, Arrays
from saliency.drawing.geometry import on_screen, spread
from saliency.explanation import Explanation
from saliency.scale import Scale

# The opacity of a colour at full strength, out of 255.
ON_BACKGROUND = 217
ON_SPRITES = 102  # a sprite keeps most of its own colour
ON_RIMS = 38  # and a thin rim of background, so that its shape shows also where the glow is as bright as it is
DIMMED = 0.35  # beside the game, the map lies on a grey copy of it that is this bright


def draw(
    screen: Screen, row: Arrays, names: list[str], explanation: Explanation, scale: Scale, view: Preprocessing
) -> Screen:
    """Lays these maps of the row on the screen."""
    layers = []
    for name in names:
        values = np.copysign(scale.strength(name, row[name]), np.sign(row[name]), dtype=np.float32)
        if STRIDE in row:
            strength = on_screen(values, int(row[STRIDE]), view, *screen.shape[:2])
        else:
            strength = spread(values, name, view, screen.shape)
        if halo := explanation.shown.halo:
            strength = _widened(strength, halo) * spread(np.ones((1, 1)), name, view, screen.shape)
        layers.append((explanation.colour_of(name), strength))
        layers += [(explanation.second_colour, -strength)] if name in scale.signed else []
    return tint(screen, layers)


def tint(screen: NDArray[np.uint8], layers: list[tuple[str, NDArray[np.float32]]]) -> NDArray[np.uint8]:
    """Lays one or two colours on a screen, each with its strength (rows, columns). Where two meet they mix by strength,
    so that neither hides the other."""
    image = Image.fromarray(screen)
    colour, strength = layers[0]
    paint = Image.new("RGB", image.size, colour)
    for colour, other in layers[1:]:
        first, second = np.square(strength.clip(min=0)), np.square(other.clip(min=0))
        paint.paste(ImageColor.getrgb(colour), mask=_mask(second / (first + second + np.float32(1e-9))))
        strength = np.maximum(strength, other)
    image.paste(paint, mask=_mask(strength.clip(0, 1), _opacity(image)))
    return np.asarray(image)


def dimmed(screen: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(Image.fromarray(screen).convert("L").point(lambda level: level * DIMMED).convert("RGB"))


def _opacity(image: Image.Image) -> NDArray[np.uint8]:
    grey = np.asarray(image.convert("L"))
    sprites = grey != np.bincount(grey[::3, ::3].ravel()).argmax()
    tall = np.pad(sprites, 1)
    tall = tall[:-2] | tall[1:-1] | tall[2:]
    near = tall[:, :-2] | tall[:, 1:-1] | tall[:, 2:]
    return (
        ON_BACKGROUND
        - (ON_BACKGROUND - ON_RIMS) * near.view(np.uint8)
        + (ON_SPRITES - ON_RIMS) * sprites.view(np.uint8)
    )


def _mask(share: NDArray[np.float32], full: NDArray[np.uint8] | int = 255) -> Image.Image:
    return Image.fromarray((share * full + 0.5).astype(np.uint8))


def _widened(strength: NDArray[np.float32], halo: int) -> NDArray[np.float32]:
    """Each pixel takes the strongest value near it, of either sign, and the edges are softened."""
    highest, lowest = maximum_filter(strength, 2 * halo + 1), minimum_filter(strength, 2 * halo + 1)
    return np.asarray(gaussian_filter(np.where(highest >= -lowest, highest, lowest), halo / 2))
