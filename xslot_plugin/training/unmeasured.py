"""The last word of a training run: which target languages its scores say nothing about."""

import json
import logging
from pathlib import Path

from xslot.text.languages import closest_language

logger = logging.getLogger(__name__)

TARGETS = "target_languages"  # In metrics.json
_MEASURED = ("best_validation_exact_match_", "test_exact_match_")


def name_unmeasured_targets(serialization_dir: str | Path) -> None:
    file = Path(serialization_dir, "metrics.json")
    metrics = json.loads(file.read_text()) if file.exists() else {}
    measured = {key.rpartition("_")[2] for key in metrics if key.startswith(_MEASURED)}
    unmeasured = [code for code in metrics.get(TARGETS, ()) if not closest_language(code, measured)]
    if unmeasured:
        logger.warning(
            "Not measured: %s. There were no labels to score on, and other languages' scores say "
            "little. Label a few hundred utterances, and run `allennlp evaluate` on them.",
            ", ".join(unmeasured),
        )
