from agents.networks.architectures import A3CNetwork, CustomNetwork, NatureNetwork, Network
from agents.networks.perceptron import Perceptron
from agents.spec import NetworkSpec


def build_network(spec: NetworkSpec) -> Network:
    if spec.custom:
        return CustomNetwork(spec.custom.name, spec.channels, spec.actions, spec.custom.order)
    if spec.layers:
        return Perceptron(spec)
    return A3CNetwork(spec) if spec.recurrent else NatureNetwork(spec)
