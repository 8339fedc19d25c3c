"""State dicts of CleanRL's ppo.py, ppo_atari.py and dqn_atari.py. Those of dqn.py are a plain DQN's."""

from agents.errors import AgentError
from agents.formats.checkpoint import Checkpoint, Converted, standard_settings
from agents.formats.dense import layers_under, perceptron
from agents.formats.fitting import distributional

LAYERS = {
    "network.0": "encoder.0",
    "network.2": "encoder.2",
    "network.4": "encoder.4",
    "network.7": "hidden",
    "network.9": "actor",
}
EPSILON = 0.01  # where dqn_atari.py's exploration ends


def convert(checkpoint: Checkpoint) -> Converted | None:
    if "atoms" in checkpoint.weights and (layers := layers_under(checkpoint.weights, "network.")):
        raise AgentError(distributional(len(checkpoint.weights[f"{layers[-1]}.weight"])))
    actor, critic = (layers_under(checkpoint.weights, f"{head}.") for head in ("actor", "critic"))
    if actor and critic and {key.rpartition(".")[0] for key in checkpoint.weights} == {*actor, *critic}:
        return perceptron(checkpoint.weights, None, actor, critic)
    if not {"network.0.weight", "network.7.weight"} <= checkpoint.weights.keys():
        return None
    weights = checkpoint.renamed(LAYERS)
    if "network.9.weight" in checkpoint.weights:
        return Converted(
            weights, standard_settings("nature-q", weights) | {"epsilon": EPSILON}, atari_wrappers="CleanRL"
        )
    return Converted(weights, standard_settings("nature-actor-critic", weights), atari_wrappers="CleanRL")
