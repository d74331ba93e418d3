from collections import Counter, defaultdict
from random import Random

from xslot.text.rewording import Anchored, anchored_slots, reworded, unchanged_tokens
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter


@Augmenter.register("xslot_swap_values")
class SwapValues(Augmenter):
    """Gives half of the slots the words of another slot of their type and language."""

    def study(self, utterances: list[Utterance]) -> None:
        values = defaultdict(set)
        for row in utterances:
            for anchored in anchored_slots(row):
                values[row.language, anchored.slot.label].add(_value(row, anchored))
        self._values = {key: sorted(filter(all, found)) for key, found in values.items()}

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        slots = anchored_slots(utterance)
        original = unchanged_tokens(utterance, slots)
        replacements = list(original)
        users = Counter(token for each in slots for token in {each.first, each.last})
        for slot, first, last, prefix, suffix in slots:
            values = self._values.get((utterance.language, slot.label))
            if values and random.random() < 0.5 and users[first] == users[last] == 1:
                words = list(random.choice(values))
                words[0] = prefix + words[0]
                words[-1] += suffix
                replacements[first : last + 1] = [tuple(words), *[()] * (last - first)]
        if replacements == original:
            return utterance
        return reworded(utterance, slots, replacements, utterance.language)


def _value(utterance: Utterance, anchored: Anchored) -> tuple[str, ...]:
    slot, first, last, prefix, suffix = anchored
    if not prefix and not suffix:
        return utterance.tokens[first : last + 1]
    offsets = utterance.offsets[first : last + 1]
    return tuple(
        utterance.text[max(start, slot.start) : min(end, slot.end)] for start, end in offsets
    )
