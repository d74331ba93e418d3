"""The base classes of AllenNLP's `huggingface_adafactor` and `huggingface_adamw`."""

from typing import Any

import torch


class Adafactor(torch.optim.Optimizer):
    """Becomes `transformers.Adafactor` when first built, as importing that slows every start."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        import transformers

        Adafactor.__bases__ = (transformers.Adafactor,)
        super().__init__(*args, **kwargs)


class AdamW(torch.optim.Optimizer):
    """Gone from transformers. Unlike torch's, it can leave out the bias correction."""

    def __init__(self, params: Any, **defaults: Any) -> None:
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        loss = None if closure is None else torch.enable_grad()(closure)()
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad, group)
        return loss

    def _update(self, parameter: torch.Tensor, grad: torch.Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            state.update(step=0, exp_avg=torch.zeros_like(grad), exp_avg_sq=torch.zeros_like(grad))
        state["step"] += 1
        beta1, beta2 = group["betas"]
        mean = state["exp_avg"].lerp_(grad, 1 - beta1)
        square = state["exp_avg_sq"].lerp_(grad.square(), 1 - beta2)
        rate = group["lr"]
        if group["correct_bias"]:
            rate *= (1 - beta2 ** state["step"]) ** 0.5 / (1 - beta1 ** state["step"])
        parameter.addcdiv_(mean, square.sqrt() + group["eps"], value=-rate)
        parameter.mul_(1 - group["lr"] * group["weight_decay"])
