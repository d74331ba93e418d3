from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional


class WindowPooling(nn.Module):
    """Convolutions of several widths, then ReLU and a maximum over positions.

    A window is centred on each real position, so sequences shorter than a filter have features
    too, and the output does not depend on padding.
    """

    def __init__(self, input_dim: int, widths: list[int], num_filters: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(input_dim * width, num_filters) for width in widths)
        self.output_dim = num_filters * len(widths)
        self._widths = widths

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Pools (sequences, positions, dim) into (sequences, output_dim)."""
        length, dim = inputs.shape[1:]
        widest = max(self._widths)
        padded = functional.pad(inputs * mask[..., None], (0, 0, widest // 2, widest // 2))
        # Shape: (sequences, positions, widest * dim)
        windows = torch.cat([padded[:, shift : shift + length] for shift in range(widest)], dim=-1)
        # Narrower filters are padded with zeros, as one wide product beats several small ones.
        layers, weights = cast(list[nn.Linear], list(self.filters)), []
        for width, layer in zip(self._widths, layers, strict=True):
            before = widest // 2 - width // 2
            weights.append(
                functional.pad(layer.weight, (before * dim, (widest - width - before) * dim))
            )
        bias = torch.cat([layer.bias for layer in layers])
        features = self._linear(windows, torch.cat(weights), bias)
        features = features * mask[..., None]
        # `max` has the cheaper gradient, and `amax` is quicker without one.
        return (features.max(dim=1).values if features.requires_grad else features.amax(1)).relu()

    def _linear(self, windows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(windows, weight, bias)
