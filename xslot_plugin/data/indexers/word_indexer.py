"""The base of our indexers, which carry each token's language to the embedders."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from torch import Tensor

from xslot.features.batching import FIRST_KNOWN, UNKNOWN, language_id
from xslot.text.languages import closest_language

LANGUAGES = "languages"  # The vocabulary namespace: 0 is padding, 1 unknown, then the known ones.
UNLABELLED_LANGUAGES = "unlabelled_language_labels"  # AllenNLP pads no namespace so named.
WORDS = "tokens"
TRAINING_WORDS = "training_words"  # Each after its language. A continued run rehearses with them.

Counter = dict[str, dict[str, int]]


class LanguageToken(Token):
    __slots__ = ("is_joined", "language")

    def __init__(self, text: str, language: str | None, is_joined: bool = False) -> None:
        super().__init__(text)
        self.language = language
        self.is_joined = is_joined  # To the token before it, with no space


def known_languages(vocab: Vocabulary) -> list[str]:
    """Gives the languages that the model was trained on, in the order of their ids."""
    codes = vocab.get_index_to_token_vocabulary(LANGUAGES)
    return [codes[index] for index in range(FIRST_KNOWN, len(codes))]


def seen_languages(vocab: Vocabulary) -> list[str]:
    """Gives the known languages, then those that training saw only in unlabelled text."""
    known = known_languages(vocab)
    if UNLABELLED_LANGUAGES not in vocab.get_namespaces():
        return known
    others = vocab.get_index_to_token_vocabulary(UNLABELLED_LANGUAGES).values()
    return known + [code for code in others if closest_language(code, known) is None]


def training_words(vocab: Vocabulary) -> dict[str | None, list[str]]:
    """Lists each language's training words or, failing that, the words that were embedded."""
    namespace = TRAINING_WORDS if TRAINING_WORDS in vocab.get_namespaces() else WORDS
    words, known = defaultdict(list), known_languages(vocab)
    for entry in list(vocab.get_index_to_token_vocabulary(namespace).values())[FIRST_KNOWN:]:
        language, word = entry.split(" ", 1) if " " in entry else ("", entry)
        words[language if language in known else None].append(word)
    return words


def language_ids(tokens: TextFieldTensors) -> Tensor | None:
    """Shape: (batch, tokens). None if no indexer of ours is in use."""
    return next((each["language"] for each in tokens.values() if "language" in each), None)


class WordIndexer(TokenIndexer):
    """Gives each word `width` ids that depend on nothing but the word and its language.

    That lets `Batcher` index each distinct word once.
    """

    width = 1
    # If true, a batch holds each distinct word once, and `positions` says where it stands.
    embeds_distinct_words = False

    def count_word(self, word: str, language: str | None, counter: Counter) -> None:
        """Adds to the vocabulary's counts, if this indexer has a namespace."""

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> Sequence[int]:
        raise NotImplementedError

    def count_vocab_items(self, token: Token, counter: Counter) -> None:
        language = getattr(token, "language", None)
        if language is not None:
            counter[LANGUAGES][language] += 1
        counter[TRAINING_WORDS][f"{language or ''} {token.text}"] += 1
        self.count_word(token.text, language, counter)

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, list]:
        language = getattr(tokens[0], "language", None) if tokens else None
        return {
            "language": [language_id(language, known_languages(vocabulary))] * len(tokens),
            "ids": [self.index_word(token.text, language, vocabulary) for token in tokens],
        }

    def get_empty_token_list(self) -> dict[str, list]:
        return {"language": [], "ids": []}

    def as_padded_tensor_dict(
        self, tokens: dict[str, list], padding_lengths: dict[str, int]
    ) -> dict[str, Tensor]:
        padding = padding_lengths["ids"] - len(tokens["ids"])
        language = torch.tensor(tokens["language"] + [0] * padding, dtype=torch.long)
        ids = torch.tensor(tokens["ids"] + [[0] * self.width] * padding, dtype=torch.long)
        return {**language_tensors(language), "ids": ids.view(-1, self.width)}


def language_tensors(language: Tensor) -> dict[str, Tensor]:
    # Stock models take their mask from `token_ids`, and `basic_classifier` insists on having it.
    return {"token_ids": language.clamp(max=UNKNOWN), "language": language}
