import torch
from torch import nn

from xslot_plugin.data.errors import UserError
from xslot_plugin.modules.encoders.lstm import LstmEncoder


def use_bfloat16(precision: str, device: torch.device) -> bool:
    """With "auto", only on a CPU that has instructions for it.

    Elsewhere on a CPU it is emulated slowly, and a GPU's step is bound by launches, of which
    casting only adds more.
    """
    if precision not in ("auto", "float32", "bfloat16"):
        raise UserError(f'"precision" is {precision!r}; choose auto, float32 or bfloat16.')
    if precision != "auto":
        return precision == "bfloat16"
    return (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def choose_prediction_precision(model: nn.Module, precision: str) -> None:
    """Only a large LSTM gains enough from bfloat16 to be worth its rounding."""
    allowed = use_bfloat16(precision, torch.device("cpu"))
    for module in model.modules():
        if isinstance(module, LstmEncoder):
            is_large = precision != "auto" or module.get_output_dim() >= 512
            module.predicts_in_bfloat16 = allowed and is_large
