import torch
from torch import nn

from xslot_plugin.data.errors import UserError
from xslot_plugin.modules.encoders.lstm import LstmEncoder


def use_bfloat16(precision: str, device: torch.device) -> bool:
    """With "auto", only on a CPU that has instructions for it.

    Elsewhere on a CPU it is emulated slowly, and a GPU's step is bound by launches, of which
    casting only adds more. A CPU that cannot run it at all uses float32, whatever is asked.
    """
    if precision not in ("auto", "float32", "bfloat16"):
        raise UserError(f'"precision" is {precision!r}; choose auto, float32 or bfloat16.')
    if device.type != "cpu" or precision == "float32":
        return precision == "bfloat16"
    can_run = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return can_run and (precision == "bfloat16" or torch.cpu._is_avx512_bf16_supported())


def choose_prediction_precision(model: nn.Module, precision: str) -> None:
    """Only a large LSTM gains enough from bfloat16 to be worth its rounding."""
    allowed = use_bfloat16(precision, torch.device("cpu"))
    for module in model.modules():
        if isinstance(module, LstmEncoder):
            is_large = precision != "auto" or module.get_output_dim() >= 512
            module.predicts_in_bfloat16 = allowed and is_large
