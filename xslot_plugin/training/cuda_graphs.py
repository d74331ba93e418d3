"""Replays a training step's forward and backward pass as one CUDA graph.

Our networks are so small that a GPU spends most of a step waiting for its next launch. A graph
needs fixed shapes, so batches are padded to a few, which changes no loss.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from allennlp.data import TensorDict
from allennlp.modules.seq2seq_encoders import PassThroughEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.models.joint import JointModel
from xslot_plugin.modules.devices import to_device
from xslot_plugin.modules.embedders.transformer import TAKES_PAIR_MASKS, TransformerEmbedder

Tensors = dict[str, Any]  # Nested

_MAX_GRAPHS = 100
_FILLERS = {"places": -1, "part_words": -1}
_TRUSTED = ("xslot_plugin.", "torch.nn.", "transformers.")


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor
    gradients: list[Tensor | None]


def can_replay(model: nn.Module) -> bool:
    """Tells whether every part is known to do nothing on the host, which a replay would skip."""
    return (
        type(model) is JointModel
        and model._regularizer is None
        and all(map(_is_trusted, model.modules()))
    )


def _is_trusted(part: nn.Module) -> bool:
    if isinstance(part, TransformerEmbedder):
        return part.model.config.model_type in TAKES_PAIR_MASKS
    is_plain = type(part) in (BasicTextFieldEmbedder, PassThroughEncoder)
    return is_plain or type(part).__module__.startswith(_TRUSTED)


def step_tensors(model: JointModel, batch: TensorDict) -> Tensors:
    """Gives all that a step reads, padded, and still on the host."""
    plan = model.plan(batch["tokens"], batch["metadata"])
    targets = model.targets(plan, batch["metadata"], batch.get("tags"), batch.get("intent"))
    return _padded({"inputs": plan.inputs, "targets": targets})


def step_loss(model: JointModel, tensors: Tensors) -> Tensor:
    return model.loss(model.network(**tensors["inputs"]), **tensors["targets"])


class GraphedSteps:
    """Sets the gradients for a batch. A shape runs plainly once, and is then captured."""

    def __init__(self, model: JointModel, *, bfloat16: bool) -> None:
        self._model, self._bfloat16 = model, bfloat16
        self._device = model.temperatures.device
        self._weights = [each for each in model.parameters() if each.requires_grad]
        self._gradients = list(map(torch.zeros_like, self._weights))  # Every graph writes to these.
        self._graphs: dict[tuple[Any, ...], _Graph] = {}
        self._seen: set[tuple[Any, ...]] = set()
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream(self._device)

    def __call__(self, batch: TensorDict) -> Tensor:
        tensors = step_tensors(self._model, batch)
        shapes = tuple((name, each.shape) for name, each in _leaves(tensors))
        if shapes in self._seen and shapes not in self._graphs and len(self._graphs) < _MAX_GRAPHS:
            self._graphs[shapes] = self._capture(to_device(tensors, self._device))
        self._seen.add(shapes)
        if graph := self._graphs.get(shapes):
            for fixed, (_, given) in zip(graph.inputs, _leaves(tensors), strict=True):
                fixed.copy_(given.pin_memory(), non_blocking=True)
            graph.graph.replay()
            loss, gradients = graph.loss.clone(), graph.gradients
        else:
            loss, gradients = self._backward(to_device(tensors, self._device))
        for weight, gradient in zip(self._weights, gradients, strict=True):
            weight.grad = gradient
        return loss

    def _backward(self, tensors: Tensors) -> tuple[Tensor, list[Tensor | None]]:
        with torch.autocast("cuda", torch.bfloat16, enabled=self._bfloat16, cache_enabled=False):
            loss = step_loss(self._model, tensors)
        found = torch.autograd.grad(loss, self._weights, allow_unused=True)
        pairs = zip(self._gradients, found, strict=True)
        return loss.detach(), [None if new is None else kept.copy_(new) for kept, new in pairs]

    def _capture(self, tensors: Tensors) -> _Graph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):  # `torch.cuda.graph` would empty the memory cache.
            graph.capture_begin(self._pool)
            loss, gradients = self._backward(tensors)
            graph.capture_end()
        return _Graph(graph, [each for _, each in _leaves(tensors)], loss, gradients)


def _leaves(tensors: Tensors) -> Iterator[tuple[str, Tensor]]:
    for name, each in tensors.items():
        yield from _leaves(each) if isinstance(each, dict) else [(name, each)]


def _padded(tensors: Tensors) -> Tensors:
    """Pads every axis whose size varies between batches, except that of the rows."""

    def pad(name: str, tensor: Tensor) -> Tensor:
        if tensor.dim() < 2 or name == "anchors":
            return tensor
        wanted = list(tensor.shape)
        wanted[1] = _rounded(wanted[1])
        if name == "ids" and "positions" in tensors:  # The distinct words, and their spelling
            wanted[1] = _power_of_two(tensor.size(1), 8 * len(tensors["positions"]))
            wanted[2] = _power_of_two(wanted[2], 16)
        elif name == "places":
            wanted[2] = _power_of_two(wanted[2], 16)
        extra = [new - old for new, old in zip(wanted, tensor.shape, strict=True)]
        widths = [width for each in reversed(extra) for width in (0, each)]
        return functional.pad(tensor, widths, value=_FILLERS.get(name, 0))

    return {
        name: _padded(each) if isinstance(each, dict) else pad(name, each)
        for name, each in tensors.items()
    }


def _rounded(length: int) -> int:
    """Rounds up to 8, 12, 16, 24, 32, 48 and so on."""
    power = _power_of_two(length, 8)
    return power * 3 // 4 if 8 < length <= power * 3 // 4 else power


def _power_of_two(*sizes: int) -> int:
    return 1 << (max(sizes) - 1).bit_length()
