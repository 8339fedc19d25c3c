"""The state dict of a network that the operator or a plugin has registered."""

import torch

from agents.errors import AgentError
from agents.formats.checkpoint import Converted
from agents.networks import CustomNetwork
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, CustomSpec, NetworkSpec
from agents.storage import Weights


def for_network(weights: Weights, network: str) -> Converted:
    """`weights` is the state dict of the module that is registered as `network`."""
    settings = {
        "preprocessing": STANDARD_PREPROCESSING.model_dump() | {"rows": None},
        "emulator": STANDARD_EMULATOR.model_dump(),
    }
    ours = {f"module.{key}": tensor for key, tensor in weights.items()}
    return Converted(ours, settings, network=network, unsaid=frozenset({"atari_wrappers"}))


def probe(name: str, shape: tuple[int, ...], actions: int) -> NetworkSpec:
    """Holds the network to the protocol, and finds out whether it has a critic and a memory."""
    channels = shape[0]
    network = CustomNetwork(name, channels, actions).eval()
    try:
        with torch.no_grad():
            output = network(torch.zeros(2, *shape), torch.zeros(2, network.state_size))
        shapes = tuple(output.logits.shape), tuple(output.state.shape)
    except Exception as error:  # the operator's code may raise anything
        raise AgentError(
            f"the network {name!r} must turn observations of {' x '.join(map(str, shape))} and a state into "
            f"(logits, value, state), but: {error!r}"
        ) from error
    if shapes != (wanted := ((2, actions), (2, network.state_size))):
        raise AgentError(
            f"for 2 observations the network {name!r} must give logits and state of {wanted}, not {shapes}."
        )
    custom = CustomSpec(name=name, critic=output.value is not None, state_size=network.state_size)
    return NetworkSpec(kind="custom", actions=actions, channels=channels, custom=custom)
