"""Our file format: safetensors, with the agent's settings and card in the metadata."""

from pathlib import Path

import safetensors.torch
import torch

from agents.agent import Agent
from agents.catalog import METADATA_KEY, SUFFIX, About, Card, Header, find, read_card
from agents.errors import AgentError
from agents.files import data_folder, write_whole
from agents.networks import build_network
from agents.spec import AgentSpec

Weights = dict[str, torch.Tensor]


def load(name_or_path: str | Path, folder: Path | None = None) -> Agent:
    """A bundled agent, one in `folder`, or the one in a `.safetensors` file of our format. The default folder is the
    one in which `secondguess agent add` stores agents."""
    return load_card(_locate(name_or_path, folder or data_folder() / "agents"))


def load_card(card: Card) -> Agent:
    assert card.path
    agent = assemble(card.name, card.spec, safetensors.torch.load_file(card.path))
    if agent.fingerprint != card.fingerprint:
        raise AgentError(f"{card.path.name} is damaged: its weights or settings have changed since it was written.")
    return agent


def _locate(name_or_path: str | Path, folder: Path | None) -> Card:
    path = Path(name_or_path)
    if isinstance(name_or_path, str) and path.suffix != SUFFIX and len(path.parts) <= 1:
        return find(name_or_path, folder)
    if not path.is_file():
        raise AgentError(f"there is no file {path}.")
    if path.suffix != SUFFIX:
        raise AgentError(f"{path.name} is no {SUFFIX} file. `secondguess agent add` imports other checkpoints.")
    return read_card(path)


def assemble(name: str, spec: AgentSpec, weights: Weights) -> Agent:
    """An agent with a copy of exactly these weights, which must fill its network."""
    with torch.random.fork_rng():
        network = build_network(spec.network, spec.emulator.dimensions)
    wanted = {key: tuple(tensor.shape) for key, tensor in network.state_dict().items()}
    given = {key: tuple(tensor.shape) for key, tensor in weights.items()}
    for key in sorted(wanted.keys() | given.keys()):
        if wanted.get(key) != given.get(key):
            raise AgentError(
                f"the weights do not fit the {spec.network.kind} network: for {key} it takes "
                f"{wanted.get(key, 'nothing')}, and the file has {given.get(key, 'nothing')}."
                + " Is it for another game?"
                * (key in wanted and key in given)
            )
    network.load_state_dict(weights)
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise AgentError("some weights are infinite or not numbers, as after a training run that diverged.")
    return Agent(name, spec, network.eval().requires_grad_(False))


def halve(agent: Agent) -> Agent:
    """The agent with its weights rounded to half precision."""
    return assemble(agent.name, agent.spec, {key: tensor.half() for key, tensor in agent.network.state_dict().items()})


def save(agent: Agent, path: Path, about: About | None = None) -> None:
    """Loses nothing: a tensor is stored in half precision only where that holds it exactly."""
    weights = {
        key: (tensor.half() if tensor.is_floating_point() and tensor.half().float().equal(tensor) else tensor.clone())
        for key, tensor in agent.network.state_dict().items()
    }
    header = Header(spec=agent.spec, fingerprint=agent.fingerprint, about=about or About())
    metadata = {METADATA_KEY: header.model_dump_json()}
    write_whole(path, safetensors.torch.save({key: tensor.contiguous() for key, tensor in weights.items()}, metadata))


def amend(name: str, folder: Path, **facts: object) -> None:
    """Changes fields of the card of an agent in `folder`."""
    card = find(name, folder)
    if card.bundled or card.path is None:
        raise AgentError(f"{card.name} is bundled, and its card cannot be changed.")
    save(load_card(card), card.path, About.model_validate(dict(card.about) | facts))
