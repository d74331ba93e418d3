import torch

from xslot_plugin.data.errors import UserError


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
