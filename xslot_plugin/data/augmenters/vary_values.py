"""New slot values of the shape of the old: numbers, codes, e-mail addresses and names."""

import re
import string
from collections import defaultdict
from random import Random

from xslot.text.rewording import with_values
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter

_MAIL = re.compile(r"[^\s@]+@[^\s@]+\.\w+")
_CODE = re.compile(r"(?=\S*\d{3})[A-Za-z\d][A-Za-z\d#/-]{4,}")
_NAME = re.compile(r"[A-Z][a-z]+( [A-Z][a-z]+)*")
_ENDINGS = ("com", "com", "org", "net", "io", "de", "fr", "edu", "co.uk", "com.br")
_PARTICLES = ("", "", "", "van ", "de ", "O'", "Mc", "Al-")


@Augmenter.register("xslot_vary_values")
class VaryValues(Augmenter):
    """Makes up values, so that a model learns a slot's shape and place, and not only its words."""

    def study(self, utterances: list[Utterance]) -> None:
        values = defaultdict(set)
        for row in utterances:
            for slot in row.slots or ():
                values[slot.label].add(row.text[slot.start : slot.end])
        self._name_labels = {
            label
            for label, own in values.items()
            if len(own) > 3 and 2 * sum(bool(_NAME.fullmatch(each)) for each in own) > len(own)
        }

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        slots = utterance.slots or ()
        old = [utterance.text[slot.start : slot.end] for slot in slots]
        new = [self._varied(s.label, value, random) for s, value in zip(slots, old, strict=True)]
        return utterance if new == old else with_values(utterance, new)

    def _varied(self, label: str, value: str, random: Random) -> str:
        if _MAIL.fullmatch(value):
            user, host = _joined("..._-+", random), _joined("..-", random)
            number = random.choice(["", "", str(random.randrange(100))])
            return f"{user}{number}@{host}.{random.choice(_ENDINGS)}"
        if _CODE.fullmatch(value) and not value.islower():
            return "".join(_of_same_kind(character, random) for character in value)
        if label in self._name_labels and _NAME.fullmatch(value):
            surname = random.choice(_PARTICLES) + _word(random).title()
            if random.random() < 0.2:
                surname += f"-{_word(random).title()}"
            return f"{value.split()[0]} {surname}" if random.random() < 0.6 else surname
        return re.sub(r"[0-9]+", lambda digits: _number(digits[0], random), value)


def _word(random: Random) -> str:
    syllables = (
        random.choice([*"bdfghjklmnprstvwz", "ch", "st", "kr"])
        + random.choice("aeiou")
        + random.choice(["", "", *"nrls"])
        for _ in range(random.randint(1, 3))
    )
    return "".join(syllables)


def _joined(separators: str, random: Random) -> str:
    more = (random.choice(separators) + _word(random) for _ in range(random.randrange(3)))
    return _word(random) + "".join(more)


def _of_same_kind(character: str, random: Random) -> str:
    kinds = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
    return random.choice(next((kind for kind in kinds if character in kind), character))


def _number(digits: str, random: Random) -> str:
    """Keeps the number's size, as that tells an hour from a year."""
    if len(digits) == 1:
        return random.choice("123456789")
    kept = len(digits) // 2
    return digits[:kept] + "".join(random.choices(string.digits, k=len(digits) - kept))
