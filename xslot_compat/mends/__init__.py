"""Changes to AllenNLP's modules, made in memory as each is imported. Each states its reason."""

from xslot_compat.mends import commands, start_up, storage, training
from xslot_compat.mends.table import MENDS

__all__ = ["MENDS", "commands", "start_up", "storage", "training"]
