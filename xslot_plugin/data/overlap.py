import re

from xslot_plugin.data.tokenizer import normalize_word

_PUNCTUATION = re.compile(r"""[\s.,;:!?¿¡…'"’“”()\-。、]""")


def wording(text: str) -> str:
    """What two texts have in common when they differ only in case, spacing or punctuation."""
    return _PUNCTUATION.sub("", normalize_word(text))
