"""Chooses an encoder that knows a project's languages, and the rate to tune it at."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from xslot.text.languages import primary_language
from xslot_plugin.data.pretrained import DEFAULT_ENCODER, load_pretrained

WIDER_ENCODER = "FacebookAI/xlm-roberta-base"
# XLM-R's languages that the default encoder was not taught, by the two models' documents.
_WIDER_ONLY = (
    "af am as az be bn br cy eo eu fil fy ga gd ha is jv kk km kn ky la lo mg ml ne om or pa ps sa "
    "sd si so su sw ta te tl ug uz xh yi"
)


class EncoderChoice(NamedTuple):
    rate: float
    aligns_sentences: bool  # Its sentence vectors are worth keeping near.
    layer_weights: int


def encoder_for(languages: Collection[str | None]) -> tuple[str, list[str]]:
    """Gives an encoder's name, and the languages for which it is not the default one."""
    own = {primary_language(code) or "" for code in languages}
    lacking = sorted(own.intersection(_WIDER_ONLY.split()))
    return WIDER_ENCODER if lacking else DEFAULT_ENCODER, lacking


def describe(name: str) -> EncoderChoice:
    """Wider encoders need lower rates: 2e-4 for 384 units, and 8e-5 for 768."""
    config = load_pretrained("AutoConfig", name)
    width, depth = config.hidden_size, config.num_hidden_layers
    is_for_sentences = "sentence-transformers" in name or Path(name, "modules.json").exists()
    rate = 2e-4 * min(384 / width, 1) ** 1.3
    return EncoderChoice(rate, is_for_sentences or "minilm" in name.lower(), 12 * depth * width**2)
