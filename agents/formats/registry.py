"""Which checkpoint formats there are: ours, and those that plugins register."""

from collections.abc import Callable

from agents import plugins
from agents.errors import AgentError
from agents.formats import a3c, cleanrl, native, onnx_graph, plain_dqn, stable_baselines
from agents.formats.checkpoint import OTHER_WAYS, Checkpoint, Converted
from agents.registry import Registry

Convert = Callable[[Checkpoint], Converted | None]  # gives None for another format's file
LAST = "plain DQN"  # it goes by shapes alone, so a format that knows the names comes first
FORMATS: Registry[Convert] = Registry("checkpoint format", load=plugins.load)


def register_format(label: str, convert: Convert) -> None:
    """Formats are tried in the order of their registration."""
    FORMATS.add(label, convert, convert.__module__)


def recognise(checkpoint: Checkpoint) -> tuple[str, Converted]:
    for label, convert in sorted(FORMATS.items(), key=lambda entry: entry[0] == LAST):
        if converted := convert(checkpoint):
            return label, converted
    names = list(dict.fromkeys(key.rpartition(".")[0][:60] or key[:60] for key in checkpoint.weights))
    layers = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
    raise AgentError(
        f"the layers of {checkpoint.path.name} ({layers}) are not one row of dense layers with biases, and a state "
        f"dict does not say how else they are joined. It has none of the known formats ({', '.join(FORMATS)}). "
        + OTHER_WAYS
    )


register_format("Secondguess", native.convert)
register_format("ONNX", onnx_graph.convert)
register_format("A3C", a3c.convert)
register_format("Stable-Baselines3", stable_baselines.convert)
register_format("CleanRL", cleanrl.convert)
register_format(LAST, plain_dqn.convert)
