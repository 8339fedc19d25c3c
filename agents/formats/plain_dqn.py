"""State dicts of a DQN that is written by hand, as in PyTorch's tutorial. Its layers may have any names, and are
known by their order and shapes: those of Mnih et al., or a row of dense ones."""

from dataclasses import replace

from agents.formats.checkpoint import Checkpoint, Converted, standard_settings
from agents.formats.dense import perceptron

NATURE = {"encoder.0": (8, 8), "encoder.2": (32, 4, 4), "encoder.4": (64, 3, 3), "hidden": (512, 3136), "actor": (512,)}
EPSILON = 0.01


def convert(checkpoint: Checkpoint) -> Converted | None:
    weights = checkpoint.weights
    names = [key.removesuffix(".weight") for key in weights if key.endswith(".weight")]
    if not names or weights.keys() != {f"{name}.{leaf}" for name in names for leaf in ("weight", "bias")}:
        return None
    shapes = [tuple(weights[f"{name}.weight"].shape) for name in names]
    if len(names) == len(NATURE) and all(s[-len(end) :] == end for s, end in zip(shapes, NATURE.values(), strict=True)):
        ours = checkpoint.renamed(dict(zip(names, NATURE, strict=True)))
        settings = standard_settings("nature-q", ours) | {"epsilon": EPSILON}
        return Converted(ours, settings, unsaid=frozenset({"activation", "atari_wrappers"}))
    if all(len(shape) == 2 for shape in shapes) and [s[0] for s in shapes[:-1]] == [s[1] for s in shapes[1:]]:
        converted = perceptron(weights, None, names)
        return replace(converted, settings=converted.settings | {"epsilon": EPSILON})
    return None
