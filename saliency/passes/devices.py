"""The device on which scores are computed."""

import torch

from agents.errors import AgentError
from agents.networks import devices
from saliency.errors import SaliencyError


def find_device(name: str) -> torch.device:
    try:
        return devices.find_device(name)
    except AgentError as error:
        raise SaliencyError(str(error)) from None
