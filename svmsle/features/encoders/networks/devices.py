"""Find out whether PyTorch can drive a device."""

import os
import warnings
from functools import cache

import torch

from svmsle.errors import InputError
from svmsle.features.encoders.networks.network import PROCESSOR


@cache
def try_device(named: str) -> tuple[str, str | None]:
    """The named device, or else the one that PyTorch finds, and what goes wrong there if anything does."""
    try:
        device = torch.device(named) if named else torch.accelerator.current_accelerator(check_available=True)
    except RuntimeError as error:
        raise InputError(
            f"SVMSLE_DEVICE must be a device such as cpu, cuda, cuda:1 or mps, but is {named!r}"
        ) from error
    if device is None or device.type == PROCESSOR:
        return PROCESSOR, None
    # A card that this build has no kernels for counts as available. PyTorch says so only in a warning.
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            square = torch.ones(8, 8, device=device)
            (square @ square).cpu()
        except Exception as error:  # Each kind of device fails in its own way.
            causes = [*(str(warning.message) for warning in caught or ()), str(error).strip().partition("\n")[0]]
            return str(device), " ".join(" ".join(causes).split())[:600]
    return str(device), None


# A child cannot use the GPU that its parent has used.
os.register_at_fork(after_in_child=try_device.cache_clear)
