"""Moves a batch to a device without waiting for the work that is queued there."""

from typing import Any

import torch
from torch import Tensor


def to_device(values: Any, device: torch.device) -> Any:
    """Moves a tensor, or those in nested dictionaries."""
    if isinstance(values, dict):
        return {name: to_device(each, device) for name, each in values.items()}
    if not isinstance(values, Tensor) or values.device == device:
        return values
    if values.is_cpu and device.type == "cuda":
        return values.pin_memory().to(device, non_blocking=True)
    return values.to(device)
