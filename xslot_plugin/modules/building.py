from typing import Any

from allennlp.common import Lazy


def build(part: Lazy, input_dim: int, **extras: Any) -> Any:
    """Builds a part for its input size, which configs then need not state or even know."""
    # Stock recurrent encoders call it input_size, and pooling encoders embedding_dim.
    sizes = dict.fromkeys(("input_dim", "input_size", "embedding_dim"), input_dim)
    return part.construct(**sizes, **extras)
