import torch

from xslot.errors import UserError
from xslot_plugin.modules.cpu import private


def use_bfloat16(precision: str, device: torch.device) -> bool:
    """Decides on bfloat16: with "auto", only on a device that has instructions for it.

    Elsewhere it is emulated slowly. A CPU that cannot run it uses float32, whatever is asked.
    """
    if precision not in ("auto", "float32", "bfloat16"):
        raise UserError(f'"precision" is {precision!r}; choose auto, float32 or bfloat16.')
    if device.type == "cuda" and precision == "auto":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or precision == "float32":
        return precision == "bfloat16"
    checks = [private.onednn_has_bfloat16]
    if precision == "auto":
        checks.append(private.cpu_has_bfloat16)
    return all(check is not None and check() for check in checks)


def quick_precision(device: torch.device) -> torch.autocast:
    """Gives a context for work that can bear rounding, in bfloat16 where that is quicker."""
    return torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16("auto", device))
