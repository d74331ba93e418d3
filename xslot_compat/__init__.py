"""Runs the unmodified AllenNLP 2.10.1 on current libraries.

A `.pth` file imports this module into every Python process of the environment, so it does
nothing, and imports nothing, until a program imports AllenNLP.
"""

import sys


class AllenNlpFinder:
    """Hands AllenNLP's modules to a loader that mends them, and ignores all others."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name.partition(".")[0] not in ("allennlp", "allennlp_models"):
            return None
        from xslot_compat.loader import mended_spec

        finders = [finder for finder in sys.meta_path if not isinstance(finder, AllenNlpFinder)]
        return mended_spec(finders, name, path)


sys.meta_path.insert(0, AllenNlpFinder())  # type: ignore[arg-type]
