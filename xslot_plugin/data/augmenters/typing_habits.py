"""Makes training text look as users type it."""

from dataclasses import replace
from random import Random

from xslot.text.rewording import anchored_slots, cut_tokens, reworded, unchanged_tokens
from xslot.text.tokens import break_words
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter

_FINAL_MARKS = (".", "?", "!", "…", "。")
_MARK_WEIGHTS = (8, 8, 4, 1, 1)


@Augmenter.register("xslot_retokenize")
class Retokenize(Augmenter):
    """Splits the text as prediction would, where the data's own tokens differ (`st.`)."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        offsets = break_words(utterance.text)
        return utterance.with_offsets(offsets) if offsets else utterance


@Augmenter.register("xslot_punctuation")
class FinalPunctuation(Augmenter):
    """Adds, replaces or removes a final mark: users type them all, whatever the data does."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        text, tokens, offsets = utterance.text, utterance.tokens, utterance.offsets
        change = random.choice(("add", "replace", "remove"))
        ends_in_mark = len(tokens) > 1 and tokens[-1] in _FINAL_MARKS
        ends_in_slot = utterance.slots and utterance.slots[-1].end > offsets[-1][0]
        if change != "add" and ends_in_mark and not ends_in_slot:
            text, tokens, offsets = text[: offsets[-1][0]], tokens[:-1], offsets[:-1]
            if change == "remove":
                return replace(utterance, text=text, tokens=tokens, offsets=offsets)
        (mark,) = random.choices(_FINAL_MARKS, _MARK_WEIGHTS)
        offsets = (*offsets, (len(text), len(text) + 1))
        return replace(utterance, text=text + mark, tokens=(*tokens, mark), offsets=offsets)


@Augmenter.register("xslot_typos")
class Typos(Augmenter):
    """Drops, doubles or swaps a letter in a share `word_rate` of the longer words."""

    def __init__(self, rate: float = 0.2, word_rate: float = 0.2) -> None:
        super().__init__(rate)
        self._word_rate = word_rate

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        slots = anchored_slots(utterance)
        replacements, cut = unchanged_tokens(utterance, slots), cut_tokens(slots)
        for place, word in enumerate(utterance.tokens):
            is_word = len(word) > 3 and word.isalpha() and place not in cut
            if is_word and random.random() < self._word_rate:
                at = random.randrange(1, len(word) - 1)
                pair = word[at : at + 2]
                typed = random.choice([pair[1], pair[0] + pair, pair[::-1]])
                replacements[place] = (word[:at] + typed + word[at + 2 :],)
        return reworded(utterance, slots, replacements, utterance.language)
