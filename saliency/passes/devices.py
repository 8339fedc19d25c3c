"""Turns the name that a user gives to `--device` into a device that works."""

import torch

from saliency.errors import SaliencyError


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name.strip().lower())
    except RuntimeError:
        raise SaliencyError(f"{name!r} is not the name of a device. Use cpu, cuda, cuda:1 or mps.") from None
    if device.type == "cpu":
        return device
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None or accelerator.type != device.type:
        choices = "cpu" if accelerator is None else f"cpu or {accelerator.type}"
        raise SaliencyError(f"torch {torch.__version__} finds no device {name!r} on this machine. Use {choices}.")
    if (device.index or 0) >= (count := torch.accelerator.device_count()):
        raise SaliencyError(f"there is no device {name!r}: this machine has {count}, counted from 0.")
    return device
