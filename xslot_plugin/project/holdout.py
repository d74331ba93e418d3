"""Holds dev data out of the training data."""

import random
from collections import Counter, defaultdict

from xslot_plugin.data.overlap import wording
from xslot_plugin.data.utterance import Utterance

SHARE = 0.1
MAX_ROWS = 2000  # For each language. More would choose no better.
MIN_ROWS = 40  # With fewer, the best epoch on dev is a matter of luck.


def hold_out(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Train and dev, which share no wording. Dev is empty if it would be too small.

    Each intent of each language gives its share, and keeps at least half of its rows in train.
    """
    groups: dict[str, list[Utterance]] = defaultdict(list)
    for utterance in utterances:
        groups[wording(utterance.text)].append(utterance)
    languages = Counter(each.language for each in utterances)
    strata = Counter((each.language, each.intent) for each in utterances)
    room = {
        (language, intent): min(round(size * min(SHARE, MAX_ROWS / languages[language])), size // 2)
        for (language, intent), size in strata.items()
    }
    texts = list(groups)
    random.Random(0).shuffle(texts)
    held = set()
    for text in texts:
        needed = Counter((each.language, each.intent) for each in groups[text])
        if all(count <= room[stratum] for stratum, count in needed.items()):
            held.add(text)
            for stratum, count in needed.items():
                room[stratum] -= count
    dev = [each for text in groups if text in held for each in groups[text]]
    if len(dev) < MIN_ROWS:
        return utterances, []
    return [each for text in groups if text not in held for each in groups[text]], dev
