"""Networks that a plugin registers, or the operator in a setting. No file or upload can add one."""

import os
import pkgutil
from collections.abc import Callable

from torch import nn

from agents import plugins
from agents.errors import AgentError
from agents.registry import Registry

VARIABLE = "SECONDGUESS_NETWORKS"  # name=package.module:Factory, and more of them after commas
Factory = Callable[..., nn.Module]  # is called with the keywords `channels` and `actions`
NETWORKS: Registry[Factory] = Registry("network", load=plugins.load)


def register_network(name: str, factory: Factory) -> None:
    NETWORKS.add(name, factory, factory.__module__)


def build_registered(name: str, channels: int, actions: int) -> nn.Module:
    entries = (entry.partition("=") for entry in os.environ.get(VARIABLE, "").split(","))
    targets = dict(NETWORKS) | {key.strip(): target.strip() for key, _, target in entries if target}
    if name not in targets:
        broken = "".join(f" Note that {problem}." for problem in plugins.problems())
        raise AgentError(
            f"no network {name!r} is registered on this machine (there is {', '.join(targets) or 'none'}). "
            f"Its operator registers one with {VARIABLE}=NAME=package.module:Factory, or with a plugin.{broken}"
        )
    target = targets[name]
    try:
        factory = pkgutil.resolve_name(target) if isinstance(target, str) else target
        module = factory(channels=channels, actions=actions)
    except Exception as error:  # the operator's code may raise anything
        raise AgentError(f"the network {name!r} cannot be built from {target}: {error!r}") from error
    if not isinstance(module, nn.Module):
        raise AgentError(f"{target} must return a torch.nn.Module, not {type(module).__name__}.")
    return module
