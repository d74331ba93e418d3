"""The core of xslot, which needs neither torch nor AllenNLP. `xslot.load` runs an export."""

from xslot.inference.exported import load

__all__ = ["load"]
