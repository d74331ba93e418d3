"""Refusals made from agreements, as few projects have rows such as "that isn't correct"."""

import re
from dataclasses import replace
from random import Random

from xslot.text.languages import primary_language
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter

_YES = re.compile(r"(.*[./])?(affirm|yes|confirm|agree)(_?intent)?", re.IGNORECASE)
_NO = re.compile(r"(.*[./])?(deny|no|reject|decline|disagree)(_?intent)?", re.IGNORECASE)
_NEGATED = re.compile(r"\b(no|not|never)\b|n['\u2019]t\b", re.IGNORECASE)
_MAX_WORDS = 4
# Each has a form that agrees too, so that only the negation tells the two apart.
_OPENINGS = (
    ("", "not"),
    ("that is", "that isn't"),
    ("that's", "that's not"),
    ("it is", "it is not"),
    ("this looks", "this doesn't look"),
    ("I think that's", "I don't think that's"),
)
# A sentence encoder puts opposites close together.
_VERDICTS = (("right", "wrong"), ("correct", "incorrect"), ("true", "false"))
# These agree, though they hold a negation.
_IDIOMS = (("no problem", "no way"), ("why not", "of course not"), ("not bad", "not good"))
_VERDICT_SHARE, _IDIOM_SHARE = 0.2, 0.15


@Augmenter.register("xslot_negation")
class Negation(Augmenter):
    """Negates short English rows of the intent for "yes", and gives them the intent for "no".

    It does nothing unless the data has one intent of each kind, under a name such as `affirm`.
    """

    def study(self, utterances: list[Utterance]) -> None:
        intents = {row.intent for row in utterances if row.intent}
        self._yes, self._no = (list(filter(name.fullmatch, intents)) for name in (_YES, _NO))
        if not len(self._yes) == len(self._no) == 1:
            self.rate = 0

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        if (
            utterance.intent not in self._yes
            or primary_language(utterance.language) not in ("en", None)
            or utterance.slots
            or len(utterance.tokens) > _MAX_WORDS
            or _NEGATED.search(utterance.text)
        ):
            return utterance
        refuses, opening = random.randrange(2), random.choice(_OPENINGS)
        words = [*opening[refuses].split(), *utterance.tokens]
        if (draw := random.random()) < _VERDICT_SHARE:
            words = [*opening[0].split(), random.choice(_VERDICTS)[refuses]]
        elif draw < _VERDICT_SHARE + _IDIOM_SHARE:
            words = random.choice(_IDIOMS)[refuses].split()
        intent = self._no[0] if refuses else utterance.intent
        made = Utterance.from_tokens(words, language=utterance.language)
        return replace(made, slots=utterance.slots, intent=intent)
