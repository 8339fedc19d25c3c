from agents.networks.architectures import A3CNetwork, Bounding, CustomNetwork, NatureNetwork, Network
from agents.networks.graph import GraphNetwork
from agents.networks.perceptron import Perceptron
from agents.spec import Dimension, NetworkSpec


def build_network(spec: NetworkSpec, dimensions: tuple[Dimension, ...] = ()) -> Network:
    """`dimensions` are those of a continuous action."""
    network = _layers(spec)
    network.bounding = Bounding(spec.bound, dimensions) if spec.bound else None
    return network


def _layers(spec: NetworkSpec) -> Network:
    if spec.custom:
        return CustomNetwork(spec.custom.name, spec.channels, spec.actions, spec.custom.order)
    if spec.graph:
        return GraphNetwork(spec.graph)
    if spec.layers:
        return Perceptron(spec)
    return A3CNetwork(spec) if spec.recurrent else NatureNetwork(spec)
