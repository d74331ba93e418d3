"""What stock training loses on current torch, on recovery or when distributed."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from xslot_compat.imports import View
from xslot_compat.mends.table import mends


@mends("training.learning_rate_schedulers.pytorch_lr_schedulers")
def drop_verbose_argument(schedulers: Any) -> None:
    """torch's `ReduceLROnPlateau` no longer takes `verbose`."""
    torch = schedulers.torch

    def reduce_on_plateau(*args: Any, verbose: bool = False, **kwargs: Any) -> Any:
        return torch.optim.lr_scheduler.ReduceLROnPlateau(*args, **kwargs)

    lr_scheduler = View(torch.optim.lr_scheduler, ReduceLROnPlateau=reduce_on_plateau)
    schedulers.torch = View(torch, optim=View(torch.optim, lr_scheduler=lr_scheduler))


@mends("training.checkpointer")
def load_scheduler_state(checkpointer: Any) -> None:
    """A run's own checkpoints hold scheduler objects, which `torch.load` now refuses by default.

    Archives are loaded elsewhere, and stay limited to tensors.
    """
    torch = checkpointer.torch
    checkpointer.torch = View(torch, load=functools.partial(torch.load, weights_only=False))


@mends("training.moving_average")
def keep_averaging_after_recovery(module: Any) -> None:
    """A recovered moving average would follow the checkpoint's copy of the weights."""

    def load_state_dict(self: Any, state_dict: dict[str, Any]) -> None:
        for name, shadow in self._shadows.items():
            shadow.copy_(state_dict["shadows"][name])

    module.MovingAverage.load_state_dict = load_state_dict
    module.MovingAverage.state_dict = lambda self: {"shadows": self._shadows}


@mends("training.gradient_descent_trainer", "nn.parallel.ddp_accelerator")
def clip_sparse_gradients(module: Any) -> None:
    """torch's clipping no longer takes sparse gradients, so it is given their stored values."""
    torch = module.torch

    def on_stored_values(clip: Callable[..., Any]) -> Callable[..., Any]:
        def dense(parameter: Any) -> Any:
            if not parameter.grad.is_sparse:
                return parameter
            parameter.grad = parameter.grad.coalesce()
            holder = torch.empty_like(parameter.grad.values())
            holder.grad = parameter.grad.values()
            return holder

        return lambda parameters, limit: clip([dense(each) for each in parameters], limit)

    module.clip_grad_norm_ = on_stored_values(module.clip_grad_norm_)
    utils = View(torch.nn.utils, clip_grad_value_=on_stored_values(torch.nn.utils.clip_grad_value_))
    module.torch = View(torch, nn=View(torch.nn, utils=utils))


@mends("training.metrics.span_based_f1_measure")
def sum_span_counts(module: Any) -> None:
    """`SpanBasedF1Measure` raises when distributed. Its counts are summed when an epoch ends."""
    import torch.distributed as dist

    is_distributed, module.is_distributed = module.is_distributed, lambda: False
    local_metric = module.SpanBasedF1Measure.get_metric

    def get_metric(self: Any, reset: bool = False) -> dict[str, float]:
        if reset and is_distributed():
            for counts in (self._true_positives, self._false_positives, self._false_negatives):
                gathered: list[Any] = [None] * dist.get_world_size()
                dist.all_gather_object(gathered, Counter(counts))
                counts.update(sum(gathered, Counter()))
        return local_metric(self, reset)

    module.SpanBasedF1Measure.get_metric = get_metric
