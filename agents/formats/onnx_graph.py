"""An ONNX file, which carries its network. What its inputs and outputs mean is found out by trying it, or asked."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import torch

from agents.environments import observation_shape
from agents.errors import AgentError
from agents.formats.checkpoint import GRAPH, ONNX, Checkpoint, Converted
from agents.formats.fitting import GREY_ONLY
from agents.formats.observations import observation_space
from agents.graphs.running import Socket, process_for
from agents.networks.graph import GraphNetwork
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, GraphSpec, NetworkSpec, Port
from agents.storage import Weights

GRAPH_KEYS = ("output", "value", "state", "pixels")  # the options that only an ONNX file takes
UNTRIED = {"kind": "onnx"}  # all that is known of the network before the game is
DTYPES = {"float": "float32", "double": "float64"}
ROWS = 3  # of the batch that it is tried on


def convert(checkpoint: Checkpoint) -> Converted | None:
    if ONNX not in checkpoint.notes or checkpoint.weights.keys() != {GRAPH}:
        return None
    settings = {
        "network": UNTRIED,
        "preprocessing": STANDARD_PREPROCESSING.model_dump() | {"rows": None},
        "emulator": STANDARD_EMULATOR.model_dump(),
    }
    return Converted(checkpoint.weights, settings, unsaid=frozenset({"atari_wrappers"}))


def probe(
    weights: Weights, game: str, shape: tuple[int, ...], actions: int, options: Mapping[str, Any], *, listed: bool
) -> NetworkSpec:
    """`shape` is that of our observation. `listed` says that the actions are discrete."""
    content = weights[GRAPH].numpy()
    process = process_for(hashlib.sha256(content.data).hexdigest(), content.tobytes, torch.get_num_threads())
    inputs, outputs = ({one.name: one for one in some} for some in (process.inputs, process.outputs))
    states = _states(options.get("state") or (), inputs, outputs)
    others = [one for name, one in inputs.items() if name not in (port.name for port, _ in states)]
    if len(others) != 1:
        raise AgentError(
            f"the graph has the inputs {_listed(inputs.values())}, and one must be the observation. If the others are "
            f"a recurrent state, name each with its output (--state). The outputs are {_listed(outputs.values())}."
        )
    value = options.get("value") and _named(options["value"], outputs, "output").name
    free = [one for name, one in outputs.items() if name not in (value, *(name for _, name in states))]
    output = _named(options["output"], outputs, "output") if options.get("output") else _only_output(free, actions)
    if not output.type.startswith(("tensor(float", "tensor(double")):
        raise AgentError(
            f"the output {output.name!r} holds whole numbers, such as the chosen action. Export the logits or "
            "Q-values, since explanations measure how those change."
        )
    seeing = _seeing(others[0], game, shape, options.get("pixels"))
    graph = GraphSpec(length=len(content), output=output.name, value=value, states=states, batched=False, **seeing)
    graph = _tried(weights, graph, shape, actions, listed)
    return NetworkSpec(kind="onnx", actions=actions, channels=shape[0], graph=graph)


def _network(weights: Weights, graph: GraphSpec) -> GraphNetwork:
    network = GraphNetwork(graph)
    network.load_state_dict(weights)
    return network


def _states(
    names: Sequence[str], inputs: Mapping[str, Socket], outputs: Mapping[str, Socket]
) -> tuple[tuple[Port, str], ...]:
    if len(names) % 2 or len(set(names[::2])) < len(names[::2]):
        raise AgentError("a recurrent state (--state) is an input and then its output, with each input only once.")
    pairs = zip(names[::2], names[1::2], strict=True)
    return tuple((_port(_named(one, inputs, "input")), _named(other, outputs, "output").name) for one, other in pairs)


def _named(name: str, among: Mapping[str, Socket], kind: str) -> Socket:
    if name not in among:
        raise AgentError(f"the graph has no {kind} {name[:60]!r}, only {_listed(among.values())}.")
    return among[name]


def _only_output(free: Sequence[Socket], actions: int) -> Socket:
    fitting = [one for one in free if one.shape[-1:] in ((actions,), (None,))] if len(free) > 1 else free
    if len(fitting) != 1:
        raise AgentError(
            f"the graph's outputs are {_listed(free)}. Name the one with the logits or the action (--output), and "
            "the critic's if there is one (--value)."
        )
    return fitting[0]


def _port(socket: Socket) -> Port:
    """One open size is the batch. Where there are several, such as a batch and a time, each gets one row."""
    kind = socket.type.removeprefix("tensor(").removesuffix(")")
    left_open = -1 if socket.shape.count(None) == 1 else 1
    shape = tuple(left_open if size is None else size for size in socket.shape)
    return Port.model_validate({"name": socket.name, "shape": shape, "dtype": DTYPES.get(kind, kind)})


def _seeing(socket: Socket, game: str, shape: tuple[int, ...], pixels: int | None) -> dict[str, Any]:
    """The keys of a GraphSpec that say how it takes our observation."""
    port = _port(socket)
    taken, screen = _squeezed(port.shape), len(shape) == 3 and not observation_shape(game)
    if not screen:
        own = getattr(observation_space(game), "shape", None) or shape
        if pixels:
            raise AgentError(f"agents of {game} see features and no screen, so they have no setting pixels.")
        if taken not in (_squeezed(own), _squeezed([math.prod(shape)])):
            raise AgentError(
                f"the graph takes {_listed([socket])}, but {game} gives {math.prod(shape)} features in the shape "
                f"{own}. Is it for another game, or was it trained under a wrapper (--env)? Its batch must be of any "
                "size, or of one."
            )
        return {"observation": port}
    if taken not in (_squeezed(shape), _squeezed((*shape[1:], shape[0]))):
        raise AgentError(
            f"the graph takes {_listed([socket])}, but its preprocessing gives {shape[0]} grey frames of {shape[1]} x "
            f"{shape[2]} pixels. Set their number (--stack) and their size (--size). {GREY_ONLY}"
        )
    if not (white := pixels or 255 * (port.dtype == "uint8")):
        raise AgentError(
            "the graph does not say how bright its white is. Give `--pixels 255` if it divides by 255 itself, as "
            "Stable-Baselines3 and CleanRL do, or `--pixels 1` if it takes frames from 0 to 1."
        )
    return {"observation": port, "channels_last": taken != _squeezed(shape), "white": white}


def _squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size > 1)


def _tried(weights: Weights, graph: GraphSpec, shape: tuple[int, ...], actions: int, listed: bool) -> GraphSpec:
    """Holds its outputs to their sizes, and finds out whether it takes batches and gives probabilities."""
    rng = np.random.default_rng(0)
    seen, state = (torch.from_numpy(rng.random((ROWS, *its), np.float32)) for its in (shape, (graph.state_size,)))

    def run(spec: GraphSpec) -> list[torch.Tensor]:
        return [part for part in _network(weights, spec)(seen, state) if part is not None]

    logits, *_, after = single = run(graph)
    if logits.shape[1] != actions:
        raise AgentError(
            f"the output {graph.output!r} has {logits.shape[1]} numbers, and the game's actions need {actions}. Is it "
            "for another game, or is it another output (--output)?"
        )
    if after.shape != state.shape:
        raise AgentError("a recurrent state's output must be as large as its input (--state).")
    if not all(part.isfinite().all() for part in single):
        raise AgentError("the graph gives infinite values or NaN, as after a training run that diverged.")
    if not all(map(torch.equal, single, run(graph))):
        raise AgentError(
            "the graph gives other numbers each time, so it samples or drops units at random, and explanations would "
            "show that noise. Export it in evaluation mode, with its logits or its mean action (--output)."
        )
    batched = graph.model_copy(update={"batched": True})
    ports = (graph.observation, *(port for port, _ in graph.states))
    # An export can declare an open batch and still work for one row only.
    with suppress(AgentError):
        if all(-1 in port.shape for port in ports) and all(map(_close, single, run(batched))):
            graph = batched
    sums_to_one = bool((logits >= 0).all() and ((logits.sum(dim=1) - 1).abs() < 1e-3).all())
    return graph.model_copy(update={"probabilities": listed and sums_to_one})


def _close(one: torch.Tensor, other: torch.Tensor) -> bool:
    return one.shape == other.shape and torch.allclose(one, other, rtol=1e-3, atol=1e-4)


def _listed(sockets: Iterable[Socket]) -> str:
    shown = (f"{one.name[:40]} ({', '.join(str(size or 'any') for size in one.shape)})" for one in sockets)
    return ", ".join(islice(shown, 12)) or "nothing"
