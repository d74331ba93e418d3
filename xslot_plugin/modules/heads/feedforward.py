from collections.abc import Sequence

from torch import nn


def hidden_layers(input_dim: int, sizes: Sequence[int], dropout: float) -> tuple[nn.Module, int]:
    """Builds ReLU layers, or none, and gives their output size too."""
    layers = nn.Sequential()
    for size in sizes:
        layers.extend([nn.Linear(input_dim, size), nn.ReLU(), nn.Dropout(dropout)])
        input_dim = size
    return layers, input_dim
