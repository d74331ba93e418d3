"""Changes to training utterances, drawn afresh each epoch."""

from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from random import Random

from allennlp.common import Registrable

from xslot_plugin.data.spans import OUTSIDE, Span, spans_to_tags, tag_tokens, tags_to_spans
from xslot_plugin.data.utterance import MAX_CHARACTERS, Utterance

_FINAL_MARKS = (".", "?", "!", "…", "。")
_MARK_WEIGHTS = (8, 8, 4, 1, 1)


class Augmenter(Registrable):
    """Is applied to a share `rate` of the utterances."""

    def __init__(self, rate: float = 0.5) -> None:
        self.rate = rate

    def study(self, utterances: list[Utterance]) -> None:
        """Is shown the labelled training data first."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        raise NotImplementedError


@Augmenter.register("xslot_retokenize")
class Retokenize(Augmenter):
    """Splits the text as prediction would, where the data's own tokens differ (`st.`)."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        split = Utterance.from_text(utterance.text, utterance.language, utterance.intent)
        if split.offsets == utterance.offsets or not split.tokens:
            return utterance
        if utterance.tags is not None:
            slots = [
                Span(label, utterance.offsets[start][0], utterance.offsets[end - 1][1])
                for label, start, end in tags_to_spans(utterance.tags)
            ]
            if not all(split.text[start:end].strip() for _, start, end in slots):
                return utterance
            split.tags, _ = tag_tokens(split.text, split.offsets, slots)
        return split


@Augmenter.register("xslot_punctuation")
class FinalPunctuation(Augmenter):
    """Adds, replaces or removes a final mark: users type them all, whatever the data does."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        text, tokens = utterance.text, utterance.tokens
        offsets, tags = utterance.offsets, utterance.tags
        change = random.choice(("add", "replace", "remove"))
        ends_in_mark = len(tokens) > 1 and tokens[-1] in _FINAL_MARKS
        if change != "add" and ends_in_mark and (not tags or tags[-1] == OUTSIDE):
            text, tokens, offsets = text[: offsets[-1][0]], tokens[:-1], offsets[:-1]
            tags = tags and tags[:-1]
            if change == "remove":
                return replace(utterance, text=text, tokens=tokens, offsets=offsets, tags=tags)
        (mark,) = random.choices(_FINAL_MARKS, _MARK_WEIGHTS)
        return replace(
            utterance,
            text=text + mark,
            tokens=(*tokens, mark),
            offsets=(*offsets, (len(text), len(text) + 1)),
            tags=tags and (*tags, OUTSIDE),
        )


@Augmenter.register("xslot_swap_values")
class SwapValues(Augmenter):
    """Gives half of the slots the words of another slot of their type and language."""

    def study(self, utterances: list[Utterance]) -> None:
        values = defaultdict(set)
        for each in utterances:
            for label, start, end in tags_to_spans(each.tags or ()):
                values[each.language, label].add(each.tokens[start:end])
        self._values = {key: sorted(found) for key, found in values.items()}

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        words = [(token,) for token in utterance.tokens]
        parts: list[tuple[str, ...]] = list(words)
        for label, start, end in tags_to_spans(utterance.tags or ()):
            values = self._values.get((utterance.language, label))
            if values and random.random() < 0.5:
                parts[start:end] = [random.choice(values), *[()] * (end - start - 1)]
        return utterance if parts == words else reworded(utterance, parts, utterance.language)


def reworded(utterance: Utterance, parts: list[tuple[str, ...]], language: str | None) -> Utterance:
    """With each token replaced by its part. Unchanged if that would lose a slot or be too long."""
    tokens = [token for part in parts for token in part]
    starts = list(accumulate(map(len, parts), initial=0))
    spans = [
        Span(label, starts[start], starts[end])
        for label, start, end in tags_to_spans(utterance.tags or ())
    ]
    loses_a_slot = any(start == end for _, start, end in spans)
    if loses_a_slot or not 0 < len(" ".join(tokens)) <= MAX_CHARACTERS:
        return utterance
    tags = utterance.tags and spans_to_tags(spans, len(tokens))
    return Utterance.from_tokens(tokens, tags, intent=utterance.intent, language=language)
