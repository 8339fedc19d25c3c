"""Works out exactly how often an agent reaches the goal of the slippery lake, and trains the bundled `frozen-lake`.

python -m benchmarks.frozen_lake
python -m benchmarks.frozen_lake --train agents/bundled/frozen-lake.safetensors
"""

import argparse
import json
from pathlib import Path

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray

import agents
from agents.environments import feature_names, fixed_settings
from agents.environments.gymnasium.declaration import Declaration
from agents.networks import build_network
from agents.spec import AgentSpec, Layers, NetworkSpec
from agents.storage import halve, save

MOVES, CELLS, ACTIONS = 50, 64, 4
LAKE = Declaration.model_validate(
    {
        "id": "FrozenLake8x8-v1",
        "kwargs": {"success_rate": 0.8, "max_episode_steps": MOVES},
        "wrappers": ["TimeAwareObservation"],
        "feature_names": [*(f"On {column}{row}" for row in range(1, 9) for column in "ABCDEFGH"), "Moves made"],
    }
)
UPDATES = 8000
Table = NDArray[np.float64]  # (moves made, cells, actions)


def chances(policy: NDArray[np.int64] | None = None) -> Table:
    """Of the goal after each action, if `policy` (moves made, cells) plays on. By default the best one does."""
    keys: dict = LAKE.kwargs
    lake = gymnasium.make(LAKE.id, **keys).unwrapped.P  # type: ignore[attr-defined]
    table, later = np.zeros((MOVES, CELLS, ACTIONS)), np.zeros(CELLS)
    for made in reversed(range(MOVES)):
        for cell, action in np.ndindex(CELLS, ACTIONS):
            ways = lake[cell][action]
            table[made, cell, action] = sum(p * (reward if end else later[to]) for p, to, reward, end in ways)
        later = table[made].max(axis=1) if policy is None else table[made, np.arange(CELLS), policy[made]]
    return table


def situations() -> NDArray[np.float32]:
    """What the agent sees, in the order of a table's first two axes: its cell, and then the moves made."""
    return np.array([[*np.eye(CELLS)[cell], made] for made, cell in np.ndindex(MOVES, CELLS)], np.float32)


def on_ice() -> NDArray[np.bool_]:
    return np.isin(gymnasium.make(LAKE.id).unwrapped.desc.ravel(), [b"S", b"F"])  # type: ignore[attr-defined]


def measure(agent: agents.Agent) -> dict[str, float]:
    """`worst_error` is how far any of its values lies from the true chance under its own play."""
    seen = situations()
    values = agent.think(seen, agent.initial_state(len(seen))).logits.numpy().reshape(MOVES, CELLS, ACTIONS)
    own = chances(policy := values.argmax(axis=2))
    errors = np.abs(values - own)[:, on_ice()]
    return {
        "goal": own[0, 0, policy[0, 0]],
        "best_possible": chances()[0, 0].max(),
        "mean_error": errors.mean(),
        "worst_error": errors.max(),
    }


def train() -> agents.Agent:
    """Fits the network to the chances of the best policy, in every situation at once."""
    layers = Layers(actor=(128, 128), activation="SiLU")
    network = NetworkSpec(kind="mlp", actions=ACTIONS, channels=CELLS + 1, layers=layers)
    settings, features = fixed_settings(LAKE.name), feature_names(LAKE.name)
    spec = AgentSpec(game=LAKE.name, network=network, emulator=settings, features=features, epsilon=0)
    torch.manual_seed(0)
    agent, kept = agents.Agent("frozen-lake", spec, build_network(network)), np.tile(on_ice(), MOVES)
    seen = torch.from_numpy(situations()[kept])
    wanted = torch.from_numpy(chances().reshape(-1, ACTIONS)[kept]).float()
    buffers = agent.network.state_dict()
    buffers["standardise.mean"][-1], buffers["standardise.spread"][:] = 40, torch.tensor([0.125] * CELLS + [2])
    optimiser = torch.optim.Adam(agent.network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=UPDATES)
    for _ in range(UPDATES):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(agent.network(seen, agent.initial_state(len(seen))).logits, wanted).backward()
        optimiser.step()
        schedule.step()
    return halve(agent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", type=Path, metavar="FILE", help="trains the agent anew, and writes it there")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    agent = train() if options.train else agents.load("frozen-lake")
    if options.train:
        save(agent, options.train)
    found = measure(agent)
    print(json.dumps(found) if options.json else "\n".join(f"{name}: {value:.4f}" for name, value in found.items()))


if __name__ == "__main__":
    main()
