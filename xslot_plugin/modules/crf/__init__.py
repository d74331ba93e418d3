"""Conditional random fields over BIO tags."""

from xslot_plugin.modules.crf.crf import Crf

__all__ = ["Crf"]
